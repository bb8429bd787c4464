//! Walks from single-copy nodes through repeats, by the reads and mates that lie on those nodes.
//!
//! A stretch is kept only if a walk back from its far side takes the same way. A repeat longer
//! than the fragments, or one that has lost a flank to a gap, therefore ends the contig.

use std::cell::Cell;

use super::clean::{Copies, clean};
use super::graph::{Graph, Strand, node_of, reverse_path};
use super::kmers::K;
use super::threads::{Forecast, Threads};

/// A node is single-copy up to this many times the typical depth, plus one read.
const SINGLE_COPY: f32 = 1.45;
/// From this many k-mers on, depth says less of a node than that it does not fork at both ends.
const LONG: usize = 1500;
/// The fragments on an anchor of this many k-mers are heeded first: its depth is not by chance.
const FIRM: usize = 200;
/// A way is chosen when it has this many times the fragments of the next best.
pub const MAJORITY: usize = 4;
/// From this depth on, one fragment alone may well be a chimera.
pub const DEEP: f32 = 10.0;
/// The most nodes between two anchors.
const MOST_STEPS: usize = 120;

/// The forecasts that a route may weigh for each k-mer that it gains. A walk that needs more is lost
/// among the copies of a repeat, and its time would grow with their square.
const EFFORT_A_KMER: usize = 500;

/// A contig, as a path.
pub struct Route {
    pub path: Vec<Strand>,
    /// For the start and the end: the nodes that reads run on into, away from the path, and how
    /// many of the bases that they add are shown.
    pub overhangs: [(Vec<Strand>, usize); 2],
    pub circular: bool,
}

/// Routes that hold each single-copy node once.
pub fn routes(graph: &Graph, threads: &Threads, read_length: usize) -> Vec<Route> {
    let major = clean(&mut graph.clone(), Copies::Merge);
    let depth = graph.typical_depth();
    let mut walks = Walks {
        graph,
        threads,
        read_length,
        major,
        used: vec![false; graph.nodes.len()],
        depth,
        effort: Cell::new(0),
    };
    let mut seeds: Vec<Strand> = graph.strands().step_by(2).collect();
    seeds.sort_by_cached_key(|seed| (!walks.is_single(*seed), !graph.kmers(*seed)));
    let mut routes = Vec::new();
    for seed in seeds {
        if walks.major[node_of(seed)] && !walks.used[node_of(seed)] {
            let own = graph.node(seed).depth();
            walks.depth = if own > SINGLE_COPY * depth + 1.0 {
                own
            } else {
                depth
            };
            routes.push(walks.route(seed));
        }
    }
    routes
}

struct Walks<'a> {
    graph: &'a Graph,
    threads: &'a Threads,
    read_length: usize,
    /// Whether each node stays once parallel paths are merged. The others are its variants.
    major: Vec<bool>,
    used: Vec<bool>,
    /// That of one copy of what is being walked, which may be a plasmid.
    depth: f32,
    /// The forecasts that the route may still weigh.
    effort: Cell<usize>,
}

/// Where a walk is, and what lies ahead by the fragments behind it.
#[derive(Default)]
struct Walk {
    last: Strand,
    /// Where the next node starts.
    place: i64,
    /// Each with whether its anchor is firm.
    forecasts: Vec<(Forecast, bool)>,
}

impl Walk {
    fn way(&self, to: Strand) -> Way {
        let all = self.forecasts.iter();
        let mut foreseen: Vec<_> = all
            .filter(|(f, _)| f.foresaw(self.last, to, self.place))
            .collect();
        foreseen.sort_unstable_by_key(|(forecast, _)| forecast.fragment);
        let mut votes = [0; TIERS];
        for same in foreseen.chunk_by(|one, other| one.0.fragment == other.0.fragment) {
            let tiers = same.iter().map(|(forecast, firm)| {
                let exact = forecast.is_exact();
                [*firm && exact, *firm, exact, true]
            });
            for (tier, count) in votes.iter_mut().enumerate() {
                *count += usize::from(tiers.clone().any(|is_in| is_in[tier]));
            }
        }
        Way { to, votes }
    }
}

