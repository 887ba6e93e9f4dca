//! The Gō model of Clementi, Nymeyer and Onuchic (J. Mol. Biol. 298, 937, 2000).

use super::backbone::{Backbone, Strand};
use super::bonds::Bonds;
use super::contacts::{self, Walls, Well};
use super::container::Container;
use super::fraction::Fraction;
use super::real::{Real, Vector};
use super::repulsion::Neighbours;
use super::topology::{MIN_SEPARATION, Topology};
use crate::error::require;
use crate::{Point, Result, pairs};

/// A native contact.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Contact {
    /// Positions from 0, at least 4 apart or in different chains.
    pub residues: [usize; 2],
    /// The depth of the well in ε.
    pub strength: f32,
}

/// Chains of beads whose energy is lowest in one native structure. With Δ for a departure from
/// the native value, and lengths in Å:
///
/// ```text
/// E/ε = Σ 100 Δr² + Σ 20 Δθ² + Σ (1 − cos Δφ) + ½ (1 − cos 3Δφ)
///     + Σ_contacts strength (5 (r₀/r)¹² − 6 (r₀/r)¹⁰) + Σ_other pairs (4/r)¹²
/// ```
///
/// The repulsion ends at 10 Å, and a dihedral's term fades as one of its angles passes 170°.
/// A disordered residue has bonds of 3.8 Å, angles of 6 (θ − 110°)² and no dihedrals.
#[derive(Debug, Clone)]
pub struct GoModel {
    native: Vec<Vector<f64>>,
    topology: Topology,
    pub(super) bonds: Bonds,
    strands: Vec<Strand>,
    wells: Vec<Well>,
    /// Whether each pair repels, in the order of [`pairs`].
    repels: Vec<bool>,
    container: Option<Container>,
    pub(super) fraction: Fraction,
}

impl GoModel {
    /// The model of one open chain, with its minimum at the Cα positions `native`.
    pub fn new(native: &[Point], contacts: &[Contact]) -> Result<Self> {
        Self::with_topology(native, contacts, Topology::default())
    }

    /// The model of chains that are joined as `topology` says.
    pub fn with_topology(
        native: &[Point],
        contacts: &[Contact],
        topology: Topology,
    ) -> Result<Self> {
        let n_residues = native.len();
        pairs::check_frames(native, n_residues)?;
        topology.check(n_residues)?;
        let widen = |&[x, y, z]: &Point| Vector(x.into(), y.into(), z.into());
        let native: Vec<Vector<f64>> = native.iter().map(widen).collect();
        let mut repels = vec![true; pairs::count(n_residues)];
        let mut wells = Vec::with_capacity(contacts.len());
        for &Contact { residues, strength } in contacts {
            let [i, j] = residues;
            let is_apart =
                i.abs_diff(j) >= MIN_SEPARATION || topology.chain_of(i) != topology.chain_of(j);
            require!(
                i.max(j) < n_residues && is_apart,
                "a contact needs two of the {n_residues} residues, at least {MIN_SEPARATION} apart, \
                 not ({i}, {j})"
            );
            require!(
                strength.is_finite() && strength > 0.0,
                "the strength of contact ({i}, {j}) must be positive, not {strength}; \
                 leave the pair out to make it repulsive"
            );
            let is_new = std::mem::take(&mut repels[pairs::index(i, j)]);
            require!(is_new, "contact ({i}, {j}) is listed twice");
            wells.push(Well::new(&native, residues, strength));
        }
        let strands = topology.strands(n_residues);
        let bonded = (strands.iter())
            .flat_map(|strand| (2..=MIN_SEPARATION).flat_map(|length| strand.windows(length)))
            .map(|stretch| [stretch[0], stretch[stretch.len() - 1]]);
        for [i, j] in bonded.chain(topology.bridges.iter().copied()) {
            repels[pairs::index(i, j)] = false;
        }
        let pairs: Vec<_> = contacts.iter().map(|contact| contact.residues).collect();
        Ok(Self {
            bonds: Bonds::new(&native, &topology),
            strands: (strands.into_iter().filter(|strand| strand.len() > 2))
                .map(|strand| Strand::new(&native, strand, &topology))
                .collect(),
            wells,
            repels,
            container: None,
            fraction: Fraction::new(&native, &pairs),
            native,
            topology,
        })
    }

    /// Measures Q over `pairs`, and not over all contacts.
    pub fn with_q_pairs(mut self, pairs: &[[usize; 2]]) -> Result<Self> {
        let n_residues = self.n_residues();
        for &[i, j] in pairs {
            require!(
                i != j && i.max(j) < n_residues,
                "a pair of Q needs two of the {n_residues} residues, not ({i}, {j})"
            );
        }
        self.fraction = Fraction::new(&self.native, pairs);
        Ok(self)
    }

