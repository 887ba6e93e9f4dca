//! Runs from one frame with opposite velocities, each until it reaches an end of Q (Hummer,
//! J. Chem. Phys. 120, 516, 2004). A lane takes the next run as soon as its own is over.

use std::sync::atomic::{AtomicUsize, Ordering};

use pulp::{Simd, WithSimd};
use rand::RngExt;
use rayon::prelude::*;

use super::batch::{self, Batch, Frame, Launch, MAX_BYTES, read_lane, write_lane};
use super::langevin::{Langevin, check_temperature};
use super::model::{ForceField, GoModel};
use crate::error::require;
use crate::{Error, Interrupt, Point, Result, pairs, rng, simd};

/// What all shots of a call share.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shooting {
    /// k_B T in ε.
    pub temperature: f32,
    /// A half ends at its first frame with Q below the first value or above the second.
    pub ends: [f32; 2],
    /// The range of Q in which time is counted, without its upper bound.
    pub slab: [f32; 2],
    /// A half that has reached no end by then is given up.
    pub max_steps: u64,
    /// The steps between frames.
    pub steps_per_frame: u64,
    /// The number of the first shot. With the seed, a shot's number decides its random numbers.
    pub first_number: u64,
}

/// An end of Q.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    /// The lower one.
    Unfolded,
    /// The upper one.
    Folded,
}

/// One of the two runs of a shot. Its frames begin with the start.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Half {
    /// The end that it reached, if any.
    pub end: Option<End>,
    /// The steps until then.
    pub n_steps: u64,
    /// The time in the slab until then. The start counts half, as the other half has it too.
    pub slab_time: f64,
    /// The positions of each frame.
    pub positions: Vec<Point>,
    /// The potential energy and Q of each frame.
    pub energy_and_q: Vec<[f32; 2]>,
}

impl Langevin {
    /// Shoots backward and forward from each frame of `starts`, with one thermal velocity.
    pub fn shoot(
        self,
        model: &GoModel,
        starts: &[Point],
        shooting: Shooting,
        seed: u64,
        interrupt: &Interrupt,
    ) -> Result<Vec<[Half; 2]>> {
        self.check()?;
        shooting.check()?;
        pairs::check_frames(starts, model.n_residues())?;
        let n_halves = 2 * starts.len() / model.n_residues();
        let queue = Queue {
            langevin: self,
            model,
            starts,
            shooting,
            seed,
            interrupt,
            next: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
        };
        let n_workers = rayon::current_num_threads().min(n_halves.div_ceil(batch::n_lanes()));
        let workers = (0..n_workers).into_par_iter().with_max_len(1);
        let done: Result<Vec<_>> = workers.map(|_| simd::arch().dispatch(&queue)).collect();
        let mut shots = vec![<[Half; 2]>::default(); n_halves / 2];
        for flight in done?.into_iter().flatten() {
            shots[flight.index / 2][flight.index % 2] = flight.half;
        }
        Ok(shots)
    }
}

impl Shooting {
    fn check(&self) -> Result<()> {
        for (name, [low, high]) in [("ends", self.ends), ("slab", self.slab)] {
            require!(
                low < high,
                "the {name} must be two rising values of Q, not {low} and {high}"
            );
        }
        require!(
            self.max_steps > 0 && self.steps_per_frame > 0,
            "a shot needs at least one step, not a limit of {} and {} for each frame",
            self.max_steps,
            self.steps_per_frame
        );
        check_temperature(self.temperature)
    }

    fn end(&self, q: f32) -> Option<End> {
        let unfolded = (q < self.ends[0]).then_some(End::Unfolded);
        unfolded.or((q > self.ends[1]).then_some(End::Folded))
    }
}

/// A half under way.
struct Flight {
    /// Twice that of its shot, plus one for the forward half.
    index: usize,
    n_strides: u64,
    half: Half,
}

/// The halves of a call, from which each worker takes its next.
struct Queue<'a> {
    langevin: Langevin,
    model: &'a GoModel,
    starts: &'a [Point],
    shooting: Shooting,
    seed: u64,
    interrupt: &'a Interrupt,
    next: AtomicUsize,
    bytes: AtomicUsize,
}

impl<'a> Queue<'a> {
    fn number(&self, index: usize) -> u64 {
        self.shooting.first_number.wrapping_add(index as u64 / 2)
    }

    fn take(&self) -> Option<Flight> {
        let index = self.next.fetch_add(1, Ordering::Relaxed);
        let start = self.starts.chunks(self.model.n_residues()).nth(index / 2)?;
        Some(Flight {
            index,
            n_strides: 0,
            half: Half {
                positions: start.to_vec(),
                ..Half::default()
            },
        })
    }

