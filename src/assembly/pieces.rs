//! Stretches of finished sequence, the pairs that lie across them, and how they are chained.

use super::sequence::{Bases, Seq};

/// The last base of a piece, which is numbered `2 * piece`, or its first, which is one more.
pub type End = u32;

pub struct Piece {
    pub bases: Bases,
    /// How many of them lie in a repeat at either end, which other pieces have too.
    pub overhang: usize,
    /// The bases of the bin's reads on it.
    pub weight: f64,
    /// For each [`End`], whether the reads run out there. Other ends lead into a repeat.
    pub open: [bool; 2],
    pub circular: bool,
}

/// A read that faces an end, and starts `reach` bases before it.
#[derive(Clone, Copy)]
pub struct Mate {
    pub end: End,
    pub reach: i32,
}

/// The pairs that have a mate before each of two open ends.
#[derive(Clone, Copy)]
pub struct Span {
    pub ends: [End; 2],
    pub pairs: usize,
    /// The length of the median fragment, if the two ends just touch.
    pub length: i32,
}

/// Two ends that follow each other, and the bases that they share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Join {
    pub ends: [End; 2],
    pub overlap: usize,
}

/// Pieces in a row: the end by which each is left, and the bases that it shares with the next.
pub struct Chain {
    pub links: Vec<(End, usize)>,
    /// Whether the last is joined to the first.
    pub closed: bool,
}

#[derive(Default)]
pub struct Pieces {
    pub all: Vec<Piece>,
    pub pairs: Vec<[Mate; 2]>,
}

impl Pieces {
    /// The piece, on the strand that finishes with `end`.
    pub fn seq(&self, end: End) -> Seq<'_> {
        self.all[end as usize / 2].bases.all().turned(end & 1 == 1)
    }

    pub fn is_open(&self, end: End) -> bool {
        self.all[end as usize / 2].open[end as usize & 1]
    }

    pub fn ends(&self) -> std::ops::Range<End> {
        0..2 * self.all.len() as End
    }

    /// The spans of fragments no longer than `longest`, sorted by their ends.
    pub fn spans(&self, longest: i32) -> Vec<Span> {
        let across = self.pairs.iter().filter_map(|[one, other]| {
            let ends = [one.end.min(other.end), one.end.max(other.end)];
            let length = one.reach + other.reach;
            // Mates on one piece span its ends only if they face away from each other.
            let outward = ends[0] ^ 1 != ends[1] || length < self.seq(ends[0]).len() as i32;
            let open = ends.iter().all(|end| self.is_open(*end));
            (ends[0] != ends[1] && outward && open && length <= longest).then_some((ends, length))
        });
        let mut across: Vec<_> = across.collect();
        across.sort_unstable();
        let span = |same: &[([End; 2], i32)]| Span {
            ends: same[0].0,
            pairs: same.len(),
            length: same[same.len() / 2].1,
        };
        across.chunk_by(|a, b| a.0 == b.0).map(span).collect()
    }

    /// Every piece in one chain. No end may be in two of the `joins`.
    pub fn chains(&self, joins: &[Join]) -> Vec<Chain> {
        let mut partners = vec![None; self.ends().len()];
        for Join { ends, overlap } in joins {
            partners[ends[0] as usize] = Some((ends[1], *overlap));
            partners[ends[1] as usize] = Some((ends[0], *overlap));
        }
        let mut used = vec![false; self.all.len()];
        let free = self
            .ends()
            .rev()
            .filter(|e| partners[*e as usize].is_none());
        let chain = |first: End| {
            let (mut links, mut entry) = (Vec::new(), Some(first));
            while let Some(end) = entry
                && !std::mem::replace(&mut used[end as usize / 2], true)
            {
                let next = partners[end as usize ^ 1];
                links.push((end ^ 1, next.map_or(0, |(_, overlap)| overlap)));
                entry = next.map(|(end, _)| end);
            }
            let closed = entry.is_some();
            (!links.is_empty()).then_some(Chain { links, closed })
        };
        free.chain(self.ends()).filter_map(chain).collect()
    }

    /// Makes one piece of each chain. Each side gives its half of an overlap, since the outermost
    /// bases of a piece are its least sure.
    pub fn merged(&self, joins: &[Join]) -> Self {
        let mut merged = Self::default();
        // For each old end, the new one that lies beyond it, and how far.
        let mut moved = vec![Mate { end: 0, reach: 0 }; self.ends().len()];
        for Chain { links, closed } in self.chains(joins) {
            let (number, last) = (2 * merged.all.len() as End, links[links.len() - 1]);
            let (mut bases, mut weight, mut before) = (Bases::default(), 0.0, last.1);
            let total = links
                .iter()
                .map(|(end, shared)| self.seq(*end).len() - shared);
            let (total, mut start) = (total.sum::<usize>() as i32, 0);
            for &(end, after) in &links {
                let seq = self.seq(end);
                bases.push(seq.slice(before - before / 2..seq.len() - after / 2));
                weight += self.all[end as usize / 2].weight;
                let reaches = [total - start - seq.len() as i32, start];
                for (side, reach) in (0..).zip(reaches) {
                    let beyond = number + side;
                    moved[(end ^ side) as usize] = Mate { end: beyond, reach };
                }
                (start, before) = (start + (seq.len() - after) as i32, after);
            }
            merged.all.push(Piece {
                bases,
                overhang: links
                    .iter()
                    .map(|l| self.all[l.0 as usize / 2].overhang)
                    .sum(),
                weight,
                open: [last.0, links[0].0 ^ 1].map(|end| !closed && self.is_open(end)),
                circular: closed || self.all[last.0 as usize / 2].circular,
            });
        }
        let carried = |mate: Mate| Mate {
            end: moved[mate.end as usize].end,
            reach: mate.reach + moved[mate.end as usize].reach,
        };
        merged.pairs = self.pairs.iter().map(|pair| pair.map(carried)).collect();
        merged
    }
}