    /// Keeps the centre of each molecule near that of the first, by the energy
    /// 200 ε/nm² (d − `radius_nm`)² at distances d beyond the radius.
    pub fn with_container(mut self, radius_nm: f32) -> Result<Self> {
        require!(
            radius_nm > 0.0 && radius_nm.is_finite(),
            "the container's radius must be positive, not {radius_nm}"
        );
        self.container = Some(Container {
            molecules: self.topology.molecules(self.n_residues()),
            radius: radius_nm,
        });
        Ok(self)
    }

    /// The residues of all chains.
    pub fn n_residues(&self) -> usize {
        self.native.len()
    }

    /// Writes the forces at `positions` in ε/nm, and returns the energy in ε.
    pub fn evaluate(&self, positions: &[[f64; 3]], forces: &mut [[f64; 3]]) -> Result<f64> {
        let positions = self.vectors(positions)?;
        require!(
            forces.len() == positions.len(),
            "there is room for {} forces, but the model has {} residues",
            forces.len(),
            positions.len()
        );
        let mut field = ForceField::new(self, 0.0);
        let energy = field.evaluate(&positions);
        for (force, &Vector(x, y, z)) in forces.iter_mut().zip(&field.forces) {
            *force = [x, y, z];
        }
        Ok(energy)
    }

    /// Q, the mean over its pairs of 1 / (1 + (r / 1.3 r₀)¹²), scaled to 1 in the native structure.
    pub fn native_fraction(&self, positions: &[[f64; 3]]) -> Result<f64> {
        Ok(self.fraction.of(&self.vectors(positions)?))
    }

    pub(crate) fn check_length(&self, n_residues: usize) -> Result<()> {
        require!(
            n_residues == self.n_residues(),
            "the positions are of {n_residues} residues, but the model has {}",
            self.n_residues()
        );
        Ok(())
    }

    fn vectors(&self, positions: &[[f64; 3]]) -> Result<Vec<Vector<f64>>> {
        self.check_length(positions.len())?;
        require!(
            positions
                .as_flattened()
                .iter()
                .all(|value| value.is_finite()),
            "the positions have a NaN or infinite coordinate"
        );
        Ok(positions.iter().map(|&[x, y, z]| Vector(x, y, z)).collect())
    }
}

/// All terms of a model, with the working space for one conformation or one in each lane.
pub(crate) struct ForceField<'a, R> {
    pub model: &'a GoModel,
    pub forces: Vec<Vector<R>>,
    backbones: Vec<Backbone<R>>,
    neighbours: Neighbours<'a, R>,
    walls: Walls,
}

impl<'a, R: Real> ForceField<'a, R> {
    /// For numbers of the kind of `any`.
    pub fn new(model: &'a GoModel, any: R) -> Self {
        Self::with_walls(model, any, Walls::Whole)
    }

    pub(super) fn with_walls(model: &'a GoModel, any: R, walls: Walls) -> Self {
        let zero = any.constant(0.0);
        let backbone = |strand| Backbone::of(zero, strand);
        Self {
            model,
            forces: vec![Vector::splat(zero); model.n_residues()],
            backbones: model.strands.iter().map(backbone).collect(),
            neighbours: Neighbours::new(&model.repels, walls, model.n_residues()),
            walls,
        }
    }

    /// Sets `forces` and returns the energy. Where the caller drops the energy, the compiler drops
    /// the work for it.
    #[inline(always)]
    pub fn evaluate(&mut self, positions: &[Vector<R>]) -> R {
        self.evaluate_slow(positions) + self.model.bonds.add_forces(positions, &mut self.forces)
    }

    /// The same without the bonds.
    #[inline(always)]
    pub(super) fn evaluate_slow(&mut self, positions: &[Vector<R>]) -> R {
        let (model, forces) = (self.model, &mut self.forces[..]);
        let mut energy = positions[0].0.constant(0.0);
        forces.fill(Vector::splat(energy));
        for (backbone, strand) in self.backbones.iter_mut().zip(&model.strands) {
            energy = energy + backbone.add_forces(strand, positions, forces);
        }
        if let Some(container) = &model.container {
            energy = energy + container.add_forces(positions, forces);
        }
        energy
            + contacts::add_forces(&model.wells, self.walls, positions, forces)
            + self.neighbours.add_forces(positions, forces)
    }
}
