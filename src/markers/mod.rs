//! Finding marker genes in contigs, with profiles of their proteins.
//!
//! Each step leaves little to the next, dearer one: the stretches of the six frames that look like
//! genes, seeds of four residues, an alignment without gaps, and Viterbi's.

mod align;
mod composition;
mod frames;
mod profiles;
mod search;
mod seeds;

pub use align::{Alignment, viterbi};
pub use composition::count_tetramers;
pub use frames::{AMINO_ACIDS, CodonScores, Frame, Strand};
pub use profiles::{Column, Profiles};
pub use search::{Hit, Searcher};

/// Scores are log-odds in quarters of a bit.
pub const BIT: i32 = 4;
