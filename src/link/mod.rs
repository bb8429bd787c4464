//! Compares the reads of each stack, and keeps every read's best neighbours and worst rival.

mod survey;
mod window;

pub use survey::Survey;
