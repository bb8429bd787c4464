//! Gives each fragment one bin and one confidence, from the tiles of its reads.

use rayon::prelude::*;

use super::forest::NONE;
use crate::cache::prefetch;
use crate::index::Duplicates;
use crate::store::Store;

/// How many reads ahead their tiles' opinions are fetched into the cache.
const LOOKAHEAD: usize = 16;
/// No tile is surer than this, so that two that disagree leave an even chance.
const SUREST: f32 = 0.999;

/// A tile's likeliest bin, or [`NONE`], and the chance that it is right for one of its reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opinion {
    pub bin: u32,
    pub chance: f32,
}

impl Opinion {
    const ABSENT: Self = Self {
        bin: NONE,
        chance: 0.0,
    };

    /// The opinion of a pair. Mates that agree are not independent witnesses, so the surer
    /// speaks; mates that disagree cannot both be right.
    #[inline(always)]
    fn with(self, mate: Self) -> Self {
        let first = (self.chance, self.bin) >= (mate.chance, mate.bin);
        let (sure, other) = if first { (self, mate) } else { (mate, self) };
        if sure.bin == other.bin {
            return sure;
        }
        let (p, q) = (sure.chance.min(SUREST), other.chance.min(SUREST));
        // The doubt of the less sure mate is mostly doubt in favour of the other's bin.
        let chance = p * (1.0 - q) / (p * (1.0 - q) + (1.0 - p) * q.max(1.0 - q));
        Self {
            bin: sure.bin,
            chance,
        }
    }
}

/// A bin, or [`NONE`], and a confidence in percent for every fragment.
pub struct Verdicts {
    pub bins: Vec<u32>,
    pub confidence: Vec<u8>,
    /// The fragments of which no read overlaps another.
    pub alone: usize,
}

/// Decides on every fragment, given each read's tile. A duplicate follows its original.
pub fn decide(
    store: &Store,
    duplicates: &Duplicates,
    tiles: &[u32],
    opinions: &[Opinion],
) -> Verdicts {
    let (mut bins, mut confidence) = (vec![0; store.fragments()], vec![0; store.fragments()]);
    let mut rest = (&mut bins[..], &mut confidence[..]);
    let cut = |chunk: &crate::store::Chunk| {
        let part = ..chunk.fragments();
        (rest.0.split_off_mut(part), rest.1.split_off_mut(part))
    };
    let parts: Vec<_> = store.chunks().iter().map(cut).collect();
    let opinion = |read: usize| {
        *opinions
            .get(tiles[read] as usize)
            .unwrap_or(&Opinion::ABSENT)
    };
    let alone = parts
        .into_par_iter()
        .enumerate()
        .map(|(chunk, (bins, confidence))| {
            let (reads, mates) = (store.reads_of(chunk), store.chunks()[chunk].mates());
            let mut copies = duplicates.among(reads.clone()).iter().peekable();
            let rows = bins
                .into_iter()
                .flatten()
                .zip(confidence.into_iter().flatten());
            let mut alone = 0;
            for (own, (bin, confidence)) in reads.step_by(mates).zip(rows) {
                for later in tiles.iter().skip(own + LOOKAHEAD).take(mates) {
                    prefetch(opinions, *later as usize);
                }
                let first = copies
                    .next_if(|copy| copy[0] as usize == own)
                    .map_or(own, |copy| copy[1] as usize);
                let last = first + mates - 1;
                let verdict = opinion(first).with(opinion(last));
                alone += usize::from(tiles[first] & tiles[last] == NONE);
                (*bin, *confidence) = (verdict.bin, (verdict.chance * 100.0 + 0.5) as u8);
            }
            alone
        });
    let alone = alone.sum();
    Verdicts {
        bins,
        confidence,
        alone,
    }
}
