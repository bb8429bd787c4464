//! Learns the fixed sequences that a lane's reads were given.
//!
//! A genome is read from both strands alike, so even its repeats are as common as their reverse
//! complements. A tag is not. And unlike an amplicon, it has other bases beside it in every read.

use std::array::from_fn;
use std::collections::HashSet;
use std::iter::successors;
use std::ops::Range;

use crate::store::{Adapters, Chunk, Kept, Planes, low_bits};

/// Words of this length are counted, apart for each half of a read.
const WORD: usize = 10;
const WORDS: usize = 2 << (2 * WORD);
/// The sample has one in so many of the lane's bases, within these limits, from a few places.
const SAMPLE_STEP: usize = 32;
const SAMPLE_BASES: Range<usize> = 1_200_000..4_000_000;
const PLACES: usize = 8;
/// A suspect word outnumbers its reverse complement by so many standard deviations, and times.
const DEVIATIONS: u32 = 6;
const EXCESS: u32 = 3;
/// The commonest suspects are followed up, each in so many reads.
const SUSPECTS: usize = 1024;
const WITNESSES: usize = 128;
/// A word grows by a base while so many reads go on, and this percentage of them agree.
const QUORUM: usize = 16;
const MAJORITY: usize = 60;
/// What grows longer than this on one side is taken no further.
const GROWTH: usize = 64;
/// This percentage of the words beside a tag differ from each other.
const VARIETY: usize = 75;
/// Or it ends in so many of one base.
const RUN: usize = 8;
/// A shorter tag would be met by chance.
const SHORTEST: usize = 12;
/// At its typical offset, a tag may have an error for every so many bases.
const BASES_PER_ERROR: usize = 6;
/// More tags than this are a set of barcodes, which are better cut by their place.
const MOST: usize = 24;
/// A tag may hide another until it is cut, so many deep.
const ROUNDS: usize = 3;

/// What becomes of a read that holds a tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// It loses the tag and all before it.
    Before,
    /// It loses the tag and all after it.
    After,
    /// The tag stands in place of as many of the genome's bases, which become unknown.
    Hide,
    /// The tag was put between two of the genome's bases, which become neighbours again.
    Excise,
}

/// A technical sequence, or the end of it that faces the genome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    pub bases: Vec<u8>,
    pub cut: Cut,
    /// Whether the bases on both sides of it vary, as a genome's would.
    pub(super) inner: bool,
    /// Where it typically starts in a read.
    offset: usize,
    /// How many more bases the sequence has before `bases`, and after them.
    more: [usize; 2],
}

impl Tag {
    /// Whether it starts at a position of a chunk, with a few errors.
    fn matcher(&self) -> impl Fn(&Chunk, usize) -> bool {
        let size = self.bases.len();
        let (planes, _) = Planes::pack(&from_fn(|i| self.bases[i % size]));
        move |chunk, at| {
            let errors = (chunk.planes(at).differences(planes) & low_bits(size)).count_ones();
            errors as usize <= size / BASES_PER_ERROR
        }
    }

    /// Where it starts in the one read at `span`.
    pub(super) fn seek(&self, chunk: &Chunk, span: Range<usize>) -> Option<usize> {
        let (is_at, last) = (self.matcher(), span.end.checked_sub(self.bases.len())?);
        (span.start..=last).position(|at| is_at(chunk, at))
    }

    /// The reads that hold it, each with where it starts.
    fn starts(&self, chunk: &Chunk) -> impl Iterator<Item = (usize, usize)> {
        let (is_at, found) = (self.matcher(), Adapters::new(&[&self.bases]).find(chunk));
        found
            .into_iter()
            .enumerate()
            .filter_map(move |(read, start)| {
                let span = chunk.span(read);
                let fits = self.offset + self.bases.len() <= span.len();
                let in_place = fits && is_at(chunk, span.start + self.offset);
                let start = (start as usize).min(if in_place { self.offset } else { span.len() });
                (start < span.len()).then_some((read, start))
            })
    }

    /// The offsets of the whole sequence in a read of `length`, where `bases` are at `start`.
    pub(super) fn whole(&self, start: usize, length: usize) -> Range<usize> {
        start.saturating_sub(self.more[0])..length.min(start + self.bases.len() + self.more[1])
    }
}

/// What is left of the reads that hold any of those `tags` that take an end with them.
pub fn kept(tags: &[Tag], chunk: &Chunk) -> Kept {
    if tags.is_empty() {
        return Kept::new();
    }
    let length = |read| chunk.span(read).len();
    let mut parts: Kept = (0..chunk.reads()).map(|i| (i, 0..length(i))).collect();
    for tag in tags {
        for (read, start) in tag.starts(chunk) {
            let (part, end) = (&mut parts[read].1, start + tag.bases.len());
            match tag.cut {
                Cut::After => part.end = part.end.min(start),
                Cut::Before if end <= length(read) => part.start = part.start.max(end),
                _ => {}
            }
        }
    }
    parts.retain_mut(|(read, part)| {
        part.start = part.start.min(part.end);
        part.len() < length(*read)
    });
    parts
}

