//! Limited-memory BFGS on the positions of a chain, without allocation between calls.

use pulp::{Simd, WithSimd};

use super::block::Wide;
use super::coordinates::Coordinates;
use super::potential::Potential;
use crate::dynamics::Real;
use crate::{Interrupt, Point, Result};

const MEMORY: usize = 3;
/// No coordinate moves further in one step, which keeps the chain from passing through itself.
const LONGEST_STEP_NM: f32 = 0.15;
const SUFFICIENT_DECREASE: f32 = 1e-4;
const MAX_BACKTRACKS: usize = 12;

type Vector = Coordinates<f32>;

/// When a minimisation ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stop {
    /// The norm of the whole gradient, in kJ/mol/nm, that counts as converged.
    pub gradient: f64,
    /// The most iterations.
    pub iterations: usize,
}

#[derive(Debug, Clone)]
struct Curvature {
    step: Vector,
    gradient_change: Vector,
    inverse_product: f32,
}

/// The buffers of the minimiser.
#[derive(Debug, Clone)]
pub(super) struct Lbfgs {
    /// Newest first.
    history: [Box<Curvature>; MEMORY],
    remembered: usize,
    /// The guess at the inverse Hessian, as a multiple of the identity.
    scale: f32,
    x: Vector,
    gradient: Vector,
    trial: Vector,
    trial_gradient: Vector,
    direction: Vector,
}

impl Lbfgs {
    pub(super) fn new(n_residues: usize) -> Self {
        let zeros = || Vector::zeros(n_residues);
        let curvature = |()| Curvature {
            step: zeros(),
            gradient_change: zeros(),
            inverse_product: 0.0,
        };
        Self {
            history: [(); MEMORY].map(curvature).map(Box::new),
            remembered: 0,
            scale: 0.0,
            x: zeros(),
            gradient: zeros(),
            trial: zeros(),
            trial_gradient: zeros(),
            direction: zeros(),
        }
    }

    /// Moves `chain` downhill, and gives the energy there.
    #[inline(always)]
    fn minimise<S: Simd>(
        &mut self,
        simd: S,
        potential: &mut Potential<f32>,
        chain: &mut [Point],
        stop: Stop,
        interrupt: &Interrupt,
    ) -> Result<f64> {
        let restraint = potential.restraint;
        let stiffness = 4.0 * restraint.bond_stiffness.max(restraint.contact_stiffness);
        (self.remembered, self.scale) = (0, stiffness.recip() as f32);
        self.x.fill(chain);
        let mut value = potential.evaluate(simd, &self.x, &mut self.gradient);
        for _ in 0..stop.iterations {
            interrupt.check()?;
            if f64::from(dot(simd, &self.gradient, &self.gradient)) <= stop.gradient.powi(2) {
                break;
            }
            self.choose_direction(simd);
            let Some(lower) = self.search_line(simd, potential, value) else {
                break;
            };
            value = lower;
            self.advance(simd);
        }
        for (residue, point) in chain.iter_mut().enumerate() {
            *point = self.x.get(residue);
        }
        Ok(value)
    }

    /// Nocedal's two-loop recursion.
    #[inline(always)]
    fn choose_direction<S: Simd>(&mut self, simd: S) {
        let (direction, history) = (&mut self.direction, &self.history[..self.remembered]);
        combine(simd, direction, &self.gradient, -2.0, &self.gradient);
        let mut weights = [0.0; MEMORY];
        for (pair, weight) in history.iter().zip(&mut weights) {
            *weight = pair.inverse_product * dot(simd, &pair.step, direction);
            update(simd, direction, 1.0, -*weight, &pair.gradient_change);
        }
        update(simd, direction, self.scale, 0.0, &self.gradient);
        for (pair, weight) in history.iter().zip(weights).rev() {
            let excess =
                weight - pair.inverse_product * dot(simd, &pair.gradient_change, direction);
            update(simd, direction, 1.0, excess, &pair.step);
        }
    }

