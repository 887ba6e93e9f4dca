//! Independent Langevin runs, one in each SIMD lane.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::batch::Batch;
use super::{GoModel, Umbrella};
use crate::error::require;
use crate::{Error, Interrupt, Point, Result, pairs, simd};

/// The most memory that the frames of one call may take.
const MAX_BYTES: usize = 2 << 30;
/// Beyond this share of a velocity lost in a step, uniform kicks no longer add up to a Gaussian.
const MAX_DAMPING: f32 = 0.2;

/// The settings of the integrator, in reduced units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Langevin {
    /// The fastest bond vibration has a period of 0.022.
    pub time_step: f32,
    /// The rate at which velocities are forgotten.
    pub friction: f32,
}

/// One run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Replica<'a> {
    /// The first positions. Velocities are drawn at the temperature.
    pub start: &'a [Point],
    /// k_B T in ε.
    pub temperature: f32,
    /// A bias on Q, for umbrella sampling.
    pub umbrella: Option<Umbrella>,
    /// With the seed, this alone decides the run's random numbers.
    pub number: u64,
}

/// How long the runs are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Schedule {
    /// Whether to drain the strain from the starts first, in 400 damped steps.
    pub settle: bool,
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
        let n_frames = schedule.count_frames(replicas.len(), model.n_residues())?;
        let mut positions = vec![[0.0; 3]; n_frames * model.n_residues()];
        let mut observations = vec![Observation::default(); n_frames];
        let lanes = simd::arch().dispatch(CountLanes);
        let batch_frames = lanes * schedule.n_frames;
        replicas
            .par_chunks(lanes)
            .zip(positions.par_chunks_mut(batch_frames * model.n_residues()))
            .zip(observations.par_chunks_mut(batch_frames))
            .with_max_len(1)
            .try_for_each(|((replicas, positions), observations)| {
                simd::arch().dispatch(Job {
                    langevin: self,
                    model,
                    replicas,
                    schedule,
                    seed,
                    interrupt,
                    positions,
                    observations,
                })
            })?;
        Ok(Runs {
            positions,
            observations,
        })
    }

    fn check(self) -> Result<()> {
        let Self {
            time_step,
            friction,
        } = self;
        require!(
            time_step > 0.0 && time_step.is_finite(),
            "the time step must be positive, not {time_step}"
        );
        require!(
            friction > 0.0 && friction * time_step <= MAX_DAMPING,
            "the friction must be above 0 and at most {MAX_DAMPING} over the time step of \
             {time_step}, not {friction}"
        );
        Ok(())
    }
}

impl Replica<'_> {
    fn check(&self, model: &GoModel) -> Result<()> {
        model.check_length(self.start.len())?;
        pairs::check_frames(self.start, model.n_residues())?;
        require!(
            self.temperature > 0.0 && self.temperature.is_finite(),
            "the temperature must be positive, not {}; folding temperatures are near 1",
            self.temperature
        );
        Ok(())
    }
}

impl Schedule {
    /// The frames of all runs together, if there is room for them.
    fn count_frames(self, n_runs: usize, n_residues: usize) -> Result<usize> {
        let Self {
            n_frames,
            steps_per_frame,
            ..
        } = self;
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

struct CountLanes;

impl WithSimd for CountLanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::F32_LANES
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
}

impl WithSimd for Job<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Result<()> {
        let mut batch = Batch::new(simd, self.model, self.langevin, self.replicas, self.seed);
        if self.schedule.settle {
            batch.settle(self.interrupt)?;
        }
        for frame in 0..self.schedule.n_frames {
            batch.advance(self.schedule.steps_per_frame, self.interrupt)?;
            batch.record(frame, self.positions, self.observations);
        }
        Ok(())
    }
}
