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
            let slope = self.choose_direction(simd);
            let Some(lower) = self.search_line(simd, potential, value, slope) else {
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

    /// Nocedal's two-loop recursion, which gives the slope along the direction. Each pass over the
    /// direction also takes the product that the next one needs.
    #[inline(always)]
    fn choose_direction<S: Simd>(&mut self, simd: S) -> f32 {
        let (direction, gradient) = (&mut self.direction, &self.gradient);
        let history = &self.history[..self.remembered];
        combine(simd, direction, gradient, -2.0, gradient);
        let Some(newest) = history.first() else {
            return update(simd, direction, [0.0, self.scale], gradient, gradient);
        };
        let (mut weights, mut product) = ([0.0; MEMORY], dot(simd, &newest.step, direction));
        for (age, pair) in history.iter().enumerate() {
            weights[age] = pair.inverse_product * product;
            let (scale, next) = match history.get(age + 1) {
                Some(older) => (1.0, &older.step),
                None => (self.scale, &pair.gradient_change),
            };
            product = update(
                simd,
                direction,
                [-weights[age], scale],
                &pair.gradient_change,
                next,
            );
        }
        for (age, pair) in history.iter().enumerate().rev() {
            let excess = weights[age] - pair.inverse_product * product;
            let next = if age == 0 {
                gradient
            } else {
                &history[age - 1].gradient_change
            };
            product = update(simd, direction, [excess, 1.0], &pair.step, next);
        }
        product
    }

    /// Backtracks along the direction until the value falls enough, and leaves that in `trial`.
    #[inline(always)]
    fn search_line<S: Simd>(
        &mut self,
        simd: S,
        potential: &mut Potential<f32>,
        value: f64,
        slope: f32,
    ) -> Option<f64> {
        let mut length = allowed_length(simd, &self.direction);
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

/// The share of `vector`, at most all, that moves no coordinate too far.
#[inline(always)]
fn allowed_length<S: Simd>(simd: S, vector: &Vector) -> f32 {
    let mut squares = Wide::splat(simd, 0.0);
    for &block in vector.blocks() {
        squares = squares.max(Wide(simd, block) * Wide(simd, block));
    }
    // Nearly always, and the processor need not wait for a branch as it must for the root.
    if !squares
        .constant(0.99 * LONGEST_STEP_NM.powi(2))
        .any_below(squares)
    {
        return 1.0;
    }
    (LONGEST_STEP_NM / squares.reduce(|a, b| if a > b { a } else { b }).sqrt()).min(1.0)
}

/// Sets `out = (out + factor × other) × scale`, and gives its product with `next`.
#[inline(always)]
fn update<S: Simd>(
    simd: S,
    out: &mut Vector,
    [factor, scale]: [f32; 2],
    other: &Vector,
    next: &Vector,
) -> f32 {
    let mut sums = Wide::splat(simd, 0.0);
    for ((out, &other), &next) in out
        .blocks_mut()
        .iter_mut()
        .zip(other.blocks())
        .zip(next.blocks())
    {
        let new = (Wide(simd, *out) + Wide(simd, other).scaled(factor)).scaled(scale);
        (*out, sums) = (new.1, sums + new * Wide(simd, next));
    }
    sums.reduce(|a, b| a + b)
}

/// `out = a + factor × b`
#[inline(always)]
fn combine<S: Simd>(simd: S, out: &mut Vector, a: &Vector, factor: f32, b: &Vector) {
    for ((out, &a), &b) in out.blocks_mut().iter_mut().zip(a.blocks()).zip(b.blocks()) {
        *out = (Wide(simd, a) + Wide(simd, b).scaled(factor)).1;
    }
}
