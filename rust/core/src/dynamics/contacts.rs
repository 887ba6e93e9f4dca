//! The 10-12 wells of the native contacts.

use super::real::{Real, Vector};

/// The energy in ε at which thermal walls stop steepening. One collision in a million gets so
/// far, and it then cannot blow up a run.
pub(super) const WALL_HEIGHT: f32 = 15.0;
/// No power of this (r₀/r)² overflows.
const MOST_SQUARED_RATIO: f32 = 1e4;

/// How far the walls between residues are followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Walls {
    /// As far as single precision allows.
    Whole,
    /// As far as matters to a run.
    Thermal,
}

/// A native contact.
#[derive(Debug, Clone, Copy)]
pub(super) struct Well {
    residues: [usize; 2],
    squared_length: f32,
    strength: f32,
    /// 60 `strength` / r₀²
    steepness: f32,
    /// (r₀/r)² at [`WALL_HEIGHT`].
    summit: f32,
}

impl Well {
    pub fn new(native: &[Vector<f64>], residues: [usize; 2], strength: f32) -> Self {
        let span = native[residues[0]] - native[residues[1]];
        let squared_length = span.dot(span) as f32;
        // 5 s⁶ − 6 s⁵ = height / strength, by iteration from the zero at 6/5.
        let closer = |s: f32, _| (1.2 * s.powi(5) + WALL_HEIGHT / 5.0 / strength).powf(1.0 / 6.0);
        Self {
            residues,
            squared_length,
            strength,
            steepness: 60.0 * strength / squared_length,
            summit: (0..8).fold(1.2, closer),
        }
    }
}

/// Adds the forces of the wells and returns their energy.
#[inline(always)]
pub(super) fn add_forces<R: Real>(
    wells: &[Well],
    walls: Walls,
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
            let most = match walls {
                Walls::Whole => MOST_SQUARED_RATIO,
                Walls::Thermal => well.summit,
            };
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
