//! The Gō model of Clementi, Nymeyer and Onuchic (J. Mol. Biol. 298, 937, 2000).

use super::backbone::{Backbone, Geometry};
use super::contacts::{self, Umbrella, Well};
use super::real::{Real, Vector};
use super::repulsion::Neighbours;
use crate::error::require;
use crate::{Point, Result, pairs};

/// Residues nearer than this along the chain interact through the bonded terms alone.
pub(super) const MIN_SEPARATION: usize = 4;

/// A native contact.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Contact {
    /// Positions in the chain, from 0, at least 4 apart.
    pub residues: [usize; 2],
    /// The depth of the well in ε.
    pub strength: f32,
}

/// A chain of beads whose energy is lowest in one native structure. With Δ for a departure from
/// the native value, and lengths in Å:
///
/// ```text
/// E/ε = Σ 100 Δr² + Σ 20 Δθ² + Σ (1 − cos Δφ) + ½ (1 − cos 3Δφ)
///     + Σ_contacts strength (5 (r₀/r)¹² − 6 (r₀/r)¹⁰) + Σ_other pairs (4/r)¹²
/// ```
///
/// The repulsion ends at 10 Å, and a dihedral's term fades as one of its angles passes 170°.
#[derive(Debug, Clone)]
pub struct GoModel {
    n_residues: usize,
    geometry: Geometry,
    pub(super) wells: Vec<Well>,
    /// Whether each pair, in the order of [`pairs`], is no native contact.
    pub(super) repels: Vec<bool>,
}

impl GoModel {
    /// The model with its minimum at the Cα positions `native`.
    pub fn new(native: &[Point], contacts: &[Contact]) -> Result<Self> {
        let n_residues = native.len();
        pairs::check_frames(native, n_residues)?;
        let widen = |&[x, y, z]: &Point| Vector(x.into(), y.into(), z.into());
        let native: Vec<Vector<f64>> = native.iter().map(widen).collect();
        let mut repels = vec![true; pairs::count(n_residues)];
        let mut wells = Vec::with_capacity(contacts.len());
        for &Contact { residues, strength } in contacts {
            let [i, j] = residues;
            require!(
                i.max(j) < n_residues && i.abs_diff(j) >= MIN_SEPARATION,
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
            let span = native[i] - native[j];
            wells.push(Well {
                residues,
                squared_length: span.dot(span) as f32,
                strength,
            });
        }
        Ok(Self {
            n_residues,
            geometry: Geometry::of(&native),
            wells,
            repels,
        })
    }

    /// The length of the chain.
    pub fn n_residues(&self) -> usize {
        self.n_residues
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
        let mut field = ForceField::new(self, &positions);
        let energy = field.evaluate(&positions, None);
        for (force, &Vector(x, y, z)) in forces.iter_mut().zip(&field.forces) {
            *force = [x, y, z];
        }
        Ok(energy)
    }

    /// Q, the mean over the native contacts of 1 / (1 + (r / 1.3 r₀)¹²).
    pub fn native_fraction(&self, positions: &[[f64; 3]]) -> Result<f64> {
        Ok(contacts::native_fraction(
            &self.wells,
            &self.vectors(positions)?,
        ))
    }

    pub(crate) fn check_length(&self, n_residues: usize) -> Result<()> {
        require!(
            n_residues == self.n_residues,
            "the positions are of {n_residues} residues, but the model has {}",
            self.n_residues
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

/// All terms of a model, with the working space for one chain or one batch of chains.
pub(crate) struct ForceField<'a, R> {
    pub model: &'a GoModel,
    pub forces: Vec<Vector<R>>,
    backbone: Backbone<R>,
    neighbours: Neighbours<R>,
}

impl<'a, R: Real> ForceField<'a, R> {
    #[inline(always)]
    pub fn new(model: &'a GoModel, positions: &[Vector<R>]) -> Self {
        let zero = positions[0].0.constant(0.0);
        Self {
            model,
            forces: vec![Vector::splat(zero); positions.len()],
            backbone: Backbone::new(zero, positions.len()),
            neighbours: Neighbours::new(model, positions),
        }
    }

    /// Sets `forces` and returns the energy, without the umbrella's. Where the caller drops the
    /// energy, the compiler drops the work for it.
    #[inline(always)]
    pub fn evaluate(&mut self, positions: &[Vector<R>], umbrella: Option<Umbrella<R>>) -> R {
        let (model, forces) = (self.model, &mut self.forces[..]);
        self.neighbours.update(model, positions);
        self.backbone.set_forces(&model.geometry, positions, forces)
            + contacts::add_forces(&model.wells, umbrella, positions, forces)
            + self.neighbours.add_forces(positions, forces)
    }
}
