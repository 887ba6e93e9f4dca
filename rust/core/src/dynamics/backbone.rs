//! The bond, angle and dihedral terms, differentiated with respect to the bond vectors.

use super::real::{Real, Vector};

/// ε/nm², without a factor of one half.
const BOND_STIFFNESS: f32 = 10_000.0;
/// ε/rad², without a factor of one half.
const ANGLE_STIFFNESS: f32 = 20.0;
/// A dihedral is undefined where three residues are in line, and its force diverges there. So its
/// term fades to its mean once an angle's squared sine is below this, at 170°.
const FADE_SINE_SQUARED: f32 = 0.03;
const TINY: f32 = 1e-12;

/// The native internal coordinates.
#[derive(Debug, Clone)]
pub(super) struct Geometry {
    lengths: Vec<f32>,
    /// The angle between consecutive bond vectors, which is π minus the bond angle.
    turns: Vec<f32>,
    /// The cosine and sine of each dihedral.
    twists: Vec<[f32; 2]>,
}

impl Geometry {
    pub fn of(native: &[Vector<f64>]) -> Self {
        let mut chain = Backbone::new(0.0, native.len());
        chain.measure(native);
        let twist = |(bond, corners): (&Bond<f64>, &[Corner<f64>])| {
            dihedral(bond, &corners[0], &corners[1]).map(|value| value as f32)
        };
        let corners = &chain.corners;
        Self {
            lengths: chain.bonds.iter().map(|bond| bond.length as f32).collect(),
            turns: corners
                .iter()
                .map(|corner| Real::acos(corner.cosine) as f32)
                .collect(),
            twists: chain
                .bonds
                .iter()
                .zip(corners.windows(2))
                .map(twist)
                .collect(),
        }
    }
}

#[derive(Clone, Copy)]
struct Bond<R> {
    direction: Vector<R>,
    length: R,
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

/// Working space for the bonded terms of one chain.
pub(super) struct Backbone<R> {
    zero: R,
    bonds: Vec<Bond<R>>,
    corners: Vec<Corner<R>>,
}

impl<R: Real> Backbone<R> {
    pub fn new(zero: R, n_residues: usize) -> Self {
        let bond = Bond {
            direction: Vector::splat(zero),
            length: zero,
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

    /// Overwrites `forces` with those of the bonded terms, and returns their energy.
    #[inline(always)]
    pub fn set_forces(
        &mut self,
        native: &Geometry,
        positions: &[Vector<R>],
        forces: &mut [Vector<R>],
    ) -> R {
        self.measure(positions);
        let angular = self.bend(native) + self.twist(native);
        angular + self.stretch_and_spread(native, forces)
    }

    #[inline(always)]
    fn measure(&mut self, positions: &[Vector<R>]) {
        let (one, tiny) = (self.zero.constant(1.0), self.zero.constant(TINY));
        for (bond, ends) in self.bonds.iter_mut().zip(positions.windows(2)) {
            let span = ends[1] - ends[0];
            bond.length = span.dot(span).max(tiny).sqrt();
            bond.inverse_length = one / bond.length;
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
    fn bend(&mut self, native: &Geometry) -> R {
        let mut squares = self.zero;
        for (corner, &turn) in self.corners.iter_mut().zip(&native.turns) {
            let strain = corner.cosine.acos() - squares.constant(turn);
            corner.bending = strain.scaled(-2.0 * ANGLE_STIFFNESS) * corner.inverse_sine;
            squares = strain.times_plus(strain, squares);
        }
        squares.scaled(ANGLE_STIFFNESS)
    }

    /// (1 − cos Δ) + ½ (1 − cos 3Δ) is 3/2 + cos Δ (½ − 2 cos² Δ).
    #[inline(always)]
    fn twist(&mut self, native: &Geometry) -> R {
        let zero = self.zero;
        let mut energy = zero.constant(1.5 * native.twists.len() as f32);
        for (index, (bond, twist)) in self.bonds.iter().zip(&native.twists).enumerate() {
            let [first, second, ..] = &mut self.corners[index..] else {
                break;
            };
            let [cosine, sine] = dihedral(bond, first, second);
            let (native_cosine, native_sine) = (zero.constant(twist[0]), zero.constant(twist[1]));
            let cos_strain = cosine.times_plus(native_cosine, sine * native_sine);
            let sin_strain = cosine.times_from(native_sine, sine * native_cosine);
            let square = cos_strain * cos_strain;
            let wave = cos_strain * square.times_from(zero.constant(2.0), zero.constant(0.5));
            let slope = sin_strain * square.times_plus(zero.constant(6.0), zero.constant(-0.5));
            let fade = first.fade * second.fade;
            energy = fade.times_plus(wave, energy);
            first.torques[1] = slope * fade;
            second.torques[0] = slope * fade;
            first.bending = (wave * second.fade).times_plus(first.fade_slope, first.bending);
            second.bending = (wave * first.fade).times_plus(second.fade_slope, second.bending);
        }
        energy
    }

    /// The force on a residue is the gradient by the bond after it less that by the bond before.
    #[inline(always)]
    fn stretch_and_spread(&self, native: &Geometry, forces: &mut [Vector<R>]) -> R {
        let mut squares = self.zero;
        let mut previous = Vector::splat(self.zero);
        let mut from_last_corner = previous;
        for (index, (bond, &length)) in self.bonds.iter().zip(&native.lengths).enumerate() {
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
            let strain = bond.length - squares.constant(length);
            squares = strain.times_plus(strain, squares);
            let tension = strain.scaled(2.0 * BOND_STIFFNESS);
            let gradient = (turning * bond.inverse_length).plus(tension, bond.direction);
            forces[index] = gradient - previous;
            previous = gradient;
        }
        forces[self.bonds.len()] = Vector::splat(self.zero) - previous;
        squares.scaled(BOND_STIFFNESS)
    }
}
