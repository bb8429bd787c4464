//! Where each read of a chunk starts.
//!
//! Most reads have one length, so a start is a multiple of it, shifted by the *odd* reads before.
//! That takes two bits a read and four bytes an odd read, and mostly stays in the cache.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::SHORTEST_USABLE;
use crate::archive::{put, take};
use crate::cache::{exact, prefetch};

/// The reads that one mark describes.
const MARKED: usize = 32;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Mark {
    /// A bit for each read that is odd.
    odd: u32,
    /// The odd reads before these.
    before: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Empty if no read is odd.
    marks: Vec<Mark>,
    /// What to add to a multiple of `stride` after each number of odd reads, modulo 2^32.
    shifts: Vec<u32>,
    reads: u32,
    stride: u32,
    /// Where the first read starts, and where the last ends.
    limits: [u32; 2],
    /// The reads that are long enough to use, and their bases.
    usable: [u32; 2],
}

impl Layout {
    /// `starts` ends with the end of the last read.
    pub fn new(starts: &[u32]) -> Self {
        let lengths = starts.windows(2).map(|pair| pair[1] - pair[0]);
        // This vote finds the length of the majority, if there is one.
        let (stride, _) = lengths.clone().fold((0, 0), |(usual, lead), length| {
            if lead == 0 || length == usual {
                (length, lead + 1)
            } else {
                (usual, lead - 1)
            }
        });
        let reads = lengths.len();
        let long = lengths
            .clone()
            .filter(|length| *length as usize >= SHORTEST_USABLE);
        let usable = long.fold([0; 2], |[reads, bases], length| [reads + 1, bases + length]);
        let mut marks = vec![Mark::zeroed(); reads.div_ceil(MARKED)];
        let mut shifts = vec![starts[0]];
        for (read, _) in lengths.enumerate().filter(|(_, length)| *length != stride) {
            marks[read / MARKED].odd |= 1 << (read % MARKED);
            shifts.push(starts[read + 1].wrapping_sub(stride.wrapping_mul(read as u32 + 1)));
        }
        let mut before = 0;
        for mark in &mut marks {
            mark.before = before;
            before += mark.odd.count_ones();
        }
        Self {
            marks: if before == 0 { Vec::new() } else { marks },
            shifts: exact(&shifts),
            reads: reads as u32,
            stride,
            limits: [starts[0], starts[reads]],
            usable,
        }
    }

    pub fn reads(&self) -> usize {
        self.reads as usize
    }

    pub fn bases(&self) -> usize {
        (self.limits[1] - self.limits[0]) as usize
    }

    pub fn usable(&self) -> [usize; 2] {
        self.usable.map(|count| count as usize)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.marks) + size_of_val(&*self.shifts)
    }

    #[inline(always)]
    pub fn span(&self, read: usize) -> Range<usize> {
        self.span_at(read, self.ranks(read))
    }

    /// As [`super::Chunk::starts`].
    #[inline(always)]
    pub fn starts(&self, first: usize, starts: &mut [u32]) {
        let mut rank = self.ranks(first)[0] as usize;
        let mut read = first;
        let mut rest = starts;
        while !rest.is_empty() {
            let mut odd =
                self.marks.get(read / MARKED).map_or(0, |mark| mark.odd) >> (read % MARKED);
            let count = rest.len().min(MARKED - read % MARKED);
            for start in rest.split_off_mut(..count).expect("no more than there are") {
                *start = self
                    .stride
                    .wrapping_mul(read as u32)
                    .wrapping_add(self.shifts[rank]);
                (rank, odd, read) = (rank + (odd & 1) as usize, odd >> 1, read + 1);
            }
        }
    }

    /// How many odd reads lie before `read`, and before the next.
    #[inline(always)]
    pub fn ranks(&self, read: usize) -> [u32; 2] {
        self.marks.get(read / MARKED).map_or([0; 2], |mark| {
            let bit = 1 << (read % MARKED);
            let rank = mark.before + (mark.odd & (bit - 1)).count_ones();
            [rank, rank + u32::from(mark.odd & bit != 0)]
        })
    }

    /// The span of a read whose [`Self::ranks`] are known.
    #[inline(always)]
    pub fn span_at(&self, read: usize, ranks: [u32; 2]) -> Range<usize> {
        let (before, after) = (
            self.shifts[ranks[0] as usize],
            self.shifts[ranks[1] as usize],
        );
        let even = self.stride.wrapping_mul(read as u32);
        let end = even.wrapping_add(self.stride).wrapping_add(after);
        even.wrapping_add(before) as usize..end as usize
    }

    #[inline(always)]
    pub fn prefetch_ranks(&self, read: usize) {
        if !self.marks.is_empty() {
            prefetch(&self.marks, read / MARKED);
        }
    }

    #[inline(always)]
    pub fn prefetch_span(&self, ranks: [u32; 2]) {
        prefetch(&self.shifts, ranks[0] as usize);
    }

    pub fn encode(&self, record: &mut Vec<u8>) {
        put(record, &self.marks);
        put(record, &self.shifts);
        put(
            record,
            &[[self.reads, self.stride], self.limits, self.usable],
        );
    }

    pub fn decode(record: &mut &[u8]) -> Self {
        let (marks, shifts, rest) = (take(record), take(record), take::<[u32; 2]>(record));
        Self {
            marks,
            shifts,
            reads: rest[0][0],
            stride: rest[0][1],
            limits: rest[1],
            usable: rest[2],
        }
    }
}
