//! The (0.4 nm / r)¹² repulsion of the pairs that are neither bonded nor native contacts.

use std::ops::Range;

use super::contacts::{WALL_HEIGHT, Walls};
use super::real::{Real, Vector};
use crate::pairs;

const RADIUS: f32 = 0.4;
/// So many residues in a row are passed over together when they are far away.
const GROUP: usize = 4;
/// In shorter chains, too few groups are far away in every lane.
const MOST_UNGROUPED: usize = 100;

/// A Verlet list: the repulsive pairs that are near in at least one lane.
pub(super) struct Neighbours<'a, R> {
    /// Whether each pair repels, in the order of [`pairs`].
    repels: &'a [bool],
    /// The wall stops steepening at the start of this range, and is exactly zero from its end. So
    /// listing a far pair for the sake of one lane changes no bit of another.
    range: Range<f32>,
    /// How far beyond the range pairs are listed.
    skin: f32,
    partners: Vec<u16>,
    /// Where each residue's partners end.
    ends: Vec<usize>,
    /// The positions for which the list was made, once it has been.
    anchors: Vec<Vector<R>>,
    /// The centre of each group, and the squared distance from it that its members can reach.
    spheres: Vec<(Vector<R>, R)>,
    /// Working space for the groups near one residue.
    near: Vec<usize>,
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
            // A thin skin lists few pairs, but often, and listing costs the square of the length.
            skin: 0.085 * (n_residues as f32).sqrt().sqrt(),
            partners: vec![0; repels.len() + 1],
            ends: vec![0; n_residues],
            anchors: Vec::new(),
            spheres: Vec::new(),
            near: vec![0; n_residues / GROUP],
        }
    }

    /// Lists the pairs again if an unlisted one may have come within range.
    #[inline(always)]
    fn update(&mut self, positions: &[Vector<R>]) {
        let mut farthest = positions[0].0.constant(0.0);
        for (&position, &anchor) in positions.iter().zip(&self.anchors) {
            let shift = position - anchor;
            farthest = farthest.max(shift.dot(shift));
        }
        let allowed = farthest.constant((self.skin / 2.0).powi(2));
        if self.anchors.is_empty() || allowed.any_below(farthest) {
            positions.clone_into(&mut self.anchors);
            if positions.len() > MOST_UNGROUPED {
                self.list_by_groups();
            } else {
                self.list();
            }
        }
    }

    #[inline(always)]
    fn list(&mut self) {
        let reach = (self.range.end + self.skin).powi(2);
        let (reach, mut count) = (self.anchors[0].0.constant(reach), 0);
        let (anchors, partners) = (&self.anchors[..], &mut self.partners[..]);
        for (i, (&here, end)) in anchors.iter().zip(&mut self.ends).enumerate() {
            let row = &self.repels[pairs::count(i)..][..i];
            for (j, (&there, &repels)) in anchors.iter().zip(row).enumerate() {
                let span = here - there;
                // Always writing, and keeping some, avoids a branch that cannot be predicted.
                partners[count] = j as u16;
                count += usize::from(repels & span.dot(span).any_below(reach));
            }
            *end = count;
        }
    }

    /// The same, without a look at the pairs of groups that are far away.
    #[inline(always)]
    fn list_by_groups(&mut self) {
        let (anchors, partners) = (&self.anchors[..], &mut self.partners[..]);
        let reach = anchors[0].0.constant(self.range.end + self.skin);
        let groups = anchors.as_chunks::<GROUP>().0;
        self.spheres.clear();
        for group in groups {
            let mut centre = group[1];
            centre += group[2];
            let (centre, mut widest) = (centre * reach.constant(0.5), reach.constant(0.0));
            for &member in group {
                widest = widest.max((member - centre).dot(member - centre));
            }
            let radius = widest.sqrt() + reach;
            self.spheres.push((centre, radius * radius));
        }
        let (reach, mut count) = (reach * reach, 0);
        for (i, (&here, end)) in anchors.iter().zip(&mut self.ends).enumerate() {
            let (rows, last) = self.repels[pairs::count(i)..][..i].as_chunks::<GROUP>();
            let mut n_near = 0;
            for (number, &(centre, square)) in self.spheres[..rows.len()].iter().enumerate() {
                self.near[n_near] = number;
                n_near += usize::from((here - centre).dot(here - centre).any_below(square));
            }
            for &number in &self.near[..n_near] {
                let (group, row) = (&groups[number], &rows[number]);
                for member in 0..GROUP {
                    let span = here - group[member];
                    partners[count] = (number * GROUP + member) as u16;
                    count += usize::from(row[member] & span.dot(span).any_below(reach));
                }
            }
            // Those of its own group are bonded to a residue, unless a chain ends there.
            for (member, _) in last.iter().enumerate().filter(|(_, repels)| **repels) {
                partners[count] = (rows.len() * GROUP + member) as u16;
                count += 1;
            }
            *end = count;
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
        for (i, (&here, &end)) in positions.iter().zip(&self.ends).enumerate() {
            let mut total = Vector::splat(zero);
            for &j in &self.partners[begin..end] {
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
