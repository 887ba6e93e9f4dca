//! Limited-memory BFGS on the positions of a chain, without allocation between calls.

use crate::{Interrupt, Result};

const LANES: usize = 8;
const MEMORY: usize = 5;
/// No coordinate moves further in one step, which keeps the chain from passing through itself.
const LONGEST_STEP_NM: f64 = 0.15;
const SUFFICIENT_DECREASE: f64 = 1e-4;
const MAX_BACKTRACKS: usize = 12;

/// Coordinates in whole vectors. Those past the end of the chain stay zero.
type Vector = Vec<[f64; LANES]>;

/// When a minimisation ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stop {
    /// The norm of the whole gradient, in kJ/mol/nm, that counts as converged.
    pub gradient: f64,
    /// The most iterations.
    pub iterations: usize,
}

/// A function to minimise.
pub(super) trait Landscape {
    /// The value at `x`, whose gradient overwrites `gradient`.
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64;
}

#[derive(Debug, Clone, Default)]
struct Curvature {
    step: Vector,
    gradient_change: Vector,
    inverse_product: f64,
}

/// The buffers of the minimiser.
#[derive(Debug, Clone, Default)]
pub(super) struct Lbfgs {
    /// Newest first.
    history: [Curvature; MEMORY],
    remembered: usize,
    /// The guess at the inverse Hessian, as a multiple of the identity.
    scale: f64,
    x: Vector,
    gradient: Vector,
    trial: Vector,
    trial_gradient: Vector,
    direction: Vector,
}

impl Lbfgs {
    /// Moves `x` downhill, and gives the value there. `stiffness` is a typical second derivative.
    #[inline(always)]
    pub(super) fn minimise(
        &mut self,
        landscape: &mut impl Landscape,
        x: &mut [f64],
        stiffness: f64,
        stop: Stop,
        interrupt: &Interrupt,
    ) -> Result<f64> {
        let n = x.len();
        self.reset(x, stiffness);
        let mut value = landscape.evaluate(x, &mut self.gradient.as_flattened_mut()[..n]);
        for _ in 0..stop.iterations {
            interrupt.check()?;
            if dot(&self.gradient, &self.gradient) <= stop.gradient.powi(2) {
                break;
            }
            self.choose_direction();
            let Some(lower) = self.search_line(landscape, n, value) else {
                break;
            };
            value = lower;
            self.advance();
        }
        x.copy_from_slice(&self.x.as_flattened()[..n]);
        Ok(value)
    }

    #[inline(always)]
    fn reset(&mut self, x: &[f64], stiffness: f64) {
        let history = self.history.iter_mut();
        let vectors = history.flat_map(|pair| [&mut pair.step, &mut pair.gradient_change]);
        for vector in vectors.chain([
            &mut self.x,
            &mut self.gradient,
            &mut self.trial,
            &mut self.trial_gradient,
            &mut self.direction,
        ]) {
            vector.resize(x.len().div_ceil(LANES), [0.0; LANES]);
        }
        self.x.as_flattened_mut()[..x.len()].copy_from_slice(x);
        (self.remembered, self.scale) = (0, 1.0 / stiffness);
    }

    /// Nocedal's two-loop recursion.
    #[inline(always)]
    fn choose_direction(&mut self) {
        let (direction, history) = (&mut self.direction, &self.history[..self.remembered]);
        update(direction, &self.gradient, |_, g| -g);
        let mut weights = [0.0; MEMORY];
        for (pair, weight) in history.iter().zip(&mut weights) {
            *weight = pair.inverse_product * dot(&pair.step, direction);
            update(direction, &pair.gradient_change, |d, y| d - *weight * y);
        }
        update(direction, &self.gradient, |d, _| d * self.scale);
        for (pair, weight) in history.iter().zip(weights).rev() {
            let excess = weight - pair.inverse_product * dot(&pair.gradient_change, direction);
            update(direction, &pair.step, |d, s| d + excess * s);
        }
    }

    /// Backtracks along the direction until the value falls enough, and leaves that in `trial`.
    #[inline(always)]
    fn search_line(&mut self, landscape: &mut impl Landscape, n: usize, value: f64) -> Option<f64> {
        let slope = dot(&self.gradient, &self.direction);
        let mut length = (LONGEST_STEP_NM / largest(&self.direction)).min(1.0);
        for _ in 0..MAX_BACKTRACKS {
            combine(&mut self.trial, &self.x, length, &self.direction);
            let gradient = &mut self.trial_gradient.as_flattened_mut()[..n];
            let reached = landscape.evaluate(&self.trial.as_flattened()[..n], gradient);
            if reached <= value + SUFFICIENT_DECREASE * length * slope {
                return Some(reached);
            }
            let parabola_minimum = -0.5 * slope * length / (reached - value - slope * length);
            length *= parabola_minimum.max(0.1).min(0.5);
        }
        None
    }

    /// Takes the trial point, and remembers the curvature on the way if it is positive.
    #[inline(always)]
    fn advance(&mut self) {
        let oldest = &mut self.history[MEMORY - 1];
        combine(&mut oldest.step, &self.trial, -1.0, &self.x);
        let change = &mut oldest.gradient_change;
        combine(change, &self.trial_gradient, -1.0, &self.gradient);
        let product = dot(&oldest.step, change);
        if product > f64::MIN_POSITIVE.sqrt() {
            oldest.inverse_product = 1.0 / product;
            self.scale = product / dot(change, change);
            self.history.rotate_right(1);
            self.remembered = MEMORY.min(self.remembered + 1);
        } else {
            self.remembered = self.remembered.min(MEMORY - 1);
        }
        std::mem::swap(&mut self.x, &mut self.trial);
        std::mem::swap(&mut self.gradient, &mut self.trial_gradient);
    }
}

#[inline(always)]
fn dot(a: &Vector, b: &Vector) -> f64 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let [a, b, c, d, e, f, g, h] = sums;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// The largest magnitude, which the bits of a float without its sign order too.
#[inline(always)]
fn largest(vector: &Vector) -> f64 {
    let magnitudes = vector.as_flattened().iter().map(|v| v.abs().to_bits());
    f64::from_bits(magnitudes.fold(0, u64::max))
}

#[inline(always)]
fn update(out: &mut Vector, other: &Vector, rule: impl Fn(f64, f64) -> f64) {
    for (out, &other) in out.iter_mut().zip(other) {
        for lane in 0..LANES {
            out[lane] = rule(out[lane], other[lane]);
        }
    }
}

/// `out = a + factor × b`
#[inline(always)]
fn combine(out: &mut Vector, a: &Vector, factor: f64, b: &Vector) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        for lane in 0..LANES {
            out[lane] = a[lane] + factor * b[lane];
        }
    }
}
