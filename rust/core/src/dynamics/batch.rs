//! As many replicas as there are SIMD lanes, advanced together.

use pulp::Simd;
use rand::RngExt;
use rand_distr::StandardNormal;

use super::contacts::{Umbrella, native_fraction};
use super::langevin::{Langevin, Observation, Replica};
use super::model::{ForceField, GoModel};
use super::noise::{self, Noise};
use super::real::{Lanes, Real, Vector};
use crate::{Error, Interrupt, Point, Result, rng};

/// At temperature T a squared speed passes 100 T once in 10²¹ draws.
const BLOW_UP_SQUARED_SPEED: f32 = 100.0;
const SETTLING_STEPS: u64 = 400;
const SETTLING_FRICTION: f32 = 25.0;
/// Far above thermal speeds, and yet only 0.02 nm in a step.
const SETTLING_SPEED: f32 = 5.0;
/// Single precision needs the chain to stay near the origin.
const STEPS_BETWEEN_CENTRINGS: u64 = 4096;

pub(super) struct Batch<'a, S: Simd> {
    replicas: &'a [Replica<'a>],
    langevin: Langevin,
    field: ForceField<'a, Lanes<S>>,
    umbrella: Option<Umbrella<Lanes<S>>>,
    temperature: Lanes<S>,
    positions: Vec<Vector<Lanes<S>>>,
    /// Half a step behind the positions, where BAOAB gives them the right temperature.
    velocities: Vec<Vector<Lanes<S>>>,
    noise: Noise<S>,
    steps_taken: u64,
}

