//! The true seeds that lie in two or more groups, each with the groups that hold it.

use rayon::prelude::*;

use super::shelf::{Shelf, Span};
use crate::cache::{exact, prefetch};
use crate::control::Control;
use crate::counting_sort::counting_sort;
use crate::error::Result;

/// The holders of one seed in so many are counted, to foresee their memory.
const CENSUS: usize = 64;
/// Errors break a chain of overlaps every few hundred reads, so one this long counts as unbroken.
const LONG_CHAIN: u32 = 64;

/// One group's part of a seed's reads. The counts saturate.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Holder {
    pub group: u32,
    pub reads: u16,
    /// Those of them that belong to the seed's longest chain of verified overlaps, or to a long one.
    pub overlapping: u16,
}

/// A seed with its holders, the largest group first.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedSeed<'a> {
    pub frequency: u32,
    pub holders: &'a [Holder],
}

/// Where a seed is kept.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Address {
    page: u32,
    start: u32,
}

/// Seeds end to end, so that one is read in a single trip to memory. Each starts with a header in
/// the shape of a holder: `group` is its frequency, and `reads` the number of its holders.
#[derive(Debug, Default)]
struct Page(Vec<Holder>);

impl Page {
    /// The shared ones among some `seeds` of a shelf. `labels` has each fragment's group.
    fn of(shelf: &Shelf, seeds: impl Iterator<Item = Span>, labels: &[u32]) -> Self {
        let (mut page, mut holders, mut chains) = (Self::default(), Vec::new(), Vec::new());
        for span in seeds {
            let longest = longest_chain(&shelf.steps[span.range()], &mut chains);
            let reads = shelf.look_up(span, labels).zip(&chains);
            holders.clear();
            holders.extend(reads.map(|(group, [chain, _])| Holder {
                group: *group,
                reads: 1,
                overlapping: u16::from(
                    *chain == longest || chains[*chain as usize][1] >= LONG_CHAIN,
                ),
            }));
            page.push(span.length, &mut holders);
        }
        Self(exact(&page.0))
    }

    /// Adds a seed unless it has a single group. `holders` may name a group several times.
    fn push(&mut self, frequency: u32, holders: &mut Vec<Holder>) {
        if holders
            .iter()
            .all(|holder| holder.group == holders[0].group)
        {
            return;
        }
        holders.sort_unstable_by_key(|holder| holder.group);
        holders.dedup_by(|later, kept| {
            let same = later.group == kept.group;
            if same {
                kept.reads = kept.reads.saturating_add(later.reads);
                kept.overlapping = kept.overlapping.saturating_add(later.overlapping);
            }
            same
        });
        holders.truncate(u16::MAX.into());
        self.0.push(Holder {
            group: frequency,
            reads: holders.len() as u16,
            overlapping: 0,
        });
        self.0.extend_from_slice(holders);
    }

    fn seed(&self, start: usize) -> SharedSeed<'_> {
        let header = self.0[start];
        SharedSeed {
            frequency: header.group,
            holders: &self.0[start + 1..][..header.reads.into()],
        }
    }

    /// Each seed, with its start.
    fn seeds(&self) -> impl Iterator<Item = (usize, SharedSeed<'_>)> + Clone {
        let mut next = 0;
        std::iter::from_fn(move || {
            let (start, seed) = (next < self.0.len()).then(|| (next, self.seed(next)))?;
            next += 1 + seed.holders.len();
            Some((start, seed))
        })
    }
}

/// Names each read's chain of verified overlaps by its first read, and returns the longest chain's.
/// `chains` gets each read's chain, and the length of the chain that it starts.
fn longest_chain(steps: &[u8], chains: &mut Vec<[u32; 2]>) -> u32 {
    chains.clear();
    let mut longest = 0;
    for (at, step) in steps.iter().enumerate() {
        chains.push([at as u32, 0]);
        let chain = chains[at - usize::from(*step)][0];
        chains[at][0] = chain;
        chains[chain as usize][1] += 1;
        if chains[chain as usize][1] > chains[longest as usize][1] {
            longest = chain;
        }
    }
    longest
}

/// Every seed that groups share.
#[derive(Debug)]
pub(super) struct SharedSeeds(Vec<Page>);

impl SharedSeeds {
    /// About the bytes that the seeds and their addresses will take.
    pub fn foresee_bytes(shelves: &[Shelf], labels: &[u32]) -> usize {
        let bytes = |(number, shelf): (usize, &Shelf)| {
            let sample = shelf.true_seeds.iter().copied().skip(number % CENSUS);
            let page = Page::of(shelf, sample.step_by(CENSUS), labels);
            let addresses = page.0.len() - 2 * page.seeds().count();
            size_of_val(&*page.0) + addresses * size_of::<Address>()
        };
        CENSUS * shelves.par_iter().enumerate().map(bytes).sum::<usize>()
    }

    /// Turns each shelf into a page, and frees it. `labels` has each fragment's group.
    pub fn collect(shelves: Vec<Shelf>, labels: &[u32], control: &Control) -> Result<Self> {
        let page = |shelf: Shelf| {
            let page = Page::of(&shelf, shelf.true_seeds.iter().copied(), labels);
            control.advance(1).map(|()| page)
        };
        control.expect(shelves.len() as u64);
        let pages = shelves.into_par_iter().map(page);
        Ok(Self(pages.collect::<Result<_>>()?))
    }

    /// Gives every group its new number, and forgets the seeds that one group now has alone.
    pub fn relabel(&mut self, numbers: &[u32]) {
        self.0.par_iter_mut().for_each(|page| {
            let (mut fresh, mut holders) = (Page(Vec::with_capacity(page.0.len())), Vec::new());
            for (_, seed) in page.seeds() {
                holders.clear();
                holders.extend(seed.holders.iter().map(|holder| Holder {
                    group: numbers[holder.group as usize],
                    ..*holder
                }));
                fresh.push(seed.frequency, &mut holders);
            }
            *page = fresh;
        });
    }

    /// How many of the seeds pass `test`.
    pub fn count(&self, test: impl Fn(SharedSeed) -> bool + Sync) -> usize {
        let passing = |page: &Page| page.seeds().filter(|(_, seed)| test(*seed)).count();
        self.0.par_iter().map(passing).sum()
    }

    /// For each of the `groups`, the seeds that it shares with a larger one, as a counting sort.
    pub fn by_group(&self, groups: usize) -> (Vec<Address>, Vec<usize>) {
        let claims = (0..).zip(&self.0).flat_map(|(number, page)| {
            page.seeds().flat_map(move |(start, seed)| {
                let address = Address {
                    page: number,
                    start: start as u32,
                };
                let smaller = seed.holders[1..].iter();
                smaller.map(move |holder| (holder.group as usize, address))
            })
        });
        counting_sort(claims, groups, |claim| claim)
    }

    pub fn get(&self, address: Address) -> SharedSeed<'_> {
        self.0[address.page as usize].seed(address.start as usize)
    }

    /// Starts loading a seed.
    pub fn prefetch(&self, address: Address) {
        let page = &self.0[address.page as usize].0;
        prefetch(page, address.start as usize);
        prefetch(page, address.start as usize + 3);
    }
}
