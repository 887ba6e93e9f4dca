//! The 10-12 wells of the native contacts.

use super::real::{Real, Vector};

/// A native contact.
#[derive(Debug, Clone, Copy)]
pub(super) struct Well {
    residues: [usize; 2],
    squared_length: f32,
    strength: f32,
    /// 60 `strength` / r₀²
    steepness: f32,
}

impl Well {
    pub fn new(native: &[Vector<f64>], residues: [usize; 2], strength: f32) -> Self {
        let span = native[residues[0]] - native[residues[1]];
        let squared_length = span.dot(span) as f32;
        Self {
            residues,
            squared_length,
            strength,
            steepness: 60.0 * strength / squared_length,
        }
    }
}

/// Adds the forces of the wells and returns their energy. The walls stop steepening where
/// (r₀/r)² reaches `most`.
#[inline(always)]
pub(super) fn add_forces<R: Real>(
    wells: &[Well],
    most: f32,
    positions: &[Vector<R>],
    forces: &mut [Vector<R>],
) -> R {
    let forces = &mut forces[..positions.len()];
    let mut energy = positions[0].0.constant(0.0);
    for row in wells.chunk_by(|a, b| a.residues[0] == b.residues[0]) {
        let i = row[0].residues[0];
        let (here, mut total) = (positions[i], forces[i]);
        for well in row {
            let j = well.residues[1];
            let span = here - positions[j];
            let second = energy.constant(well.squared_length) / span.dot(span);
            let second = second.min(energy.constant(most));
            let fourth = second * second;
            let tenth = fourth * fourth * second;
            let shape = second.times_plus(energy.constant(5.0), energy.constant(-6.0));
            energy = tenth.scaled(well.strength).times_plus(shape, energy);
            let push = tenth * (fourth - second).scaled(well.steepness);
            total = total.plus(push, span);
            forces[j] = forces[j].minus(push, span);
        }
        forces[i] = total;
    }
    energy
}
