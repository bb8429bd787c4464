//! A run of consecutive reads from one sample, packed end to end at two bits a base.

use std::iter::successors;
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
    /// Whether they are single reads of which many are copies of others.
    pub copied: bool,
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
            copied: false,
            layout: Layout::new(&starts),
            blocks,
            unknown,
        }
    }

    /// The chunk with only part of some reads: `kept` lists them in order, with the offsets kept.
    /// The parts of a read that is listed several times are joined.
    #[must_use]
    pub fn cut(&self, kept: &[(usize, Range<usize>)]) -> Self {
        let mut starts = Vec::with_capacity(self.reads() + 1);
        let (mut ahead, mut runs) = (kept.iter().peekable(), Vec::new());
        let (mut from, mut end) = (MARGIN, MARGIN);
        for read in 0..self.reads() {
            let span = self.span(read);
            starts.push(end as u32);
            end += span.len();
            if ahead.peek().is_some_and(|next| next.0 == read) {
                runs.push(from..span.start);
                (from, end) = (span.end, end - span.len());
            }
            while let Some((_, part)) = ahead.next_if(|next| next.0 == read) {
                runs.push(span.start + part.start..span.start + part.end);
                end += part.len();
            }
        }
        starts.push(end as u32);
        runs.push(from..MARGIN + self.bases());
        let mut blocks = vec![Planes::default(); (end + MARGIN) / 64 + 2];
        let mut unknown: Vec<[u64; 2]> = Vec::new();
        let (mut marks, mut to) = (self.unknown_positions().peekable(), MARGIN);
        for run in runs {
            while let Some(mark) = marks.next_if(|mark| *mark < run.end) {
                if let Some(at) = mark.checked_sub(run.start).map(|at| (to + at) as u64) {
                    match unknown.last_mut() {
                        Some([block, mask]) if *block == at / 64 => *mask |= 1 << (at % 64),
                        _ => unknown.push([at / 64, 1 << (at % 64)]),
                    }
                }
            }
            let mut at = run.start;
            while at < run.end {
                let count = (64 - to % 64).min(run.end - at);
                let (planes, block) = (self.planes(at), &mut blocks[to / 64]);
                block.purine |= (planes.purine & low_bits(count)) << (to % 64);
                block.strong |= (planes.strong & low_bits(count)) << (to % 64);
                (at, to) = (at + count, to + count);
            }
        }
        Self {
            layout: Layout::new(&starts),
            blocks,
            unknown,
            ..*self
        }
    }

    /// Makes unknown the offsets that `hidden` lists of some reads.
    ///
    /// G+C content is counted on the planes, so those take the bases from half a read away.
    pub fn hide(&mut self, hidden: &[(usize, Range<usize>)]) {
        if hidden.is_empty() {
            return;
        }
        let mut masks = vec![0; self.blocks.len()];
        for &[block, mask] in &self.unknown {
            masks[block as usize] = mask;
        }
        for (read, part) in hidden {
            let span = self.span(*read);
            for offset in part.clone() {
                let other = self.planes(span.start + (offset + span.len() / 2) % span.len());
                let (at, shift) = ((span.start + offset) / 64, (span.start + offset) % 64);
                let block = &mut self.blocks[at];
                block.purine = block.purine & !(1 << shift) | (other.purine & 1) << shift;
                block.strong = block.strong & !(1 << shift) | (other.strong & 1) << shift;
                masks[at] |= 1 << shift;
            }
        }
        let marked = (0..).zip(masks).filter(|(_, mask)| *mask != 0);
        self.unknown = exact(&marked.map(<[u64; 2]>::from).collect::<Vec<_>>());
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

    /// The reads of [`super::SHORTEST_USABLE`] bases or more, and their bases.
    pub fn usable(&self) -> [usize; 2] {
        self.layout.usable()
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

    /// Fills `starts` with the first position of each read from `first` on. The last may be the
    /// end of the chunk's last read.
    #[inline(always)]
    pub fn starts(&self, first: usize, starts: &mut [u32]) {
        self.layout.starts(first, starts);
    }

    /// The 64 bases from `position` on.
    #[inline(always)]
    pub fn planes(&self, position: usize) -> Planes {
        let pair = &self.blocks[position / 64..position / 64 + 2];
        pair[0].joined(pair[1], position % 64)
    }

    /// The blocks of 64 bases, from the start of the leading margin.
    #[inline(always)]
    pub fn blocks(&self) -> &[Planes] {
        &self.blocks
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
            let rests = successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)));
            let rests = rests.take_while(|rest| *rest != 0);
            rests.map(move |rest| block as usize * 64 + rest.trailing_zeros() as usize)
        })
    }

    /// How many words of `length` the reads have, and how many of them hold only bases.
    pub fn words(&self, length: usize) -> [usize; 2] {
        let (mut unknown, mut all, mut known) = (self.unknown_positions().peekable(), 0, 0);
        let within = |run: usize| (run + 1).saturating_sub(length);
        for Range { mut start, end } in (0..self.reads()).map(|read| self.span(read)) {
            all += within(end - start);
            while let Some(position) = unknown.next_if(|position| *position < end) {
                known += within(position - start);
                start = position + 1;
            }
            known += within(end - start);
        }
        [all, known]
    }

    #[inline(always)]
    pub(super) fn layout(&self) -> &Layout {
        &self.layout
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
        put(
            record,
            &[self.sample, self.paired.into(), self.copied.into()],
        );
        self.layout.encode(record);
        put(record, &self.blocks);
        put(record, &self.unknown);
    }

    pub fn decode(record: &mut &[u8]) -> Self {
        let header = take::<u32>(record);
        Self {
            sample: header[0],
            paired: header[1] == 1,
            copied: header[2] == 1,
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
