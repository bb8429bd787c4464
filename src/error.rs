//! The ways in which a stage can fail.

use std::io;
use std::path::{Path, PathBuf};

/// A failure whose message is one line that names the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The data is not what it should be.
    #[error("{0}")]
    Input(String),
    /// The data is past a documented limit.
    #[error("{0}")]
    Limit(String),
    /// The system refused to read or write a file.
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    /// The run was cancelled.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// For `map_err`: blames a system error on `path`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File {
            path: path.to_owned(),
            source,
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;
