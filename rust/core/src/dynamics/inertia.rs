//! Masses under which long stretches of chain are light, and single bonds heavy (Bennett,
//! J. Comput. Phys. 19, 267, 1975). They change how fast a run moves, and not its equilibrium.
//!
//! With the cohesion ρ, the inverse mass matrix is ρ^|i − j|. Its diagonal is 1, so two distant
//! residues collide as they do with plain masses, and with the same error from the time step.
//!
//! That matrix is C Cᵀ, where C is a running mean along the chain. The integrator keeps velocities
//! of unit mass, which forces change through Cᵀ and which move the residues through C.

use super::real::{Real, Vector};

/// Walkers pass about as often from 0.5 to 0.7. Beyond that, dihedrals turn too slowly.
const COHESION: f32 = 0.6;

/// One pass along the chain, by either C or Cᵀ. With plain masses both change nothing.
#[derive(Clone, Copy)]
pub(super) struct Inertia<R> {
    cohesion: R,
    /// √(1 − ρ²)
    own: R,
    sum: Vector<R>,
}

impl<R: Real> Inertia<R> {
    #[inline(always)]
    pub fn new(any: R, is_light: bool) -> Self {
        let cohesion = if is_light { COHESION } else { 0.0 };
        Self {
            cohesion: any.constant(cohesion),
            own: any.constant((1.0 - cohesion * cohesion).sqrt()),
            sum: Vector::splat(any.constant(0.0)),
        }
    }

    /// The change of velocity `i`, given the impulse on each residue from the last to the first.
    #[inline(always)]
    pub fn kick(&mut self, i: usize, impulse: Vector<R>) -> Vector<R> {
        self.sum = impulse.plus(self.cohesion, self.sum);
        self.share(i, self.sum)
    }

    /// The move of residue `i`, given each velocity times a time from the first to the last.
    #[inline(always)]
    pub fn drift(&mut self, i: usize, step: Vector<R>) -> Vector<R> {
        self.sum = self.share(i, step).plus(self.cohesion, self.sum);
        self.sum
    }

    #[inline(always)]
    fn share(&self, i: usize, vector: Vector<R>) -> Vector<R> {
        if i == 0 { vector } else { vector * self.own }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impulse_moves_each_residue_by_a_power_of_the_cohesion() {
        const N: usize = 7;
        for pushed in 0..N {
            let [mut kicks, mut moves] = [Inertia::new(0.0_f64, true); 2];
            let mut velocities = [Vector::splat(0.0); N];
            for i in (0..N).rev() {
                velocities[i] = kicks.kick(i, Vector::splat(f64::from(i == pushed)));
            }
            for (i, &velocity) in velocities.iter().enumerate() {
                let wanted = f64::from(COHESION).powi(i.abs_diff(pushed) as i32);
                assert!((moves.drift(i, velocity).0 - wanted).abs() < 1e-6);
            }
        }
    }
}
