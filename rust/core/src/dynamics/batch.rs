//! As many runs as there are SIMD lanes, advanced together.
//!
//! The integrator is r-RESPA (Tuckerman, Berne and Martyna, J. Chem. Phys. 97, 1990, 1992), with
//! the bonds on the inner step and one exact Ornstein-Uhlenbeck update in each stride.
//!
//! Where that update falls matters. At a fraction τ of a drift of length h, it holds a vibration
//! of frequency ω at T (1 + (τ² − τ + 1/6) ω²h²) in terms of the energy that the integrator
//! conserves. In the middle, as in BAOAB, stiff modes are cold, and the weaker the friction the
//! more they cool the rest. So the update visits the two Gauss points of each inner step in turn,
//! which cancels the term for the inner and the outer step alike.

use pulp::{Simd, WithSimd};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::contacts::Walls;
use super::fraction::Umbrella;
use super::inertia::Inertia;
use super::langevin::Stride;
use super::model::{ForceField, GoModel};
use super::noise::{self, Noise};
use super::real::{Lanes, Real, Vector};
use crate::rng::Generator;
use crate::{Error, Point, Result, simd};

/// The most memory that the frames of one call may take.
pub(super) const MAX_BYTES: usize = 2 << 30;
/// Every this many strides the chains are centred, as single precision needs, and the thermostat
/// is back at its first point. A run that starts then does not depend on what came before.
const CYCLE: u64 = 24;
const GAUSS_POINTS: [f32; 2] = [0.211_324_87, 0.788_675_1];
/// At temperature T a squared speed passes 100 T once in 10²¹ draws.
const BLOW_UP_SQUARED_SPEED: f32 = 100.0;
const SETTLING_STRIDES: u64 = 400;
/// Far above thermal speeds, and yet only 0.02 nm in a step.
const SETTLING_SPEED: f32 = 5.0;

type Beads<S> = Vec<Vector<Lanes<S>>>;

/// What a lane starts from.
pub(super) struct Launch<'a> {
    pub positions: &'a [Point],
    pub velocities: Vec<Point>,
    pub temperature: f32,
    pub umbrella: Option<Umbrella<'a>>,
    pub noise: [u32; 4],
}

pub(super) fn thermal_velocities(
    generator: &mut Generator,
    temperature: f32,
    n_residues: usize,
) -> Vec<Point> {
    let mut component = |_| temperature.sqrt() * generator.sample::<f32, _>(StandardNormal);
    let velocity = |_| std::array::from_fn(&mut component);
    (0..n_residues).map(velocity).collect()
}

/// The runs that share a core.
pub(super) fn n_lanes() -> usize {
    struct Count;
    impl WithSimd for Count {
        type Output = usize;

        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }
    simd::arch().dispatch(Count)
}

pub(super) struct Batch<'a, S: Simd> {
    model: &'a GoModel,
    stride: Stride,
    /// Holds the slow forces at `positions`.
    field: ForceField<'a, Lanes<S>>,
    umbrellas: Vec<Umbrella<'a>>,
    slopes: Vec<Lanes<S>>,
    temperature: Lanes<S>,
    positions: Beads<S>,
    /// Half a kick behind the positions.
    velocities: Beads<S>,
    /// The change of the velocities in a stride, and what makes the positions thermal.
    kicks: Beads<S>,
    corrections: Beads<S>,
    noise: Noise<S>,
    n_strides: u64,
}

impl<'a, S: Simd> Batch<'a, S> {
    /// A batch whose every lane awaits its [`launch`](Self::launch).
    #[inline(always)]
    pub fn new(simd: S, model: &'a GoModel, stride: Stride) -> Self {
        let zero = Lanes::from_fn(simd, |_| 0.0);
        let beads = vec![Vector::splat(zero); model.n_residues()];
        Self {
            model,
            stride,
            field: ForceField::with_walls(model, zero, Walls::Thermal),
            umbrellas: vec![Umbrella::default(); S::F32_LANES],
            slopes: vec![zero; model.fraction.n_pairs()],
            temperature: zero,
            positions: beads.clone(),
            velocities: beads.clone(),
            kicks: beads.clone(),
            corrections: beads,
            noise: Noise::new(simd),
            n_strides: 0,
        }
    }

    pub fn may_launch(&self) -> bool {
        self.n_strides.is_multiple_of(CYCLE)
    }

