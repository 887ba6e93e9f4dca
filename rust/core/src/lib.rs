#![doc = include_str!("../README.md")]

pub mod dynamics;
mod error;
pub mod funnel;
pub mod hops;
mod interrupt;
pub mod maps;
pub mod metric;
pub mod native;
pub mod network;
pub mod pairs;
pub mod paths;
pub mod rng;
pub mod simd;
mod topology;

pub use error::{Error, Result};
pub use interrupt::Interrupt;
pub use topology::Topology;

/// A position in nm.
pub type Point = [f32; 3];
