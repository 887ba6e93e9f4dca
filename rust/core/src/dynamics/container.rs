//! The wall that keeps several molecules at a concentration.

use super::real::{Real, Vector};

/// ε/nm², without a factor of one half.
const STIFFNESS: f32 = 200.0;

/// A sphere about the centre of the first molecule, which holds the centre of every other.
/// Acting on centres alone, it favours no conformation.
#[derive(Debug, Clone)]
pub(super) struct Container {
    pub molecules: Vec<Vec<usize>>,
    pub radius: f32,
}

impl Container {
    /// Adds the forces and returns the energy.
    #[inline(always)]
    pub fn add_forces<R: Real>(&self, positions: &[Vector<R>], forces: &mut [Vector<R>]) -> R {
        let (first, mut energy) = (&self.molecules[0], positions[0].0.constant(0.0));
        let (middle, radius) = (centre(first, positions), energy.constant(self.radius));
        for other in &self.molecules[1..] {
            let span = centre(other, positions) - middle;
            let distance = span.dot(span).sqrt().max(radius);
            let depth = distance - radius;
            energy = depth.scaled(STIFFNESS).times_plus(depth, energy);
            let force = span * (depth / distance);
            for (residues, sign) in [(first, 2.0), (other, -2.0)] {
                let share = energy.constant(sign * STIFFNESS / residues.len() as f32);
                for &i in residues {
                    forces[i] = forces[i].plus(share, force);
                }
            }
        }
        energy
    }
}

#[inline(always)]
fn centre<R: Real>(residues: &[usize], positions: &[Vector<R>]) -> Vector<R> {
    let mut sum = Vector::splat(positions[0].0.constant(0.0));
    for &i in residues {
        sum += positions[i];
    }
    sum * sum.0.constant(1.0 / residues.len() as f32)
}
