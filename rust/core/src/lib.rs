//! The numerical core of foldhop: contact maps of a protein's Cα trace, hop distances on them, the
//! shortest-contact-hop (SCH) metric, folding paths and coarse-grained dynamics.
//!
//! Lengths are in nm. Batch functions run on the current [rayon] pool, stop early when their
//! [`Interrupt`] is raised, and give the same result at any thread count.

pub mod dynamics;
mod error;
pub mod funnel;
pub mod hops;
mod interrupt;
pub mod maps;
pub mod metric;
pub mod network;
pub mod pairs;
pub mod paths;
pub mod rng;
pub mod simd;

pub use error::{Error, Result};
pub use interrupt::Interrupt;

/// A position in nm.
pub type Point = [f32; 3];
