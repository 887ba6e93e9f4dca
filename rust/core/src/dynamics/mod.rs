//! Langevin dynamics of a structure-based (Gō) model of the Cα trace.
//!
//! The units are reduced: lengths in nm, energies and temperatures in the contact strength ε,
//! masses of 1, and so times in nm √(m/ε).
//!
//! ```
//! use foldhop_core::Interrupt;
//! use foldhop_core::dynamics::{Contact, GoModel, Langevin, Replica, Schedule};
//!
//! let turn = |i: usize| (1.745 * i as f32).sin_cos();
//! let helix: Vec<_> = (0..12).map(|i| [0.23 * turn(i).1, 0.23 * turn(i).0, 0.15 * i as f32]).collect();
//! let contacts: Vec<_> = (0..8).map(|i| Contact { residues: [i, i + 4], strength: 1.0 }).collect();
//! let model = GoModel::new(&helix, &contacts)?;
//!
//! let langevin = Langevin { time_step: 0.004, friction: 1.0 };
//! let replica = Replica { start: &helix, velocities: None, temperature: 0.3, umbrella: None, number: 0 };
//! let schedule = Schedule { settle: false, untimed: false, n_frames: 10, steps_per_frame: 100 };
//! let runs = langevin.simulate(&model, &[replica], schedule, 0, &Interrupt::default())?;
//! assert!(runs.observations.iter().all(|frame| frame.q > 0.8));
//! # Ok::<(), foldhop_core::Error>(())
//! ```

mod backbone;
mod batch;
mod bonds;
mod contacts;
mod container;
mod fraction;
mod inertia;
mod langevin;
mod model;
mod noise;
mod pair_list;
mod real;
mod repulsion;
mod runs;
mod shots;

pub use crate::Topology;
use crate::topology;
pub use fraction::Umbrella;
pub use langevin::Langevin;
pub(crate) use model::ForceField;
pub use model::{Contact, GoModel};
pub(crate) use real::{Lanes, Real, Vector};
pub use runs::{Observation, Replica, Runs, Schedule};
pub use shots::{End, Half, Shooting};
