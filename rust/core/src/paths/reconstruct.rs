//! Coordinates from a contact map.

use rayon::prelude::*;

use super::chain::{self, Position};
use super::lbfgs::{Landscape, Lbfgs, Stop};
use super::restraint::{Potential, Restraint};
use crate::error::require;
use crate::maps::{ContactMap, ContactMaps};
use crate::{Interrupt, Point, Result, pairs, simd};

/// Evaluates and minimises the restraint of one chain, for one map after another.
#[derive(Debug, Clone)]
pub struct Reconstructor {
    pub(super) potential: Potential,
    minimiser: Lbfgs,
    positions: Vec<Position>,
}

impl Reconstructor {
    /// `native` gives the bond lengths and the handedness of the turns.
    pub fn new(restraint: Restraint, n_residues: usize, native: Option<&[Point]>) -> Result<Self> {
        Ok(Self {
            potential: Potential::new(restraint, n_residues, native)?,
            minimiser: Lbfgs::default(),
            positions: Vec::new(),
        })
    }

    /// The energy in kJ/mol of `chain` under the restraint towards `map`, and its gradient.
    pub fn energy(
        &mut self,
        map: &ContactMap<impl AsRef<[u64]>>,
        chain: &[Position],
    ) -> Result<(f64, Vec<Position>)> {
        self.aim(map, chain.len())?;
        let mut gradient = vec![[0.0; 3]; chain.len()];
        let (x, slopes) = (chain.as_flattened(), gradient.as_flattened_mut());
        require!(
            x.iter().all(|value| value.is_finite()),
            "the chain has a NaN or infinite coordinate"
        );
        Ok((self.potential.evaluate(x, slopes), gradient))
    }

    /// Moves `chain` towards `map` by L-BFGS, and gives the energy that remains.
    pub fn minimise(
        &mut self,
        map: &ContactMap<impl AsRef<[u64]>>,
        chain: &mut [Point],
        stop: Stop,
        interrupt: &Interrupt,
    ) -> Result<f64> {
        self.aim(map, chain.len())?;
        let Self {
            potential,
            minimiser,
            positions,
        } = self;
        positions.clear();
        positions.extend(chain.iter().map(|&point| chain::widen(point)));
        let restraint = potential.restraint;
        let stiffness = 4.0 * restraint.bond_stiffness.max(restraint.contact_stiffness);
        let x = positions.as_flattened_mut();
        let energy = simd::vectorised(
            #[inline(always)]
            || minimiser.minimise(potential, x, stiffness, stop, interrupt),
        )?;
        for (point, &position) in chain.iter_mut().zip(&*positions) {
            *point = chain::narrow(position);
        }
        Ok(energy)
    }

    /// Moves each of the consecutive `chains` towards its map, and gives the energies that remain.
    pub fn minimise_all(
        &self,
        maps: &ContactMaps<impl AsRef<[u64]> + Sync>,
        chains: &mut [Point],
        stop: Stop,
        interrupt: &Interrupt,
    ) -> Result<Vec<f64>> {
        let n_chains = pairs::check_frames(chains, maps.n_residues())?;
        require!(
            n_chains == maps.len(),
            "{} maps need as many starting structures, not {n_chains}",
            maps.len()
        );
        let tasks = chains.par_chunks_mut(maps.n_residues()).enumerate();
        tasks
            .map_with(self.clone(), |own, (index, chain)| {
                own.minimise(&maps.get(index), chain, stop, interrupt)
            })
            .collect()
    }

    fn aim(&mut self, map: &ContactMap<impl AsRef<[u64]>>, n_positions: usize) -> Result<()> {
        let (n, n_mapped) = (self.potential.n_residues(), map.n_residues());
        require!(
            n_mapped == n && n_positions == n,
            "the map and the chain need {n} residues, not {n_mapped} and {n_positions}"
        );
        self.potential.aim(map);
        Ok(())
    }
}