/// One branch of a fork.
struct Way {
    to: Strand,
    /// The fragments that foresaw it, in tiers of falling trust: reads from a firm anchor; reads
    /// or mates from one; reads from any anchor; and all.
    votes: [usize; TIERS],
}

const TIERS: usize = 4;

fn winner<'a>(ways: impl Iterator<Item = &'a Way>, tier: usize, least: usize) -> Option<Strand> {
    let mut ranked: Vec<_> = ways.map(|way| (way.votes[tier], way.to)).collect();
    ranked.sort_unstable();
    let ((best, to), second) = (ranked.pop()?, ranked.pop().unwrap_or_default().0);
    (best >= least && best >= MAJORITY * second).then_some(to)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Choice {
    Shown(Strand),
    /// The commonest of some variants. It may be of another copy of a repeat, and is no anchor.
    Guessed(Strand),
}

impl Choice {
    fn to(self) -> Strand {
        let (Self::Shown(to) | Self::Guessed(to)) = self;
        to
    }
}

impl Walks<'_> {
    fn is_single(&self, strand: Strand) -> bool {
        let forks = [strand, strand ^ 1].map(|end| self.graph.links(end).len() > 1);
        self.graph.node(strand).depth() <= SINGLE_COPY * self.depth + 1.0
            || self.graph.kmers(strand) >= LONG && forks != [true; 2]
    }

    fn enter(&self, walk: &mut Walk, strand: Strand, anchor: bool) {
        let (place, kmers) = (walk.place, self.graph.kmers(strand));
        (walk.last, walk.place) = (strand, place + kmers as i64);
        walk.forecasts
            .retain(|(forecast, _)| forecast.latest >= walk.place);
        if anchor {
            let most = walk.forecasts.len() + self.effort.get();
            self.threads
                .forecast(self.graph, strand, place, |forecast| {
                    walk.forecasts.push((forecast, kmers >= FIRM));
                    walk.forecasts.len() < most
                });
        }
        self.effort
            .update(|left| left.saturating_sub(walk.forecasts.len()));
    }

    /// The way on, if there is but one, if the fragments agree on one, or if it hardly matters.
    fn choose(&self, walk: &Walk) -> Option<Choice> {
        let links = self.graph.links(walk.last);
        if links.len() < 2 {
            return links.first().map(|link| Choice::Shown(link.to));
        }
        let ways: Vec<Way> = links.iter().map(|link| walk.way(link.to)).collect();
        if let Some(to) = (0..TIERS).find_map(|tier| winner(ways.iter(), tier, 2)) {
            return Some(Choice::Shown(to));
        }
        let faint = winner(ways.iter(), TIERS - 1, 1);
        let majors = || ways.iter().filter(|way| self.major[node_of(way.to)]);
        if majors().count() == 1 {
            return faint
                .map(Choice::Shown)
                .or(majors().next().map(|way| Choice::Guessed(way.to)));
        }
        // A short dead end with no more fragments than another way is the junk at a read's end.
        let is_stub = |way: &Way| {
            self.graph.links(way.to).is_empty() && self.graph.kmers(way.to) < self.read_length
        };
        let votes = |way: &Way| way.votes[TIERS - 1];
        let most = majors().filter(|way| !is_stub(way)).map(votes).max();
        let sound = majors().filter(|way| !is_stub(way) || Some(votes(way)) > most);
        winner(sound, TIERS - 1, 1 + usize::from(self.depth >= DEEP)).map(Choice::Shown)
    }

    /// Whether a walk back from the last node of `stretch` comes to its first.
    fn holds_backwards(&self, stretch: &[Strand]) -> bool {
        let back = || stretch.iter().rev().map(|strand| strand ^ 1);
        let mut before_each = back().take(stretch.len() - 1);
        if before_each.all(|strand| self.graph.links(strand).len() == 1) {
            return true;
        }
        let (mut walk, mut anchor) = (Walk::default(), true);
        back().zip(back().skip(1)).all(|(strand, next)| {
            self.enter(&mut walk, strand, anchor);
            let choice = self.choose(&walk);
            anchor = self.is_anchor(next)
                && choice.is_some_and(|way| way.to() == next && self.is_sure(&walk, way));
            let is_variant = |way: Strand| !self.major[node_of(way)];
            choice.is_some_and(|way| way.to() == next || is_variant(way.to()) || is_variant(next))
        })
    }

    /// A guess among the alleles of single-copy sequence cannot lead into another place.
    fn is_sure(&self, walk: &Walk, choice: Choice) -> bool {
        matches!(choice, Choice::Shown(_)) || self.is_single(walk.last)
    }

    fn is_anchor(&self, strand: Strand) -> bool {
        self.is_single(strand) && !self.used[node_of(strand)]
    }

    /// Lengthens `path` from anchor to anchor. Returns its overhang, or `None` if it is a circle.
    fn extend(&mut self, path: &mut Vec<Strand>) -> Option<(Vec<Strand>, usize)> {
        let mut walk = Walk::default();
        let kmers: usize = path.iter().map(|strand| self.graph.kmers(*strand)).sum();
        self.effort.set(EFFORT_A_KMER * kmers);
        let mut behind = 0;
        let near = path.iter().rev().take_while(|strand| {
            let within_reach = behind < self.threads.inserts.longest as usize;
            behind += self.graph.kmers(**strand);
            within_reach
        });
        for at in path.len() - near.count()..path.len() {
            self.enter(
                &mut walk,
                path[at],
                at + 1 == path.len() || self.is_single(path[at]),
            );
        }
        // The path is sure up to `sure` nodes, which end at the place `sure_end`.
        let (mut sure, mut sure_end, mut shown) = (path.len(), walk.place, 0);
        while path.len() - sure < MOST_STEPS
            && self.effort.get() > 0
            && let Some(choice) = self.choose(&walk)
        {
            let next = choice.to();
            let exact = walk.forecasts.iter().map(|(forecast, _)| forecast);
            let exact = exact.filter(|f| f.is_exact() && f.foresaw(walk.last, next, walk.place));
            let reached = exact.map(|f| f.until + 1 - K as i64).max();
            if let Some(reached) = reached.filter(|_| sure_end + shown >= walk.place) {
                shown = reached.min(walk.place + self.graph.kmers(next) as i64) - sure_end;
            }
            path.push(next);
            let is_long = self.graph.kmers(next) >= LONG;
            if next == path[0] && self.holds_backwards(&path[sure - 1..]) {
                path.pop();
                self.take(&path[sure..]);
                return None;
            }
            let anchor = self.is_anchor(next) && (is_long || self.is_sure(&walk, choice));
            self.enter(&mut walk, next, anchor);
            if anchor && self.major[node_of(next)] && self.holds_backwards(&path[sure - 1..]) {
                self.take(&path[sure..]);
                (sure, sure_end, shown) = (path.len(), walk.place, 0);
            } else if is_long {
                break;
            }
        }
        Some((path.split_off(sure), shown as usize))
    }

    fn take(&mut self, strands: &[Strand]) {
        for strand in strands {
            self.used[node_of(*strand)] = true;
            *self.effort.get_mut() += EFFORT_A_KMER * self.graph.kmers(*strand);
        }
    }

    fn route(&mut self, seed: Strand) -> Route {
        let mut path = vec![seed ^ 1];
        self.take(&path);
        let overhangs = self.extend(&mut path).and_then(|before| {
            reverse_path(&mut path);
            Some([before, self.extend(&mut path)?])
        });
        Route {
            path,
            circular: overhangs.is_none(),
            overhangs: overhangs.unwrap_or_default(),
        }
    }
}