    fn launch(&self, index: usize) -> Launch<'a> {
        let (n_residues, temperature) = (self.model.n_residues(), self.shooting.temperature);
        let mut generator = rng::stream(self.seed, self.number(index));
        let mut velocities = batch::thermal_velocities(&mut generator, temperature, n_residues);
        if index.is_multiple_of(2) {
            (velocities.as_flattened_mut().iter_mut()).for_each(|value| *value = -*value);
        }
        Launch {
            positions: &self.starts[index / 2 * n_residues..][..n_residues],
            velocities,
            temperature,
            umbrella: None,
            noise: generator.random::<[[u32; 4]; 2]>()[index % 2],
        }
    }

    /// The room for one more frame of `half`.
    fn extend<'h>(&self, half: &'h mut Half) -> Result<&'h mut [Point]> {
        let (old, n_residues) = (half.positions.len(), self.model.n_residues());
        let size = n_residues * size_of::<Point>();
        if self.bytes.fetch_add(size, Ordering::Relaxed) > MAX_BYTES {
            return Err(Error::Limit(format!(
                "the frames of these shots are past the limit of {} GiB for one call; \
                 keep fewer frames, or shoot in parts",
                MAX_BYTES >> 30
            )));
        }
        half.positions.resize(old + n_residues, [0.0; 3]);
        Ok(&mut half.positions[old..])
    }

    /// Measures the frames of finished halves, a full set of lanes at a time.
    #[inline(always)]
    fn observe<S: Simd>(&self, frame: &mut Frame<S>, done: &mut [Flight]) -> Result<()> {
        let mut field = ForceField::new(self.model, frame.kinetic_temperature);
        let n_residues = self.model.n_residues();
        let mut frames = Vec::new();
        for Flight { half, .. } in done {
            half.energy_and_q = vec![[0.0; 2]; half.positions.len() / n_residues];
            let positions = half.positions.chunks(n_residues);
            frames.extend(positions.zip(&mut half.energy_and_q));
        }
        for group in frames.chunks_mut(S::F32_LANES) {
            self.interrupt.check()?;
            for (lane, (positions, _)) in group.iter().enumerate() {
                write_lane(&mut frame.positions, lane, positions);
            }
            let energy = field.evaluate(&frame.positions);
            let q = self.model.fraction.of(&frame.positions);
            for (lane, (_, values)) in group.iter_mut().enumerate() {
                **values = [energy.lane(lane), q.lane(lane)];
            }
        }
        Ok(())
    }
}

impl WithSimd for &Queue<'_> {
    type Output = Result<Vec<Flight>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let shooting = &self.shooting;
        let (stride, strides_per_frame) = self.langevin.strides(shooting.steps_per_frame, false);
        let steps_per_stride = shooting.steps_per_frame as f64 / strides_per_frame as f64;
        let stride_time = f64::from(stride.time);
        let mut batch = Batch::new(simd, self.model, stride);
        let mut frame = Frame::new(simd, self.model.n_residues());
        let mut lanes: Vec<Option<Flight>> = (0..S::F32_LANES).map(|_| None).collect();
        let (mut done, mut is_first, mut q) = (Vec::new(), true, frame.kinetic_temperature);
        let has_slab = shooting.slab != [0.0, f32::INFINITY];
        loop {
            self.interrupt.check()?;
            if batch.may_launch() {
                batch.check(|lane| lanes[lane].as_ref().map(|flight| self.number(flight.index)))?;
                let mut launches = Vec::new();
                for (lane, slot) in lanes.iter_mut().enumerate() {
                    if slot.is_none() {
                        *slot = self.take();
                        // A lane that never gets a half still needs a chain to move.
                        let index = slot.as_ref().map(|flight| flight.index);
                        let index = index.or(is_first.then_some(0));
                        launches.extend(index.map(|index| (lane, self.launch(index))));
                    }
                }
                if lanes.iter().all(Option::is_none) {
                    break;
                }
                if !launches.is_empty() {
                    batch.launch(&launches, true);
                }
                is_first = false;
            }
            let is_at_frame = |flight: &Flight| flight.n_strides.is_multiple_of(strides_per_frame);
            if has_slab || lanes.iter().flatten().any(is_at_frame) {
                q = batch.q();
            }
            let mut is_captured = false;
            for (lane, slot) in lanes.iter_mut().enumerate() {
                let Some(flight) = slot else { continue };
                let age = flight.n_strides;
                let n_steps = (age as f64 * steps_per_stride).round() as u64;
                let weight = stride_time * if age == 0 { 0.5 } else { 1.0 };
                if (shooting.slab[0]..shooting.slab[1]).contains(&q.lane(lane)) {
                    flight.half.slab_time += weight;
                }
                flight.n_strides += 1;
                if !age.is_multiple_of(strides_per_frame) {
                    continue;
                }
                if age > 0 {
                    if !std::mem::replace(&mut is_captured, true) {
                        batch.capture(&mut frame);
                    }
                    read_lane(&frame.positions, lane, self.extend(&mut flight.half)?);
                }
                // Plain runs are judged by their frames too, so both give the same passage times.
                (flight.half.end, flight.half.n_steps) = (shooting.end(q.lane(lane)), n_steps);
                if flight.half.end.is_some() || n_steps >= shooting.max_steps {
                    let number = self.number(flight.index);
                    batch.check(|other| (other == lane).then_some(number))?;
                    done.extend(slot.take());
                }
            }
            batch.advance();
        }
        self.observe(&mut frame, &mut done)?;
        Ok(done)
    }
}
