//! Scratch files of numbered records, by which stages pass data to each other or set it aside.
//!
//! They are read only by the build that wrote them, so they hold arrays as they lie in memory.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};

use crate::error::{Error, Result};

/// Records, and the arrays in them, each follow their length in this many bytes.
const PREFIX: usize = size_of::<u64>();

/// Adds an array to a record.
pub fn put<T: Pod>(record: &mut Vec<u8>, items: &[T]) {
    record.extend((size_of_val(items) as u64).to_le_bytes());
    record.extend_from_slice(cast_slice(items));
}

/// Takes the next array off a record.
pub fn take<T: Pod>(record: &mut &[u8]) -> Vec<T> {
    let (length, rest) = record.split_first_chunk().expect("the record is whole");
    let items;
    (items, *record) = rest.split_at(u64::from_le_bytes(*length) as usize);
    pod_collect_to_vec(items)
}

/// An open archive. It stays readable after its file is removed.
#[derive(Debug)]
pub struct Archive {
    file: File,
    path: PathBuf,
    /// Where each record's prefix starts, and where the last record ends.
    offsets: Vec<u64>,
}

impl Archive {
    /// Writes `count` records, each as `encode` makes it of an empty one.
    pub fn write(
        path: &Path,
        count: usize,
        mut encode: impl FnMut(usize, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let (mut file, mut record) = (File::create(path).map_err(Error::at(path))?, Vec::new());
        for number in 0..count {
            record.clear();
            encode(number, &mut record)?;
            file.write_all(&(record.len() as u64).to_le_bytes())
                .and_then(|()| file.write_all(&record))
                .map_err(Error::at(path))?;
        }
        close(file).map_err(Error::at(path))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let (file, mut offsets, mut at) = (File::open(path)?, vec![0], 0);
            let end = file.metadata()?.len();
            while at < end {
                let mut length = [0; PREFIX];
                file.read_exact_at(&mut length, at)?;
                at += PREFIX as u64 + u64::from_le_bytes(length);
                offsets.push(at);
            }
            Ok(Self {
                file,
                path: path.to_owned(),
                offsets,
            })
        };
        open().map_err(Error::at(path))
    }

    pub fn records(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn record(&self, number: usize) -> Result<Vec<u8>> {
        let start = self.offsets[number] + PREFIX as u64;
        let mut record = vec![0; (self.offsets[number + 1] - start) as usize];
        let read = self.file.read_exact_at(&mut record, start);
        read.map(|()| record).map_err(Error::at(&self.path))
    }
}

/// Network file systems report a full disk only on closing, which dropping would hide.
pub fn close(file: File) -> io::Result<()> {
    Ok(nix::unistd::close(file)?)
}
