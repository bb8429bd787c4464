//! The published method. In Phase 1, fragments that share a w-mer merge, the rarest w-mer first,
//! and their groups then grow by all the w-mers that they share. Phase 3 needs only a distance.

pub mod footrule;
mod groups;
mod growth;
mod holders;
mod merge;
mod overlap;
mod pileups;
mod shelf;

pub use groups::{Grouping, Groups, LONE, SHARE_UNIT, Scale};
pub use growth::{GrowthRule, PARTNERS};
pub use merge::MergeRule;
pub use overlap::OverlapRule;
pub use pileups::Pileups;
pub use shelf::LOOKBACK;
