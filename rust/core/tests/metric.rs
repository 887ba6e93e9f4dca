//! Properties of maps, hops and SCH, against slow and obvious twins.

use std::collections::VecDeque;

use foldhop_core::hops::{APART, Algorithm, HopMatrix, hop_matrices};
use foldhop_core::maps::{ContactMap, ContactMaps};
use foldhop_core::metric::{
    dot_matrix, euclidean_matrix, gaussians, hamming_matrix, pair_distances, sch_matrix,
};
use foldhop_core::{Error, Interrupt, Point, pairs, rng};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

fn random_maps(seed: u64, n_maps: usize, n: usize) -> ContactMaps {
    let mut generator = rng::stream(seed, 0);
    let mut words = Vec::new();
    for _ in 0..n_maps {
        let density = generator.random::<f64>().powi(6);
        let mut map = ContactMap::empty(n).unwrap();
        for (i, j) in (0..pairs::count(n)).map(pairs::residues) {
            if generator.random_bool(density) {
                map.flip(i, j).unwrap();
            }
        }
        words.extend(map.words());
    }
    // A third of the sizes have several chains.
    let breaks = [1, 5, 8, n as u64 / 2 + 9]
        .into_iter()
        .filter(|&i| n % 3 == 2 && i < n as u64);
    ContactMaps::from_words(words, n)
        .unwrap()
        .with_breaks(breaks.collect())
        .unwrap()
}

fn breadth_first(map: &ContactMap<&[u64]>, source: usize) -> Vec<i16> {
    let chain = |i: usize| map.breaks().partition_point(|&first| first <= i as u64);
    let mut hops = vec![i16::MAX; map.n_residues()];
    hops[source] = 0;
    let mut queue = VecDeque::from([source]);
    while let Some(i) = queue.pop_front() {
        for j in 0..hops.len() {
            if hops[j] == i16::MAX
                && (i.abs_diff(j) == 1 && chain(i) == chain(j) || map.contains(i, j))
            {
                hops[j] = hops[i] + 1;
                queue.push_back(j);
            }
        }
    }
    for j in (0..hops.len()).filter(|&j| chain(j) != chain(source)) {
        hops[j] = hops[j].min(APART);
    }
    hops
}

fn sch(a: &HopMatrix, b: &HopMatrix) -> f64 {
    foldhop_core::metric::sch(a, b).unwrap()
}

