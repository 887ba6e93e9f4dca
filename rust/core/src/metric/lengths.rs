//! The per-pair lengths that the SCH formula compares.

use std::ops::Range;

use super::profiles::Profiles;
use crate::hops::PairHops;
use crate::maps::{ContactMaps, check_cutoff};
use crate::pairs::{self, SquaredDistances};
use crate::{Interrupt, Point, Result, simd};

/// A continuous stand-in for the hops of a pair of residues at Cα distance `r`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Lengths {
    /// The shortest way over edges of length `max(1, (r / cutoff)²)`, which join all pairs.
    SoftHops {
        /// The distance up to which an edge is one hop.
        cutoff_nm: f32,
    },
    /// `r` itself.
    Distances,
}

/// Bounds every length, so that products of lengths and their reciprocals stay finite.
const LONGEST: f32 = 1e9;
/// No two Cα atoms of a sound chain are this close.
const SHORTEST_NM: f32 = 0.1;

impl Lengths {
    pub(super) fn check(self) -> Result<()> {
        match self {
            Self::SoftHops { cutoff_nm } => check_cutoff(cutoff_nm),
            Self::Distances => Ok(()),
        }
    }
}

impl Profiles for ContactMaps<&[u64]> {
    type Scratch = PairHops;

    fn len(&self) -> usize {
        ContactMaps::len(self)
    }

    fn write(
        &self,
        range: Range<usize>,
        scratch: &mut PairHops,
        out: &mut [f32],
        interrupt: &Interrupt,
    ) -> Result<()> {
        scratch.write(&self.slice(range), out, interrupt)
    }
}

pub(super) struct Frames<'a> {
    pub positions: &'a [Point],
    pub n_residues: usize,
    pub lengths: Lengths,
}

impl Profiles for Frames<'_> {
    type Scratch = SquaredDistances;

    fn len(&self) -> usize {
        self.positions.len() / self.n_residues
    }

    fn write(
        &self,
        range: Range<usize>,
        buffer: &mut Self::Scratch,
        out: &mut [f32],
        interrupt: &Interrupt,
    ) -> Result<()> {
        let n = self.n_residues;
        let frames = self.positions[range.start * n..range.end * n].chunks_exact(n);
        simd::vectorised(
            #[inline(always)]
            || {
                for (frame, out) in frames.zip(out.chunks_exact_mut(pairs::count(n))) {
                    let values = out.iter_mut().zip(buffer.of(frame));
                    match self.lengths {
                        Lengths::Distances => {
                            for (length, square) in values {
                                *length = square.sqrt().clamp(SHORTEST_NM, LONGEST);
                            }
                        }
                        Lengths::SoftHops { cutoff_nm } => {
                            let scale = (cutoff_nm * cutoff_nm).recip().min(LONGEST);
                            for (length, square) in values {
                                *length = (*square * scale).clamp(1.0, LONGEST);
                            }
                            shorten(out, n, interrupt)?;
                        }
                    }
                }
                Ok(())
            },
        )
    }
}

/// Floyd-Warshall on edge lengths in pair order.
#[inline(always)]
fn shorten(lengths: &mut [f32], n_residues: usize, interrupt: &Interrupt) -> Result<()> {
    let mut pivot = vec![0.0_f32; n_residues];
    for via in 0..n_residues {
        interrupt.check()?;
        for (i, leg) in pivot.iter_mut().enumerate() {
            *leg = if i == via {
                0.0
            } else {
                lengths[pairs::index(i, via)]
            };
        }
        for (i, &first_leg) in pivot.iter().enumerate() {
            for (length, second_leg) in lengths[pairs::count(i)..][..i].iter_mut().zip(&pivot) {
                let detour = first_leg + second_leg;
                *length = if detour < *length { detour } else { *length };
            }
        }
    }
    Ok(())
}
