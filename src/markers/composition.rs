//! The 4-mers of contigs, by which a second genome's are told from the first's.

use rayon::prelude::*;

use crate::profile::tetramers::{CLASSES, Tetramers};
use crate::store::Chunk;

/// A contig is packed as reads of this length. The few 4-mers between them are left out.
const READ: usize = 1 << 13;

/// For each contig, the counts of its 4-mers with their reverse complements.
pub fn count_tetramers(contigs: &[&[u8]]) -> Vec<[u32; CLASSES]> {
    let count = |contig: &&[u8]| {
        let (chunk, mut counts) = (
            Chunk::pack(0, false, contig.chunks(READ)),
            Tetramers::default(),
        );
        (0..chunk.reads()).for_each(|read| counts.add(&chunk, chunk.span(read)));
        counts.folded()
    };
    contigs.par_iter().map(count).collect()
}
