//! The inner loops of clustering, and framed 4-mers, against plain loops at each SIMD level.

mod common;

use fastrand::Rng;
use metabin_rs::control::Control;
use metabin_rs::group::forest::NONE;
use metabin_rs::profile::composition::{self, Destination, Projection};
use metabin_rs::profile::frames::{FRAMED, Frames, GC_CLASSES};
use metabin_rs::simd::at_each_level;
use metabin_rs::vectors::neighbours::{CELL, Points, best_targets, near_in_cells};
use metabin_rs::vectors::network::Network;
use metabin_rs::vectors::sums::{Term, weighted_sums};
use metabin_rs::vectors::{Rows, pairs};

/// Small whole numbers, whose sums are exact in any order.
fn numbers(rng: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| f32::from(rng.i8(-9..=9))).collect()
}

fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

#[test]
fn a_network_clamps_multiplies_and_rectifies() {
    let mut rng = Rng::with_seed(1);
    let layer = |(inputs, outputs)| {
        (
            numbers(&mut rng, inputs * outputs),
            numbers(&mut rng, outputs),
        )
    };
    let layers: Vec<_> = [(7, 15), (15, 3)].map(layer).into();
    let inputs = numbers(&mut rng, 7 * 70);
    let plain = |row: &[f32]| {
        let mut values: Vec<_> = row.iter().map(|value| value.clamp(-5.0, 6.0)).collect();
        for (depth, (weights, biases)) in layers.iter().enumerate() {
            let sums = weights
                .chunks(values.len())
                .zip(biases)
                .map(|(w, b)| dot(w, &values) + b);
            values = sums
                .map(|sum| if depth == 0 { sum.max(0.0) } else { sum })
                .collect();
        }
        values
    };
    let expected: Vec<_> = inputs.chunks(7).flat_map(plain).collect();
    let input = |column: usize, first: usize, lanes: &mut [f32]| {
        for (lane, row) in lanes.iter_mut().zip(first..) {
            *lane = inputs[7 * row + column];
        }
    };
    let network = Network::new(vec![[-5.0, 6.0]; 7], layers);
    at_each_level(|| assert_eq!(network.evaluate(70, input), expected));
}

#[test]
fn sums_add_each_term_once() {
    let mut rng = Rng::with_seed(2);
    let values = &numbers(&mut rng, 21 * 50);
    let rows = Rows { values, width: 21 };
    for count in [1, 70, 9000] {
        let term = |_| Term {
            sum: if rng.bool() {
                rng.u32(..count as u32)
            } else {
                NONE
            },
            row: rng.u32(..50),
            weight: f32::from(rng.u8(..4)),
        };
        let terms: Vec<_> = (0..70_000).map(term).collect();
        let mut expected = vec![0.0; 21 * count];
        for term in terms.iter().filter(|term| term.sum != NONE) {
            for (column, value) in rows.row(term.row as usize).iter().enumerate() {
                expected[21 * term.sum as usize + column] += term.weight * value;
            }
        }
        at_each_level(|| {
            assert_eq!(
                weighted_sums(rows, count, terms.len(), |i| terms[i]),
                expected
            );
        });
    }
}

#[test]
fn pairs_have_their_distances_and_products() {
    let mut rng = Rng::with_seed(3);
    let values = &numbers(&mut rng, 27 * 30);
    let rows = Rows { values, width: 27 };
    let listed: Vec<_> = (0..99).map(|_| [rng.u32(..30), rng.u32(..30)]).collect();
    let ends = || {
        listed
            .iter()
            .map(|pair| pair.map(|row| rows.row(row as usize)))
    };
    let band = |band: std::ops::Range<usize>| {
        ends().map(move |[a, b]| band.clone().map(|i| (a[i] - b[i]).powi(2)).sum::<f32>())
    };
    at_each_level(|| {
        assert!(
            pairs::distances(rows, rows, &listed, &[0, 8, 27])
                .into_iter()
                .eq(band(0..8).chain(band(8..27)))
        );
        assert!(
            pairs::products(rows, rows, &listed)
                .into_iter()
                .eq(ends().map(|[a, b]| dot(a, b)))
        );
    });
}

#[test]
fn the_best_targets_have_the_highest_products() {
    let mut rng = Rng::with_seed(4);
    let (values, chosen): (_, Vec<_>) = (
        &numbers(&mut rng, 12 * 1100),
        (0..1100).step_by(2).collect(),
    );
    let rows = Rows { values, width: 12 };
    for count in [0, 2, 41] {
        let values = &numbers(&mut rng, 9 * count);
        at_each_level(|| {
            let points = Points {
                parts: vec![(rows, 9)],
            };
            let found = best_targets(&points, &chosen, Rows { values, width: 9 }, 3);
            for (point, found) in chosen.iter().zip(found.chunks(3)) {
                let scores: Vec<_> = values
                    .chunks(9)
                    .map(|target| dot(target, rows.row(*point as usize)))
                    .collect();
                let mut best = scores.clone();
                best.sort_by(|a, b| b.total_cmp(a));
                best.truncate(3);
                let real = found.iter().filter(|(target, _)| *target != NONE);
                assert!(real.map(|(target, _)| scores[*target as usize]).eq(best));
            }
        });
    }
}