/// The reads in order, each with the place of every tag in it that has this `cut`.
fn places(tags: &[Tag], cut: Cut, chunk: &Chunk) -> Kept {
    let mut places = Kept::new();
    for tag in tags.iter().filter(|tag| tag.cut == cut) {
        let place = |(read, start)| (read, tag.whole(start, chunk.span(read).len()));
        places.extend(tag.starts(chunk).map(place));
    }
    places.sort_unstable_by_key(|(read, place)| (*read, place.start, place.end));
    places
}

/// The stretches that `tags` hide.
pub fn hidden(tags: &[Tag], chunk: &Chunk) -> Kept {
    places(tags, Cut::Hide, chunk)
}

/// The parts that are left around those `tags` that are excised.
pub fn excised(tags: &[Tag], chunk: &Chunk) -> Kept {
    let mut parts = Kept::new();
    for places in places(tags, Cut::Excise, chunk).chunk_by(|a, b| a.0 == b.0) {
        let (read, mut from) = (places[0].0, 0);
        for (_, place) in places {
            parts.push((read, from..place.start.max(from)));
            from = from.max(place.end);
        }
        parts.push((read, from..chunk.span(read).len()));
    }
    parts
}

/// The tags in the chunks of one lane.
pub fn learn(chunks: &[Chunk]) -> Vec<Tag> {
    let (mut sample, mut tags) = (sample(chunks), Vec::new());
    for _ in 0..ROUNDS {
        let (mut found, mut claimed) = (Vec::new(), HashSet::new());
        for (tag, whole) in suspects(&sample).into_iter().filter_map(examine) {
            if !whole.windows(WORD).any(|word| claimed.contains(word)) {
                claimed.extend(whole.windows(WORD).map(<[u8]>::to_vec));
                // A short one still claims its words, or it would return with chance bases on.
                found.extend((tag.bases.len() >= SHORTEST).then_some(tag));
            }
        }
        if tags.len() + found.len() > MOST {
            found.retain(|tag| tag.cut == Cut::After);
            found.truncate(MOST - tags.len());
        }
        if found.is_empty() {
            break;
        }
        for chunk in &mut sample {
            *chunk = chunk.cut(&kept(&found, chunk));
        }
        tags.append(&mut found);
    }
    tags
}

/// The first reads of a few chunks. The others are cut to nothing.
fn sample(chunks: &[Chunk]) -> Vec<Chunk> {
    let bases: usize = chunks.iter().map(Chunk::bases).sum();
    let wanted = (bases / SAMPLE_STEP).clamp(SAMPLE_BASES.start, SAMPLE_BASES.end);
    let chosen = chunks.iter().step_by(chunks.len().div_ceil(PLACES).max(1));
    let share = wanted / chosen.len().max(1);
    let first_reads = |chunk: &Chunk| {
        let end = chunk.span(0).start + share;
        let rest = (0..chunk.reads()).skip_while(|read| chunk.span(*read).start < end);
        chunk.cut(&rest.map(|read| (read, 0..0)).collect::<Kept>())
    };
    chosen.map(first_reads).collect()
}

/// One occurrence of a word.
#[derive(Clone)]
struct Witness<'a> {
    chunk: &'a Chunk,
    read: Range<usize>,
    position: usize,
}

impl Witness<'_> {
    /// The bases from `offset` past the word's start on, if the read has `length` of them.
    fn at(&self, offset: isize, length: usize) -> Option<Planes> {
        let start = self.position.wrapping_add_signed(offset);
        let inside = start >= self.read.start && start + length <= self.read.end;
        (inside && self.chunk.unknown(start) & low_bits(length) == 0)
            .then(|| self.chunk.planes(start))
    }
}

/// The number of the word that `planes` start with.
#[inline(always)]
fn number(planes: Planes) -> usize {
    (planes.purine & low_bits(WORD) | (planes.strong & low_bits(WORD)) << WORD) as usize
}

/// Calls `visit` with every word's number, to which the second half of a read adds a top bit.
#[inline(always)]
fn for_each_word<'a>(sample: &'a [Chunk], mut visit: impl FnMut(usize, Witness<'a>)) {
    for chunk in sample {
        for read in (0..chunk.reads()).map(|read| chunk.span(read)) {
            let words = read.start..(read.end + 1).saturating_sub(WORD);
            for first in words.clone().step_by(64 - WORD) {
                let mut planes = chunk.planes(first);
                for position in first..words.end.min(first + 64 - WORD) {
                    let half = usize::from(2 * position >= words.start + words.end);
                    let read = read.clone();
                    let witness = Witness {
                        chunk,
                        read,
                        position,
                    };
                    visit(half << (2 * WORD) | number(planes), witness);
                    planes.purine >>= 1;
                    planes.strong >>= 1;
                }
            }
        }
    }
}

