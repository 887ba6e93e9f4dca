//! Properties of folding paths and of reconstruction.

use foldhop_core::hops::HopMatrix;
use foldhop_core::maps::{CUTOFF_NM, ContactMap};
use foldhop_core::metric::sch;
use foldhop_core::paths::{
    MAX_RESIDUES, Path, Preset, Reconstructor, Restraint, Settings, Stop, sample_paths,
    sample_paths_with,
};
use foldhop_core::{Error, Interrupt, Point, Result, Topology};

const DEFAULT: Settings = Settings {
    preset: Preset::Default,
    max_hop: 0.15,
};

fn helix(n: usize) -> Vec<Point> {
    let point = |i: f32| {
        let (sin, cos) = (100_f32.to_radians() * i).sin_cos();
        [0.23 * cos, 0.23 * sin, 0.15 * i]
    };
    (0..n).map(|i| point(i as f32)).collect()
}

fn map_of(chain: &[Point]) -> ContactMap {
    ContactMap::from_positions(chain, CUTOFF_NM).unwrap()
}

fn sample(
    native: &[Point],
    settings: Settings,
    numbers: std::ops::Range<u64>,
) -> Result<Vec<Path>> {
    sample_paths(native, settings, 7, numbers, &Interrupt::default())
}

#[test]
fn paths_join_the_extended_chain_to_the_native_one_by_short_hops() -> Result<()> {
    for n in [4, 15, 16, 17, 33] {
        let native = helix(n);
        for path in sample(&native, DEFAULT, 0..3)? {
            let frames: Vec<_> = path.positions.chunks(n).collect();
            let hops: Vec<_> = frames
                .iter()
                .map(|frame| HopMatrix::of(&map_of(frame)))
                .collect();
            let measured: Vec<_> = hops
                .windows(2)
                .map(|ends| sch(&ends[0], &ends[1]).unwrap())
                .collect();
            assert_eq!(frames[frames.len() - 1], native);
            assert_eq!(hops[0].row(0).unwrap()[n - 1] as usize, n / 2);
            assert_eq!(path.hops, measured);
            assert!(path.longest_hop() <= DEFAULT.max_hop);
        }
    }
    Ok(())
}

#[test]
fn a_path_depends_on_its_number_and_not_on_the_threads() -> Result<()> {
    let on = |threads, numbers| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap()
            .install(|| sample(&helix(20), DEFAULT, numbers))
    };
    let all = on(1, 0..6)?;
    assert_eq!(all[2..], on(3, 2..6)?);
    assert_ne!(all[0], all[1]);
    Ok(())
}

#[test]
fn reconstruction_makes_a_contact_and_keeps_the_rest() -> Result<()> {
    let native = helix(18);
    let (mut chain, mut target) = (native.clone(), map_of(&native));
    target.flip(17, 12)?;
    let stop = Stop {
        gradient: 1.0,
        iterations: 1000,
    };
    let mut reconstructor =
        Reconstructor::new(Restraint::DEFAULT, 18, &Topology::default(), Some(&native))?;
    let energy = reconstructor.minimise(&target, &mut chain, stop, &Interrupt::default())?;
    assert_eq!(map_of(&chain), target);
    assert!(energy < 0.01);
    Ok(())
}

#[test]
fn the_published_constants_are_those_of_equation_7() {
    let paper = Restraint::PAPER;
    assert_eq!(
        [paper.bond_stiffness, paper.contact_stiffness],
        [115.6, 1000.0]
    );
    assert_eq!([paper.core_nm, paper.cutoff_nm], [0.2, 0.8]);
    assert_eq!(
        [
            paper.margin_nm,
            paper.bend_stiffness,
            paper.handedness_stiffness
        ],
        [0.0; 3]
    );
}

#[test]
fn bad_input_is_an_error() {
    let with = |point| [helix(9), vec![point]].concat();
    for native in [
        vec![],
        helix(1),
        helix(3),
        with([f32::NAN; 3]),
        with([9.0; 3]),
    ] {
        assert!(matches!(
            sample(&native, DEFAULT, 0..1),
            Err(Error::Input(_))
        ));
    }
    for max_hop in [0.0, f64::NAN, 1.5] {
        assert!(sample(&helix(9), Settings { max_hop, ..DEFAULT }, 0..1).is_err());
    }
    let too_long = sample(&helix(MAX_RESIDUES + 1), DEFAULT, 0..1);
    assert!(matches!(too_long, Err(Error::Limit(_))));
}

#[test]
fn links_hold_and_chains_part() -> Result<()> {
    let beside = helix(12).into_iter().map(|[x, y, z]| [x + 0.95, y, z]);
    let native: Vec<_> = helix(12).into_iter().chain(beside).collect();
    let span = |frame: &[Point]| {
        (0..3)
            .map(|k| (frame[2][k] - frame[6][k]).powi(2))
            .sum::<f32>()
            .sqrt()
    };
    let topology = Topology {
        breaks: vec![12],
        bridges: vec![[2, 6]],
        rings: vec![],
        disordered: vec![23],
    };
    for path in sample_paths_with(&native, &topology, DEFAULT, 0, 0..3, &Interrupt::default())? {
        assert!(
            path.positions
                .chunks(24)
                .all(|frame| (span(frame) - span(&native)).abs() < 0.025)
        );
        let touch = |map: ContactMap| (0..12).any(|i| (12..24).any(|j| map.contains(i, j)));
        assert!(touch(map_of(&native)) && !touch(map_of(&path.positions[..24])));
    }
    Ok(())
}

#[test]
fn bonds_that_cannot_be_are_errors() {
    let with = |breaks, bridges, disordered| Topology {
        breaks,
        bridges,
        rings: vec![],
        disordered,
    };
    for topology in [
        with(vec![9], vec![], vec![]),
        with(vec![], vec![[4, 4]], vec![]),
        with(vec![], vec![[0, 9]], vec![]),
        with(vec![], vec![[0, 8]], vec![]),
        with(vec![], vec![], vec![9]),
        with(vec![], vec![], (0..9).collect()),
    ] {
        let outcome = sample_paths_with(
            &helix(9),
            &topology,
            DEFAULT,
            0,
            0..1,
            &Interrupt::default(),
        );
        assert!(matches!(outcome, Err(Error::Input(_))), "{topology:?}");
    }
}

#[test]
fn an_interrupt_stops_both_presets() {
    let interrupt = Interrupt::default();
    interrupt.raise();
    for preset in [Preset::Default, Preset::Paper] {
        let outcome = sample_paths(
            &helix(20),
            Settings { preset, ..DEFAULT },
            0,
            0..9,
            &interrupt,
        );
        assert!(matches!(outcome, Err(Error::Interrupted)));
    }
}