#[test]
fn cells_keep_neighbours_within_their_cluster() {
    let mut rng = Rng::with_seed(5);
    let (centres, count) = (numbers(&mut rng, 20 * 100), 8 * CELL);
    let values: Vec<_> = (0..20 * count)
        .map(|at| centres[at % 2000] + rng.f32())
        .collect();
    let points = Points {
        parts: vec![(
            Rows {
                values: &values,
                width: 20,
            },
            20,
        )],
    };
    let (chosen, mut first): (Vec<_>, _) = ((0..count as u32).rev().collect(), None);
    at_each_level(|| {
        let found = near_in_cells(&points, &chosen, 2, 0);
        let pairs = || {
            found
                .iter()
                .enumerate()
                .map(|(at, near)| (chosen[at / 2], *near))
        };
        assert!(pairs().all(|(point, near)| point != near));
        assert!(
            100 * pairs()
                .filter(|(point, near)| point % 100 == near % 100)
                .count()
                > 98 * found.len()
        );
        assert_eq!(first.get_or_insert_with(|| found.clone()), &found);
    });
}

/// The framed 4-mers of a read, as indices into its counts, by trying all six frames on its text.
fn framed(read: &[u8], table: &[[i8; FRAMED]; GC_CLASSES]) -> Vec<usize> {
    let code = |word: &[u8]| -> usize {
        let bits = |(i, base): (usize, &u8)| {
            (usize::from(b"AG".contains(base)) | usize::from(b"CG".contains(base)) << 4) << i
        };
        word.iter().enumerate().map(bits).sum()
    };
    let words = read.len() - 3;
    let is_flawed = read[..words]
        .iter()
        .filter(|base| b"N".contains(base))
        .count()
        > 2;
    let counts = |at: usize| !is_flawed || !read[at / 3 * 3..][..6].contains(&b'N');
    let places: Vec<_> = (0..words / 3 * 3).filter(|at| counts(*at)).collect();
    let gauged = if is_flawed {
        places.clone()
    } else {
        (0..words).collect()
    };
    let strong = gauged
        .iter()
        .filter(|at| b"CG".contains(&read[**at]))
        .count();
    let table = &table[(20 * strong / gauged.len().max(1)).clamp(5, 14) - 5];
    let frame = |frame: usize| -> Vec<usize> {
        let index = |(at, word): (usize, &[u8])| match frame {
            0..3 => 256 * ((frame + at) % 3) + code(word),
            _ => 256 * ((frame + 3 * words - at) % 3) + code(&common::reverse_complement(word)),
        };
        places
            .iter()
            .map(|at| index((*at, &read[*at..][..4])))
            .collect()
    };
    let score = |indices: &Vec<usize>| indices.iter().map(|at| i32::from(table[*at])).sum::<i32>();
    (0..6).map(frame).max_by_key(score).unwrap()
}

#[test]
fn composition_projects_the_counts_of_each_reads_best_frame() {
    let mut rng = Rng::with_seed(6);
    let table = [(); GC_CLASSES].map(|()| [(); FRAMED].map(|()| rng.i8(..)));
    let axes: Vec<_> = (0..16 * FRAMED)
        .map(|_| f32::from(rng.i8(-127..)))
        .collect();
    let genome = common::bases(&mut rng, 5000);
    let mut reads = common::reads(&mut rng, &genome, 1500, 4..=339, b"ACGT");
    for read in reads.iter_mut().step_by(5).filter(|read| read.len() > 30) {
        let start = rng.usize(..read.len() - 25);
        read[start..][..rng.usize(3..=20)].fill(b'N');
    }
    // The first group is too large for one row of counts.
    let tiles: Vec<_> = reads
        .iter()
        .map(|_| rng.u32(..60).saturating_sub(30))
        .collect();
    let mut expected = vec![0; 16 * 30];
    for (read, tile) in reads.iter().zip(&tiles) {
        for (index, axis) in framed(read, &table)
            .into_iter()
            .flat_map(|i| (0..16).map(move |a| (i, a)))
        {
            expected[16 * *tile as usize + axis] += axes[16 * index + axis] as i32;
        }
    }
    let to: Vec<_> = (0..30)
        .map(|group| Destination {
            group,
            share: u32::MAX,
        })
        .collect();
    let (store, frames) = (common::store(&reads, false, 400), Frames::new(&table));
    let projection = Projection {
        frames,
        axes,
        width: 16,
    };
    at_each_level(|| {
        let found =
            composition::count(&store, 0, &tiles, &to, 30, &projection, &Control::default());
        assert_eq!(found.unwrap(), expected);
    });
}
