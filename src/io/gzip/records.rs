//! The repeats in FASTA and FASTQ records.

use std::ops::Range;

use wide::u8x16;

use super::{Items, Sink, load};
use crate::io::batch::Batch;
use crate::store::low_bits;

/// A batch of whole records.
pub struct Records<'a>(pub &'a Batch);

impl Items for Records<'_> {
    fn text(&self) -> &[u8] {
        &self.0.text
    }

    fn count(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    fn emit(&self, items: Range<usize>, sink: &mut impl Sink) {
        let (text, mut earlier) = (self.text(), 0..0);
        for record in items {
            let (offsets, end) = (self.0.records[record], self.0.end(record));
            let bases = offsets.bases_start as usize..offsets.bases_end as usize;
            let header = offsets.start as usize..bases.start;
            sink.like(text, header.clone(), earlier);
            let (title, qualities) = (bases.end + 2, end - 1 - bases.len());
            if end < title {
                sink.literals(text, bases.start..end);
            } else {
                if qualities == title + 1 {
                    sink.literals(text, bases.start..qualities);
                } else {
                    sink.literals(text, bases.start..title);
                    sink.like(text, title..qualities, header.start + 1..header.end);
                }
                runs(text, qualities..end, sink);
            }
            earlier = header;
        }
    }
}

/// A line that ends with a line feed, with each run of one byte as a copy.
#[inline(always)]
fn runs(text: &[u8], line: Range<usize>, sink: &mut impl Sink) {
    let (mut from, mut open) = (line.start, 0);
    for at in line.clone().step_by(64) {
        let same = repeats(text, at) & low_bits(line.end - at);
        let three = same & same >> 1 & same >> 2;
        let copied = three | three << 1 | three << 2;
        let before = copied << 1 | open;
        let (mut starts, mut ends) = (copied & !before, before & !copied);
        let next = |marks: &mut u64| {
            let place = at + marks.trailing_zeros() as usize;
            *marks &= *marks - 1;
            place
        };
        if open == 1 && ends != 0 {
            let end = next(&mut ends);
            sink.copy(end - from, 1);
            from = end;
        }
        while ends != 0 {
            let (start, end) = (next(&mut starts), next(&mut ends));
            sink.literals(text, from..start);
            sink.copy(end - start, 1);
            from = end;
        }
        if starts != 0 {
            let start = next(&mut starts);
            sink.literals(text, from..start);
            from = start;
        }
        open = copied >> 63;
    }
    sink.literals(text, from..line.end);
}

/// Which of the 64 bytes from `at` on equal the byte before them.
#[inline(always)]
fn repeats(text: &[u8], at: usize) -> u64 {
    let (bytes, mut same) = (load::<65>(text, at - 1), 0);
    for part in [0, 16, 32, 48] {
        let (before, now) = (load(&bytes, part), load(&bytes, part + 1));
        same |= u64::from(
            u8x16::from_array(before)
                .simd_eq(u8x16::from_array(now))
                .to_bitmask(),
        ) << part;
    }
    same
}
