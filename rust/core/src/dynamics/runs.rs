//! Independent Langevin runs of a set length, one in each SIMD lane.

use pulp::{Simd, WithSimd};
use rand::RngExt;
use rayon::prelude::*;

use super::batch::{self, Batch, Frame, Launch, MAX_BYTES, read_lane, write_lane};
use super::fraction::Umbrella;
use super::langevin::{Langevin, check_temperature};
use super::model::{ForceField, GoModel};
use crate::error::require;
use crate::{Error, Interrupt, Point, Result, pairs, rng, simd};

/// One run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Replica<'a> {
    /// The first positions.
    pub start: &'a [Point],
    /// The first velocities, unless they are to be drawn at the temperature.
    pub velocities: Option<&'a [Point]>,
    /// k_B T in ε.
    pub temperature: f32,
    /// A bias on Q, for umbrella sampling.
    pub umbrella: Option<Umbrella<'a>>,
    /// With the seed, this alone decides the run's random numbers.
    pub number: u64,
}

/// How long the runs are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Schedule {
    /// Whether to drain the strain from the starts first, in 400 damped steps.
    pub settle: bool,
    /// Whether only the equilibrium matters. Large motions then have less mass and less friction,
    /// and an umbrella pulls twice as hard in every other stride. Velocities are weighted by
    /// those masses, so they still have the variance T.
    pub untimed: bool,
    /// The frames of each run. The start is not one of them.
    pub n_frames: usize,
    /// The steps before each frame.
    pub steps_per_frame: u64,
}

/// What is measured at each frame.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Observation {
    /// The potential energy in ε, without any umbrella's.
    pub energy: f32,
    /// See [`GoModel::native_fraction`].
    pub q: f32,
    /// The mean squared component of the velocities.
    pub kinetic_temperature: f32,
}

/// The frames of several runs, one run after another.
#[derive(Debug, Clone, PartialEq)]
pub struct Runs {
    /// The positions of each frame, centred on the origin.
    pub positions: Vec<Point>,
    /// One for each frame.
    pub observations: Vec<Observation>,
    /// The velocities at the last frame of each run.
    pub velocities: Vec<Point>,
}

impl Langevin {
    /// Runs every replica. A run that blows up fails the call with [`Error::Unstable`].
    pub fn simulate(
        self,
        model: &GoModel,
        replicas: &[Replica],
        schedule: Schedule,
        seed: u64,
        interrupt: &Interrupt,
    ) -> Result<Runs> {
        self.check()?;
        replicas
            .iter()
            .try_for_each(|replica| replica.check(model))?;
        let n_residues = model.n_residues();
        let n_frames = schedule.count_frames(replicas.len(), n_residues)?;
        let mut runs = Runs {
            positions: vec![[0.0; 3]; n_frames * n_residues],
            observations: vec![Observation::default(); n_frames],
            velocities: vec![[0.0; 3]; replicas.len() * n_residues],
        };
        let lanes = batch::n_lanes();
        let batch_frames = lanes * schedule.n_frames;
        (
            replicas.par_chunks(lanes),
            runs.positions.par_chunks_mut(batch_frames * n_residues),
            runs.observations.par_chunks_mut(batch_frames),
            runs.velocities.par_chunks_mut(lanes * n_residues),
        )
            .into_par_iter()
            .with_max_len(1)
            .try_for_each(|(replicas, positions, observations, velocities)| {
                simd::arch().dispatch(Job {
                    langevin: self,
                    model,
                    replicas,
                    schedule,
                    seed,
                    interrupt,
                    positions,
                    observations,
                    velocities,
                })
            })?;
        Ok(runs)
    }
}

impl<'a> Replica<'a> {
    fn check(&self, model: &GoModel) -> Result<()> {
        for vectors in [self.start].into_iter().chain(self.velocities) {
            model.check_length(vectors.len())?;
            pairs::check_frames(vectors, model.n_residues())?;
        }
        let Umbrella(energies) = self.umbrella.unwrap_or_default();
        require!(
            energies.iter().all(|energy| energy.is_finite()),
            "the umbrella of run {} has a NaN or infinite energy",
            self.number
        );
        check_temperature(self.temperature)
    }