fn lengths() -> impl Strategy<Value = usize> {
    prop_oneof![2..40_usize, 62..67_usize, 127..130_usize, 254..259_usize]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn vector_matrices_are_the_plain_sums(
        seed: u64, rows in 0..70_usize, columns in 1..140_usize, dimension in 1..40_usize
    ) {
        let mut generator = rng::stream(seed, 0);
        let values: Vec<f32> = (0..(rows + columns) * dimension).map(|_| generator.random()).collect();
        let (a, b) = values.split_at(rows * dimension);
        let (mut dots, mut distances) = (vec![0.0; rows * columns], vec![0.0; rows * columns]);
        dot_matrix(a, b, dimension, &mut dots, &Interrupt::default()).unwrap();
        euclidean_matrix(a, b, dimension, &mut distances, &Interrupt::default()).unwrap();
        for entry in 0..rows * columns {
            let row = &a[entry / columns * dimension..][..dimension];
            let both = || row.iter().zip(&b[entry % columns * dimension..]);
            let square: f32 = both().map(|(x, y)| (x - y).powi(2)).sum();
            prop_assert!((dots[entry] - both().map(|(x, y)| x * y).sum::<f32>()).abs() < 1e-4);
            prop_assert!((distances[entry] - square.sqrt()).abs() < 1e-4);
        }
    }

    #[test]
    fn every_algorithm_agrees_with_breadth_first_search(seed: u64, n in lengths()) {
        let maps = random_maps(seed, if n < 40 { 70 } else { 3 }, n);
        let expected: Vec<i16> = maps
            .iter()
            .flat_map(|map| (0..n).flat_map(move |source| breadth_first(&map, source)))
            .collect();
        for algorithm in [Algorithm::Seidel, Algorithm::Insertion, Algorithm::Lanes] {
            let mut hops = vec![0; expected.len()];
            let outcome = hop_matrices(&maps, algorithm, &mut hops, &Interrupt::default());
            if algorithm == Algorithm::Lanes && n > 255 {
                prop_assert!(matches!(outcome, Err(Error::Input(_))));
            } else {
                prop_assert!(outcome.is_ok() && hops == expected, "{algorithm:?} differs");
            }
        }
    }

    #[test]
    fn a_reused_hop_matrix_forgets_its_last_map(seed: u64, first in lengths(), n in lengths()) {
        let mut hops = HopMatrix::of(&random_maps(seed, 1, first).get(0).unwrap());
        let maps = random_maps(!seed, 1, n);
        hops.update(&maps.get(0).unwrap());
        prop_assert!((0..n).all(|i| hops.row(i).unwrap() == breadth_first(&maps.get(0).unwrap(), i)));
        prop_assert_eq!(sch(&hops, &HopMatrix::of(&maps.get(0).unwrap())), 0.0);
    }

    #[test]
    fn sch_is_a_bounded_metric(seed: u64, n in lengths()) {
        let hops: Vec<_> = random_maps(seed, 3, n).iter().map(|map| HopMatrix::of(&map)).collect();
        let (a, b, c) = (&hops[0], &hops[1], &hops[2]);
        let terms = (0..n).flat_map(|i| a.row(i).unwrap().iter().zip(b.row(i).unwrap()));
        let sum: f64 = terms.map(|(&a, &b)| f64::from((a - b).abs()) / f64::from(a.max(b).max(1))).sum();
        prop_assert!((sch(a, b) - sum / (n * n) as f64).abs() < 1e-12);
        prop_assert_eq!(sch(a, a), 0.0);
        prop_assert_eq!(sch(a, b), sch(b, a));
        prop_assert!((0.0..1.0).contains(&sch(a, b)));
        prop_assert!(sch(a, c) <= sch(a, b) + sch(b, c) + 1e-12);
    }

    #[test]
    fn the_batch_kernels_agree_with_single_pairs(seed: u64, n in lengths()) {
        let maps = random_maps(seed, if n < 40 { 67 } else { 4 + seed as usize % 8 }, n);
        let hops: Vec<_> = maps.iter().map(|map| HopMatrix::of(&map)).collect();
        let (mut distances, mut flips) = (vec![-1.0; maps.len().pow(2)], vec![-1; maps.len().pow(2)]);
        sch_matrix(&maps, &maps, &mut distances, &Interrupt::default()).unwrap();
        hamming_matrix(&maps, &maps, &mut flips, &Interrupt::default()).unwrap();
        for (entry, (&distance, &flips)) in distances.iter().zip(&flips).enumerate() {
            let (a, b) = (entry / maps.len(), entry % maps.len());
            let exact = sch(&hops[a], &hops[b]);
            prop_assert!((f64::from(distance) - exact).abs() <= 1e-5);
            prop_assert_eq!(distance == 0.0, exact == 0.0);
            let differs = |&(i, j): &_| maps.get(a).unwrap().contains(i, j) != maps.get(b).unwrap().contains(i, j);
            prop_assert_eq!(flips as usize, (0..pairs::count(n)).map(pairs::residues).filter(differs).count());
        }
    }

    #[test]
    fn maps_do_not_change_under_rigid_motion(grid in prop::collection::vec(prop::array::uniform3(-12..12_i8), 2..70)) {
        // Eighths are exact in binary, so no pair crosses the cutoff by rounding.
        let frame: Vec<Point> = grid.iter().map(|point| point.map(|x| f32::from(x) / 8.0)).collect();
        let moved: Vec<Point> = frame.iter().map(|&[x, y, z]| [z + 5.0, -x, 2.0 - y]).collect();
        prop_assert_eq!(ContactMap::from_positions(&frame, 0.8), ContactMap::from_positions(&moved, 0.8));
    }

    #[test]
    fn gaussians_agree_with_the_exponential(distance in 0.0..1.0_f32, width in 0.01..1.0_f32) {
        let mut value = [f32::NAN];
        gaussians(&[distance], 1, &[width], &mut value, &Interrupt::default()).unwrap();
        let exact = (-0.5 * (f64::from(distance) / f64::from(width)).powi(2)).exp();
        prop_assert!((f64::from(value[0]) - exact).abs() <= 2e-5 * exact + 1e-18);
    }
}

