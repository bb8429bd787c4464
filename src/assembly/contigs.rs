//! From a bin's last graph to its contigs.

use super::gaps::{gaps, overlaps};
use super::graph::{Graph, Strand, node_of, reverse_path};
use super::kmers::K;
use super::mapping::{Inserts, Mapper, Step};
use super::pieces::{Chain, End, Mate, Piece, Pieces};
use super::polish::{Coverage, Pileup, polish};
use super::reads::Reads;
use super::sequence::Bases;
use super::threads::{Paths, Threads};
use super::walk::{DEEP, Route, routes};

/// Shorter contigs hold hardly a whole gene, and are mostly errors and rare alleles.
pub const SHORTEST_CONTIG: usize = 500;
/// Stray reads of other species make contigs under this share of the bin's depth, and under
/// `STRAY_DEPTH`.
const STRAY_SHARE: f64 = 0.15;
const STRAY_DEPTH: f64 = 4.0;
/// A gap of unknown length is written as so many Ns, as the sequence archives ask.
const GAP: usize = 100;
/// The bases dropped on each side of one, since the two may overlap by too few to tell.
const TRIMMED: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Contig {
    /// Upper-case letters, with Ns where only pairs cross. A circle's first bases are not repeated at its end.
    pub bases: Vec<u8>,
    /// The mean number of the bin's reads over a base.
    pub depth: f64,
    pub circular: bool,
}

/// What one task makes of its reads.
#[derive(Default)]
struct Traced {
    pileup: Pileup,
    paths: Paths,
    inserts: Vec<i32>,
    steps: [Vec<Step>; 2],
}

/// The contigs, longest first. `share` is the part of the bin that was sampled for `reads`.
pub fn contigs(mut graph: Graph, reads: &Reads, share: f64) -> Vec<Contig> {
    let (pileups, threads) = trace(&graph, reads);
    let routes = routes(&graph, &threads, reads.read_length());
    let coverage = polish(&mut graph, pileups);
    let pieces = pieces(&graph, &coverage, &routes, &threads);
    let (inserts, fewest) = (
        threads.inserts,
        1 + usize::from(graph.typical_depth() >= DEEP),
    );
    drop((graph, coverage, threads));
    let pieces = pieces.merged(&overlaps(&pieces, inserts));
    let chains = pieces.chains(&gaps(&pieces, inserts, fewest));
    let spelled = chains
        .iter()
        .filter_map(|chain| contig(&pieces, chain, share));
    let mut contigs: Vec<Contig> = spelled.collect();
    let least = STRAY_DEPTH.min(STRAY_SHARE * typical_depth(&mut contigs));
    contigs.retain(|contig| contig.depth >= least);
    contigs.sort_by(|a, b| (b.bases.len(), &a.bases).cmp(&(a.bases.len(), &b.bases)));
    contigs
}

fn contig(pieces: &Pieces, chain: &Chain, share: f64) -> Option<Contig> {
    let ends = || chain.links.iter().map(|(end, _)| *end);
    let known: usize = ends().map(|end| pieces.seq(end).len()).sum();
    let parts = || ends().map(|end| &pieces.all[end as usize / 2]);
    if known < SHORTEST_CONTIG + parts().map(|part| part.overhang).sum::<usize>() {
        return None;
    }
    let mut bases = Vec::with_capacity(known + GAP * (chain.links.len() - 1));
    for end in ends() {
        let skipped = if bases.is_empty() { 0 } else { TRIMMED };
        if !bases.is_empty() {
            bases.truncate(bases.len() - TRIMMED);
            bases.extend([b'N'; GAP]);
        }
        pieces.seq(end).skip(skipped).spell(&mut bases);
    }
    Some(Contig {
        bases,
        depth: parts().map(|part| part.weight).sum::<f64>() / known as f64 / share,
        circular: parts().all(|part| part.circular),
    })
}

fn trace(graph: &Graph, reads: &Reads) -> (Vec<Pileup>, Threads) {
    let mapper = Mapper::new(graph, 0);
    let tasks = mapper.place_all(reads, 0, 1, |traced: &mut Traced, fragment, places| {
        let (pair, origin) = (reads.pair(fragment), reads.origin(fragment));
        for ((read, place), steps) in pair.into_iter().zip(places).zip(&mut traced.steps) {
            steps.clear();
            if let Some((placed, mismatches)) = place {
                mapper.trace(read, placed, steps);
                for step in steps {
                    let exact = *step == placed && mismatches == 0;
                    traced.pileup.add(graph, read, *step, origin, exact);
                }
            }
        }
        let mates = [0, 1].map(|mate| (&traced.steps[mate][..], pair[mate].len()));
        traced.paths.add(graph, mates);
        if let [Some((one, _)), Some((other, _))] = places {
            traced.inserts.extend(Inserts::measure(graph, one, other));
        }
    });
    drop(mapper);
    let (mut pileups, mut paths, mut inserts) = (Vec::new(), Paths::default(), Vec::new());
    for task in tasks {
        pileups.push(task.pileup);
        paths.append(task.paths);
        inserts.extend(task.inserts);
    }
    (pileups, Threads::new(graph, paths, Inserts::of(inserts)))
}