/// The witnesses of each word that is far commoner than its reverse complement, commonest first.
fn suspects(sample: &[Chunk]) -> Vec<Vec<Witness<'_>>> {
    let (mut counts, mut common) = (vec![0_u16; WORDS], Vec::new());
    for_each_word(sample, |word, _| {
        counts[word] = counts[word].saturating_add(1);
        if u32::from(counts[word]) == DEVIATIONS * DEVIATIONS {
            common.push(word);
        }
    });
    common.retain(|word| {
        // The word at the top of the planes, so that its reverse complement is at the bottom.
        let purine = (*word as u64) << (64 - WORD);
        let strong = (*word as u64) >> WORD << (64 - WORD);
        let opposite = number(Planes { purine, strong }.reverse_complement());
        let own = u32::from(counts[*word]);
        let other = u32::from(counts[word & (WORDS / 2) | opposite]);
        // Sequencers invent runs of one base, but genomes have them too.
        let bases = [
            purine & strong,
            purine & !strong,
            !purine & strong,
            !purine & !strong,
        ];
        let plain = |base: &u64| (base >> (64 - WORD)).count_ones() as usize + 2 >= WORD;
        own > EXCESS * other
            && (own - other).pow(2) >= DEVIATIONS * DEVIATIONS * (own + other)
            && !bases.iter().any(plain)
    });
    common.sort_unstable_by_key(|word| (!counts[*word], *word));
    common.truncate(SUSPECTS);
    let mut witnesses = vec![Vec::new(); common.len()];
    if !common.is_empty() {
        // From here on, a count is a suspect's place in the list, in either half of a read.
        counts.fill(u16::MAX);
        for (place, word) in common.iter().enumerate().rev() {
            counts[word % (WORDS / 2)] = place as u16;
        }
        for_each_word(sample, |word, witness| {
            let list = witnesses.get_mut(usize::from(counts[word % (WORDS / 2)]));
            if let Some(list) = list.filter(|list| list.len() < WITNESSES) {
                list.push(witness);
            }
        });
    }
    witnesses
}

/// The tag that a suspect word is part of, if any, and the whole of its sequence.
fn examine(mut witnesses: Vec<Witness>) -> Option<(Tag, Vec<u8>)> {
    let word = witnesses.first()?.at(0, WORD)?;
    let mut whole = grow(&mut witnesses, -1, -1);
    let mut start = -(whole.len() as isize);
    whole.reverse();
    whole.extend((0..WORD).map(|at| word.letter(at)));
    whole.append(&mut grow(&mut witnesses, WORD as isize, 1));
    let varied = |offset: isize| {
        let beside = witnesses.iter().filter_map(|one| one.at(offset, WORD));
        let beside: Vec<_> = beside.map(number).collect();
        let distinct = beside.iter().collect::<HashSet<_>>().len();
        beside.len() >= QUORUM && 100 * distinct >= VARIETY * beside.len()
    };
    let end = start + whole.len() as isize;
    let sides = (varied(start - WORD as isize), varied(end));
    let leading = match sides {
        // A run of one base whose length varies, as in an oligo-dT primer, is left for later.
        (false, false) => {
            let runs = || whole.chunk_by(|a, b| a == b).map(<[u8]>::len);
            let (head, tail) = (runs().next()?, runs().next_back()?);
            if head.max(tail) < RUN || head == whole.len() {
                return None;
            } else if tail >= head {
                whole.truncate(whole.len() - tail);
            } else {
                whole.drain(..head);
                start += head as isize;
            }
            tail >= head
        }
        (true, true) => {
            let early = |one: &&Witness| {
                let twice_middle = (2 * one.position).wrapping_add_signed(start + end);
                twice_middle < one.read.start + one.read.end
            };
            2 * witnesses.iter().filter(early).count() > witnesses.len()
        }
        (_, after) => after,
    };
    let length = whole.len().min(Adapters::LONGEST);
    let skipped = if leading { whole.len() - length } else { 0 };
    let bases = whole[skipped..][..length].to_vec();
    let middle = witnesses.len() / 2;
    let (_, typical, _) =
        witnesses.select_nth_unstable_by_key(middle, |one| one.position - one.read.start);
    let offset = (typical.position - typical.read.start + skipped).saturating_add_signed(start);
    Some((
        Tag {
            bases,
            cut: if leading { Cut::Before } else { Cut::After },
            inner: sides == (true, true),
            offset,
            more: [skipped, whole.len() - skipped - length],
        },
        whole,
    ))
}

/// The bases that most witnesses agree on, from `offset` on by `step`. Drops those that do not.
fn grow(witnesses: &mut Vec<Witness>, offset: isize, step: isize) -> Vec<u8> {
    let majority = |offset| {
        let base = |one: &Witness| one.at(offset, 1).map(|planes| planes.letter(0));
        let bases: Vec<_> = witnesses.iter().filter_map(base).collect();
        let votes = |letter: &u8| memchr::memchr_iter(*letter, &bases).count();
        let best = b"ACGT".iter().copied().max_by_key(votes)?;
        (bases.len() >= QUORUM && 100 * votes(&best) >= MAJORITY * bases.len()).then(|| {
            witnesses.retain(|one| base(one).is_none_or(|own| own == best));
            best
        })
    };
    let offsets = successors(Some(offset), |at| Some(at + step));
    offsets.take(GROWTH).map_while(majority).collect()
}
