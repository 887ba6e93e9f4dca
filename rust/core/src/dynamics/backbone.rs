//! The angle and dihedral terms, differentiated with respect to the bond vectors.

use super::real::{Real, Vector};
use super::topology::Topology;

/// ε/rad², without a factor of one half.
const ANGLE_STIFFNESS: f32 = 20.0;
/// Near the folding temperature, this gives 110° ± 18°, which spans helix and strand.
const FLEXIBLE_ANGLE: Angle = Angle {
    turn: 70.0_f32.to_radians(),
    stiffness: 6.0,
};
/// A dihedral is undefined where three residues are in line, and its force diverges there. So its
/// term fades to its mean once an angle's squared sine is below this, at 170°.
const FADE_SINE_SQUARED: f32 = 0.03;
const TINY: f32 = 1e-12;

#[derive(Debug, Clone, Copy)]
struct Angle {
    /// The angle between the two bond vectors, which is π minus the bond angle.
    turn: f32,
    stiffness: f32,
}

#[derive(Debug, Clone, Copy)]
struct Twist {
    cosine: f32,
    sine: f32,
    strength: f32,
}

/// The angles and dihedrals along one backbone of three residues or more.
#[derive(Debug, Clone)]
pub(super) struct Strand {
    residues: Vec<usize>,
    angles: Vec<Angle>,
    twists: Vec<Twist>,
}

impl Strand {
    pub fn new(native: &[Vector<f64>], residues: Vec<usize>, topology: &Topology) -> Self {
        let mut chain = Backbone::new(0.0, residues.len());
        chain.measure(&residues, native);
        let angle = |(index, triple): (usize, &[usize])| {
            let turn = Real::acos(chain.corners[index].cosine) as f32;
            // A ring's last corner is its first again.
            let is_repeated = index > 0 && triple[0] == residues[0];
            match (is_repeated, topology.any_disordered(triple)) {
                (true, _) => Angle {
                    turn,
                    stiffness: 0.0,
                },
                (_, true) => FLEXIBLE_ANGLE,
                _ => Angle {
                    turn,
                    stiffness: ANGLE_STIFFNESS,
                },
            }
        };
        let twist = |(index, quadruple): (usize, &[usize])| {
            let corners = &chain.corners[index..];
            let [cosine, sine] = dihedral(&chain.bonds[index], &corners[0], &corners[1]);
            Twist {
                cosine: cosine as f32,
                sine: sine as f32,
                strength: f32::from(!topology.any_disordered(quadruple)),
            }
        };
        Self {
            angles: residues.windows(3).enumerate().map(angle).collect(),
            twists: residues.windows(4).enumerate().map(twist).collect(),
            residues,
        }
    }
}

#[derive(Clone, Copy)]
struct Bond<R> {
    direction: Vector<R>,
    inverse_length: R,
}

/// Where two bonds meet.
#[derive(Clone, Copy)]
struct Corner<R> {
    /// The unit normal of the two bonds.
    normal: Vector<R>,
    cosine: R,
    inverse_sine: R,
    /// The factor on the two dihedrals that share this corner, and its derivative by `cosine`.
    fade: R,
    fade_slope: R,
    /// The derivative of the energy by `cosine`.
    bending: R,
    /// The derivatives of the energy by the dihedrals that end and that begin here.
    torques: [R; 2],
}

/// The cosine and sine of the dihedral that begins with `bond`.
#[inline(always)]
fn dihedral<R: Real>(bond: &Bond<R>, first: &Corner<R>, second: &Corner<R>) -> [R; 2] {
    let sine = bond.direction.dot(second.normal) * first.inverse_sine;
    [first.normal.dot(second.normal), sine]
}

/// Working space for one strand.
pub(super) struct Backbone<R> {
    zero: R,
    bonds: Vec<Bond<R>>,
    corners: Vec<Corner<R>>,
}

impl<R: Real> Backbone<R> {
    pub fn of(zero: R, strand: &Strand) -> Self {
        Self::new(zero, strand.residues.len())
    }

    fn new(zero: R, n_residues: usize) -> Self {
        let bond = Bond {
            direction: Vector::splat(zero),
            inverse_length: zero,
        };
        let corner = Corner {
            normal: Vector::splat(zero),
            cosine: zero,
            inverse_sine: zero,
            fade: zero,
            fade_slope: zero,
            bending: zero,
            torques: [zero; 2],
        };
        Self {
            zero,
            bonds: vec![bond; n_residues - 1],
            corners: vec![corner; n_residues - 2],
        }
    }

