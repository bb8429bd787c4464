//! Sixty-four bases as two bit planes, and their conversion from text.

use bytemuck::{Pod, Zeroable};

/// Up to 64 bases, the first in bit 0.
///
/// Complementing a base flips its `purine` bit and keeps its `strong` bit, so the `strong` plane
/// reads the same on both strands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Planes {
    /// Set for A and G.
    pub purine: u64,
    /// Set for C and G.
    pub strong: u64,
}

/// A word with its lowest `count` bits set, for any count.
#[inline(always)]
pub fn low_bits(count: usize) -> u64 {
    if count >= 64 { !0 } else { (1 << count) - 1 }
}

impl Planes {
    /// Packs 64 letters, and marks those that are not A, C, G, T or U in either case.
    #[inline(always)]
    #[allow(clippy::many_single_char_names, reason = "they are the bases")]
    pub fn pack(letters: &[u8; 64]) -> (Self, u64) {
        use wide::u8x16;
        let (mut planes, mut known) = (Self::default(), 0);
        for (i, part) in letters.as_chunks::<16>().0.iter().enumerate() {
            let lower = u8x16::from_array(*part) | u8x16::splat(0x20);
            let [a, c, g, t, u] = b"acgtu".map(|letter| lower.simd_eq(u8x16::splat(letter)));
            let bits = |lanes: u8x16| u64::from(lanes.to_bitmask()) << (16 * i);
            planes.purine |= bits(a | g);
            planes.strong |= bits(c | g);
            known |= bits(a | c | g | t | u);
        }
        (planes, !known)
    }

    /// The 64 bases that start `shift` bases (under 64) into `self` and run on into `next`.
    #[inline(always)]
    #[must_use]
    pub fn joined(self, next: Self, shift: usize) -> Self {
        let funnel = |low: u64, high: u64| (low >> shift) | ((high << 1) << (63 - shift));
        Self {
            purine: funnel(self.purine, next.purine),
            strong: funnel(self.strong, next.strong),
        }
    }

    /// All 64 bases, read from the other strand.
    #[inline(always)]
    #[must_use]
    pub fn reverse_complement(self) -> Self {
        Self {
            purine: !self.purine.reverse_bits(),
            strong: self.strong.reverse_bits(),
        }
    }

    /// The positions at which the two differ.
    #[inline(always)]
    pub fn differences(self, other: Self) -> u64 {
        (self.purine ^ other.purine) | (self.strong ^ other.strong)
    }

    /// The base at `position`, as an upper-case letter.
    pub fn letter(self, position: usize) -> u8 {
        b"TCAG"[((self.purine >> position & 1) * 2 + (self.strong >> position & 1)) as usize]
    }
}
