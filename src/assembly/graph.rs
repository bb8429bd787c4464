//! The de Bruijn graph, with a node for each unbranched stretch of k-mers.
//!
//! Linked nodes overlap by k - 1 bases. A link exists only where a read passes.

use super::bits::{Bits, Ranks};
use super::kmers::{K, Kmers, Run};
use super::sequence::{Bases, Seq, set_bits};

/// A node on one of its strands: twice its number, plus 1 for the reverse.
pub type Strand = u32;
/// Stands for a node that is gone.
pub const GONE: u32 = u32::MAX;

#[inline(always)]
pub fn node_of(strand: Strand) -> usize {
    strand as usize / 2
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Node {
    /// The position of its first base.
    pub start: u32,
    /// Zero once it is removed.
    pub kmers: u32,
    /// The counts of its k-mers, summed.
    pub weight: u64,
}

impl Node {
    /// The mean count of its k-mers. Each was seen at least once.
    #[inline(always)]
    pub fn depth(self) -> f32 {
        (self.weight as f32 / self.kmers as f32).max(1.0)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    pub to: Strand,
    /// The reads that pass. Zero marks a place that holds no link.
    pub count: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub bases: Bases,
    pub nodes: Vec<Node>,
    /// Those that leave each strand, at the front. A link is listed from both of its ends.
    links: Vec<[Link; 4]>,
}

impl Graph {
    /// Cuts the text into nodes wherever a read jumps, and counts the reads on them.
    pub fn new(kmers: Kmers, runs: &[Run]) -> Self {
        let Kmers { text, starts, .. } = { kmers };
        let cuts = cuts(&starts, runs);
        let ranks = Ranks::new(&cuts);
        let firsts: Vec<usize> = set_bits(cuts.0).chain([text.end()]).collect();
        let node = |pair: &[usize]| Node {
            start: pair[0] as u32,
            kmers: starts.run_up(pair[0], pair[1] - pair[0]) as u32,
            weight: 0,
        };
        let mut graph = Self {
            bases: text,
            nodes: firsts.windows(2).map(node).collect(),
            links: vec![[Link::default(); 4]; 2 * (firsts.len() - 1)],
        };
        graph.count(&ranks, runs);
        graph
    }

    fn count(&mut self, ranks: &Ranks, runs: &[Run]) {
        let mut onward = vec![0_u32; self.nodes.len()];
        let mut left_from = 0;
        for run in runs {
            let positions = run.positions();
            let (first, last) = (ranks.of(positions.start), ranks.of(positions.end - 1));
            for node in &mut self.nodes[first..=last] {
                let end = positions.end.min((node.start + node.kmers) as usize);
                node.weight += (end - positions.start.max(node.start as usize)) as u64;
            }
            onward[first..last].iter_mut().for_each(|count| *count += 1);
            let [entry, exit] = if run.reverse {
                [2 * last + 1, 2 * first + 1]
            } else {
                [2 * first, 2 * last]
            };
            if run.joined {
                self.link(left_from, entry as Strand, 1);
            }
            left_from = exit as Strand;
        }
        for next in 1..self.nodes.len() {
            let node = self.nodes[next - 1];
            if node.start + node.kmers == self.nodes[next].start {
                let to = 2 * next as Strand;
                self.link(to - 2, to, onward[next - 1].max(1));
            }
        }
    }

    /// Adds the counts and links of `old`, whose index this graph's k-mers were added to.
    pub fn inherit(&mut self, old: &Self) {
        // The new strand that each old one ends with.
        let mut lasts = Vec::with_capacity(old.links.len());
        let mut next = 0;
        for node in &old.nodes {
            let first = 2 * next as Strand;
            while let Some(part) = self.nodes.get_mut(next)
                && part.start < node.start + node.kmers
            {
                part.weight += node.weight * u64::from(part.kmers) / u64::from(node.kmers);
                let strand = 2 * next as Strand;
                if strand > first {
                    self.link(strand - 2, strand, node.depth().round() as u32);
                }
                next += 1;
            }
            lasts.extend([2 * next as Strand - 2, first + 1]);
        }
        for from in old.strands() {
            // A link is listed from both of its ends.
            for link in old.links(from).iter().filter(|link| from <= link.to ^ 1) {
                let to = lasts[link.to as usize ^ 1] ^ 1;
                self.link(lasts[from as usize], to, link.count);
            }
        }
    }

    pub fn strands(&self) -> std::ops::Range<Strand> {
        0..self.links.len() as Strand
    }

    #[inline(always)]
    pub fn node(&self, strand: Strand) -> Node {
        self.nodes[node_of(strand)]
    }

    /// How far a path advances by this node.
    #[inline(always)]
    pub fn kmers(&self, strand: Strand) -> usize {
        self.node(strand).kmers as usize
    }

    #[inline(always)]
    pub fn seq(&self, strand: Strand) -> Seq<'_> {
        let start = self.node(strand).start as usize;
        let forward = self.bases.get(start..start + self.kmers(strand) + K - 1);
        forward.turned(strand & 1 == 1)
    }

    /// The bases that the node adds to the one before it.
    #[inline(always)]
    pub fn added(&self, strand: Strand) -> Seq<'_> {
        self.seq(strand).skip(K - 1)
    }

    #[inline(always)]
    pub fn links(&self, from: Strand) -> &[Link] {
        let places = &self.links[from as usize];
        &places[..places.iter().filter(|link| link.count > 0).count()]
    }

    /// Adds `count` to a link, which is made if it is new.
    #[inline(always)]
    pub fn link(&mut self, from: Strand, to: Strand, count: u32) {
        let mut add = |from: Strand, to| {
            let mut places = self.links[from as usize].iter_mut();
            let link = places.find(|link| link.count == 0 || link.to == to);
            let link = link.expect("a k-mer has at most four successors");
            (link.to, link.count) = (to, link.count.saturating_add(count));
        };
        add(from, to);
        if to != from ^ 1 {
            add(to ^ 1, from ^ 1);
        }
    }

    pub fn unlink(&mut self, from: Strand, to: Strand) {
        for (from, to) in [(from, to), (to ^ 1, from ^ 1)] {
            let links = self.links(from);
            if let Some(at) = links.iter().position(|link| link.to == to) {
                let last = links.len() - 1;
                let places = &mut self.links[from as usize];
                places[at] = places[last];
                places[last] = Link::default();
            }
        }
    }

    pub fn remove(&mut self, strand: Strand) {
        for from in [strand, strand ^ 1] {
            while let Some(link) = self.links(from).first() {
                self.unlink(from, link.to);
            }
        }
        self.nodes[node_of(strand)].kmers = 0;
    }

    /// The next node, if each of the two is the other's only choice.
    #[inline(always)]
    fn only_next(&self, from: Strand) -> Option<Strand> {
        let [link] = self.links(from) else {
            return None;
        };
        (node_of(link.to) != node_of(from) && self.links(link.to ^ 1).len() == 1).then_some(link.to)
    }

    /// Merges unbranched chains into one node each. Returns each old node's number, or [`GONE`].
    pub fn compact(&mut self) -> Vec<u32> {
        let mut merged = Self::default();
        let mut numbers = vec![GONE; self.nodes.len()];
        // What each chain's first strand and last strand became, and the reverse.
        let (mut entries, mut exits) = (vec![GONE; self.links.len()], Vec::new());
        let mut chain = Vec::new();
        for seed in self.strands().step_by(2) {
            if self.kmers(seed) == 0 || numbers[node_of(seed)] != GONE {
                continue;
            }
            let number = merged.nodes.len() as u32;
            numbers[node_of(seed)] = number;
            chain.clear();
            chain.push(seed ^ 1);
            for turn in [true, false] {
                while let Some(next) = self.only_next(chain[chain.len() - 1])
                    && numbers[node_of(next)] == GONE
                {
                    numbers[node_of(next)] = number;
                    chain.push(next);
                }
                if turn {
                    reverse_path(&mut chain);
                }
            }
            let mut node = Node {
                start: merged.bases.end() as u32,
                ..Node::default()
            };
            self.spell(&chain, &mut merged.bases);
            for part in chain.iter().map(|strand| self.node(*strand)) {
                (node.kmers, node.weight) = (node.kmers + part.kmers, node.weight + part.weight);
            }
            merged.nodes.push(node);
            let (first, last) = (chain[0], chain[chain.len() - 1]);
            entries[first as usize] = 2 * number;
            entries[last as usize ^ 1] = 2 * number + 1;
            exits.extend([last, first ^ 1]);
        }
        let renumbered = |exit: &Strand| {
            self.links[*exit as usize].map(|link| Link {
                to: entries[link.to as usize],
                count: link.count,
            })
        };
        merged.links = exits.iter().map(renumbered).collect();
        for link in merged.links.as_flattened_mut() {
            link.to = if link.count == 0 { 0 } else { link.to };
        }
        *self = merged;
        numbers
    }

    /// Adds the bases of a path to `bases`.
    pub fn spell(&self, path: &[Strand], bases: &mut Bases) {
        for (at, strand) in path.iter().enumerate() {
            bases.push(self.seq(*strand).skip(if at == 0 { 0 } else { K - 1 }));
        }
    }

    /// The k-mers of a compacted graph, with room for about `more` others.
    pub fn index(&self, more: usize) -> Kmers {
        let mut starts = Bits::new(self.bases.end());
        for node in &self.nodes {
            starts.add_all(node.start as usize..(node.start + node.kmers) as usize);
        }
        Kmers::new(self.bases.clone(), starts, more)
    }

    /// The depth of a single copy: the median over the k-mers, each weighted by the root of its
    /// count. Unweighted it would be that of the errors, and by count that of a deep plasmid.
    pub fn typical_depth(&self) -> f32 {
        // The leading bits of a float are its logarithm, here in steps of 3% or less.
        const DROPPED: u32 = 18;
        let mut weights = vec![0; 1 << (32 - DROPPED)];
        for node in self.nodes.iter().filter(|node| node.kmers > 0) {
            let weight = node.kmers as f32 * node.depth().sqrt();
            weights[(node.depth().to_bits() >> DROPPED) as usize] += weight as u64;
        }
        let (half, mut sum) = (weights.iter().sum::<u64>() / 2, 0);
        let median = weights.iter().position(|weight| {
            sum += weight;
            sum > half
        });
        median.map_or(1.0, |step| f32::from_bits((step as u32) << DROPPED))
    }
}

/// Makes it the same path on the other strand.
pub fn reverse_path(path: &mut [Strand]) {
    path.reverse();
    for strand in path {
        *strand ^= 1;
    }
}

/// The positions at which a node starts.
fn cuts(starts: &Bits, runs: &[Run]) -> Bits {
    let mut cuts = Bits(vec![0; starts.0.len()]);
    for pair in runs.windows(2).filter(|pair| pair[1].joined) {
        let (left, entered) = (pair[0].positions(), pair[1].positions());
        cuts.add(if pair[0].reverse {
            left.start
        } else {
            left.end
        });
        cuts.add(if pair[1].reverse {
            entered.end
        } else {
            entered.start
        });
    }
    let mut carry = 0;
    for (cut, word) in cuts.0.iter_mut().zip(&starts.0) {
        *cut = (*cut | !(word << 1 | carry)) & word;
        carry = word >> 63;
    }
    cuts
}
