//! The (0.4 nm / r)¹² repulsion of the pairs that are not native contacts.

use super::contacts::MIN_SQUARED_DISTANCE;
use super::model::{GoModel, MIN_SEPARATION};
use super::real::{Real, Vector};
use crate::pairs;

const RADIUS: f32 = 0.4;
/// The repulsion is 2e-5 ε here, and exactly zero beyond. So listing a far pair for the sake of
/// one lane changes no bit of another.
const CUTOFF: f32 = 1.0;
const SKIN: f32 = 0.4;

/// A Verlet list: the repulsive pairs that are near in at least one lane.
pub(super) struct Neighbours<R> {
    partners: Vec<u16>,
    /// Where each residue's partners end.
    ends: Vec<usize>,
    /// The positions for which the list was made.
    anchors: Vec<Vector<R>>,
}

impl<R: Real> Neighbours<R> {
    #[inline(always)]
    pub fn new(model: &GoModel, positions: &[Vector<R>]) -> Self {
        let mut neighbours = Self {
            partners: vec![0; pairs::count(positions.len())],
            ends: vec![0; positions.len()],
            anchors: positions.to_vec(),
        };
        neighbours.list(model);
        neighbours
    }

    /// Lists the pairs again if an unlisted one may have come within the cutoff.
    #[inline(always)]
    pub fn update(&mut self, model: &GoModel, positions: &[Vector<R>]) {
        let mut farthest = positions[0].0.constant(0.0);
        for (&position, &anchor) in positions.iter().zip(&self.anchors) {
            let shift = position - anchor;
            farthest = farthest.max(shift.dot(shift));
        }
        if farthest.constant(SKIN * SKIN / 4.0).any_below(farthest) {
            self.anchors.copy_from_slice(positions);
            self.list(model);
        }
    }

    #[inline(always)]
    fn list(&mut self, model: &GoModel) {
        let reach = self.anchors[0].0.constant((CUTOFF + SKIN).powi(2));
        let mut count = 0;
        for (i, &here) in self.anchors.iter().enumerate() {
            let row = &model.repels[pairs::count(i)..][..(i + 1).saturating_sub(MIN_SEPARATION)];
            for (j, (&there, &repels)) in self.anchors.iter().zip(row).enumerate() {
                let span = here - there;
                // Always writing, and keeping some, avoids a branch that cannot be predicted.
                self.partners[count] = j as u16;
                count += usize::from(repels & span.dot(span).any_below(reach));
            }
            self.ends[i] = count;
        }
    }

    /// Adds the repulsive forces and returns their energy.
    #[inline(always)]
    pub fn add_forces(&self, positions: &[Vector<R>], forces: &mut [Vector<R>]) -> R {
        let forces = &mut forces[..positions.len()];
        let zero = positions[0].0.constant(0.0);
        // With this numerator, the seventh power of the quotient is the force over the distance.
        let numerator = (12.0 * f64::from(RADIUS).powi(12)).powf(1.0 / 7.0) as f32;
        let (mut virial, mut begin) = (zero, 0);
        for (i, (&here, &end)) in positions.iter().zip(&self.ends).enumerate() {
            let mut total = Vector::splat(zero);
            for &j in &self.partners[begin..end] {
                let j = usize::from(j);
                let span = here - positions[j];
                let square = span.dot(span).max(zero.constant(MIN_SQUARED_DISTANCE));
                let first = zero.constant(numerator) / square;
                let first = square.below(zero.constant(CUTOFF * CUTOFF), first);
                let third = first * first * first;
                let push = third * third * first;
                virial = push.times_plus(square, virial);
                total = total.plus(push, span);
                forces[j] = forces[j].minus(push, span);
            }
            forces[i] += total;
            begin = end;
        }
        virial.scaled(1.0 / 12.0)
    }
}
