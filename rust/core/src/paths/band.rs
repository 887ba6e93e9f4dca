//! Nudged elastic bands on the Gō model (Henkelman and Jónsson, J. Chem. Phys. 113, 9978, 2000).
//!
//! Each SIMD lane holds a band of its own, so nothing here branches on a value.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::dynamics::{ForceField, GoModel, Lanes, Real, Vector};
use crate::error::require;
use crate::{Interrupt, Point, Result, pairs, simd};

/// Heavy-ball descent, with a step that is safely stable for the model's bonds.
const MOMENTUM: f32 = 0.92;
const STEP_PER_FORCE: f32 = 3e-5;
/// A clash must not throw a bead across the chain.
const LONGEST_STEP_NM: f32 = 0.02;
/// The spring between the images of a band, in ε/nm².
const SPRING: f32 = 2000.0;
const MAX_IMAGES: usize = 100;
/// The most lanes of any instruction set.
const TASK_SIZE: usize = 16;

/// The settings of [`Band::energies`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Band {
    /// The number of images between the two ends.
    pub n_images: usize,
    /// The number of descent steps, for the ends and again for the images.
    pub n_steps: usize,
    /// Every conformation feels the extra energy `tether × Σ |x − x₀|²`, in ε/nm², which is not
    /// counted. Without it the whole band would slide down the funnel into the native structure.
    pub tether: f32,
}

impl Band {
    /// The `n_images + 2` energies, in ε, along the band from each frame of `starts` to the same
    /// frame of `ends`. The two must be superposed.
    pub fn energies(
        self,
        model: &GoModel,
        starts: &[Point],
        ends: &[Point],
        interrupt: &Interrupt,
    ) -> Result<Vec<f32>> {
        let n = model.n_residues();
        let (n_bands, n_ends) = (
            pairs::check_frames(starts, n)?,
            pairs::check_frames(ends, n)?,
        );
        require!(
            n_bands == n_ends,
            "{n_bands} starts need as many ends, not {n_ends}"
        );
        require!(
            self.n_images <= MAX_IMAGES && (0.0..=1e3).contains(&self.tether),
            "a band needs at most {MAX_IMAGES} images and a tether from 0 to 1000, not {self:?}"
        );
        let mut energies = vec![0.0; n_bands * (self.n_images + 2)];
        energies
            .par_chunks_mut(TASK_SIZE * (self.n_images + 2))
            .zip(
                starts
                    .par_chunks(TASK_SIZE * n)
                    .zip(ends.par_chunks(TASK_SIZE * n)),
            )
            .try_for_each(|(energies, (starts, ends))| {
                simd::arch().dispatch(Task {
                    band: self,
                    model,
                    starts,
                    ends,
                    energies,
                    interrupt,
                })
            })?;
        Ok(energies)
    }
}

struct Task<'a> {
    band: Band,
    model: &'a GoModel,
    starts: &'a [Point],
    ends: &'a [Point],
    energies: &'a mut [f32],
    interrupt: &'a Interrupt,
}

impl WithSimd for Task<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let Self {
            band,
            model,
            interrupt,
            ..
        } = self;
        let (n, width) = (model.n_residues(), band.n_images + 2);
        let size = S::F32_LANES * n;
        let ends = self.starts.chunks(size).zip(self.ends.chunks(size));
        for ((starts, ends), out) in ends.zip(self.energies.chunks_mut(S::F32_LANES * width)) {
            let mut start = Image::new(model, spread(simd, starts, n), band.tether);
            let mut end = Image::new(model, spread(simd, ends, n), band.tether);
            for _ in 0..band.n_steps {
                interrupt.check()?;
                start.descend();
                end.descend();
            }
            let mut images = interpolate(start, end, band);
            for _ in 0..band.n_steps {
                interrupt.check()?;
                for k in 1..=band.n_images {
                    if let [before, image, after] = &mut images[k - 1..=k + 1] {
                        image.nudge(before, after);
                        image.descend();
                    }
                }
            }
            for (lane, row) in out.chunks_mut(width).enumerate() {
                for (energy, image) in row.iter_mut().zip(&images) {
                    *energy = image.energy.lane(lane);
                }
            }
        }
        Ok(())
    }
}

/// One frame in each lane. Spare lanes repeat the first frames.
#[inline(always)]
fn spread<S: Simd>(simd: S, frames: &[Point], n: usize) -> Vec<Vector<Lanes<S>>> {
    let axis = |i: usize, axis: usize| {
        Lanes::from_fn(simd, |lane| frames[(lane * n + i) % frames.len()][axis])
    };
    (0..n)
        .map(|i| Vector(axis(i, 0), axis(i, 1), axis(i, 2)))
        .collect()
}

