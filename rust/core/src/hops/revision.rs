//! The hops of a map that changes by a few contacts at a time.
//!
//! A contact between u and v changes only the hops between two disjoint sets: the residues whose
//! ways to v all end with it, and those whose ways to u do. The rows of the smaller set are made
//! anew, and copied into its columns.

use super::insertion::{Block, HopMatrix, LANES, UNREACHED};
use crate::maps::{ContactMap, chains, set_bits};
use crate::{pairs, simd};

/// A map's hops, with what it takes to revise them.
#[derive(Debug, Clone)]
pub(crate) struct RevisedHops {
    map: ContactMap,
    /// For each residue, one bit for each of its neighbours.
    links: Vec<u64>,
    /// Without the limit between chains, under which they would be no distances in a graph.
    free: HopMatrix,
    /// With it, if there are several chains.
    limited: Option<HopMatrix>,
    /// Working space: two rows, and the two sets.
    rows: [Vec<Block>; 2],
    sets: [Vec<usize>; 2],
}

impl RevisedHops {
    pub fn of(map: &ContactMap) -> Self {
        let n = map.n_residues();
        let mut hops = Self {
            map: map.clone(),
            links: vec![0; n * n.div_ceil(64)],
            free: HopMatrix::default(),
            limited: (!map.breaks().is_empty()).then(HopMatrix::default),
            rows: [(); 2].map(|()| vec![Block::default(); n.div_ceil(LANES)]),
            sets: Default::default(),
        };
        let bonded = chains(n, map.breaks()).flat_map(|chain| chain.skip(1));
        let contacts = set_bits(map.words().iter().copied()).map(pairs::residues);
        for (i, j) in bonded.map(|i| (i, i - 1)).chain(contacts) {
            hops.link(i, j, true);
        }
        hops.free.solve(map);
        hops.limit();
        hops
    }

    pub fn matrix(&self) -> &HopMatrix {
        self.limited.as_ref().unwrap_or(&self.free)
    }

    /// Becomes `other`, which has the same chains, and keeps the allocations.
    pub fn copy_from(&mut self, other: &Self) {
        self.map.copy_from(&other.map);
        self.links.copy_from_slice(&other.links);
        self.free.copy_from(&other.free);
        self.limit();
    }

    /// Takes the hops of `map`, which has the same chains.
    pub fn follow(&mut self, map: &ContactMap) {
        let differences = self.map.words().iter().zip(map.words()).map(|(a, b)| a ^ b);
        let is_bond = |i: usize, j| i == j + 1 && !map.breaks().contains(&(i as u64));
        let flips = set_bits(differences).map(pairs::residues);
        let flips: Vec<_> = flips.filter(|&(i, j)| !is_bond(i, j)).collect();
        self.map.copy_from(map);
        if flips.len() > map.n_residues() / 2 {
            for (i, j) in flips {
                self.link(i, j, map.contains(i, j));
            }
            self.free.solve(map);
        } else {
            simd::vectorised(
                #[inline(always)]
                || {
                    // A contact that slides then changes little twice, and not much twice.
                    for &(i, j) in flips.iter().filter(|&&(i, j)| map.contains(i, j)) {
                        self.add([i, j]);
                    }
                    for &(i, j) in flips.iter().filter(|&&(i, j)| !map.contains(i, j)) {
                        self.remove([i, j]);
                    }
                },
            );
        }
        self.limit();
    }

    fn limit(&mut self) {
        if let Some(limited) = &mut self.limited {
            limited.copy_from(&self.free);
            limited.limit(self.map.breaks());
        }
    }

    #[inline(always)]
    fn link(&mut self, i: usize, j: usize, is_linked: bool) {
        let width = self.map.n_residues().div_ceil(64);
        for (own, other) in [(i, j), (j, i)] {
            let word = &mut self.links[own * width + other / 64];
            *word = *word & !(1 << (other % 64)) | u64::from(is_linked) << (other % 64);
        }
    }

    #[inline(always)]
    fn add(&mut self, ends: [usize; 2]) {
        self.link(ends[0], ends[1], true);
        for side in 0..2 {
            let near = self.free.padded_row(ends[side]);
            let far = self.free.padded_row(ends[1 - side]);
            let gains = near.iter().zip(far).take(self.free.n_residues());
            // Between parted chains, the hops are only known to be many.
            let gains = gains.map(|(&near, &far)| (near + 1 < far) & (near < UNREACHED));
            list(&mut self.sets[side], gains);
        }
        let side = self.smaller_side();
        let onward = &mut self.rows[0];
        onward.copy_from_slice(self.free.blocks(ends[1 - side]));
        for &residue in &self.sets[side] {
            let across = self.free.padded_row(residue)[ends[side]] + 1;
            for (block, onward) in self.free.blocks_mut(residue).iter_mut().zip(&*onward) {
                *block = block.least(onward.plus(across));
            }
        }
        self.mirror(side);
    }

