//! Coordinates from a contact map.

use rayon::prelude::*;

use super::chain::Position;
use super::coordinates::Coordinates;
use super::lbfgs::{Descent, Lbfgs, Stop};
use super::potential::Potential;
use super::restraint::Restraint;
use crate::Topology;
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
    /// `native` gives the lengths of the bonds and links, and the handedness of the turns.
    pub fn new(
        restraint: Restraint,
        n_residues: usize,
        topology: &Topology,
        native: Option<&[Point]>,
    ) -> Result<Self> {
        Ok(Self {
            potential: Potential::new(restraint, n_residues, topology, native)?,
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
        pairs::check_frames(chain, chain.len())?;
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
                own.minimise(&maps.at(index), chain, stop, interrupt)
            })
            .collect()
    }
}

impl Restraint {
    /// The energy in kJ/mol of each of the consecutive `chains` under the restraint towards its map,
    /// and their gradients, in double precision. `native` gives the bonds and the hand of the turns.
    pub fn evaluate(
        self,
        topology: &Topology,
        native: Option<&[Point]>,
        maps: &ContactMaps<impl AsRef<[u64]>>,
        chains: &[Position],
        interrupt: &Interrupt,
    ) -> Result<(Vec<f64>, Vec<Position>)> {
        let n = maps.n_residues();
        require!(
            chains.len() == n * maps.len(),
            "{} maps of {n} residues need a position for each residue, not {} positions",
            maps.len(),
            chains.len()
        );
        require!(
            chains.as_flattened().iter().all(|value| value.is_finite()),
            "a chain has a NaN or infinite coordinate"
        );
        let mut potential = Potential::new(self, n, topology, native)?;
        let (mut x, mut gradient) = (Coordinates::zeros(n), Coordinates::zeros(n));
        let (mut energies, mut gradients) = (Vec::new(), Vec::new());
        for (map, chain) in maps.iter().zip(chains.chunks(n)) {
            interrupt.check()?;
            potential.aim(&map, n)?;
            x.fill(chain);
            energies.push(potential.evaluate(pulp::Scalar::new(), &x, &mut gradient));
            gradients.extend((0..n).map(|residue| gradient.get(residue)));
        }
        Ok((energies, gradients))
    }
}
