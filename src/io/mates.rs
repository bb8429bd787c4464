//! Whether two reads are named as mates, and the ID that they share.

/// The endings by which sequencers, archives and tools tell mates apart.
const ENDINGS: &[[&[u8]; 2]] = &[
    [b"/1", b"/2"],
    [b".1", b".2"],
    [b"_1", b"_2"],
    [b":1", b":2"],
    // Early Illumina pipelines gave number 2 to the index read.
    [b"/1", b"/3"],
    [b"_R1", b"_R2"],
    [b".R1", b".R2"],
    [b".f", b".r"],
];

/// The ID that two mates share, in either order, or `None` if they are not mates.
#[inline]
pub fn shared_id<'a>(first: &'a [u8], second: &'a [u8]) -> Option<&'a [u8]> {
    if first.last() == second.last() {
        return (first == second).then_some(first);
    }
    let stem = |one: &[u8], other: &[u8]| {
        let stem = first.strip_suffix(one)?;
        (stem == second.strip_suffix(other)?).then_some(stem)
    };
    ENDINGS
        .iter()
        .find_map(|[one, two]| stem(one, two).or_else(|| stem(two, one)))
}

/// The ID of a read that has no mate here: the one that its pair would have.
pub fn single_id(id: &[u8]) -> &[u8] {
    match id {
        [stem @ .., b'/', b'1' | b'2'] => stem,
        _ => id,
    }
}
