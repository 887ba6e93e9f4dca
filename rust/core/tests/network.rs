//! Unique maps, their edges, transition counts and layouts, against slow and obvious twins.

use std::collections::{BTreeMap, BTreeSet};

use foldhop_core::maps::{ContactMap, ContactMaps};
use foldhop_core::network::{
    MAX_LAYOUT_NODES, TransitionCounts, UniqueMaps, Visits, contact_counts, force_layout,
};
use foldhop_core::{Error, Interrupt, pairs, rng};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

/// Frames that each flip one of a few pairs, so that maps recur and have neighbours.
fn walk(seed: u64, n_frames: usize, n: usize) -> ContactMaps {
    let mut generator = rng::stream(seed, 0);
    let loose: Vec<_> = (0..9)
        .map(|_| pairs::residues(generator.random_range(0..pairs::count(n))))
        .collect();
    let (mut map, mut words) = (ContactMap::empty(n).unwrap(), Vec::new());
    for _ in 0..n_frames {
        let (i, j) = loose[generator.random_range(0..loose.len())];
        map.flip(i, j).unwrap();
        words.extend(map.words());
    }
    ContactMaps::from_words(words, n).unwrap()
}

fn nonlocal_contacts(map: ContactMap<&[u64]>) -> BTreeSet<(usize, usize)> {
    (0..pairs::count(map.n_residues()))
        .map(pairs::residues)
        .filter(|&(i, j)| i.abs_diff(j) >= 3 && map.contains(i, j))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn nodes_and_edges_match_a_comparison_of_all_pairs(
        seed: u64, n in 2..40_usize, cut in 0..700_usize
    ) {
        let (frames, interrupt) = (walk(seed, 700, n), Interrupt::default());
        let (mut distinct, mut visits, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        for (first, contacts) in (0..).zip(frames.iter().map(nonlocal_contacts)) {
            let node = distinct.iter().position(|seen| *seen == contacts).unwrap_or_else(|| {
                distinct.push(contacts);
                visits.push(Visits { count: 0, first });
                visits.len() - 1
            });
            visits[node].count += 1;
            expected.push(node as u32);
        }
        let mut one_flip = BTreeSet::new();
        for (fewer, less) in (0..).zip(&distinct) {
            for (node, more) in (0..).zip(&distinct) {
                if less.len() + 1 == more.len() && less.is_subset(more) {
                    one_flip.insert([fewer, node]);
                }
            }
        }

        let mut unique = UniqueMaps::new(n)?;
        let mut nodes = unique.add(&frames.slice(0..cut), &interrupt)?;
        // Edges that are sought half-way must not hide the later ones.
        unique.manifold_edges(&frames.slice(0..cut), &interrupt)?;
        nodes.extend(unique.add(&frames.slice(cut..700), &interrupt)?);
        let edges = unique.manifold_edges(&frames.slice(0..700), &interrupt)?;
        prop_assert_eq!(nodes, expected);
        prop_assert_eq!(unique.visits().collect::<Vec<_>>(), visits);
        prop_assert_eq!(BTreeSet::from_iter(edges), one_flip);
    }

    #[test]
    fn contacts_are_counted_pair_by_pair(seed: u64, n in 2..40_usize) {
        let frames = walk(seed, 50, n);
        let expected: Vec<_> = (0..pairs::count(n))
            .map(pairs::residues)
            .map(|(i, j)| frames.iter().filter(|map| map.contains(i, j)).count() as i64)
            .collect();
        prop_assert_eq!(contact_counts(&frames.slice(0..50)), expected);
    }

    #[test]
    fn transitions_stay_within_trajectories(
        runs in prop::collection::vec(prop::collection::vec(-1..4, 0..30), 1..4), lag in 1..6_usize
    ) {
        let (mut counts, mut expected) = (TransitionCounts::new(lag)?, BTreeMap::new());
        for run in &runs {
            counts.add(run, None)?;
            for window in run.windows(lag + 1).filter(|w| w[0].min(w[lag]) >= 0) {
                *expected.entry([window[0], window[lag]]).or_insert(0.0) += 1.0;
            }
        }
        prop_assert_eq!(counts.iter().collect::<BTreeMap<_, _>>(), expected);
    }
}

#[test]
fn a_ring_relaxes_to_a_circle() {
    let n = 20;
    let start: Vec<_> = (0..n)
        .map(|node| (node as f32 / n as f32 * std::f32::consts::TAU).sin_cos())
        .map(|(sin, cos)| [cos, 0.2 * sin])
        .collect();
    let edges: Vec<_> = (0..n).map(|node| [node, (node + 1) % n]).collect();
    let positions = force_layout(&start, &edges, &Interrupt::default()).unwrap();
    let radii: Vec<_> = positions.iter().map(|[x, y]| x.hypot(*y)).collect();
    assert!(radii.iter().all(|r| (r / radii[0] - 1.0).abs() < 0.05));
}

#[test]
fn bad_input_is_an_error_and_not_a_panic() {
    let interrupt = Interrupt::default();
    let (frames, mut unique) = (walk(0, 5, 30), UniqueMaps::new(30).unwrap());
    let failures = [
        (
            unique.manifold_edges(&frames.slice(0..5), &interrupt).err(),
            "never added",
        ),
        (
            unique.add(&walk(0, 5, 9).slice(0..5), &interrupt).err(),
            "9 and 30 residues",
        ),
        (TransitionCounts::new(0).err(), "at least 1 frame"),
        (
            TransitionCounts::new(1)
                .unwrap()
                .add(&[0, 1], Some(&[1.0]))
                .err(),
            "as many weights",
        ),
        (
            force_layout(&[[0.0; 2]], &[[0, 1]], &interrupt).err(),
            "beyond the 1",
        ),
        (
            force_layout(&[[f32::NAN; 2]], &[], &interrupt).err(),
            "finite",
        ),
        (
            force_layout(&vec![[0.0; 2]; MAX_LAYOUT_NODES + 1], &[], &interrupt).err(),
            "draw fewer",
        ),
    ];
    for (failure, text) in failures {
        assert!(failure.expect(text).to_string().contains(text), "{text}");
    }
    interrupt.raise();
    let stopped = unique.add(&frames.slice(0..5), &interrupt);
    assert!(matches!(stopped, Err(Error::Interrupted)));
}
