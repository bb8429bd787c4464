//! Finds where a run of valid bytes ends, so that one pass both splits lines and checks them.

use wide::u8x16;

/// The length of the run at the start of `bytes` that `accept` marks. It must not mark zero.
#[inline(always)]
fn run(bytes: &[u8], accept: impl Fn(u8x16) -> u8x16) -> usize {
    let accepted = |part| accept(u8x16::from_array(part)).to_bitmask().trailing_ones() as usize;
    let (parts, rest) = bytes.as_chunks::<16>();
    for (i, part) in parts.iter().enumerate() {
        let count = accepted(*part);
        if count < 16 {
            return 16 * i + count;
        }
    }
    let mut last = [0; 16];
    last[..rest.len()].copy_from_slice(rest);
    16 * parts.len() + accepted(last)
}

#[inline(always)]
fn between(bytes: u8x16, low: u8, high: u8) -> u8x16 {
    let above = bytes - u8x16::splat(low);
    above.min(u8x16::splat(high - low)).simd_eq(above)
}

/// Bytes of an ID: anything but spaces and control characters.
#[inline(always)]
pub fn word(bytes: &[u8]) -> usize {
    run(bytes, |part| between(part, b'!', u8::MAX))
}

/// Bytes of a header: anything but the ends of lines and rarer control characters.
#[inline(always)]
pub fn comment(bytes: &[u8]) -> usize {
    run(bytes, |part| {
        between(part, b' ', u8::MAX) | between(part, b'\t', b'\t')
    })
}

/// Whether `accept` marks all of `bytes`. Where the length is known, no byte needs a branch.
#[inline(always)]
fn all(bytes: &[u8], accept: impl Fn(u8x16) -> u8x16) -> bool {
    let Some(last) = bytes.last_chunk() else {
        return run(bytes, accept) == bytes.len();
    };
    let mut accepted = accept(u8x16::from_array(*last));
    for part in bytes.as_chunks().0 {
        accepted &= accept(u8x16::from_array(*part));
    }
    accepted.to_bitmask() == 0xffff
}

/// Whether all are A, C, G or T.
#[inline(always)]
pub fn all_usual(bytes: &[u8]) -> bool {
    all(bytes, |part| {
        let [g, t] = b"GT".map(|letter| part.simd_eq(u8x16::splat(letter)));
        // A and C differ in this bit alone.
        (part | u8x16::splat(2)).simd_eq(u8x16::splat(b'C')) | g | t
    })
}

#[inline(always)]
pub fn all_qualities(bytes: &[u8]) -> bool {
    all(bytes, |part| between(part, b'!', b'~'))
}

/// Quality values, at any offset.
#[inline(always)]
pub fn qualities(bytes: &[u8]) -> usize {
    run(bytes, |part| between(part, b'!', b'~'))
}

/// IUPAC nucleotide codes in either case, and the marks of masked or missing bases.
#[inline(always)]
pub fn nucleotides(bytes: &[u8]) -> usize {
    let mut end = 0;
    loop {
        end += run(&bytes[end..], |part| {
            let lower = part | u8x16::splat(0x20);
            let [a, c, g, t] = b"acgt".map(|letter| lower.simd_eq(u8x16::splat(letter)));
            a | c | g | t
        });
        // The line feed is tested first only because it is by far the likeliest.
        let rare = |byte: &&u8| **byte != b'\n' && is_rare_nucleotide(**byte);
        match bytes[end..].iter().take_while(rare).count() {
            0 => return end,
            count => end += count,
        }
    }
}

fn is_rare_nucleotide(byte: u8) -> bool {
    b"NURYSWKMBDHVX.-".contains(&byte.to_ascii_uppercase())
}
