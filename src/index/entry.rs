//! One occurrence of a key in a read.

use bytemuck::{Pod, Zeroable};

/// The index is cut into this many partitions by the top bits of the hashed key.
pub const PARTITIONS: usize = 256;
/// Keys have this many bits: eight name the partition, and an entry holds the rest.
pub const KEY_BITS: u32 = 56;

/// Where a seed occurs. Each seed has a strand of its own, whichever strand a read shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    key_high: u32,
    key_low: u16,
    place: u16,
    pub read: u32,
}

impl Entry {
    /// The partition of `key`, and its entry there. Distinct keys stay distinct.
    #[inline(always)]
    pub fn new(key: u64, read: u32, before: usize, reverse: bool) -> (usize, Self) {
        // Both steps can be undone on 56 bits.
        let hash = (key ^ key >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) << (64 - KEY_BITS);
        let entry = Self {
            key_high: (hash >> 24) as u32,
            key_low: (hash >> 8) as u16,
            place: (before as u16) << 1 | u16::from(reverse),
            read,
        };
        ((hash >> KEY_BITS) as usize, entry)
    }

    /// What tells this entry's key from the others in its partition: 48 well-mixed bits.
    #[inline(always)]
    pub fn key(self) -> u64 {
        u64::from(self.key_high) << 16 | u64::from(self.key_low)
    }

    /// Whether the read shows the seed's reverse complement.
    #[inline(always)]
    pub fn reverse(self) -> bool {
        self.place & 1 == 1
    }

    /// How many of the read's bases lie before the seed, on the seed's strand.
    #[inline(always)]
    pub fn before(self) -> usize {
        usize::from(self.place >> 1)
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
