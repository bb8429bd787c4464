//! Cuts from reads what is not their genome's.

use super::Chunk;

/// Packs reads without the Ns at their ends, and lists the reads cut with the bases lost.
pub fn pack_trimmed<'a>(
    sample: u32,
    paired: bool,
    reads: usize,
    read: impl Fn(usize) -> &'a [u8],
) -> (Chunk, Vec<[u16; 2]>) {
    let mut cuts = Vec::new();
    let trimmed = (0..reads).map(|number| {
        let mut kept = read(number);
        while let [b'N' | b'n', rest @ ..] | [rest @ .., b'N' | b'n'] = kept {
            kept = rest;
        }
        if kept.len() < read(number).len() {
            cuts.push([number as u16, (read(number).len() - kept.len()) as u16]);
        }
        kept
    });
    (Chunk::pack(sample, paired, trimmed), cuts)
}
