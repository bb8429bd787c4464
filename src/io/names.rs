//! The fragments' IDs, compressed in a scratch file until the tables are written.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::archive::{put, take};
use crate::error::{Error, Result};

/// A zstd level that skips entropy coding, which would cost more than the disk it saves.
const LEVEL: i32 = -1;

/// A file with no name, so it outlives its folder and not even a kill leaves it behind.
pub struct Names {
    file: File,
    folder: PathBuf,
    length: AtomicU64,
}

/// Where one chunk's IDs are.
pub struct Block {
    offset: u64,
    packed: usize,
    unpacked: usize,
}

impl Names {
    pub fn new(scratch: &Path) -> Result<Self> {
        Ok(Self {
            file: tempfile::tempfile_in(scratch).map_err(Error::at(scratch))?,
            folder: scratch.to_owned(),
            length: AtomicU64::new(0),
        })
    }

    /// Saves IDs, each followed by a line feed.
    pub fn save(&self, ids: &[u8]) -> Result<Block> {
        let packed = zstd::bulk::compress(ids, LEVEL).map_err(Error::at(&self.folder))?;
        self.append(&packed, ids.len())
    }

    pub fn fetch(&self, block: &Block) -> Result<Vec<u8>> {
        zstd::bulk::decompress(&self.packed(block)?, block.unpacked)
            .map_err(Error::at(&self.folder))
    }

    /// Adds a block to a record of an archive, still compressed.
    pub fn encode(&self, block: &Block, record: &mut Vec<u8>) -> Result<()> {
        put(record, &self.packed(block)?);
        put(record, &[block.unpacked]);
        Ok(())
    }

    /// Saves a block that another has encoded.
    pub fn decode(&self, record: &mut &[u8]) -> Result<Block> {
        self.append(&take(record), take(record)[0])
    }

    fn append(&self, packed: &[u8], unpacked: usize) -> Result<Block> {
        let offset = self.length.fetch_add(packed.len() as u64, Relaxed);
        self.file
            .write_all_at(packed, offset)
            .map_err(Error::at(&self.folder))?;
        Ok(Block {
            offset,
            packed: packed.len(),
            unpacked,
        })
    }

    fn packed(&self, block: &Block) -> Result<Vec<u8>> {
        let mut packed = vec![0; block.packed];
        let read = self.file.read_exact_at(&mut packed, block.offset);
        read.map(|()| packed).map_err(Error::at(&self.folder))
    }
}

/// The IDs in a fetched block.
pub fn split(ids: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', ids)
        .map(move |end| &ids[std::mem::replace(&mut start, end + 1)..end])
}
