//! The bonds between residues.

use std::ops::Range;

use crate::error::require;
use crate::maps::{self, ContactMap};
use crate::{Point, Result};

/// The ends of a chain are a ring's if they are linked at less than this.
const RING_NM: f64 = 0.45;

/// How residues are joined. The default is one open chain.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Topology {
    /// The first residue of each chain after the first.
    pub breaks: Vec<u64>,
    /// Residues `i < j` that a disulfide or the closing bond of a ring holds at their native distance.
    pub links: Vec<[usize; 2]>,
    /// Residues whose contacts in the native structure do not count as native.
    pub disordered: Vec<usize>,
}

impl Topology {
    /// Refuses residues that are not among `n`, and gives the map of these chains without a contact.
    pub(super) fn empty_map(&self, n: usize) -> Result<ContactMap> {
        require!(
            self.links.iter().all(|&[i, j]| i < j && j < n),
            "links must join residues i < j from 0 to below {n}, unlike {:?}",
            self.links
        );
        require!(
            self.disordered.iter().all(|&i| i < n),
            "disordered residues must be from 0 to below {n}, unlike {:?}",
            self.disordered
        );
        ContactMap::empty(n)?.with_breaks(self.breaks.clone())
    }

    pub(super) fn chains(&self, n: usize) -> impl Iterator<Item = Range<usize>> {
        maps::chains(n, &self.breaks)
    }

    /// Whether one chain runs from residue `first` to `last`.
    pub(super) fn is_unbroken(&self, first: usize, last: usize) -> bool {
        let is_inside = |&start: &u64| first < start as usize && start as usize <= last;
        !self.breaks.iter().any(is_inside)
    }

    /// The neighbours along each chain, and then the links.
    pub(super) fn bonds(&self, n: usize) -> impl Iterator<Item = [usize; 2]> {
        let later = self.chains(n).flat_map(|chain| chain.skip(1));
        later.map(|j| [j - 1, j]).chain(self.links.iter().copied())
    }

    /// The second neighbours across the closing bond of each ring.
    pub(super) fn ring_bends(&self, native: &[Point]) -> impl Iterator<Item = [usize; 2]> {
        let rings = self.chains(native.len()).filter_map(|chain| {
            let ends @ [first, last] = [chain.start, chain.end - 1];
            let is_tight = super::chain::distance(native[first], native[last]) < RING_NM;
            (is_tight && self.links.contains(&ends)).then_some(ends)
        });
        rings.flat_map(|[first, last]| [[first, last - 1], [first + 1, last]])
    }

    /// The map of the pairs that are three or more bonds apart.
    pub(super) fn free_pairs(&self, n: usize) -> Result<ContactMap> {
        let mut free = ContactMap::nonlocal(n, &self.breaks)?;
        for &[i, j] in &self.links {
            for (end, other) in [(i, j), (j, i)] {
                for near in self.bonds(n).filter(|bond| bond.contains(&end)).flatten() {
                    if near != other && free.contains(near, other) {
                        free.toggle(near, other);
                    }
                }
            }
        }
        Ok(free)
    }
}
