//! The 10-12 wells of the native contacts, and an umbrella on the fraction of them that is formed.

use super::real::{Real, Vector};

/// Residues nearer than 0.01 nm count as that far apart, so that no power overflows.
pub(super) const MIN_SQUARED_DISTANCE: f32 = 1e-4;
/// A contact is half formed at 1.3 times its native length. This is 1.3⁻¹².
const HALF_FORMED: f32 = 0.042_922;

/// The bias ½ `stiffness` (Q − `centre`)² on the fraction Q of native contacts.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Umbrella<R = f32> {
    /// In ε.
    pub stiffness: R,
    /// The value of Q at which the bias vanishes.
    pub centre: R,
}

/// A native contact, with the square of its native length.
#[derive(Debug, Clone, Copy)]
pub(super) struct Well {
    pub residues: [usize; 2],
    pub squared_length: f32,
    pub strength: f32,
}

/// A well's vector, and its 1/r², (r₀/r)¹⁰ and (r₀/r)¹².
#[inline(always)]
fn powers<R: Real>(well: &Well, positions: &[Vector<R>]) -> (Vector<R>, [R; 3]) {
    let span = positions[well.residues[0]] - positions[well.residues[1]];
    let square = span.dot(span);
    let inverse = square.constant(1.0) / square.max(square.constant(MIN_SQUARED_DISTANCE));
    let second = inverse.scaled(well.squared_length);
    let fourth = second * second;
    let tenth = fourth * fourth * second;
    (span, [inverse, tenth, tenth * second])
}

/// Q, the mean of 1 / (1 + (r / 1.3 r₀)¹²) over the contacts.
#[inline(always)]
pub(super) fn native_fraction<R: Real>(wells: &[Well], positions: &[Vector<R>]) -> R {
    let mut sum = positions[0].0.constant(0.0);
    for well in wells {
        let (_, [.., twelfth]) = powers(well, positions);
        sum = sum + twelfth / (twelfth + sum.constant(HALF_FORMED));
    }
    sum.scaled(1.0 / wells.len().max(1) as f32)
}

/// Adds the forces of the wells and the umbrella, and returns the energy of the wells alone.
#[inline(always)]
pub(super) fn add_forces<R: Real>(
    wells: &[Well],
    umbrella: Option<Umbrella<R>>,
    positions: &[Vector<R>],
    forces: &mut [Vector<R>],
) -> R {
    let mut energy = positions[0].0.constant(0.0);
    let mut pull = energy;
    if let Some(Umbrella { stiffness, centre }) = umbrella {
        let excess = native_fraction(wells, positions) - centre;
        pull = (stiffness * excess).scaled(12.0 * HALF_FORMED / wells.len().max(1) as f32);
    }
    for well in wells {
        let (span, [inverse, tenth, twelfth]) = powers(well, positions);
        energy = energy + (twelfth.scaled(5.0) - tenth.scaled(6.0)).scaled(well.strength);
        let mut virial = (twelfth - tenth).scaled(well.strength).scaled(60.0);
        if umbrella.is_some() {
            let denominator = twelfth + energy.constant(HALF_FORMED);
            virial = pull.times_plus(twelfth / (denominator * denominator), virial);
        }
        let ([i, j], push) = (well.residues, virial * inverse);
        forces[i] = forces[i].plus(push, span);
        forces[j] = forces[j].minus(push, span);
    }
    energy
}