impl<'a, S: Simd> Batch<'a, S> {
    /// Starts `replicas` with thermal velocities. Spare lanes repeat the last replica.
    #[inline(always)]
    pub fn new(
        simd: S,
        model: &'a GoModel,
        langevin: Langevin,
        replicas: &'a [Replica<'a>],
        seed: u64,
    ) -> Self {
        let replica = |lane: usize| &replicas[lane.min(replicas.len() - 1)];
        let stream = |lane| rng::stream(seed, replica(lane).number);
        let mut generators: Vec<_> = (0..S::F32_LANES).map(stream).collect();
        let temperature = Lanes::from_fn(simd, |lane| replica(lane).temperature);
        let (mut positions, mut velocities) = (Vec::new(), Vec::new());
        for residue in 0..model.n_residues() {
            let start = |axis| Lanes::from_fn(simd, |lane| replica(lane).start[residue][axis]);
            positions.push(Vector(start(0), start(1), start(2)));
            let mut normal =
                || Lanes::from_fn(simd, |lane| generators[lane].sample(StandardNormal));
            velocities.push(Vector(normal(), normal(), normal()) * temperature.sqrt());
        }
        let bias = |lane| replica(lane).umbrella.unwrap_or_default();
        let is_biased = replicas.iter().any(|replica| replica.umbrella.is_some());
        Self {
            replicas,
            langevin,
            field: ForceField::new(model, &positions),
            umbrella: is_biased.then_some(Umbrella {
                stiffness: Lanes::from_fn(simd, |lane| bias(lane).stiffness),
                centre: Lanes::from_fn(simd, |lane| bias(lane).centre),
            }),
            temperature,
            positions,
            velocities,
            noise: Noise::new(simd, &mut generators),
            steps_taken: 0,
        }
    }

    /// Drains the strain of clashes and stretched bonds, under high friction and a speed limit.
    #[inline(always)]
    pub fn settle(&mut self, interrupt: &Interrupt) -> Result<()> {
        self.integrate::<true>(SETTLING_STEPS, SETTLING_FRICTION, interrupt)
    }

    #[inline(always)]
    pub fn advance(&mut self, n_steps: u64, interrupt: &Interrupt) -> Result<()> {
        self.integrate::<false>(n_steps, self.langevin.friction, interrupt)
    }

    /// The BAOAB scheme of Leimkuhler and Matthews, with its two half kicks merged.
    #[inline(always)]
    fn integrate<const SETTLING: bool>(
        &mut self,
        n_steps: u64,
        friction: f32,
        interrupt: &Interrupt,
    ) -> Result<()> {
        let zero = self.temperature.constant(0.0);
        let step = zero.constant(self.langevin.time_step);
        let half_step = step.scaled(0.5);
        let memory = (-f64::from(friction * self.langevin.time_step)).exp() as f32;
        let variance = (1.0 - memory) * (1.0 + memory) / noise::VARIANCE;
        let (memory, kick) = (
            zero.constant(memory),
            self.temperature.scaled(variance).sqrt(),
        );
        let mut fastest = zero;
        for _ in 0..n_steps {
            interrupt.check()?;
            if self.steps_taken.is_multiple_of(STEPS_BETWEEN_CENTRINGS) {
                self.check_stability(fastest)?;
                self.move_to_origin();
            }
            self.steps_taken += 1;
            self.field.evaluate(&self.positions, self.umbrella);
            let mut noise = self.noise;
            let beads = self.positions.iter_mut().zip(&mut self.velocities);
            for ((position, velocity), &force) in beads.zip(&self.field.forces) {
                let mut pushed = velocity.plus(step, force);
                if SETTLING {
                    pushed = limited(pushed);
                } else {
                    fastest = fastest.max(pushed.dot(pushed));
                }
                *velocity = (pushed * memory).plus(kick, noise.vector());
                *position = position.plus(half_step, pushed).plus(half_step, *velocity);
            }
            self.noise = noise;
        }
        self.check_stability(fastest)
    }

    #[inline(always)]
    fn check_stability(&self, fastest: Lanes<S>) -> Result<()> {
        // A maximum can lose a NaN, but a sum cannot.
        let centre = self.centre();
        let offset = centre.dot(centre);
        for (lane, replica) in self.replicas.iter().enumerate() {
            let limit = BLOW_UP_SQUARED_SPEED * replica.temperature.max(1.0);
            if fastest.lane(lane) > limit || !offset.lane(lane).is_finite() {
                return Err(Error::Unstable(format!(
                    "run {} blew up within {} steps at temperature {}; check its start for \
                     overlapping residues, or lower the temperature or the time step of {}",
                    replica.number, self.steps_taken, replica.temperature, self.langevin.time_step
                )));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn centre(&self) -> Vector<Lanes<S>> {
        let mut sum = Vector::splat(self.temperature.constant(0.0));
        for &position in &self.positions {
            sum += position;
        }
        sum * sum.0.constant(1.0 / self.positions.len() as f32)
    }

    #[inline(always)]
    fn move_to_origin(&mut self) {
        let centre = self.centre();
        for position in &mut self.positions {
            *position -= centre;
        }
    }

    /// Writes frame number `frame` of each replica into arrays that go replica by replica.
    #[inline(always)]
    pub fn record(&mut self, frame: usize, positions: &mut [Point], notes: &mut [Observation]) {
        let (n_residues, n_frames) = (self.positions.len(), notes.len() / self.replicas.len());
        let energy = self.field.evaluate(&self.positions, None);
        let q = native_fraction(&self.field.model.wells, &self.positions);
        let mut squared_speeds = energy.constant(0.0);
        for &velocity in &self.velocities {
            squared_speeds = squared_speeds + velocity.dot(velocity);
        }
        let centre = self.centre();
        for (residue, &position) in self.positions.iter().enumerate() {
            let Vector(x, y, z) = position - centre;
            for lane in 0..self.replicas.len() {
                positions[(lane * n_frames + frame) * n_residues + residue] =
                    [x.lane(lane), y.lane(lane), z.lane(lane)];
            }
        }
        for lane in 0..self.replicas.len() {
            notes[lane * n_frames + frame] = Observation {
                energy: energy.lane(lane),
                q: q.lane(lane),
                kinetic_temperature: squared_speeds.lane(lane) / (3 * n_residues) as f32,
            };
        }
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
