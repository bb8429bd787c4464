//! A run of consecutive reads from one sample, packed end to end at two bits a base.

use std::ops::Range;

use super::layout::Layout;
use super::planes::{Planes, low_bits};
use crate::archive::{put, take};
use crate::cache::exact;

/// Blank bases before the first read and after the last, so that a window may hang over either.
pub const MARGIN: usize = 256;

/// Reads packed end to end. A *position* counts bases from the start of the leading margin.
#[derive(Clone, Debug, Default)]
pub struct Chunk {
    /// The sample that these reads belong to.
    pub sample: u32,
    /// Whether reads `2i` and `2i + 1` are mates.
    pub paired: bool,
    layout: Layout,
    blocks: Vec<Planes>,
    /// The blocks that hold letters other than bases, in order, each with a mask of them.
    unknown: Vec<[u64; 2]>,
}

impl Chunk {
    /// Packs reads that total under 2^32 bases. Mates alternate when `paired`.
    pub fn pack<'a>(sample: u32, paired: bool, reads: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut packer = Packer::default();
        let mut starts = vec![MARGIN as u32];
        packer.blocks.resize(MARGIN / 64, Planes::default());
        for read in reads {
            packer.push(read);
            starts.push(u32::try_from(packer.position()).expect("a chunk is under 2^32 bases"));
        }
        let (blocks, unknown) = packer.finish();
        Self {
            sample,
            paired,
            layout: Layout::new(&starts),
            blocks,
            unknown,
        }
    }

    pub fn reads(&self) -> usize {
        self.layout.reads()
    }

    /// The number of reads in a fragment: two for pairs, else one.
    pub fn mates(&self) -> usize {
        1 + usize::from(self.paired)
    }

    /// The number of pairs, or of single reads.
    pub fn fragments(&self) -> usize {
        self.reads() / self.mates()
    }

    pub fn bases(&self) -> usize {
        self.layout.bases()
    }

    /// The memory held, in bytes.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.blocks) + self.layout.bytes() + size_of_val(&*self.unknown)
    }

    /// The positions that `read` covers.
    #[inline(always)]
    pub fn span(&self, read: usize) -> Range<usize> {
        self.layout.span(read)
    }

    /// The 64 bases from `position` on.
    #[inline(always)]
    pub fn planes(&self, position: usize) -> Planes {
        let pair = &self.blocks[position / 64..position / 64 + 2];
        pair[0].joined(pair[1], position % 64)
    }

    /// As [`Self::planes`], but right only within `span`, and touching no memory outside it.
    #[inline(always)]
    pub fn planes_within(&self, position: usize, span: &Range<usize>) -> Planes {
        let block = |at: usize| self.blocks[at.max(span.start).min(span.end - 1) / 64];
        block(position).joined(block(position + 64), position % 64)
    }

    /// Which of the 64 letters from `position` on are not bases.
    pub fn unknown(&self, position: usize) -> u64 {
        let block = (position / 64) as u64;
        let first = self.unknown.partition_point(|entry| entry[0] < block);
        let near = self.unknown[first..]
            .iter()
            .take_while(|e| e[0] <= block + 1);
        let both = near.fold(0, |bits, e| {
            bits | u128::from(e[1]) << (64 * (e[0] - block))
        });
        (both >> (position % 64)) as u64
    }

    /// The positions of all letters that are not bases, in order.
    pub fn unknown_positions(&self) -> impl Iterator<Item = usize> {
        self.unknown.iter().flat_map(|&[block, mask]| {
            let marked = (0..64).filter(move |bit| mask >> bit & 1 == 1);
            marked.map(move |bit| block as usize * 64 + bit)
        })
    }

    #[inline(always)]
    pub(super) fn prefetch_span(&self, read: usize) {
        self.layout.prefetch(read);
    }

    /// The blocks that `span` lies in.
    #[inline(always)]
    pub(super) fn blocks_of(&self, span: Range<usize>) -> &[Planes] {
        &self.blocks[span.start / 64..span.end.div_ceil(64)]
    }

    /// `read` as upper-case text, with N for every letter that is not a base.
    pub fn text(&self, read: usize) -> Vec<u8> {
        let letter = |position| match self.unknown(position) & 1 {
            0 => self.planes(position).letter(0),
            _ => b'N',
        };
        self.span(read).map(letter).collect()
    }

    /// Frees all but the reads' lengths.
    pub(super) fn drop_bases(&mut self) {
        (self.blocks, self.unknown) = (Vec::new(), Vec::new());
    }

    /// Adds the chunk to a record of an archive.
    pub fn encode(&self, record: &mut Vec<u8>) {
        put(record, &[self.sample, self.paired.into()]);
        self.layout.encode(record);
        put(record, &self.blocks);
        put(record, &self.unknown);
    }

    pub fn decode(record: &mut &[u8]) -> Self {
        let header = take::<u32>(record);
        Self {
            sample: header[0],
            paired: header[1] == 1,
            layout: Layout::decode(record),
            blocks: take(record),
            unknown: take(record),
        }
    }
}

/// Gathers text in a small buffer, and packs it a whole block at a time.
#[derive(Default)]
struct Packer {
    text: Vec<u8>,
    blocks: Vec<Planes>,
    unknown: Vec<[u64; 2]>,
}

impl Packer {
    /// Small enough to stay in the first-level cache.
    const BUFFER: usize = 8192;

    fn position(&self) -> usize {
        self.blocks.len() * 64 + self.text.len()
    }

    fn push(&mut self, read: &[u8]) {
        self.text.extend_from_slice(read);
        if self.text.len() >= Self::BUFFER {
            self.drain(64);
        }
    }

    /// Packs the whole blocks of the buffer, heeding only the first `width` letters of each.
    fn drain(&mut self, width: usize) {
        let whole = self.text.as_chunks::<64>().0;
        for letters in whole {
            let (planes, unknown) = Planes::pack(letters);
            if unknown & low_bits(width) != 0 {
                self.unknown
                    .push([self.blocks.len() as u64, unknown & low_bits(width)]);
            }
            self.blocks.push(planes);
        }
        self.text.drain(..whole.len() * 64);
    }

    fn finish(mut self) -> (Vec<Planes>, Vec<[u64; 2]>) {
        self.drain(64);
        let rest = self.text.len();
        self.text.resize(64, 0);
        self.drain(rest);
        self.blocks.extend([Planes::default(); MARGIN / 64 + 1]);
        (exact(&self.blocks), self.unknown)
    }
}
