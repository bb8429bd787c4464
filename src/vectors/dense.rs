//! Products of small dense matrices.

/// The columns computed together. The width of a right-hand factor is a multiple of it.
pub const LANES: usize = 16;
/// The rows computed together: their sums fill the registers of AVX2.
const ROWS: usize = 6;

/// `out = left * right`, all by rows, where `right` and `out` are `width` wide.
///
/// Each product is fused with its sum, which gives the same result on every CPU.
#[inline(always)]
pub fn multiply(left: &[f32], right: &[f32], width: usize, out: &mut [f32]) {
    let (inner, rows) = (right.len() / width, out.len() / width);
    let mut row = 0;
    while row < rows {
        let (left, out) = (&left[row * inner..], &mut out[row * width..]);
        row += match rows - row {
            ROWS.. => strip::<ROWS>(left, right, width, out),
            2.. => strip::<2>(left, right, width, out),
            _ => strip::<1>(left, right, width, out),
        };
    }
}

/// The first `N` rows of the product. Returns `N`.
#[inline(always)]
fn strip<const N: usize>(left: &[f32], right: &[f32], width: usize, out: &mut [f32]) -> usize {
    let inner = right.len() / width;
    let left: [&[f32]; N] = std::array::from_fn(|row| &left[row * inner..][..inner]);
    for column in (0..width).step_by(LANES) {
        let mut sums = [[0.0; LANES]; N];
        for (k, right) in (0..inner).zip(right.chunks_exact(width)) {
            let lanes: &[f32; LANES] = right[column..].first_chunk().expect("a whole vector");
            for row in 0..N {
                let factor = left[row][k];
                sums[row] =
                    std::array::from_fn(|lane| factor.mul_add(lanes[lane], sums[row][lane]));
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            out[row * width + column..][..LANES].copy_from_slice(sums);
        }
    }
    N
}

/// The sum of `term` over the elements of two vectors, taken lane by lane.
#[inline(always)]
pub fn reduce(one: &[f32], other: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((one, one_rest), (other, other_rest)) = (one.as_chunks::<8>(), other.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in one.iter().zip(other) {
        sums = std::array::from_fn(|lane| sums[lane] + term(a[lane], b[lane]));
    }
    let rest: f32 = one_rest
        .iter()
        .zip(other_rest)
        .map(|(a, b)| term(*a, *b))
        .sum();
    let half: [f32; 4] = std::array::from_fn(|lane| sums[lane] + sums[lane + 4]);
    (half[0] + half[2]) + (half[1] + half[3]) + rest
}

#[inline(always)]
pub fn dot(one: &[f32], other: &[f32]) -> f32 {
    reduce(one, other, |a, b| a * b)
}