    /// Starts new runs in the given lanes, and changes no bit of the others. Starts that are not
    /// `thermal` have forces too large to correct for, and must [`settle`](Self::settle).
    #[inline(always)]
    pub fn launch(&mut self, launches: &[(usize, Launch<'a>)], thermal: bool) {
        let zero = self.temperature.constant(0.0);
        let mut is_new = zero;
        for (lane, launch) in launches {
            is_new.set(*lane, 1.0);
            self.temperature.set(*lane, launch.temperature);
            self.noise.seed(*lane, launch.noise);
            write_lane(&mut self.positions, *lane, launch.positions);
            write_lane(&mut self.velocities, *lane, &launch.velocities);
            self.umbrellas[*lane] = launch.umbrella.unwrap_or_default();
        }
        self.evaluate();
        if !thermal {
            return;
        }
        self.find_offsets();
        for i in 0..self.positions.len() {
            self.positions[i] = self.positions[i].minus(is_new, self.corrections[i]);
        }
        self.evaluate();
        self.find_offsets();
        for i in 0..self.positions.len() {
            self.velocities[i] = self.velocities[i].minus(is_new.scaled(0.5), self.kicks[i]);
        }
    }

    /// Drains the strain of clashes and stretched bonds, under high friction and a speed limit.
    #[inline(always)]
    pub fn settle(&mut self, settling: Stride) {
        let stride = std::mem::replace(&mut self.stride, settling);
        for _ in 0..SETTLING_STRIDES {
            self.sweep::<true, true, true>(0.5);
            self.evaluate();
        }
        self.stride = stride;
    }

    /// Takes one stride.
    #[inline(always)]
    pub fn advance(&mut self) {
        let visit = self.n_strides % (2 * self.stride.n_parts);
        let point = GAUSS_POINTS[(visit % 2) as usize];
        for part in 0..self.stride.n_parts {
            match (part == 0, part == visit / 2) {
                (_, true) if self.stride.untimed => self.glide::<true>(point),
                (_, false) if self.stride.untimed => self.glide::<false>(point),
                (true, true) => self.sweep::<true, true, false>(point),
                (true, false) => self.sweep::<true, false, false>(point),
                (false, true) => self.sweep::<false, true, false>(point),
                (false, false) => self.sweep::<false, false, false>(point),
            }
        }
        self.n_strides += 1;
        if self.may_launch() {
            centre(&mut self.positions);
        }
        self.evaluate();
    }

    #[inline(always)]
    fn evaluate(&mut self) {
        self.field.evaluate_slow(&self.positions);
        let (umbrellas, period) = (&self.umbrellas, 1 + u8::from(self.stride.untimed));
        let is_due = self.n_strides.is_multiple_of(period.into());
        if is_due && umbrellas.iter().any(|umbrella| !umbrella.0.is_empty()) {
            let slope = |q: Lanes<S>, lane: usize| umbrellas[lane].slope(q.lane(lane));
            let bias = |q: Lanes<S>| Lanes::from_fn(q.0, |i| slope(q, i)).scaled(period.into());
            let (fraction, forces) = (&self.model.fraction, &mut self.field.forces);
            fraction.add_forces(bias, &self.positions, &mut self.slopes, forces);
        }
    }

    /// Sets `kicks` and `corrections`. Verlet's positions spread too widely, by ω²h²/12 in
    /// variance, and adding h²/24 times the acceleration undoes that.
    #[inline(always)]
    fn find_offsets(&mut self) {
        let (any, (long, short)) = (self.temperature, self.times());
        self.kicks.fill(Vector::splat(any.constant(0.0)));
        self.model
            .bonds
            .add_forces(&self.positions, &mut self.kicks);
        let [mut kicks, mut pulls, mut moves] = [self.inertia(); 3];
        for i in (0..self.positions.len()).rev() {
            let (slow, fast) = (self.field.forces[i], self.kicks[i]);
            let sum = |a, b| (slow * any.constant(a)).plus(any.constant(b), fast);
            self.kicks[i] = kicks.kick(i, sum(long, short));
            self.corrections[i] = pulls.kick(i, sum(long * long / 24.0, short * short / 24.0));
        }
        for (i, correction) in self.corrections.iter_mut().enumerate() {
            *correction = moves.drift(i, *correction);
        }
    }

    /// One inner step: the kick of the bonds, and of the `SLOW` forces, and then a drift, which the
    /// `THERMOSTAT` interrupts at the fraction `point`.
    #[inline(always)]
    fn sweep<const SLOW: bool, const THERMOSTAT: bool, const LIMITED: bool>(&mut self, point: f32) {
        let (zero, bonds) = (self.temperature.constant(0.0), &self.model.bonds);
        let (long, short) = self.times();
        let (memory, spread) = self.thermostat();
        let before = zero.constant(short * if THERMOSTAT { point } else { 1.0 });
        let after = zero.constant(short * (1.0 - point));
        bonds.kick_across(&self.positions, &mut self.velocities, short);
        let n_residues = self.positions.len();
        let (positions, forces) = (&mut self.positions[..], &self.field.forces[..n_residues]);
        let velocities = &mut self.velocities[..n_residues];
        let along = &bonds.along[..n_residues - 1];
        let (mut noise, mut previous) = (self.noise, Vector::splat(zero));
        for i in 0..n_residues {
            let (mut position, mut velocity) = (positions[i], velocities[i] - previous);
            if let Some(bond) = along.get(i) {
                previous = bond.impulse(positions[i + 1] - position, short);
                velocity += previous;
            }
            if SLOW {
                velocity = velocity.plus(zero.constant(long), forces[i]);
            }
            if LIMITED {
                velocity = limited(velocity);
            }
            position = position.plus(before, velocity);
            if THERMOSTAT {
                velocity = (velocity * memory).plus(spread, noise.vector());
                position = position.plus(after, velocity);
            }
            (positions[i], velocities[i]) = (position, velocity);
        }
        self.noise = noise;
    }

    /// The inner step of untimed runs, which uses up the slow forces. Their friction acts between
    /// neighbours, and so carries off the heat of folding without slowing large motions.
    #[inline(always)]
    fn glide<const THERMOSTAT: bool>(&mut self, point: f32) {
        let (zero, bonds) = (self.temperature.constant(0.0), &self.model.bonds);
        let ((long, short), (memory, spread)) = (self.times(), self.thermostat());
        // The gap between two velocities has twice the variance, and each takes half of its change.
        let loss = (memory - zero.constant(1.0)).scaled(0.5);
        let jolt = spread.scaled(0.5_f32.sqrt());
        let [mut kicks, mut moves] = [self.inertia(); 2];
        let n_residues = self.positions.len();
        let (positions, forces) = (
            &mut self.positions[..],
            &mut self.field.forces[..n_residues],
        );
        let velocities = &mut self.velocities[..n_residues];
        let along = &bonds.along[..n_residues - 1];
        bonds.kick_across(positions, forces, short / long);
        let nothing = Vector::splat(zero);
        let mut ahead = nothing;
        for i in (0..n_residues).rev() {
            let mut impulse = ahead.plus(zero.constant(long), forces[i]);
            if i > 0 {
                ahead = along[i - 1].impulse(positions[i] - positions[i - 1], short);
                impulse -= ahead;
            }
            velocities[i] += kicks.kick(i, impulse);
            forces[i] = nothing;
        }
        let (whole, after) = (zero.constant(short), zero.constant(short * (1.0 - point)));
        let (mut noise, mut passed) = (self.noise, nothing);
        for i in 0..n_residues {
            let mut step = velocities[i] * whole;
            if THERMOSTAT {
                let mut change = passed;
                if let Some(&next) = velocities.get(i + 1) {
                    passed = ((next - velocities[i] - passed) * loss).plus(jolt, noise.vector());
                    change -= passed;
                }
                velocities[i] += change;
                step = step.plus(after, change);
            }
            positions[i] += moves.drift(i, step);
        }
        self.noise = noise;
    }

    /// An umbrella that tears at a bridge or a ring would make light stretches of chain blow up.
    #[inline(always)]
    fn inertia(&self) -> Inertia<Lanes<S>> {
        let is_open = self.model.bonds.across.is_empty();
        Inertia::new(self.temperature, self.stride.untimed && is_open)
    }

    /// The share of a velocity that outlasts a stride, and the factor on the noise.
    #[inline(always)]
    fn thermostat(&self) -> (Lanes<S>, Lanes<S>) {
        let memory = (-self.stride.friction * self.stride.time).exp();
        let variance = (1.0 - memory) * (1.0 + memory) / noise::VARIANCE;
        let spread = self.temperature.scaled(variance).sqrt();
        (spread.constant(memory), spread)
    }

    /// The outer and the inner step.
    #[inline(always)]
    fn times(&self) -> (f32, f32) {
        let Stride { time, n_parts, .. } = self.stride;
        (time, time / n_parts as f32)
    }

    /// Q of the positions, before their correction.
    #[inline(always)]
    pub fn q(&self) -> Lanes<S> {
        self.model.fraction.of(&self.positions)
    }

    /// Fills `frame` with the present state, as [`launch`](Self::launch) takes it.
    #[inline(always)]
    pub fn capture(&mut self, frame: &mut Frame<S>) {
        self.find_offsets();
        let mut squares = self.temperature.constant(0.0);
        for i in 0..self.positions.len() {
            let kick = self.kicks[i];
            let velocity = self.velocities[i].plus(squares.constant(0.5), kick);
            frame.positions[i] = self.positions[i].plus(squares.constant(1.0), self.corrections[i]);
            frame.velocities[i] = velocity;
            // Verlet's velocities are too small, by ω²h²/6 in variance.
            squares = squares + velocity.dot(velocity) + kick.dot(kick).scaled(1.0 / 6.0);
        }
        centre(&mut frame.positions);
        frame.kinetic_temperature = squares.scaled(1.0 / (3 * self.positions.len()) as f32);
    }

    /// Fails if a lane for which `number` gives the number of a run is no longer thermal.
    #[inline(always)]
    pub fn check(&self, number: impl Fn(usize) -> Option<u64>) -> Result<()> {
        self.check_speeds(&self.velocities, 1.0, number)
    }

    /// The same, for speeds that are `factor` times `vectors`.
    #[inline(always)]
    pub fn check_speeds(
        &self,
        vectors: &[Vector<Lanes<S>>],
        factor: f32,
        number: impl Fn(usize) -> Option<u64>,
    ) -> Result<()> {
        // A maximum can lose a NaN, but a sum cannot.
        let (mut largest, mut sum) = (vectors[0].0.constant(0.0), vectors[0].0.constant(0.0));
        for &vector in vectors {
            let square = vector.dot(vector);
            (largest, sum) = (largest.max(square), sum + square);
        }
        for lane in 0..S::F32_LANES {
            let temperature = self.temperature.lane(lane);
            let limit = BLOW_UP_SQUARED_SPEED * temperature.max(1.0) / (factor * factor);
            if let Some(number) = number(lane)
                && (largest.lane(lane) > limit || !sum.lane(lane).is_finite())
            {
                return Err(Error::Unstable(format!(
                    "run {number} blew up at temperature {temperature}; check its start for \
                     overlapping residues, or lower the temperature or the time step"
                )));
            }
        }
        Ok(())
    }
}

/// The state of every lane, centred on the origin.
pub(super) struct Frame<S: Simd> {
    pub positions: Beads<S>,
    pub velocities: Beads<S>,
    pub kinetic_temperature: Lanes<S>,
}

impl<S: Simd> Frame<S> {
    #[inline(always)]
    pub fn new(simd: S, n_residues: usize) -> Self {
        let zero = Lanes::from_fn(simd, |_| 0.0);
        Self {
            positions: vec![Vector::splat(zero); n_residues],
            velocities: vec![Vector::splat(zero); n_residues],
            kinetic_temperature: zero,
        }
    }
}

#[inline(always)]
pub(super) fn write_lane<S: Simd>(beads: &mut [Vector<Lanes<S>>], lane: usize, points: &[Point]) {
    for (bead, &[x, y, z]) in beads.iter_mut().zip(points) {
        bead.0.set(lane, x);
        bead.1.set(lane, y);
        bead.2.set(lane, z);
    }
}

#[inline(always)]
pub(super) fn read_lane<S: Simd>(beads: &[Vector<Lanes<S>>], lane: usize, points: &mut [Point]) {
    for (point, Vector(x, y, z)) in points.iter_mut().zip(beads) {
        *point = [x.lane(lane), y.lane(lane), z.lane(lane)];
    }
}

#[inline(always)]
fn centre<R: Real>(positions: &mut [Vector<R>]) {
    let mut sum = Vector::splat(positions[0].0.constant(0.0));
    for &position in &*positions {
        sum += position;
    }
    let mean = sum * sum.0.constant(1.0 / positions.len() as f32);
    for position in positions {
        *position -= mean;
    }
}

#[inline(always)]
fn limited<R: Real>(velocity: Vector<R>) -> Vector<R> {
    let Vector(x, y, z) = velocity;
    let (low, high) = (x.constant(-SETTLING_SPEED), x.constant(SETTLING_SPEED));
    Vector(
        x.max(low).min(high),
        y.max(low).min(high),
        z.max(low).min(high),
    )
}
