//! The pairs of residues that bonds hold together along a path.

use crate::maps::ContactMap;
use crate::{Result, Topology};

impl Topology {
    /// Refuses residues that are not among `n`, and gives the map of these chains without a contact.
    pub(super) fn empty_map(&self, n: usize) -> Result<ContactMap> {
        let map = ContactMap::empty(n)?;
        self.check(n)?;
        map.with_breaks(self.breaks.iter().map(|&first| first as u64).collect())
    }

    fn ring_ends(&self, n: usize) -> impl Iterator<Item = [usize; 2]> {
        let chains = self.chains(n);
        self.rings
            .iter()
            .map(move |&ring| [chains[ring].start, chains[ring].end - 1])
    }

    /// The bridges, and the closing bond of each ring.
    pub(super) fn links(&self, n: usize) -> Vec<[usize; 2]> {
        self.bridges
            .iter()
            .copied()
            .chain(self.ring_ends(n))
            .collect()
    }

    /// The neighbours along each chain, and then the links.
    pub(super) fn bonds(&self, n: usize) -> impl Iterator<Item = [usize; 2]> {
        let later = self.chains(n).into_iter().flat_map(|chain| chain.skip(1));
        later.map(|j| [j - 1, j]).chain(self.links(n))
    }

    /// The second neighbours across the closing bond of each ring.
    pub(super) fn ring_bends(&self, n: usize) -> impl Iterator<Item = [usize; 2]> {
        self.ring_ends(n)
            .flat_map(|[first, last]| [[first, last - 1], [first + 1, last]])
    }

    /// The map of the pairs that are three or more bonds apart.
    pub(super) fn free_pairs(&self, n: usize) -> Result<ContactMap> {
        let mut free = ContactMap::nonlocal(n, self.empty_map(n)?.breaks())?;
        for [i, j] in self.links(n) {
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