    /// Backtracks along the direction until the value falls enough, and leaves that in `trial`.
    #[inline(always)]
    fn search_line<S: Simd>(
        &mut self,
        simd: S,
        potential: &mut Potential<f32>,
        value: f64,
    ) -> Option<f64> {
        let slope = dot(simd, &self.gradient, &self.direction);
        let mut length = (LONGEST_STEP_NM / largest(simd, &self.direction)).min(1.0);
        for _ in 0..MAX_BACKTRACKS {
            combine(simd, &mut self.trial, &self.x, length, &self.direction);
            let reached = potential.evaluate(simd, &self.trial, &mut self.trial_gradient);
            let rise = (reached - value) as f32;
            if rise <= SUFFICIENT_DECREASE * length * slope {
                return Some(reached);
            }
            let parabola_minimum = -0.5 * slope * length / (rise - slope * length);
            length *= parabola_minimum.clamp(0.1, 0.5);
        }
        None
    }

    /// Takes the trial point, and remembers the curvature on the way if it is positive.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S) {
        let oldest = &mut *self.history[MEMORY - 1];
        combine(simd, &mut oldest.step, &self.trial, -1.0, &self.x);
        let change = &mut oldest.gradient_change;
        combine(simd, change, &self.trial_gradient, -1.0, &self.gradient);
        let product = dot(simd, &oldest.step, change);
        if product > f32::MIN_POSITIVE.sqrt() {
            oldest.inverse_product = 1.0 / product;
            self.scale = product / dot(simd, change, change);
            for older in (1..MEMORY).rev() {
                self.history.swap(older, older - 1);
            }
            self.remembered = MEMORY.min(self.remembered + 1);
        } else {
            self.remembered = self.remembered.min(MEMORY - 1);
        }
        std::mem::swap(&mut self.x, &mut self.trial);
        std::mem::swap(&mut self.gradient, &mut self.trial_gradient);
    }
}

/// One minimisation, for an instruction set to be chosen.
pub(super) struct Descent<'a> {
    pub(super) minimiser: &'a mut Lbfgs,
    pub(super) potential: &'a mut Potential<f32>,
    pub(super) chain: &'a mut [Point],
    pub(super) stop: Stop,
    pub(super) interrupt: &'a Interrupt,
}

impl WithSimd for Descent<'_> {
    type Output = Result<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<f64> {
        self.minimiser
            .minimise(simd, self.potential, self.chain, self.stop, self.interrupt)
    }
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &Vector, b: &Vector) -> f32 {
    let mut sums = Wide::splat(simd, 0.0);
    for (&a, &b) in a.blocks().iter().zip(b.blocks()) {
        sums = sums + Wide(simd, a) * Wide(simd, b);
    }
    sums.reduce(|a, b| a + b)
}

/// The largest magnitude of a component.
#[inline(always)]
fn largest<S: Simd>(simd: S, vector: &Vector) -> f32 {
    let mut squares = Wide::splat(simd, 0.0);
    for &block in vector.blocks() {
        squares = squares.max(Wide(simd, block) * Wide(simd, block));
    }
    squares.reduce(|a, b| if a > b { a } else { b }).sqrt()
}

/// `out = keep × out + factor × other`
#[inline(always)]
fn update<S: Simd>(simd: S, out: &mut Vector, keep: f32, factor: f32, other: &Vector) {
    for (out, &other) in out.blocks_mut().iter_mut().zip(other.blocks()) {
        *out = (Wide(simd, *out).scaled(keep) + Wide(simd, other).scaled(factor)).1;
    }
}

/// `out = a + factor × b`
#[inline(always)]
fn combine<S: Simd>(simd: S, out: &mut Vector, a: &Vector, factor: f32, b: &Vector) {
    for ((out, &a), &b) in out.blocks_mut().iter_mut().zip(a.blocks()).zip(b.blocks()) {
        *out = (Wide(simd, a) + Wide(simd, b).scaled(factor)).1;
    }
}
