//! Trajectories as networks of contact maps.
//!
//! A node is a map, identified by its pairs with `|i − j| ≥ 3`. A manifold edge joins two maps
//! that differ in one such pair.

mod layout;
mod sieve;
mod transitions;
mod unique;

pub use layout::{MAX_LAYOUT_NODES, force_layout};
pub use transitions::TransitionCounts;
pub use unique::{UniqueMaps, Visits};

use crate::maps::{ContactMaps, set_bits};
use crate::pairs;

/// For each pair, the number of `maps` in which it is a contact.
pub fn contact_counts(maps: &ContactMaps<&[u64]>) -> Vec<i64> {
    let mut counts = vec![0; pairs::count(maps.n_residues())];
    for map in maps.iter() {
        set_bits(map.words().iter().copied()).for_each(|pair| counts[pair] += 1);
    }
    counts
}
