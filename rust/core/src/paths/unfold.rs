//! A first path, made by releasing the native contacts in the reverse of their order of formation.
//!
//! Working outwards from the native structure keeps its hand, and never has to thread the chain.

use rand::RngExt;

use super::gds::Bench;
use super::image::Image;
use super::lbfgs::Stop;
use super::potential::Spring;
use super::zipper::formation_order;
use crate::Result;
use crate::maps::{CUTOFF_NM, MIN_SEPARATION};
use crate::rng::Generator;

/// The range of the power of the lost hops by which loose parts swell.
const SWELLING: std::ops::Range<f64> = 0.35..0.65;
const GUIDES_PER_RESIDUE: usize = 2;
const GUIDE_STIFFNESS: f64 = 20.0;
/// The contacts are released in about this many batches at most.
const MAX_BATCHES: usize = 100;

/// Sound images from the open chains to the native structure, about one stride apart.
pub(super) fn first_path(bench: &mut Bench, rng: &mut Generator) -> Result<Vec<Image>> {
    let protein = bench.protein;
    let order = formation_order(protein, rng, bench.interrupt)?;
    let swelling = rng.random_range(SWELLING);
    let (mut target, mut reached) = (protein.native.clone(), protein.native.clone());
    let mut images = vec![protein.native.clone()];
    // A random first stride keeps the paths from all stopping at the same values of Q.
    let mut stride = rng.random_range(0.4..1.0);
    for batch in order.rchunks(order.len().div_ceil(MAX_BATCHES)) {
        for &(i, j) in batch {
            target.map.toggle(i, j);
        }
        target.describe(protein);
        if bench.strides(reached.hop_to(&target)) < stride {
            continue;
        }
        (reached, stride) = (target.clone(), 1.0);
        swell(bench, &mut target, swelling, rng)?;
        images.extend(bench.settle(target.clone())?);
    }
    if let Some(extended) = &protein.extended {
        images.push(extended.clone());
    } else {
        swell(bench, &mut target, SWELLING.end, rng)?;
        images.extend(bench.settle(target)?);
    }
    images.reverse();
    Ok(images)
}

/// Moves the positions of `target` towards its map. The restraint alone would leave released pairs
/// just outside the cutoff, so weak springs push random pairs apart by the hops that they gained.
fn swell(bench: &mut Bench, target: &mut Image, power: f64, rng: &mut Generator) -> Result<()> {
    let n = target.positions.len();
    let native = bench.protein.native.hops.matrix();
    let guides = (0..GUIDES_PER_RESIDUE * n).filter_map(|_| {
        let (i, j) = (rng.random_range(0..n), rng.random_range(0..n));
        let gained = f64::from(target.hops.matrix().padded_row(i)[j] - native.padded_row(i)[j]);
        (gained > 1.0 && i.abs_diff(j) > MIN_SEPARATION).then(|| Spring {
            residues: [i, j],
            range_nm: [f64::from(CUTOFF_NM) * gained.powf(power), f64::INFINITY],
            stiffness: GUIDE_STIFFNESS,
        })
    });
    let reconstructor = &mut bench.reconstructor;
    reconstructor.potential.guides.extend(guides);
    let stop = Stop {
        gradient: 10.0,
        iterations: 100 + n,
    };
    reconstructor.minimise(&target.map, &mut target.positions, stop, bench.interrupt)?;
    reconstructor.potential.guides.clear();
    Ok(())
}
