//! Langevin dynamics on the funnel, by the BAOAB splitting of Leimkuhler and Matthews.

use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::landscape::{LANES, Landscape, Lanes};
use crate::error::require;
use crate::rng::{Generator, stream};
use crate::{Error, Interrupt, Result, simd};

/// The heat bath and the clock.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Langevin {
    /// The inverse temperature.
    pub beta: f32,
    /// The rate at which velocity is forgotten.
    pub friction: f32,
    /// The time of one step.
    pub time_step: f32,
    /// The steps from one stored frame to the next.
    pub steps_per_frame: usize,
}

impl Langevin {
    /// Runs from each start with thermal velocities. `out` holds one run after another, all of one
    /// length, and the first frame of each is its start.
    pub fn run(
        &self,
        landscape: &Landscape,
        starts: &[[f32; 2]],
        seed: u64,
        out: &mut [[f32; 2]],
        interrupt: &Interrupt,
    ) -> Result<()> {
        let constants = [self.beta, self.friction, self.time_step];
        require!(
            constants
                .iter()
                .all(|value| value.is_finite() && *value > 0.0),
            "β, the friction and the time step must be above 0, not {constants:?}"
        );
        require!(
            !out.is_empty() && out.len().is_multiple_of(starts.len()),
            "{} frames are not whole runs from {} starts",
            out.len(),
            starts.len()
        );
        let n_frames = out.len() / starts.len();
        let groups = out.par_chunks_mut(LANES * n_frames).enumerate();
        groups.try_for_each(|(group, out)| {
            let rng = &mut stream(seed, group as u64);
            self.run_group(
                landscape,
                &starts[group * LANES..],
                n_frames,
                rng,
                out,
                interrupt,
            )
        })?;
        if !out.as_flattened().iter().all(|value| value.is_finite()) {
            let message = "a run on the funnel blew up; use a shorter time step";
            return Err(Error::Unstable(message.into()));
        }
        Ok(())
    }

    fn run_group(
        &self,
        landscape: &Landscape,
        starts: &[[f32; 2]],
        n_frames: usize,
        rng: &mut Generator,
        out: &mut [[f32; 2]],
        interrupt: &Interrupt,
    ) -> Result<()> {
        let mut position: Lanes =
            [0, 1].map(|axis| std::array::from_fn(|lane| starts[lane % starts.len()][axis]));
        let mut velocity = noise(rng).map(|axis| axis.map(|value| value / self.beta.sqrt()));
        for frame in 0..n_frames {
            for (lane, run) in out.chunks_exact_mut(n_frames).enumerate() {
                run[frame] = [position[0][lane], position[1][lane]];
            }
            for _ in 0..self.steps_per_frame {
                interrupt.check()?;
                let noise = noise(rng);
                simd::vectorised(
                    #[inline(always)]
                    || self.step(landscape, &mut position, &mut velocity, &noise),
                );
            }
        }
        Ok(())
    }

    /// The half kicks of successive steps are joined, which leaves the positions as they would be.
    #[inline(always)]
    fn step(
        &self,
        landscape: &Landscape,
        position: &mut Lanes,
        velocity: &mut Lanes,
        noise: &Lanes,
    ) {
        let kept = (-self.friction * self.time_step).exp();
        let kick = ((1.0 - kept * kept) / self.beta).sqrt();
        let force = landscape.force(position);
        for axis in 0..2 {
            for lane in 0..LANES {
                let pushed = velocity[axis][lane] + self.time_step * force[axis][lane];
                velocity[axis][lane] = kept * pushed + kick * noise[axis][lane];
                position[axis][lane] += 0.5 * self.time_step * (pushed + velocity[axis][lane]);
            }
        }
    }
}

fn noise(rng: &mut Generator) -> Lanes {
    std::array::from_fn(|_| std::array::from_fn(|_| rng.sample(StandardNormal)))
}