/// The routes' bases, and the pairs on those nodes that only one route has.
fn pieces(graph: &Graph, coverage: &Coverage, routes: &[Route], threads: &Threads) -> Pieces {
    let mut pieces = Pieces::default();
    let mut uses = vec![0_u8; graph.nodes.len()];
    // Where a read would lie that starts with each strand.
    let mut places = vec![Mate { end: 0, reach: 0 }; graph.strands().len()];
    for route in routes {
        let Some((piece, mut start)) = piece(graph, coverage, route) else {
            continue;
        };
        let (end, length) = (2 * pieces.all.len() as End, piece.bases.all().len() as i32);
        for &strand in &route.path {
            let reaches = [length - start, start + graph.seq(strand).len() as i32];
            for (side, reach) in (0..).zip(reaches) {
                let end = end + side;
                places[(strand ^ side) as usize] = Mate { end, reach };
            }
            uses[node_of(strand)] = uses[node_of(strand)].saturating_add(1);
            start += graph.kmers(strand) as i32;
        }
        pieces.all.push(piece);
    }
    let mate = |steps: &[Step]| {
        let step = steps.iter().find(|step| uses[node_of(step.strand)] == 1)?;
        let Mate { end, reach } = places[step.strand as usize];
        let reach = reach + step.offset;
        Some(Mate { end, reach })
    };
    let pair = |[one, other]: [&[Step]; 2]| Some([mate(one)?, mate(other)?]);
    pieces.pairs = threads.pairs().filter_map(pair).collect();
    pieces
}

/// The route's bases, less any ends that only lent reads cover, and where its path starts in them.
fn piece(graph: &Graph, coverage: &Coverage, route: &Route) -> Option<(Piece, i32)> {
    let kmers: usize = route.path.iter().map(|strand| graph.kmers(*strand)).sum();
    let length = kmers + if route.circular { 0 } else { K - 1 };
    let mut backwards = route.path.clone();
    reverse_path(&mut backwards);
    let lent = [&route.path, &backwards].map(|path| lent_prefix(graph, coverage, path));
    if lent[0] + lent[1] + K > length {
        return None;
    }
    let overhang = |end: usize| {
        let ((path, shown), mut bases) = (&route.overhangs[end], Bases::default());
        for strand in path {
            bases.push(graph.added(*strand));
        }
        bases.truncate(bases.end() - bases.all().len() + if lent[end] > 0 { 0 } else { *shown });
        bases
    };
    let mut middle = Bases::default();
    graph.spell(&route.path, &mut middle);
    let kept = if route.circular {
        0..length
    } else {
        lent[0]..length - lent[1]
    };
    let mut bases = Bases::default();
    bases.push(overhang(0).all().turned(true));
    let start = bases.all().len() as i32 - kept.start as i32;
    bases.push(middle.all().slice(kept.clone()));
    bases.push(overhang(1).all());
    let weigh = |strand: &Strand| coverage.depth(graph, *strand) * graph.kmers(*strand) as f64;
    let piece = Piece {
        weight: route.path.iter().map(weigh).sum::<f64>() / kmers as f64 * bases.all().len() as f64,
        overhang: bases.all().len() - kept.len(),
        bases,
        open: [&backwards, &route.path].map(|path| graph.links(path[0] ^ 1).is_empty()),
        circular: route.circular,
    };
    Some((piece, start))
}

/// The bases at the start of `path` that none of the bin's own reads covers.
fn lent_prefix(graph: &Graph, coverage: &Coverage, path: &[Strand]) -> usize {
    let overlaps = std::iter::once(0).chain(std::iter::repeat(K - 1));
    let nodes = path.iter().zip(overlaps);
    let owned = nodes.flat_map(|(strand, overlap)| coverage.owned(graph, *strand).skip(overlap));
    owned.take_while(|owned| !owned).count()
}

/// The depth at the median base.
fn typical_depth(contigs: &mut [Contig]) -> f64 {
    contigs.sort_by(|a, b| a.depth.total_cmp(&b.depth));
    let (half, mut sum) = (contigs.iter().map(|c| c.bases.len()).sum::<usize>() / 2, 0);
    let median = contigs.iter().find(|contig| {
        sum += contig.bases.len();
        sum > half
    });
    median.map_or(0.0, |contig| contig.depth)
}
