//! Graph-driven sampling: folding paths as sequences of contact maps
//! (doi 10.1021/acs.jcim.6c01905), and coordinates from a contact map.

pub mod anneal;
mod band;
mod block;
mod bonds;
mod chain;
mod coordinates;
mod gds;
mod image;
mod knots;
mod lbfgs;
mod potential;
mod reconstruct;
mod restraint;
mod sample;
mod settings;
mod unfold;
mod zipper;

pub use band::Band;
pub use chain::Position;
pub use gds::MOVE_STOP;
pub use knots::knot_determinants;
pub use lbfgs::Stop;
pub use reconstruct::Reconstructor;
pub use restraint::Restraint;
pub use sample::{MAX_RESIDUES, Path, sample_paths, sample_paths_with};
pub use settings::{Preset, Settings};