    #[inline(always)]
    fn remove(&mut self, ends: [usize; 2]) {
        self.link(ends[0], ends[1], false);
        for side in 0..2 {
            let far = ends[1 - side];
            self.find_ways(far);
            let ways = Block::flattened(&self.rows[0]).iter();
            let losses = ways
                .zip(self.free.padded_row(far))
                .take(self.free.n_residues());
            let losses = losses.map(|(&way, &old)| (way > old) & (old > 0) & (old < UNREACHED));
            list(&mut self.sets[side], losses);
        }
        let side = self.smaller_side();
        let lost = &mut self.rows[1];
        lost.fill(Block::default());
        for &residue in &self.sets[1 - side] {
            Block::flattened_mut(lost)[residue] = UNREACHED;
        }
        for &residue in &self.sets[side] {
            for (block, &lost) in self.free.blocks_mut(residue).iter_mut().zip(&*lost) {
                *block = block.greatest(lost);
            }
        }
        // A way goes far along the chain before it turns, so the sweeps go there and back.
        while self.relax(side) && self.sets[side].len() > 1 {
            self.sets[side].reverse();
        }
        self.mirror(side);
    }

    /// Whether any row of a set became shorter by way of a neighbour.
    #[inline(always)]
    fn relax(&mut self, side: usize) -> bool {
        let mut has_changed = false;
        for index in 0..self.sets[side].len() {
            let residue = self.sets[side][index];
            self.find_ways(residue);
            let n = self.free.n_residues();
            // The padding holds anything, and must not count as a change.
            Block::flattened_mut(&mut self.rows[0])[n..].fill(i16::MAX);
            for (block, &way) in self.free.blocks_mut(residue).iter_mut().zip(&self.rows[0]) {
                let shorter = block.least(way);
                has_changed |= shorter != *block;
                *block = shorter;
            }
        }
        has_changed
    }

    /// Fills the first working row with the hops from `residue` by way of its neighbours.
    #[inline(always)]
    fn find_ways(&mut self, residue: usize) {
        let (ways, width) = (&mut self.rows[0], self.free.n_residues().div_ceil(64));
        ways.fill(Block([UNREACHED; LANES]));
        for neighbour in set_bits(self.links[residue * width..][..width].iter().copied()) {
            for (way, block) in ways.iter_mut().zip(self.free.blocks(neighbour)) {
                *way = way.least(block.plus(1));
            }
        }
    }

    #[inline(always)]
    fn smaller_side(&self) -> usize {
        usize::from(self.sets[1].len() < self.sets[0].len())
    }

    /// Copies the rows of one set into its columns, within the rows of the other.
    #[inline(always)]
    fn mirror(&mut self, side: usize) {
        let (values, stride) = self.free.values_mut();
        for &row in &self.sets[1 - side] {
            for &column in &self.sets[side] {
                values[row * stride + column] = values[column * stride + row];
            }
        }
    }
}

/// The places of the true `marks`, found without a branch that could not be predicted.
#[inline(always)]
fn list(places: &mut Vec<usize>, marks: impl ExactSizeIterator<Item = bool>) {
    places.resize(marks.len(), 0);
    let mut count = 0;
    for (place, mark) in marks.enumerate() {
        places[count] = place;
        count += usize::from(mark);
    }
    places.truncate(count);
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::seidel;
    use super::*;
    use crate::rng::stream;
    use crate::{Interrupt, Result};

    #[test]
    fn revised_hops_are_those_of_seidel() -> Result<()> {
        for case in 0..60 {
            let rng = &mut stream(case, 0);
            let n = rng.random_range(3..100);
            let breaks = (1..n as u64).filter(|_| case % 2 == 1 && rng.random_bool(0.04));
            let mut map = ContactMap::empty(n)?.with_breaks(breaks.collect())?;
            let (mut hops, mut copy) = (RevisedHops::of(&map), RevisedHops::of(&map));
            let (mut expected, wanted) = (vec![0; n * n], rng.random_range(1..4 * n));
            for _ in 0..100 {
                let most = if rng.random_bool(0.05) { n } else { 4 };
                for _ in 0..rng.random_range(0..=most) {
                    let contacts: Vec<_> = set_bits(map.words().iter().copied()).collect();
                    let (i, j) = pairs::residues(match contacts.get(rng.random_range(0..wanted)) {
                        Some(&contact) => contact,
                        None => rng.random_range(0..pairs::count(n)),
                    });
                    map.toggle(i, j);
                }
                hops.follow(&map);
                copy.copy_from(&hops);
                std::mem::swap(&mut hops, &mut copy);
                seidel::hops(&map, &mut expected, &Interrupt::default())?;
                for (i, row) in expected.chunks(n).enumerate() {
                    assert_eq!(hops.matrix().row(i), Some(row), "case {case}");
                }
            }
        }
        Ok(())
    }
}
