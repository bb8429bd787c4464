//! One occurrence of a key in a read.

use bytemuck::{Pod, Zeroable};

/// The index is cut into this many partitions by the top bits of the hashed key.
pub const PARTITIONS: usize = 256;
/// Keys have this many bits: eight name the partition, and an entry holds the rest.
pub const KEY_BITS: u32 = 54;
/// A bit below the key, set for a read with letters that are not bases.
const FLAWED: u64 = 1 << 16;
/// Another, set for every second seed of a read that has plenty.
const SPARE: u64 = 1 << 17;

/// Where a seed occurs. Each seed has a strand of its own, whichever strand a read shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed(4))]
pub struct Entry {
    /// From the top: 46 bits of key, [`SPARE`], [`FLAWED`], 15 for `before`, and the strand.
    word: u64,
    pub read: u32,
}

impl Entry {
    /// The partition of `key`, and its entry there. Distinct keys stay distinct.
    #[inline(always)]
    pub fn new(key: u64, read: u32, before: usize, reverse: bool) -> (usize, Self) {
        // Both steps can be undone on 54 bits.
        let hash = (key ^ key >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) << (64 - KEY_BITS);
        let word = hash << 8 | (before as u64) << 1 | u64::from(reverse);
        let entry = Self { word, read };
        ((hash >> 56) as usize, entry)
    }

    /// From the [`Self::word`] of another.
    #[inline(always)]
    pub(super) fn of(word: u64, read: u32) -> Self {
        Self { word, read }
    }

    /// All but its read.
    #[inline(always)]
    pub(super) fn word(self) -> u64 {
        self.word
    }

    /// The same, with [`Self::flawed`] and [`Self::spare`] as given.
    #[inline(always)]
    #[must_use]
    pub fn marked(mut self, flawed: bool, spare: bool) -> Self {
        self.word |= (u64::from(flawed) * FLAWED) | (u64::from(spare) * SPARE);
        self
    }

    /// Whether its read would still have seeds enough without those so marked.
    #[inline(always)]
    pub fn spare(self) -> bool {
        self.word & SPARE != 0
    }

    /// Whether its read has letters that are not bases.
    #[inline(always)]
    pub fn flawed(self) -> bool {
        self.word & FLAWED != 0
    }

    /// What tells this entry's key from the others in its partition: 48 bits, well mixed
    /// but for the last two.
    #[inline(always)]
    pub fn key(self) -> u64 {
        self.word >> 18 << 2
    }

    /// Whether the read shows the seed's reverse complement.
    #[inline(always)]
    pub fn reverse(self) -> bool {
        self.word & 1 == 1
    }

    /// How many of the read's bases lie before the seed, on the seed's strand.
    #[inline(always)]
    pub fn before(self) -> usize {
        usize::from(self.word as u16 >> 1)
    }

    /// Where the seed starts in the read as stored, given both lengths.
    #[inline(always)]
    pub fn offset(self, read_length: usize, seed_length: usize) -> usize {
        if self.reverse() {
            read_length - seed_length - self.before()
        } else {
            self.before()
        }
    }
}
