//! Whether two reads are named as mates, and the ID that they share.
//!
//! Mates' IDs are equal, or differ only in *marks*: a lone digit or a word, as in `/1` and `/2` or
//! `.fwd` and `.rev`. Which marks a file uses is learnt from the file. IDs that are out of step
//! differ in longer numbers, or in other digits from one pair to the next.

/// The marks in which two IDs differ, in order.
type Marks<'a> = Vec<[&'a [u8]; 2]>;

/// Checks the pairs of one batch.
pub struct Pairing<'a, F> {
    pairs: usize,
    ids: F,
    /// The marks that two pairs or more were found to have.
    learnt: Vec<Marks<'a>>,
    /// The last mates' IDs from the field of their first mark on, and the length of their ending.
    last: Option<([&'a [u8]; 2], usize)>,
}

impl<'a, F: Fn(usize) -> [&'a [u8]; 2]> Pairing<'a, F> {
    /// `ids` gives the two IDs of each of `pairs` pairs.
    pub fn new(pairs: usize, ids: F) -> Self {
        Self {
            pairs,
            ids,
            learnt: Vec::new(),
            last: None,
        }
    }

    /// The first ID of `pair` less any mark that ends it, or `None` if the reads are not mates.
    #[inline]
    pub fn shared_id(&mut self, pair: usize) -> Option<&'a [u8]> {
        let [first, second] = (self.ids)(pair);
        if let Some(([one, two], ending)) = self.last
            && let (Some(stem), Some(other)) = (before(first, one), before(second, two))
            && stem == other
        {
            return Some(&first[..first.len() - ending]);
        }
        if first == second {
            return Some(first);
        }
        self.learn(pair, first, second)
    }

    fn learn(&mut self, pair: usize, first: &'a [u8], second: &'a [u8]) -> Option<&'a [u8]> {
        let found = marks(first, second)?;
        if !self.learnt.contains(&found) {
            let alike = |other: usize| {
                let [first, second] = (self.ids)(other);
                other != pair && marks(first, second).as_ref() == Some(&found)
            };
            let usual = matches!(found[..], [[b"1", b"2"] | [b"2", b"1"]]);
            if !(usual || self.pairs == 1 || (pair..self.pairs).chain(0..pair).any(alike)) {
                return None;
            }
            self.learnt.push(found);
        }
        let same = first.iter().zip(second).take_while(|(a, b)| a == b).count();
        let field = first[..same].iter().rposition(u8::is_ascii_punctuation);
        let ending = ending(first, second);
        let ends_in_field = |field: &usize| field + ending <= first.len();
        self.last = field
            .filter(ends_in_field)
            .map(|field| ([&first[field..], &second[field..]], ending));
        Some(&first[..first.len() - ending])
    }
}

/// What comes before `tail` in `id`. Tails are too short to be worth a call to compare.
#[inline(always)]
fn before<'a>(id: &'a [u8], tail: &[u8]) -> Option<&'a [u8]> {
    let (stem, end) = id.split_at_checked(id.len().wrapping_sub(tail.len()))?;
    end.iter().zip(tail).all(|(a, b)| a == b).then_some(stem)
}

/// Numbers, words, and what lies between.
fn tokens(id: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    id.chunk_by(|a, b| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    })
}

/// `None` if the IDs differ in anything else. What comes up to the first number names the run or
/// the read, and holds no mark, unless that number is a last field such as `/1` or `_R1`, or names
/// the mate as in `R1_7`.
fn marks<'a>(first: &'a [u8], second: &'a [u8]) -> Option<Marks<'a>> {
    let (mut others, mut found, mut numbered, mut at) = (tokens(second), Vec::new(), false, 0);
    for token in tokens(first) {
        let other = others.next()?;
        at += token.len();
        if token != other {
            let digits = matches!((token, other), ([b'0'..=b'9'], [b'0'..=b'9']));
            let words = token[0].is_ascii_alphabetic() && other[0].is_ascii_alphabetic();
            let last = at == first.len() && first.iter().any(u8::is_ascii_punctuation);
            let word = tokens(&first[..at - token.len()]).next_back();
            let mate = matches!((word, token, other), (Some(b"R" | b"read"), b"1", b"2"));
            if !((digits || words) && (numbered || last || (mate && at < first.len()))) {
                return None;
            }
            found.push([token, other]);
        }
        numbered |= token[0].is_ascii_digit();
    }
    others.next().is_none().then_some(found)
}

/// The length of the mark that ends `first`, with the separator and any word that lead up to it.
fn ending(first: &[u8], second: &[u8]) -> usize {
    let mut back = tokens(first).rev();
    let Some(mark) = back
        .next()
        .filter(|mark| Some(*mark) != tokens(second).next_back())
    else {
        return 0;
    };
    match (back.next(), back.next()) {
        (Some([separator]), _) if separator.is_ascii_punctuation() => 1 + mark.len(),
        (Some(word), Some([separator]))
            if word[0].is_ascii_alphabetic() && separator.is_ascii_punctuation() =>
        {
            1 + word.len() + mark.len()
        }
        _ => mark.len(),
    }
}

/// The ID of a read that has no mate here: the one that its pair would have.
pub fn single_id(id: &[u8]) -> &[u8] {
    match id {
        [stem @ .., b'/', b'1' | b'2'] => stem,
        _ => id,
    }
}
