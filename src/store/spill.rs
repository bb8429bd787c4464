//! Sets the bases aside in a file, for the stages that need only the reads' lengths.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::{Chunk, Store};
use crate::archive::Archive;
use crate::control::Control;
use crate::error::Result;

fn chunk_of(archive: &Archive, number: usize) -> Result<Chunk> {
    Ok(Chunk::decode(&mut &archive.record(number)?[..]))
}

fn chunks_of(archive: &Archive, numbers: Range<usize>, control: &Control) -> Result<Vec<Chunk>> {
    let chunk = |number| control.check().and_then(|()| chunk_of(archive, number));
    numbers.into_par_iter().map(chunk).collect()
}

impl Store {
    /// Writes the store to a new file.
    pub fn save(&self, path: &Path, control: &Control) -> Result<()> {
        Archive::write(path, self.chunks.len(), |number, record| {
            self.with_bases(number)?.encode(record);
            control.check()
        })
    }

    /// Frees the bases, which were saved at `path`. Until [`Self::restore`], they can be had only
    /// through [`Self::with_bases`].
    pub fn unload(&mut self, path: &Path) -> Result<()> {
        self.spilled = Some(Archive::open(path)?);
        self.chunks.iter_mut().for_each(Chunk::drop_bases);
        Ok(())
    }

    /// Saves the store and unloads it.
    pub fn spill(&mut self, path: &Path, control: &Control) -> Result<()> {
        self.save(path, control)?;
        self.unload(path)
    }

    /// Brings the bases back, if they are spilled.
    pub fn restore(&mut self, control: &Control) -> Result<()> {
        if let Some(archive) = &self.spilled {
            self.chunks = chunks_of(archive, 0..archive.records(), control)?;
            self.spilled = None;
        }
        Ok(())
    }

    /// One chunk, whether the store is spilled or not.
    pub fn with_bases(&self, chunk: usize) -> Result<Cow<'_, Chunk>> {
        match &self.spilled {
            None => Ok(Cow::Borrowed(&self.chunks[chunk])),
            Some(archive) => chunk_of(archive, chunk).map(Cow::Owned),
        }
    }

    /// The store that was spilled at `path`, with its bases left there.
    pub fn open_spilled(path: &Path, control: &Control) -> Result<Self> {
        let archive = Archive::open(path)?;
        let lengths = |number| {
            let mut chunk = chunk_of(&archive, number)?;
            chunk.drop_bases();
            control.check().map(|()| chunk)
        };
        let chunks = (0..archive.records()).into_par_iter().map(lengths);
        let mut store = Self::new(chunks.collect::<Result<_>>()?)?;
        store.spilled = Some(archive);
        Ok(store)
    }

    /// A store of some or all of the chunks that were spilled at `path`.
    pub fn open(path: &Path, chunks: Option<Range<usize>>, control: &Control) -> Result<Self> {
        let archive = Archive::open(path)?;
        let chunks = chunks.unwrap_or(0..archive.records());
        Self::new(chunks_of(&archive, chunks, control)?)
    }
}