#[inline(always)]
fn interpolate<'a, R: Real>(
    start: Image<'a, R>,
    end: Image<'a, R>,
    band: Band,
) -> Vec<Image<'a, R>> {
    let mut images = vec![start];
    for k in 1..=band.n_images {
        let share = end.energy.constant(k as f32 / (band.n_images + 1) as f32);
        let anchors = blend(&images[0].anchors, &end.anchors, share);
        let mut image = Image::new(end.field.model, anchors, band.tether);
        image.positions = blend(&images[0].positions, &end.positions, share);
        image.evaluate();
        images.push(image);
    }
    images.push(end);
    images
}

#[inline(always)]
fn blend<R: Real>(from: &[Vector<R>], to: &[Vector<R>], share: R) -> Vec<Vector<R>> {
    let mut blend = from.to_vec();
    for (position, &target) in blend.iter_mut().zip(to) {
        *position = position.plus(share, target - *position);
    }
    blend
}

/// A conformation with its energy and forces.
struct Image<'a, R> {
    positions: Vec<Vector<R>>,
    anchors: Vec<Vector<R>>,
    tether: f32,
    last_steps: Vec<Vector<R>>,
    field: ForceField<'a, R>,
    energy: R,
}

impl<'a, R: Real> Image<'a, R> {
    #[inline(always)]
    fn new(model: &'a GoModel, anchors: Vec<Vector<R>>, tether: f32) -> Self {
        let mut field = ForceField::new(model, anchors[0].0);
        let energy = field.evaluate(&anchors);
        let last_steps = vec![Vector::splat(energy.constant(0.0)); anchors.len()];
        Self {
            positions: anchors.clone(),
            anchors,
            tether,
            last_steps,
            field,
            energy,
        }
    }

    #[inline(always)]
    fn evaluate(&mut self) {
        self.energy = self.field.evaluate(&self.positions);
        let pull = self.energy.constant(2.0 * self.tether);
        let beads = self.positions.iter().zip(&self.anchors);
        for (force, (&position, &anchor)) in self.field.forces.iter_mut().zip(beads) {
            *force = force.plus(pull, anchor - position);
        }
    }

    /// Replaces the force along the band by that of the springs.
    #[inline(always)]
    fn nudge(&mut self, before: &Self, after: &Self) {
        let (zero, tiny) = (self.energy.constant(0.0), self.energy.constant(1e-6));
        // The tangent points uphill, and blends both sides at a peak or a trough.
        let (rise, fall) = (after.energy - self.energy, self.energy - before.energy);
        let ahead_weight = rise.max(zero) + fall.max(zero) + tiny;
        let behind_weight = tiny - rise.min(zero) - fall.min(zero);
        let ahead_share = ahead_weight / (ahead_weight + behind_weight);
        let [
            mut ahead_square,
            mut behind_square,
            mut norm_square,
            mut along,
        ] = [zero; 4];
        for (i, &force) in self.field.forces.iter().enumerate() {
            let (behind, ahead) = links(before, &self.positions, after, i);
            let tangent = behind.plus(ahead_share, ahead - behind);
            ahead_square = ahead_square + ahead.dot(ahead);
            behind_square = behind_square + behind.dot(behind);
            norm_square = norm_square + tangent.dot(tangent);
            along = along + tangent.dot(force);
        }
        let norm = norm_square.sqrt().max(tiny);
        let spring = (ahead_square.sqrt() - behind_square.sqrt()).scaled(SPRING);
        let change = (spring - along / norm) / norm;
        for (i, force) in self.field.forces.iter_mut().enumerate() {
            let (behind, ahead) = links(before, &self.positions, after, i);
            *force = force.plus(change, behind.plus(ahead_share, ahead - behind));
        }
    }

    /// Takes one step along the forces, and evaluates them anew.
    #[inline(always)]
    fn descend(&mut self) {
        let any = self.energy;
        let (zero, rate) = (any.constant(0.0), any.constant(STEP_PER_FORCE));
        // Nudged forces have no potential, and would pump up an image that coasted against them.
        let mut power = zero;
        for (&step, &force) in self.last_steps.iter().zip(&self.field.forces) {
            power = power + step.dot(force);
        }
        let momentum = zero.below(power, any.constant(MOMENTUM));
        let longest = any.constant(LONGEST_STEP_NM);
        let beads = self.positions.iter_mut().zip(&mut self.last_steps);
        for ((position, step), &force) in beads.zip(&self.field.forces) {
            let free = (*step * momentum).plus(rate, force);
            *step = free * (longest / free.dot(free).sqrt().max(longest));
            *position += *step;
        }
        self.evaluate();
    }
}

/// The displacements of residue `i` from the image before, and to the image after.
#[inline(always)]
fn links<R: Real>(
    before: &Image<R>,
    positions: &[Vector<R>],
    after: &Image<R>,
    i: usize,
) -> (Vector<R>, Vector<R>) {
    (
        positions[i] - before.positions[i],
        after.positions[i] - positions[i],
    )
}