#[test]
fn a_distance_does_not_depend_on_the_other_maps() {
    // More rows than one batch holds, and more pairs than one sum.
    for (n, n_rows) in [(14, 3300), (190, 40)] {
        let (rows, columns) = (random_maps(1, n_rows, n), random_maps(2, 9, n));
        let (mut all, mut last) = (vec![-1.0; n_rows * 9], [-1.0; 81]);
        sch_matrix(&rows, &columns, &mut all, &Interrupt::default()).unwrap();
        sch_matrix(
            &rows.slice(n_rows - 9..n_rows),
            &columns,
            &mut last,
            &Interrupt::default(),
        )
        .unwrap();
        assert_eq!(all[all.len() - 81..], last);
        let [a, b] = [rows.get(n_rows - 1), columns.get(8)].map(|map| HopMatrix::of(&map.unwrap()));
        assert!((f64::from(last[80]) - sch(&a, &b)).abs() < 3e-6);
    }
}

#[test]
fn a_raised_interrupt_stops_a_batch() {
    let (maps, interrupt) = (random_maps(0, 4, 20), Interrupt::default());
    interrupt.raise();
    assert_eq!(
        sch_matrix(&maps, &maps, &mut [0.0; 16], &interrupt),
        Err(Error::Interrupted)
    );
}

#[test]
fn mismatched_arguments_are_errors() {
    let (a, b, interrupt) = (
        random_maps(0, 2, 20),
        random_maps(0, 2, 21),
        Interrupt::default(),
    );
    assert!(matches!(
        sch_matrix(&a, &b, &mut [0.0; 4], &interrupt),
        Err(Error::Input(_))
    ));
    assert!(matches!(
        sch_matrix(&a, &a, &mut [0.0; 3], &interrupt),
        Err(Error::Input(_))
    ));
    assert!(matches!(
        ContactMap::empty(pairs::MAX_RESIDUES + 1),
        Err(Error::Limit(_))
    ));
}

#[test]
fn residues_and_maps_that_do_not_exist_never_panic() {
    let (maps, mut map) = (random_maps(0, 2, 9), ContactMap::empty(9).unwrap());
    for (i, j) in [(3, 3), (9, 0), (0, usize::MAX)] {
        assert!(matches!(map.flip(i, j), Err(Error::Input(_))));
    }
    assert!(!map.contains(9, 9) && !map.contains(0, usize::MAX));
    assert!(maps.get(2).is_none());
    assert_eq!([1..9, 5..9].map(|range| maps.slice(range).len()), [1, 0]);
    for breaks in [vec![0], vec![9], vec![4, 4], vec![5, 2], vec![u64::MAX]] {
        assert!(map.clone().with_breaks(breaks).is_err());
    }
    let (hops, none) = (HopMatrix::of(&map), HopMatrix::default());
    assert!(hops.row(9).is_none());
    assert!(foldhop_core::metric::sch(&hops, &none).is_err());
    assert!(foldhop_core::metric::sch(&none, &none).is_err());
}

#[test]
fn pair_distances_measure_the_chosen_pairs_and_refuse_others() {
    let frame = [[0.0, 0.0, 0.0], [3.0, 4.0, 0.0], [3.0, 4.0, 12.0]];
    let (mut out, interrupt) = ([0.0; 2], Interrupt::default());
    pair_distances(&frame, 3, &[[0, 1], [2, 0]], &mut out, &interrupt).unwrap();
    assert_eq!(out, [5.0, 13.0]);
    let refused = pair_distances(&frame, 3, &[[0, 1], [3, 0]], &mut out, &interrupt);
    assert!(matches!(refused, Err(Error::Input(_))));
}