    fn launch(&self, seed: u64) -> Launch<'a> {
        let mut generator = rng::stream(seed, self.number);
        let velocities = match self.velocities {
            Some(given) => given.to_vec(),
            None => batch::thermal_velocities(&mut generator, self.temperature, self.start.len()),
        };
        Launch {
            positions: self.start,
            velocities,
            temperature: self.temperature,
            umbrella: self.umbrella,
            noise: generator.random(),
        }
    }
}

impl Schedule {
    /// The frames of all runs together, if there is room for them.
    fn count_frames(self, n_runs: usize, n_residues: usize) -> Result<usize> {
        let (n_frames, steps_per_frame) = (self.n_frames, self.steps_per_frame);
        require!(
            n_runs > 0 && n_frames > 0 && steps_per_frame > 0,
            "a simulation needs at least one run, frame and step, not {n_runs} runs of \
             {n_frames} frames of {steps_per_frame} steps"
        );
        let total = n_runs.saturating_mul(n_frames);
        if total.saturating_mul(n_residues * size_of::<Point>()) > MAX_BYTES {
            return Err(Error::Limit(format!(
                "{n_runs} runs of {n_frames} frames are past the limit of {} GiB for one call; \
                 keep fewer frames, or simulate in parts",
                MAX_BYTES >> 30
            )));
        }
        Ok(total)
    }
}

/// One batch of replicas, and the room for its frames.
struct Job<'a> {
    langevin: Langevin,
    model: &'a GoModel,
    replicas: &'a [Replica<'a>],
    schedule: Schedule,
    seed: u64,
    interrupt: &'a Interrupt,
    positions: &'a mut [Point],
    observations: &'a mut [Observation],
    velocities: &'a mut [Point],
}

impl WithSimd for Job<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let (model, replicas, n_frames) = (self.model, self.replicas, self.schedule.n_frames);
        let n_residues = model.n_residues();
        let (n_steps, untimed) = (self.schedule.steps_per_frame, self.schedule.untimed);
        let (stride, strides_per_frame) = self.langevin.strides(n_steps, untimed);
        let mut batch = Batch::new(simd, model, stride);
        let mut frame = Frame::new(simd, n_residues);
        let mut field = ForceField::new(model, frame.kinetic_temperature);
        let number = |lane| replicas.get(lane).map(|replica: &Replica| replica.number);
        // Spare lanes repeat the last replica, and so add nothing to the neighbour list.
        let launch = |lane: usize| replicas[lane.min(replicas.len() - 1)].launch(self.seed);
        let launches: Vec<_> = (0..S::F32_LANES).map(launch).enumerate().collect();
        batch.launch(&launches, !self.schedule.settle);
        if self.schedule.settle {
            batch.settle(self.langevin.settling());
        } else {
            // The integrator's walls would turn a clash into heat without a word.
            for (lane, launch) in &launches {
                write_lane(&mut frame.positions, *lane, launch.positions);
            }
            field.evaluate(&frame.positions);
            batch.check_speeds(&field.forces, self.langevin.time_step / 2.0, number)?;
        }
        for index in 0..n_frames {
            for remaining in (0..strides_per_frame).rev() {
                self.interrupt.check()?;
                batch.advance();
                if remaining == 0 || batch.may_launch() {
                    batch.check(number)?;
                }
            }
            batch.capture(&mut frame);
            let energy = field.evaluate(&frame.positions);
            let q = model.fraction.of(&frame.positions);
            for lane in 0..replicas.len() {
                let slot = lane * n_frames + index;
                let room = &mut self.positions[slot * n_residues..];
                read_lane(&frame.positions, lane, room);
                self.observations[slot] = Observation {
                    energy: energy.lane(lane),
                    q: q.lane(lane),
                    kinetic_temperature: frame.kinetic_temperature.lane(lane),
                };
            }
        }
        for (lane, velocities) in self.velocities.chunks_mut(n_residues).enumerate() {
            read_lane(&frame.velocities, lane, velocities);
        }
        Ok(())
    }
}
