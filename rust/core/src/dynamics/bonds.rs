//! The bonds, which alone need the shortest time step.

use super::real::{Real, Vector};
use super::topology::Topology;

/// ε/nm², without a factor of one half.
const STIFFNESS: f32 = 10_000.0;
/// Between the Cα atoms of a trans peptide.
const USUAL_LENGTH: f32 = 0.38;
const TINY: f32 = 1e-12;

#[derive(Debug, Clone, Copy)]
pub(super) struct Bond {
    residues: [usize; 2],
    length: f32,
    inverse_square: f32,
    stiffness: f32,
}

impl Bond {
    fn new(residues: [usize; 2], length: f32, stiffness: f32) -> Self {
        Self {
            residues,
            length,
            inverse_square: length.powi(-2),
            stiffness,
        }
    }

    /// The impulse in `time` on the first residue, where `span` leads from it to the second.
    ///
    /// This takes 1 − r₀/r to third order in r²/r₀² − 1, which saves a root and a division and
    /// misses the energy by 0.001 ε at 5 ε.
    #[inline(always)]
    pub fn impulse<R: Real>(&self, span: Vector<R>, time: f32) -> Vector<R> {
        let square = span.dot(span);
        let constant = |value| square.constant(value);
        let excess = square.times_plus(constant(self.inverse_square), constant(-1.0));
        let series = excess.times_plus(constant(0.625), constant(-0.75));
        let series = excess.times_plus(series, constant(1.0));
        span * (series * excess.scaled(self.stiffness * time))
    }
}

#[derive(Debug, Clone)]
pub(super) struct Bonds {
    /// From each residue to the next, with no stiffness where a chain ends.
    pub along: Vec<Bond>,
    /// Bridges, and the bonds that close rings.
    pub across: Vec<Bond>,
}

impl Bonds {
    pub fn new(native: &[Vector<f64>], topology: &Topology) -> Self {
        let native_bond = |[i, j]: [usize; 2]| {
            let span = native[i] - native[j];
            Bond::new([i, j], span.dot(span).sqrt() as f32, STIFFNESS)
        };
        let peptide = |pair: [usize; 2]| match topology.any_disordered(&pair) {
            true => Bond::new(pair, USUAL_LENGTH, STIFFNESS),
            false => native_bond(pair),
        };
        let to_next = |i: usize| match topology.breaks.contains(&(i + 1)) {
            true => Bond::new([i, i + 1], 1.0, 0.0),
            false => peptide([i, i + 1]),
        };
        let chains = topology.chains(native.len());
        let closing = |&ring: &usize| peptide([chains[ring].start, chains[ring].end - 1]);
        let bridges = topology.bridges.iter().copied().map(native_bond);
        Self {
            along: (0..native.len() - 1).map(to_next).collect(),
            across: bridges.chain(topology.rings.iter().map(closing)).collect(),
        }
    }

    /// Adds the forces and returns the energy.
    #[inline(always)]
    pub fn add_forces<R: Real>(&self, positions: &[Vector<R>], forces: &mut [Vector<R>]) -> R {
        let mut energy = positions[0].0.constant(0.0);
        for bond in self.along.iter().chain(&self.across) {
            let [i, j] = bond.residues;
            let span = positions[j] - positions[i];
            let length = span.dot(span).max(energy.constant(TINY)).sqrt();
            let strain = length - energy.constant(bond.length);
            energy = strain.scaled(bond.stiffness).times_plus(strain, energy);
            let pull = strain.scaled(2.0 * bond.stiffness) / length;
            forces[i] = forces[i].plus(pull, span);
            forces[j] = forces[j].minus(pull, span);
        }
        energy
    }

    /// Adds the impulses in `time` of all bonds but those `along` the chains.
    #[inline(always)]
    pub fn kick_across<R: Real>(
        &self,
        positions: &[Vector<R>],
        velocities: &mut [Vector<R>],
        time: f32,
    ) {
        for bond in &self.across {
            let [i, j] = bond.residues;
            let impulse = bond.impulse(positions[j] - positions[i], time);
            velocities[i] += impulse;
            velocities[j] -= impulse;
        }
    }
}
