//! The facts that edges are summed from, and their sorting.

use bytemuck::Zeroable;

use crate::cache::first;

/// The most bits that one pass of the radix sort handles.
const DIGIT: u32 = 11;
/// Fewer records than this are sorted by comparing them.
const FEW: usize = 256;

/// One fact about the edge between two nodes.
#[derive(Clone, Copy, Default, Zeroable)]
pub struct Record {
    pub from: u32,
    pub to: u32,
    pub payload: u32,
}

impl Record {
    /// The fact as each of its ends tells it.
    #[inline(always)]
    pub fn both(one: u32, other: u32, payload: u32) -> [Self; 2] {
        [(one, other), (other, one)].map(|(from, to)| Self { from, to, payload })
    }
}

/// A list of records, and the room to sort it.
#[derive(Default)]
pub struct Records {
    list: Vec<Record>,
    spare: Vec<Record>,
}

impl Records {
    pub fn cleared(&mut self) -> &mut Vec<Record> {
        self.list.clear();
        &mut self.list
    }

    /// By their near ends, which are among `nodes` nodes from `lowest` on, then by their far ends.
    pub fn sorted(&mut self, lowest: usize, nodes: usize) -> &[Record] {
        if self.list.len() < FEW {
            self.list.sort_unstable_by_key(|one| (one.from, one.to));
            return &self.list;
        }
        let width = |number: u32| number.bit_width();
        let far_bits = width(self.list.iter().fold(0, |bits, one| bits | one.to));
        let bits = far_bits + width(nodes as u32 - 1);
        let key =
            |one: &Record| u64::from(one.from - lowest as u32) << far_bits | u64::from(one.to);
        let mut to = first(&mut self.spare, self.list.len());
        let mut from = &mut self.list[..];
        for shift in (0..bits).step_by(DIGIT as usize) {
            let digit = |one: &Record| (key(one) >> shift) as usize % (1 << DIGIT);
            let (mut next, mut sum) = ([0_u32; 1 << DIGIT], 0);
            for one in &*from {
                next[digit(one)] += 1;
            }
            for count in &mut next {
                sum += std::mem::replace(count, sum);
            }
            for one in &*from {
                to[next[digit(one)] as usize] = *one;
                next[digit(one)] += 1;
            }
            (from, to) = (to, from);
        }
        from
    }
}
