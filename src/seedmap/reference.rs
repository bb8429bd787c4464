//! Finished genomes, and how the reads of a sample cover them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::{Hit, LOOKAHEAD, SeedMap, leader};
use crate::cache::prefetch;
use crate::control::Control;
use crate::error::Result;
use crate::group::forest::NONE;
use crate::index::{Keys, Sampler};
use crate::store::{Chunk, Store};

/// Coverage is counted in windows of a usual read's length, so that the share of them that hold
/// the middle of a read is the share of bases that reads cover.
pub const WINDOW: usize = 150;
/// Short seeds, so that a read of another strain keeps most of them.
const SEED: usize = 21;
const RADIUS: usize = 6;
const WINDOWS_PER_CHUNK: usize = 16_384;

/// The windows are numbered through all contigs.
pub struct Reference {
    seeds: SeedMap,
    /// Each window's genome.
    pub genomes: Vec<u32>,
    /// Whether four in five of a window's seeds are nowhere else.
    pub unique: Vec<bool>,
    /// Whether a read centred in the window lies within its contig.
    pub inner: Vec<bool>,
}

pub struct Cover {
    /// For each window: the reads that match, their bases, and the reads that only resemble it.
    pub windows: Vec<[u64; 3]>,
    /// For each fragment, a window that it matches, or [`NONE`].
    pub fragments: Vec<u32>,
}

impl Reference {
    /// Takes each contig with the number of its genome.
    pub fn new(contigs: &[(u32, &[u8])], control: &Control) -> Result<Self> {
        let (mut texts, mut genomes, mut inner) = (Vec::new(), Vec::new(), Vec::new());
        for (genome, contig) in contigs {
            for start in (0..contig.len()).step_by(WINDOW) {
                texts.push(&contig[start..contig.len().min(start + WINDOW + SEED - 1)]);
                genomes.push(*genome);
                inner.push(start > 0 && start + 2 * WINDOW <= contig.len());
            }
        }
        let pack = |texts: &[&[u8]]| Chunk::pack(0, false, texts.iter().copied());
        let store = Store::new(texts.par_chunks(WINDOWS_PER_CHUNK).map(pack).collect())?;
        let numbers: Vec<u32> = (0..store.reads() as u32).collect();
        let sampler = Sampler::new(SEED, RADIUS)?;
        let room = store
            .chunks()
            .iter()
            .map(|chunk| sampler.expected(chunk))
            .sum();
        let seeds = SeedMap::with_room(room, &store, &numbers, sampler, control)?;
        let flags = |chunk: usize| {
            let windows = store.reads_of(chunk);
            let mut unique = vec![false; windows.len()];
            for hits in (seeds.hits(&store, chunk, |_| true)).chunk_by(|a, b| a.read == b.read) {
                let own = hits.iter().filter_map(Hit::unique).count();
                unique[hits[0].read as usize - windows.start] = 5 * own >= 4 * hits.len();
            }
            unique
        };
        let chunks = (0..store.chunks().len()).into_par_iter();
        let unique = chunks.flat_map_iter(flags).collect();
        Ok(Self {
            seeds,
            genomes,
            unique,
            inner,
        })
    }

    /// Counts each read at the window of its middle.
    pub fn cover(&self, store: &Store, control: &Control) -> Result<Cover> {
        let counts: Vec<[AtomicU64; 3]> = self.genomes.iter().map(|_| <_>::default()).collect();
        let count_chunk = |number: usize| {
            let (chunk, first) = (&store.chunks()[number], store.reads_of(number).start);
            let fragment_of = |hit: &Hit| (hit.read as usize - first) >> (chunk.mates() - 1);
            let mut fragments = vec![NONE; chunk.fragments()];
            let mut placed = Vec::with_capacity(chunk.reads());
            let hits = self.seeds.hits(store, number, |_| true);
            let mut ahead = hits.iter().skip(2 * LOOKAHEAD);
            for hits in hits.chunk_by(|a, b| fragment_of(a) == fragment_of(b)) {
                for window in ahead.by_ref().take(hits.len()).filter_map(Hit::lowest) {
                    prefetch(&self.genomes, window as usize);
                }
                let (reads, matches) = self.place(hits);
                for (read, window) in reads.into_iter().flatten() {
                    placed.push((window, read, matches));
                    if matches {
                        fragments[fragment_of(&hits[0])] = window;
                    }
                }
            }
            for (at, &(window, read, matches)) in placed.iter().enumerate() {
                if let Some((later, ..)) = placed.get(at + LOOKAHEAD) {
                    prefetch(&counts, *later as usize);
                }
                let [reads, bases, resembling] = &counts[window as usize];
                if matches {
                    reads.fetch_add(1, Relaxed);
                    bases.fetch_add(chunk.span(read as usize - first).len() as u64, Relaxed);
                } else {
                    resembling.fetch_add(1, Relaxed);
                }
            }
            control.advance(1).map(|()| fragments)
        };
        control.expect(store.chunks().len() as u64);
        let chunks = (0..store.chunks().len()).into_par_iter();
        let fragments = chunks.map(count_chunk).collect::<Result<Vec<_>>>()?;
        let plain = |row: [AtomicU64; 3]| row.map(AtomicU64::into_inner);
        Ok(Cover {
            windows: counts.into_iter().map(plain).collect(),
            fragments: fragments.concat(),
        })
    }

    /// Those of a fragment's reads that have a window in its genome, each with that window, and
    /// whether the genome has half of their seeds.
    fn place(&self, hits: &[Hit]) -> ([Option<(u32, u32)>; 2], bool) {
        // A stretch that several windows share goes to the first of them.
        let distinct = hits.iter().any(|hit| hit.unique().is_some());
        let window_of = |hit: &Hit| if distinct { hit.unique() } else { hit.lowest() };
        let genome_of = |window: u32| self.genomes[window as usize];
        let genome = leader(hits.iter().filter_map(window_of).map(genome_of));
        let own = |hit: &Hit| window_of(hit).filter(|window| genome_of(*window) == genome);
        let shared = |hit: &Hit| hit.unique().is_none() && hit.lowest().is_some();

        let (mut reads, mut known, mut seeds) = ([None; 2], 0, 0);
        for (place, hits) in reads.iter_mut().zip(hits.chunk_by(|a, b| a.read == b.read)) {
            let (before, after) = hits.split_at(hits.len() / 2);
            let outward = || after.iter().chain(before.iter().rev());
            let window = (outward().find_map(own))
                .or_else(|| outward().find(|hit| shared(hit))?.lowest())
                .filter(|window| genome_of(*window) == genome);
            if let Some(window) = window {
                *place = Some((hits[0].read, window));
                known += (hits.iter().filter(|hit| shared(hit) || own(hit).is_some())).count();
                seeds += hits.len();
            }
        }
        (reads, 2 * known >= seeds)
    }
}