    /// Adds the forces and returns the energy.
    #[inline(always)]
    pub fn add_forces(
        &mut self,
        strand: &Strand,
        positions: &[Vector<R>],
        forces: &mut [Vector<R>],
    ) -> R {
        self.measure(&strand.residues, positions);
        let energy = self.bend(&strand.angles) + self.twist(&strand.twists);
        self.spread(&strand.residues, forces);
        energy
    }

    #[inline(always)]
    fn measure(&mut self, residues: &[usize], positions: &[Vector<R>]) {
        let (one, tiny) = (self.zero.constant(1.0), self.zero.constant(TINY));
        for (bond, ends) in self.bonds.iter_mut().zip(residues.windows(2)) {
            let span = positions[ends[1]] - positions[ends[0]];
            bond.inverse_length = one / span.dot(span).max(tiny).sqrt();
            bond.direction = span * bond.inverse_length;
        }
        for (corner, bonds) in self.corners.iter_mut().zip(self.bonds.windows(2)) {
            let normal = bonds[0].direction.cross(bonds[1].direction);
            let sine_squared = normal.dot(normal).max(tiny);
            corner.cosine = bonds[0].direction.dot(bonds[1].direction);
            corner.inverse_sine = one / sine_squared.sqrt();
            corner.normal = normal * corner.inverse_sine;
            let depth = one - sine_squared.scaled(1.0 / FADE_SINE_SQUARED).min(one);
            corner.fade = depth.times_from(depth, one);
            corner.fade_slope = depth * corner.cosine.scaled(-4.0 / FADE_SINE_SQUARED);
        }
    }

    #[inline(always)]
    fn bend(&mut self, angles: &[Angle]) -> R {
        let mut energy = self.zero;
        for (corner, angle) in self.corners.iter_mut().zip(angles) {
            let strain = corner.cosine.acos() - energy.constant(angle.turn);
            corner.bending = strain.scaled(-2.0 * angle.stiffness) * corner.inverse_sine;
            energy = strain.scaled(angle.stiffness).times_plus(strain, energy);
        }
        energy
    }

    /// (1 − cos Δ) + ½ (1 − cos 3Δ) is 3/2 + cos Δ (½ − 2 cos² Δ).
    #[inline(always)]
    fn twist(&mut self, twists: &[Twist]) -> R {
        let (zero, mut energy) = (self.zero, self.zero);
        for (index, (bond, twist)) in self.bonds.iter().zip(twists).enumerate() {
            let [first, second, ..] = &mut self.corners[index..] else {
                break;
            };
            let [cosine, sine] = dihedral(bond, first, second);
            let native_cosine = zero.constant(twist.cosine);
            let native_sine = zero.constant(twist.sine);
            let cos_strain = cosine.times_plus(native_cosine, sine * native_sine);
            let sin_strain = cosine.times_from(native_sine, sine * native_cosine);
            let square = cos_strain * cos_strain;
            let wave = square.times_from(zero.constant(2.0), zero.constant(0.5));
            let wave = wave * cos_strain.scaled(twist.strength);
            let slope = square.times_plus(zero.constant(6.0), zero.constant(-0.5));
            let slope = slope * sin_strain.scaled(twist.strength);
            let fade = first.fade * second.fade;
            energy = fade.times_plus(wave, energy + zero.constant(1.5 * twist.strength));
            first.torques[1] = slope * fade;
            second.torques[0] = slope * fade;
            first.bending = (wave * second.fade).times_plus(first.fade_slope, first.bending);
            second.bending = (wave * first.fade).times_plus(second.fade_slope, second.bending);
        }
        energy
    }

    /// The force on a residue is the gradient by the bond after it less that by the bond before.
    #[inline(always)]
    fn spread(&self, residues: &[usize], forces: &mut [Vector<R>]) {
        let mut previous = Vector::splat(self.zero);
        let mut from_last_corner = previous;
        for (index, (bond, &residue)) in self.bonds.iter().zip(residues).enumerate() {
            let mut turning = from_last_corner;
            if let Some(corner) = self.corners.get(index) {
                let (this, next) = (bond.direction, self.bonds[index + 1].direction);
                let [ending, beginning] = corner.torques;
                let cosine = corner.cosine;
                let this_torque = cosine.times_from(ending, beginning) * corner.inverse_sine;
                let next_torque = cosine.times_from(beginning, ending) * corner.inverse_sine;
                turning = turning
                    .plus(this_torque, corner.normal)
                    .plus(corner.bending, next.minus(cosine, this));
                from_last_corner =
                    (corner.normal * next_torque).plus(corner.bending, this.minus(cosine, next));
            }
            let gradient = turning * bond.inverse_length;
            forces[residue] += gradient - previous;
            previous = gradient;
        }
        forces[residues[self.bonds.len()]] -= previous;
    }
}
