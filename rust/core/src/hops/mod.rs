//! Hop distances: the fewest contacts that lead from one residue to another.
//!
//! Neighbours along the chain are always linked, so every map is connected.

mod insertion;

pub use insertion::HopMatrix;
