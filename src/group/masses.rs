//! Sums the masses of small groups of reads, on many threads at once.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::tiles::{Mass, Source};
use crate::cache::prefetch;
use crate::error::Result;

/// How many reads ahead their groups' sums are fetched into the cache.
const LOOKAHEAD: usize = 40;
/// The bits for the seeds, seed coverage, reads and contested reads of a [`Mass`] in one word.
const FIELDS: [u32; 4] = [18, 26, 10, 10];

impl Mass {
    /// `packed` with this added, unless a field would overflow.
    #[inline(always)]
    fn added_to(self, packed: u64) -> Option<u64> {
        let mut sum = Self::unpack(packed);
        sum += self;
        let fields = [
            sum.seeds,
            sum.seed_coverage,
            sum.reads.into(),
            sum.contested.into(),
        ];
        let (mut packed, mut lost) = (0, 0);
        for (field, bits) in fields.into_iter().zip(FIELDS) {
            (packed, lost) = (packed << bits | field, lost | field >> bits);
        }
        (lost == 0).then_some(packed)
    }

    #[inline(always)]
    fn unpack(packed: u64) -> Self {
        let field =
            |i: usize| packed >> FIELDS[i + 1..].iter().sum::<u32>() & ((1 << FIELDS[i]) - 1);
        Self {
            seeds: field(0),
            seed_coverage: field(1),
            reads: field(2) as u32,
            contested: field(3) as u32,
        }
    }
}

/// The mass of each of `count` groups, by its number.
///
/// A read costs one atomic step. The few that do not fit in their group's word are summed apart.
pub fn masses(
    source: Source,
    labels: &[u32],
    count: usize,
) -> Result<impl Fn(usize) -> Mass + Sync> {
    let words: Vec<AtomicU64> = (0..count).into_par_iter().map(|_| 0.into()).collect();
    let add_page = |page| {
        let mut surplus = HashMap::<usize, Mass>::new();
        source.for_chunks(page, |chunk, first, overlaps| {
            let (chunk, labels) = (&source.store.chunks()[chunk], &labels[first..]);
            for (read, best) in overlaps.iter().enumerate() {
                labels
                    .get(read + LOOKAHEAD)
                    .inspect(|later| prefetch(&words, **later as usize));
                let mass = Mass {
                    seeds: source.scale.seeds(chunk.span(read).len()).into(),
                    seed_coverage: best.seed_coverage.into(),
                    reads: 1,
                    contested: (best.rivalry > 0).into(),
                };
                let id = labels[read] as usize;
                if let Some(word) = words.get(id)
                    && word
                        .try_update(Relaxed, Relaxed, |sum| mass.added_to(sum))
                        .is_err()
                {
                    *surplus.entry(id).or_default() += mass;
                }
            }
        })?;
        Ok(surplus)
    };
    let pages: Vec<_> = (0..source.pages())
        .into_par_iter()
        .map(add_page)
        .collect::<Result<_>>()?;
    let mut surplus = BTreeMap::<usize, Mass>::new();
    for (id, mass) in pages.into_iter().flatten() {
        *surplus.entry(id).or_default() += mass;
    }
    Ok(move |id: usize| {
        let mut mass = surplus.get(&id).copied().unwrap_or_default();
        mass += Mass::unpack(words[id].load(Relaxed));
        mass
    })
}
