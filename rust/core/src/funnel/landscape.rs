//! The force of the funnel's potential.

use std::f32::consts::LOG2_E;

use crate::simd::exp2_of_negative;

/// The runs that advance together, one to a vector lane.
pub(super) const LANES: usize = 16;
/// The x and the y of a point in each lane.
pub(super) type Lanes = [[f32; LANES]; 2];

/// The term `height · exp(−sharpness · d²)` of the distance `d` from a point or a circle.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Well {
    /// Negative for a trap, positive for a barrier.
    pub height: f32,
    /// The inverse width, which is positive.
    pub sharpness: f32,
}

impl Well {
    /// The force is this times the displacement from the centre.
    #[inline(always)]
    fn push(self, distance_squared: f32) -> f32 {
        let gaussian = exp2_of_negative(-LOG2_E * self.sharpness * distance_squared);
        2.0 * self.sharpness * self.height * gaussian
    }
}

/// A harmonic bowl with a circular ridge and Gaussian wells: equation 6 of
/// doi:10.1021/acs.jcim.6c01905, whose native basin is one more well.
#[derive(Debug, Clone, PartialEq)]
pub struct Landscape {
    /// `A` in `A r²`.
    pub bowl: f32,
    /// The ridge's radius `r₀`, with its `S` and `k`.
    pub ridge: (f32, Well),
    /// Each well's centre, with its `D` and `β`.
    pub wells: Vec<([f32; 2], Well)>,
}

impl Landscape {
    #[inline(always)]
    pub(super) fn force(&self, [x, y]: &Lanes) -> Lanes {
        let [mut fx, mut fy] = [[0.0; LANES]; 2];
        let (ridge_radius, ridge) = self.ridge;
        for lane in 0..LANES {
            let radius = (x[lane] * x[lane] + y[lane] * y[lane] + f32::MIN_POSITIVE).sqrt();
            let beyond = radius - ridge_radius;
            let outward = ridge.push(beyond * beyond) * beyond / radius - 2.0 * self.bowl;
            (fx[lane], fy[lane]) = (outward * x[lane], outward * y[lane]);
        }
        for &(centre, well) in &self.wells {
            for lane in 0..LANES {
                let (dx, dy) = (x[lane] - centre[0], y[lane] - centre[1]);
                let push = well.push(dx * dx + dy * dy);
                fx[lane] += push * dx;
                fy[lane] += push * dy;
            }
        }
        [fx, fy]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_force_is_minus_the_gradient() {
        let well = |height, sharpness| Well { height, sharpness };
        let landscape = Landscape {
            bowl: 1.0,
            ridge: (2.0, well(30.0, 2.0)),
            wells: vec![([1.0, -0.5], well(-20.0, 3.0))],
        };
        let energy = |x: f64, y: f64| {
            x * x + y * y + 30.0 * (-2.0 * (x.hypot(y) - 2.0).powi(2)).exp()
                - 20.0 * (-3.0 * (x - 1.0).hypot(y + 0.5).powi(2)).exp()
        };
        let points: Lanes = [0.3, -0.2].map(|step| std::array::from_fn(|at| step * at as f32));
        let force = landscape.force(&points);
        for lane in 0..LANES {
            let (x, y, h) = (f64::from(points[0][lane]), f64::from(points[1][lane]), 1e-5);
            let fall = [
                energy(x - h, y) - energy(x + h, y),
                energy(x, y - h) - energy(x, y + h),
            ];
            for axis in 0..2 {
                assert!((f64::from(force[axis][lane]) - fall[axis] / (2.0 * h)).abs() < 1e-3);
            }
        }
    }
}
