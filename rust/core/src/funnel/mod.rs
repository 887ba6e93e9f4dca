//! The two-dimensional rugged funnel: paths on a grid, and Langevin dynamics to judge them by.
//!
//! Everything here is in reduced units, with a mass of 1.

mod grid;
mod landscape;
mod langevin;

pub use grid::{Cell, GridPaths, MAX_CELLS, Objective};
pub use landscape::{Landscape, Well};
pub use langevin::Langevin;
