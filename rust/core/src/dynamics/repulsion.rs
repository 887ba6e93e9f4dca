//! The (0.4 nm / r)¹² repulsion of the pairs that are neither bonded nor native contacts.

use std::ops::Range;

use super::contacts::{WALL_HEIGHT, Walls};
use super::pair_list::PairList;
use super::real::{Real, Vector};

const RADIUS: f32 = 0.4;
/// How far beyond the range of the wall pairs are listed, for the forces and to choose those from.
const SKINS: [f32; 2] = [0.18, 1.0];

/// The repulsive pairs that are near in at least one lane.
pub(super) struct Neighbours<'a, R> {
    /// Whether each pair repels, in the order of [`pairs`](crate::pairs).
    repels: &'a [bool],
    /// The wall stops steepening at the start of this range, and is exactly zero from its end. So
    /// listing a far pair for the sake of one lane changes no bit of another.
    range: Range<f32>,
    /// Lasts a few steps, and is quick to choose again from `candidates`.
    near: PairList<R>,
    candidates: PairList<R>,
}

impl<'a, R: Real> Neighbours<'a, R> {
    pub fn new(repels: &'a [bool], walls: Walls, n_residues: usize) -> Self {
        // The repulsion is 2e-5 ε at 1 nm, and 0.001 ε at 0.7 nm.
        let range = match walls {
            Walls::Whole => 0.01..1.0,
            Walls::Thermal => RADIUS * WALL_HEIGHT.powf(-1.0 / 12.0)..0.7,
        };
        Self {
            repels,
            range,
            near: PairList::new(n_residues),
            candidates: PairList::new(n_residues),
        }
    }

    /// Lists the pairs again if an unlisted one may have come within range.
    #[inline(always)]
    fn update(&mut self, positions: &[Vector<R>]) {
        let [thin, thick] = SKINS;
        if self.near.has_moved(positions, thin) {
            if self.candidates.has_moved(positions, thick - thin) {
                self.candidates
                    .search(positions, self.repels, self.range.end + thick);
            }
            self.near
                .choose(positions, &self.candidates, self.range.end + thin);
        }
    }

    /// Adds the repulsive forces and returns their energy.
    #[inline(always)]
    pub fn add_forces(&mut self, positions: &[Vector<R>], forces: &mut [Vector<R>]) -> R {
        self.update(positions);
        let forces = &mut forces[..positions.len()];
        let zero = positions[0].0.constant(0.0);
        let nearest = zero.constant(self.range.start.powi(2));
        let cutoff = zero.constant(self.range.end.powi(2));
        // With this numerator, the seventh power of the quotient is the force over the distance.
        let numerator = (12.0 * f64::from(RADIUS).powi(12)).powf(1.0 / 7.0) as f32;
        let (mut virial, mut begin) = (zero, 0);
        for (i, (&here, &end)) in positions.iter().zip(&self.near.ends).enumerate() {
            let mut total = Vector::splat(zero);
            for &j in &self.near.partners[begin..end] {
                let j = usize::from(j);
                let span = here - positions[j];
                let square = span.dot(span).max(nearest);
                let first = square.below(cutoff, zero.constant(numerator) / square);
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
