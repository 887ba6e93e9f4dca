//! Coordinates from a contact map.

use rayon::prelude::*;

use super::lbfgs::{Descent, Lbfgs, Stop};
use super::potential::Potential;
use super::restraint::Restraint;
use crate::error::require;
use crate::maps::{ContactMap, ContactMaps};
use crate::{Interrupt, Point, Result, pairs, simd};

/// Minimises the restraint of one chain, for one map after another.
#[derive(Debug, Clone)]
pub struct Reconstructor {
    pub(super) potential: Potential<f32>,
    minimiser: Lbfgs,
}

impl Reconstructor {
    /// `native` gives the bond lengths and the handedness of the turns.
    pub fn new(restraint: Restraint, n_residues: usize, native: Option<&[Point]>) -> Result<Self> {
        Ok(Self {
            potential: Potential::new(restraint, n_residues, native)?,
            minimiser: Lbfgs::new(n_residues),
        })
    }

    /// Moves `chain` towards `map` by L-BFGS, and gives the energy that remains.
    pub fn minimise(
        &mut self,
        map: &ContactMap<impl AsRef<[u64]>>,
        chain: &mut [Point],
        stop: Stop,
        interrupt: &Interrupt,
    ) -> Result<f64> {
        self.potential.aim(map, chain.len())?;
        simd::arch().dispatch(Descent {
            minimiser: &mut self.minimiser,
            potential: &mut self.potential,
            chain,
            stop,
            interrupt,
        })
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
}
