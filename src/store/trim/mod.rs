//! Cuts from reads what is not their genome's: adapters, poly-G tails, and Ns at the ends.
//!
//! The search runs on packed reads, which are packed again only if something is cut.

mod adapters;
mod overlap;

use std::ops::Range;

use super::{Chunk, low_bits};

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
    let mut cut = Vec::new();
    for (number, end) in ends.iter().enumerate() {
        let text = read(number);
        let kept = clean_part(&whole, number, &text[..text.len().min(*end as usize)]);
        if kept.len() < text.len() {
            cut.push((number, kept));
        }
    }
    if cut.is_empty() {
        return (whole, Vec::new());
    }
    drop(whole);
    let mut ahead = cut.iter().peekable();
    let trimmed = (0..reads).map(|number| match ahead.next_if(|next| next.0 == number) {
        Some((_, kept)) => &read(number)[kept.clone()],
        None => read(number),
    });
    let lost = cut.iter().map(|(number, kept)| {
        [*number, read(*number).len() - kept.len()].map(|value| value as u16)
    });
    (Chunk::pack(sample, paired, trimmed), lost.collect())
}

/// For each read, the length of its insert if it runs on into an adapter, and else `u32::MAX`.
fn insert_ends(chunk: &Chunk) -> Vec<u32> {
    let mut ends = adapters::find(chunk);
    if chunk.paired {
        overlap::settle(chunk, &mut ends);
    }
    ends
}

/// The part of `text`, the start of read `number`, without a poly-G tail or Ns at the ends.
#[inline(always)]
fn clean_part(chunk: &Chunk, number: usize, text: &[u8]) -> Range<usize> {
    let is_base = |letter: &u8| !letter.eq_ignore_ascii_case(&b'N') && *letter != b'.';
    let base_end = |text: &[u8]| text.iter().rposition(is_base).map_or(0, |last| last + 1);
    let mut end = base_end(text);
    let window = end.min(TAIL_WINDOW);
    let last = chunk.planes(chunk.span(number).start + end - window);
    if (last.purine & last.strong & low_bits(window)).count_ones() >= TAIL_GS {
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
