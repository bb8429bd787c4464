//! Phase 1 of the published method: fragments that share a w-mer merge, the rarest w-mer first.

mod merge;
mod overlap;
mod stacks;

pub use merge::{Groups, LONE, MergeRule};
pub use overlap::OverlapRule;
pub use stacks::{LOOKBACK, SHARE_UNIT, Stacks};
