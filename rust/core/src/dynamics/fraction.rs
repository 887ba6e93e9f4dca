//! Q, the fraction of native contacts that is formed, and an umbrella on it.

use super::real::{Real, Vector};
use crate::native::REACH;

/// Pairs count as no farther apart than ten times their reach, so that no power underflows.
const MOST_SQUARED_RATIO: f32 = 100.0;

/// A bias on Q: its energies in ε at evenly spaced Q from 0 to [`Umbrella::TOP`]. It is linear
/// between them and flat beyond, and an empty one is no bias.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Umbrella<'a>(pub &'a [f32]);

impl Umbrella<'_> {
    /// The value of Q of the last energy.
    pub const TOP: f32 = 1.1;

    #[inline(always)]
    pub(super) fn slope(self, q: f32) -> f32 {
        let density = self.0.len().saturating_sub(1) as f32 / Self::TOP;
        match self.0.get((q * density) as usize..) {
            Some([low, high, ..]) => (high - low) * density,
            _ => 0.0,
        }
    }
}

/// The mean over some pairs of 1 / (1 + (r / 1.3 r₀)¹²), scaled to 1 in the native structure.
#[derive(Debug, Clone)]
pub(super) struct Fraction {
    /// Each with the inverse square of its reach.
    pairs: Vec<([usize; 2], f32)>,
    scale: f32,
}

impl Fraction {
    pub fn new(native: &[Vector<f64>], pairs: &[[usize; 2]]) -> Self {
        let with_reach = |&[i, j]: &[usize; 2]| {
            let span = native[i] - native[j];
            ([i, j], (span.dot(span) as f32 * REACH * REACH).recip())
        };
        Self {
            pairs: pairs.iter().map(with_reach).collect(),
            scale: (1.0 + REACH.powi(-12)) / pairs.len().max(1) as f32,
        }
    }

    pub fn n_pairs(&self) -> usize {
        self.pairs.len()
    }

    #[inline(always)]
    pub fn of<R: Real>(&self, positions: &[Vector<R>]) -> R {
        let mut sum = positions[0].0.constant(0.0);
        for &([i, j], inverse_square) in &self.pairs {
            sum = sum + formed(positions[i] - positions[j], inverse_square).0;
        }
        sum.scaled(self.scale)
    }

    /// Adds the forces of a bias with the slope `bias(Q)`. `slopes` is working space for each pair.
    #[inline(always)]
    pub fn add_forces<R: Real>(
        &self,
        bias: impl FnOnce(R) -> R,
        positions: &[Vector<R>],
        slopes: &mut [R],
        forces: &mut [Vector<R>],
    ) {
        let forces = &mut forces[..positions.len()];
        let mut sum = positions[0].0.constant(0.0);
        for (&([i, j], inverse_square), slope) in self.pairs.iter().zip(&mut *slopes) {
            let (share, tenth) = formed(positions[i] - positions[j], inverse_square);
            sum = sum + share;
            *slope = tenth.scaled(inverse_square) * share * share;
        }
        let pull = bias(sum.scaled(self.scale)).scaled(12.0 * self.scale);
        for (&([i, j], _), &slope) in self.pairs.iter().zip(&*slopes) {
            let (span, push) = (positions[i] - positions[j], pull * slope);
            forces[i] = forces[i].plus(push, span);
            forces[j] = forces[j].minus(push, span);
        }
    }
}

/// How far a pair is formed, and the tenth power of its length over its reach.
#[inline(always)]
fn formed<R: Real>(span: Vector<R>, inverse_square: f32) -> (R, R) {
    let second = span.dot(span).scaled(inverse_square);
    let (one, most) = (second.constant(1.0), second.constant(MOST_SQUARED_RATIO));
    let second = second.min(most);
    let fourth = second * second;
    let tenth = fourth * fourth * second;
    (one / tenth.times_plus(second, one), tenth)
}
