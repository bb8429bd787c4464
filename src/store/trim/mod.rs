//! Cuts from reads what is not their genome's: adapters, poly-G tails, and Ns at the ends.
//!
//! The search runs on packed reads, and looks at the text of only the few that it suspects.

mod adapters;
mod overlap;

use std::ops::Range;

pub use adapters::Adapters;

use super::{Chunk, low_bits};

/// Reads of a chunk in order, each with the offsets that are kept of it.
pub type Kept = Vec<(usize, Range<usize>)>;

/// The least score of a poly-G tail. By chance, under 1 read in 100,000 ends so at 70% G+C.
const TAIL_SCORE: i32 = 12;
/// What another base costs where a G earns 1, so that a tail may have up to 25% of errors.
const TAIL_PENALTY: i32 = 3;
/// A tail is looked for only in reads with this many Gs among their last `TAIL_WINDOW` bases.
const TAIL_GS: u32 = 11;
const TAIL_WINDOW: usize = 16;

/// Packs `reads` reads trimmed, as `Chunk::pack` does. A read cut to nothing keeps its place.
///
/// Also lists each read that was cut, with the number of bases lost. Both must be under 2^16.
pub fn pack_trimmed<'a>(
    sample: u32,
    paired: bool,
    reads: usize,
    read: impl Fn(usize) -> &'a [u8],
) -> (Chunk, Vec<[u16; 2]>) {
    let whole = Chunk::pack(sample, paired, (0..reads).map(&read));
    let ends = insert_ends(&whole);
    let (mut kept, mut unknown) = (Kept::new(), whole.unknown_positions().peekable());
    for (number, end) in ends.iter().enumerate() {
        let span = whole.span(number);
        let mut part = 0..span.len().min(*end as usize);
        let mut flawed = false;
        while unknown.next_if(|position| *position < span.end).is_some() {
            flawed = true;
        }
        if flawed || may_have_tail(&whole, span.start, part.end) {
            part = clean_part(&whole, span.start, &read(number)[part]);
        }
        if part.len() < span.len() {
            kept.push((number, part));
        }
    }
    drop(unknown);
    if kept.is_empty() {
        return (whole, Vec::new());
    }
    (whole.cut(&kept), losses(&whole, &kept))
}

/// Each read that is cut, with the number of bases that it loses.
pub fn losses(chunk: &Chunk, kept: &Kept) -> Vec<[u16; 2]> {
    let loss = |parts: &[(usize, Range<usize>)]| {
        let left: usize = parts.iter().map(|(_, part)| part.len()).sum();
        [parts[0].0, chunk.span(parts[0].0).len() - left].map(|number| number as u16)
    };
    kept.chunk_by(|a, b| a.0 == b.0).map(loss).collect()
}

/// For each read, the length of its insert if it runs on into an adapter, and else `u32::MAX`.
fn insert_ends(chunk: &Chunk) -> Vec<u32> {
    let mut ends = adapters::KNOWN.find(chunk);
    if chunk.paired {
        overlap::settle(chunk, &mut ends);
    }
    ends
}

/// Whether the `length` bases from position `start` end in many Gs.
#[inline(always)]
fn may_have_tail(chunk: &Chunk, start: usize, length: usize) -> bool {
    let window = length.min(TAIL_WINDOW);
    let last = chunk.planes(start + length - window);
    (last.purine & last.strong & low_bits(window)).count_ones() >= TAIL_GS
}

/// The part of `text`, which lies at position `start`, without a poly-G tail or Ns at the ends.
fn clean_part(chunk: &Chunk, start: usize, text: &[u8]) -> Range<usize> {
    let is_base = |letter: &u8| !letter.eq_ignore_ascii_case(&b'N') && *letter != b'.';
    let base_end = |text: &[u8]| text.iter().rposition(is_base).map_or(0, |last| last + 1);
    let mut end = base_end(text);
    if may_have_tail(chunk, start, end) {
        end = base_end(&text[..tail_start(&text[..end])]);
    }
    text[..end].iter().position(is_base).unwrap_or(end)..end
}

/// Where the best-scoring run of Gs that reaches the end begins: the end, if none scores enough.
///
/// Two-colour sequencers call G where there is no signal, from any cycle on.
fn tail_start(text: &[u8]) -> usize {
    let (mut score, mut best, mut start) = (0, TAIL_SCORE - 1, text.len());
    for (position, letter) in text.iter().enumerate().rev() {
        score += match letter.to_ascii_uppercase() {
            b'G' => 1,
            b'N' => 0,
            _ => -TAIL_PENALTY,
        };
        if score > best {
            (best, start) = (score, position);
        }
    }
    start
}
