//! What the mates, links and rivals of groups say of the bins that they touch.

use rayon::prelude::*;

use super::evidence::{Evidence, Group, log2};
use super::features::{MOST, Named, highest, log, per, values};
use super::forest::NONE;
use super::graph::Graph;
use crate::link::OCTAVE;

/// The numbers in a row of [`describe`].
pub const FEATURES: usize = 40;

/// Which groups have a contact whose label in `others` is neither none nor their `own`.
pub fn straddling(graph: &Graph<Group>, own: &[u32], others: &[u32]) -> Vec<bool> {
    let straddles = |id: u32| {
        graph.edges(id).iter().any(|(to, edge)| {
            edge.contacts() > 0 && ![NONE, own[id as usize]].contains(&others[*to as usize])
        })
    };
    graph.ids().map(straddles).collect()
}

/// For each of `groups`, the bins with which it has the most contacts.
pub fn strongest(graph: &Graph<Group>, bins: &[u32], groups: &[u32]) -> Vec<[u32; MOST]> {
    let best = |found: &mut Vec<(u32, u64)>, id: &u32| {
        let edges = graph.edges(*id).iter();
        let contacts = edges.map(|(to, edge)| (bins[*to as usize], edge.contacts().into()));
        found.clear();
        found.extend(contacts.filter(|(bin, _)| *bin != NONE));
        found.sort_unstable();
        let by_bin = found.chunk_by(|a, b| a.0 == b.0);
        highest(by_bin.map(|same| (same.iter().map(|part| part.1).sum(), same[0].0)))
    };
    groups
        .par_iter()
        .with_min_len(256)
        .map_init(Vec::new, best)
        .collect()
}

/// A group's edges, summed three ways.
#[derive(Default)]
struct Sums {
    /// To the bin in question, and the number of its groups that they reach.
    bin: Evidence,
    reached: u32,
    /// To any bin.
    binned: Evidence,
    all: Evidence,
    /// The contacts with groups that lean to that bin and to another, each by its probability.
    leaning: [f32; 2],
    /// The same for that bin, less for a shorter group, which may only be following this one.
    leading: f32,
    leaning_rivals: f32,
}

/// What is thought of every group so far.
#[derive(Clone, Copy)]
pub struct Beliefs<'a> {
    /// The bin that it speaks for, or [`NONE`].
    pub held: &'a [u32],
    /// Its likeliest bin, and the probability of that.
    pub likeliest: &'a [u32],
    pub probabilities: &'a [f32],
}

#[inline(always)]
#[rustfmt::skip]
fn row(group: &Group, whole: &Group, sums: &Sums) -> Named<FEATURES> {
    let Sums { bin, binned, all, .. } = sums;
    let ((depth, spread), (bin_depth, bin_spread)) = (group.log_depth(), whole.log_depth());
    let density = |rivals: f32, of: &Group| log2(1.0 + 1000.0 * rivals / (1 + of.seeds) as f32);
    let junction = |edge: &Evidence| match edge.contacts() {
        0 => 0.0,
        contacts => per(edge.peaks, contacts) / OCTAVE - bin_depth,
    };
    let contacts = all.contacts().max(1) as f32;
    [
        ("mates", log(bin.mates)),
        ("links", log(bin.links)),
        ("rivals", log(bin.rivals)),
        ("groups_reached", log(sums.reached)),
        ("link_weight", per(bin.weight, bin.links) / 64.0),
        ("contested", per(bin.contested, bin.contacts())),
        ("rivalry", per(bin.rivalry, bin.rivals)),
        ("junction_depth", junction(bin)),
        ("rival_density", density(bin.rivals as f32, group)),
        ("share_of_own_contacts", per(bin.contacts(), all.contacts())),
        ("share_of_binned_contacts", per(bin.contacts(), binned.contacts())),
        ("share_of_own_mates", per(bin.mates, all.mates)),
        ("share_of_own_rivals", per(bin.rivals, all.rivals)),
        ("leaning_contacts", log2(1.0 + sums.leaning[0])),
        ("leaning_share", sums.leaning[0] / contacts),
        ("leaning_elsewhere", sums.leaning[1] / contacts),
        ("leading_share", sums.leading / contacts),
        ("leaning_rivals", sums.leaning_rivals / (1.0 + all.rivals as f32)),
        ("contacts_with_other_bins", log(binned.contacts() - bin.contacts())),
        ("mates_with_other_bins", log(binned.mates - bin.mates)),
        ("rivals_in_other_bins", log(binned.rivals - bin.rivals)),
        ("own_contacts", log(all.contacts())),
        ("own_rivals", log(all.rivals)),
        ("own_contested", per(all.contested, all.contacts())),
        ("own_rivalry", per(all.rivalry, all.rivals)),
        ("own_junction_depth", junction(all)),
        ("own_length", log2(1.0 + group.length as f32)),
        ("own_seeds", log2(1.0 + group.seeds as f32)),
        ("own_coverage", group.log_coverage()),
        ("own_spread", spread),
        ("own_inner_rivals", density(group.rivals as f32 / 2.0, group)),
        ("other_length", log2(1.0 + whole.length as f32)),
        ("other_depth", bin_depth),
        ("other_spread", bin_spread),
        ("other_inner_rivals", density(whole.rivals as f32 / 2.0, whole)),
        ("other_rivalry", whole.rivalry as f32 / whole.rivals.max(1) as f32),
        ("share_of_other_length", group.length as f32 / whole.length.max(1) as f32),
        ("depth_step", depth - bin_depth),
        ("depth_gap", (depth - bin_depth).abs()),
        ("coverage_step", group.log_coverage() - whole.log_coverage()),
    ]
}

/// The names of the columns of [`describe`].
pub fn names() -> [&'static str; FEATURES] {
    row(&Group::default(), &Group::default(), &Sums::default()).map(|(name, _)| name)
}

/// A row of features for each pair of a group and a bin. `whole` has the bins as groups.
pub fn describe(
    graph: &Graph<Group>,
    beliefs: Beliefs,
    whole: &Graph<Group>,
    pairs: &[[u32; 2]],
) -> Vec<[f32; FEATURES]> {
    let describe = |&[group, bin]: &[u32; 2]| {
        let (mut sums, bins) = (Sums::default(), beliefs.held);
        let own = graph.node(group).length as f32;
        for (to, edge) in graph.edges(group) {
            sums.all += *edge;
            let sure = beliefs.probabilities[*to as usize];
            let contacts = sure * edge.contacts() as f32;
            if beliefs.likeliest[*to as usize] == bin {
                let length = graph.node(*to).length as f32;
                sums.leaning[0] += contacts;
                sums.leading += contacts * length / (length + own).max(1.0);
                sums.leaning_rivals += sure * edge.rivals as f32;
            } else {
                sums.leaning[1] += contacts;
            }
            if bins[*to as usize] != NONE {
                sums.binned += *edge;
            }
            if bins[*to as usize] == bin {
                sums.bin += *edge;
                sums.reached += u32::from(edge.contacts() > 0);
            }
        }
        values(&row(graph.node(group), whole.node(bin), &sums))
    };
    pairs.iter().map(describe).collect()
}
