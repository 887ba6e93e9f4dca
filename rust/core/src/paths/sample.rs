//! Whole paths: a first guess, annealing, and more maps where a hop stays long.

use std::ops::Range;

use rayon::prelude::*;

use super::anneal::{Cooling, anneal};
use super::gds::{Bench, Sampler};
use super::image::{Image, Protein};
use super::reconstruct::Reconstructor;
use super::restraint::Restraint;
use super::settings::{Preset, Settings};
use super::unfold::first_path;
use crate::Topology;
use crate::error::require;
use crate::pairs::SquaredDistances;
use crate::rng::{self, Generator};
use crate::{Error, Interrupt, Point, Result};

/// The longest chain whose paths are sampled.
pub const MAX_RESIDUES: usize = 1000;
const MOVES_PER_MAP: usize = 60;
const TEMPERATURE: f64 = 0.1;
const MAX_INSERTION_ROUNDS: usize = 12;
const MAX_MAPS: usize = 200;
const MAX_ATTEMPTS: usize = 4;

const PUBLISHED_MAPS: usize = 10;
const PUBLISHED_COOLING: Cooling = Cooling {
    n_moves: 10_000,
    first: 1e-3,
    last: 0.0,
};

/// A folding path.
#[derive(Debug, Clone, PartialEq)]
pub struct Path {
    /// Consecutive frames, from the extended chain to the native structure. With links, the first
    /// is as open as they allow.
    pub positions: Vec<Point>,
    /// The SCH distance from the map of each frame to that of the next.
    pub hops: Vec<f64>,
}

impl Path {
    fn of(sampler: Sampler) -> Self {
        let frames = sampler.images.into_iter().map(|image| image.positions);
        Self {
            positions: frames.flatten().collect(),
            hops: sampler.hops.iter().map(|hop| hop.sch).collect(),
        }
    }

    /// The longest hop, which is above [`Settings::max_hop`] where that could not be met.
    pub fn longest_hop(&self) -> f64 {
        self.hops.iter().copied().fold(0.0, f64::max)
    }
}

/// The folding paths of `native`, one open chain, that have the given `numbers`. A path depends on
/// the seed and its number alone.
pub fn sample_paths(
    native: &[Point],
    settings: Settings,
    seed: u64,
    numbers: Range<u64>,
    interrupt: &Interrupt,
) -> Result<Vec<Path>> {
    sample_paths_with(
        native,
        &Topology::default(),
        settings,
        seed,
        numbers,
        interrupt,
    )
}

/// [`sample_paths`] for any chains and links. Chains come apart, and links stay closed.
pub fn sample_paths_with(
    native: &[Point],
    topology: &Topology,
    settings: Settings,
    seed: u64,
    numbers: Range<u64>,
    interrupt: &Interrupt,
) -> Result<Vec<Path>> {
    let (n, max_hop) = (native.len(), settings.max_hop);
    if n > MAX_RESIDUES {
        return Err(Error::Limit(format!(
            "paths of {n} residues are past the limit of {MAX_RESIDUES}; select a domain"
        )));
    }
    require!(
        max_hop > 0.0 && max_hop <= 1.0,
        "the longest hop must be an SCH distance above 0 and at most 1, not {max_hop}"
    );
    let protein = &Protein::new(native, topology)?;
    require!(
        settings.preset == Preset::Default || protein.extended.is_some(),
        "the published method starts from a straight chain, which disulfides and rings do not \
         allow; use the default preset"
    );
    let reconstructor = match settings.preset {
        Preset::Default => Reconstructor::new(Restraint::DEFAULT, n, topology, Some(native)),
        Preset::Paper => Reconstructor::new(Restraint::PAPER, n, topology, None),
    }?;
    let sample = |number| {
        let bench = &mut Bench {
            protein,
            settings,
            interrupt,
            reconstructor: reconstructor.clone(),
            squares: SquaredDistances::default(),
        };
        let rng = &mut rng::stream(seed, number);
        match settings.preset {
            Preset::Default => best_attempt(bench, rng),
            Preset::Paper => published_path(bench, rng),
        }
    };
    numbers.into_par_iter().map(sample).collect()
}

fn published_path(bench: &mut Bench, rng: &mut Generator) -> Result<Path> {
    let (protein, interrupt) = (bench.protein, bench.interrupt);
    let extended = protein.extended.clone().expect("links were refused");
    let mut images = vec![extended; PUBLISHED_MAPS / 2];
    images.resize(PUBLISHED_MAPS, protein.native.clone());
    let mut sampler = Sampler::new(bench, images);
    anneal(&mut sampler, PUBLISHED_COOLING, rng, interrupt)?;
    Ok(Path::of(sampler))
}

fn best_attempt(bench: &mut Bench, rng: &mut Generator) -> Result<Path> {
    let mut best = attempt(bench, rng)?;
    for _ in 1..MAX_ATTEMPTS {
        if best.longest_hop() <= bench.settings.max_hop {
            break;
        }
        let other = attempt(bench, rng)?;
        if other.longest_hop() < best.longest_hop() {
            best = other;
        }
    }
    Ok(best)
}

fn attempt(bench: &mut Bench, rng: &mut Generator) -> Result<Path> {
    let (limit, interrupt) = (bench.settings.max_hop, bench.interrupt);
    let images = first_path(bench, rng)?;
    let mut sampler = Sampler::new(bench, images);
    for round in 0..=MAX_INSERTION_ROUNDS {
        let cooling = Cooling {
            n_moves: MOVES_PER_MAP * sampler.movable.len(),
            first: TEMPERATURE,
            last: 0.0,
        };
        anneal(&mut sampler, cooling, rng, interrupt)?;
        let is_long: Vec<_> = sampler.hops.iter().map(|hop| hop.sch > limit).collect();
        if !is_long.contains(&true) || round == MAX_INSERTION_ROUNDS || is_long.len() >= MAX_MAPS {
            break;
        }
        let (images, movable) = insert_copies(sampler.images, &is_long);
        sampler = Sampler::new(bench, images);
        sampler.movable = movable;
    }
    let mut images = sampler.images;
    images.dedup_by(|later, earlier| later.map == earlier.map);
    require!(
        images.len() > 1,
        "the links hold every native contact, so nothing unfolds; leave some of them out"
    );
    *images.last_mut().expect("a path has two ends") = bench.protein.native.clone();
    Ok(Path::of(Sampler::new(bench, images)))
}

/// Doubles the later image of each long hop, and lists the images around the copies.
fn insert_copies(images: Vec<Image>, is_long: &[bool]) -> (Vec<Image>, Vec<usize>) {
    let (mut longer, mut movable) = (Vec::new(), Vec::new());
    for (image, &follows_long_hop) in images.into_iter().zip([false].iter().chain(is_long)) {
        if follows_long_hop {
            movable.extend(longer.len() - 1..longer.len() + 2);
            longer.push(image.clone());
        }
        longer.push(image);
    }
    movable.retain(|k| (1..longer.len() - 1).contains(k));
    (longer, movable)
}
