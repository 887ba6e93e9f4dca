//! The parts of a metric that projects the distances of chosen pairs onto a few axes.
//!
//! Every sum runs in one fixed order. So, unlike BLAS, a row's result does not depend on the other
//! rows or on the threads.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::checks::check_output;
use super::ratio::{PANEL, TILE};
use crate::error::require;
use crate::{Interrupt, Point, Result, pairs, simd};

/// The rows that a thread takes at a time.
const BATCH: usize = 16 * TILE;

/// Writes the distance of each of the `chosen` pairs of residues, frame by frame, to `out`.
pub fn pair_distances(
    positions: &[Point],
    n_residues: usize,
    chosen: &[[u32; 2]],
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    let n_frames = pairs::check_frames(positions, n_residues)?;
    check_pairs(chosen, n_residues)?;
    check_output(out.len(), n_frames, chosen.len())?;
    let rows = out
        .par_chunks_mut(chosen.len())
        .zip(positions.par_chunks(n_residues));
    rows.with_min_len(BATCH).try_for_each(|(row, frame)| {
        for (square, &[i, j]) in row.iter_mut().zip(chosen) {
            let (a, b) = (frame[i as usize], frame[j as usize]);
            *square = (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2);
        }
        simd::vectorised(
            #[inline(always)]
            || row.iter_mut().for_each(|value| *value = value.sqrt()),
        );
        interrupt.check()
    })
}

fn check_pairs(chosen: &[[u32; 2]], n_residues: usize) -> Result<()> {
    let last = chosen.as_flattened().iter().max();
    require!(
        last.is_some_and(|&last| (last as usize) < n_residues),
        "expected at least one pair, and residues from 0 to below {n_residues}"
    );
    Ok(())
}

/// Coordinates that are linear in the logarithms of the distances of chosen pairs.
#[derive(Debug, Clone, Copy)]
pub struct LogProjection<'a> {
    /// The residues of each pair.
    pub pairs: &'a [[u32; 2]],
    /// Distances count as at least this.
    pub shortest_nm: f32,
    /// And as at most this, for each pair.
    pub longest_nm: &'a [f32],
    /// A weight for each pair, axis after axis.
    pub axes: &'a [f32],
}

impl LogProjection<'_> {
    /// Writes the coordinates of each frame to `out`.
    pub fn apply(
        self,
        positions: &[Point],
        n_residues: usize,
        out: &mut [f32],
        interrupt: &Interrupt,
    ) -> Result<()> {
        let (n_frames, dimension) = (
            pairs::check_frames(positions, n_residues)?,
            self.pairs.len(),
        );
        check_pairs(self.pairs, n_residues)?;
        require!(
            self.longest_nm.len() == dimension
                && !self.axes.is_empty()
                && self.axes.len().is_multiple_of(dimension),
            "{dimension} pairs need as many longest distances, and whole axes of as many weights"
        );
        let n_axes = self.axes.len() / dimension;
        check_output(out.len(), n_frames, n_axes)?;
        // Projections that were joined have no pair in common, so half of their weights are 0.
        let span = |tile: &[f32]| {
            let is_used = |&pair: &usize| tile.chunks(dimension).any(|axis| axis[pair] != 0.0);
            let last = (0..dimension).rfind(is_used).unwrap_or(0);
            (0..last).find(is_used).unwrap_or(last)..last + 1
        };
        let spans: Vec<_> = self.axes.chunks(TILE * dimension).map(span).collect();
        let lines = |count| vec![Line([0.0; PANEL]); count];
        let panels = positions
            .par_chunks(PANEL * n_residues)
            .zip(out.par_chunks_mut(PANEL * n_axes));
        panels.try_for_each_init(
            || {
                (
                    lines(3 * n_residues),
                    lines(dimension),
                    vec![0.0; n_axes * PANEL],
                )
            },
            |(coordinates, logs, sums), (frames, out)| {
                for (lane, frame) in frames.chunks(n_residues).enumerate() {
                    for (line, &value) in coordinates.iter_mut().zip(frame.as_flattened()) {
                        line.0[lane] = value;
                    }
                }
                simd::vectorised(
                    #[inline(always)]
                    || self.measure(coordinates.as_chunks().0, logs),
                );
                simd::arch().dispatch(Batch::<false> {
                    rows: self.axes,
                    spans: &spans,
                    lines: logs,
                    dimension,
                    out: sums,
                });
                for (lane, row) in out.chunks_mut(n_axes).enumerate() {
                    for (value, sums) in row.iter_mut().zip(sums.as_chunks::<PANEL>().0) {
                        *value = sums[lane];
                    }
                }
                interrupt.check()
            },
        )
    }

    /// The logarithms of a panel of frames, one to a lane.
    #[inline(always)]
    fn measure(self, residues: &[[Line; 3]], logs: &mut [Line]) {
        let least = self.shortest_nm * self.shortest_nm;
        for ((Line(logs), &[i, j]), longest) in logs.iter_mut().zip(self.pairs).zip(self.longest_nm)
        {
            let (a, b, most) = (
                &residues[i as usize],
                &residues[j as usize],
                longest * longest,
            );
            for (lane, log) in logs.iter_mut().enumerate() {
                let (x, y, z) = (
                    a[0].0[lane] - b[0].0[lane],
                    a[1].0[lane] - b[1].0[lane],
                    a[2].0[lane] - b[2].0[lane],
                );
                let square = x * x + y * y + z * z;
                let square = if square > least { square } else { least };
                *log = 0.5 * simd::ln(if square < most { square } else { most });
            }
        }
    }
}

/// Writes the dot product of every vector of `a` (rows) with every vector of `b` (columns) to
/// `out`. Each vector has `dimension` values.
pub fn dot_matrix(
    a: &[f32],
    b: &[f32],
    dimension: usize,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    matrix::<false>(a, b, dimension, out, interrupt)
}

/// Like [`dot_matrix`], for Euclidean distances. Equal vectors give exactly 0.
pub fn euclidean_matrix(
    a: &[f32],
    b: &[f32],
    dimension: usize,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    matrix::<true>(a, b, dimension, out, interrupt)
}

/// One coordinate of a panel of vectors.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([f32; PANEL]);

fn matrix<const EUCLIDEAN: bool>(
    a: &[f32],
    b: &[f32],
    dimension: usize,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    require!(
        dimension > 0 && a.len().is_multiple_of(dimension) && b.len().is_multiple_of(dimension),
        "{} and {} values are not whole vectors of {dimension}",
        a.len(),
        b.len()
    );
    let n_columns = b.len() / dimension;
    check_output(out.len(), a.len() / dimension, n_columns)?;
    if out.is_empty() {
        return Ok(());
    }
    let mut lines = vec![Line([0.0; PANEL]); n_columns.div_ceil(PANEL) * dimension];
    for (column, vector) in b.chunks(dimension).enumerate() {
        for (line, &value) in lines[column / PANEL * dimension..].iter_mut().zip(vector) {
            line.0[column % PANEL] = value;
        }
    }
    let batches = a
        .par_chunks(BATCH * dimension)
        .zip(out.par_chunks_mut(BATCH * n_columns));
    batches.try_for_each(|(rows, out)| {
        simd::arch().dispatch(Batch::<EUCLIDEAN> {
            rows,
            spans: &[],
            lines: &lines,
            dimension,
            out,
        });
        interrupt.check()
    })
}

struct Batch<'a, const EUCLIDEAN: bool> {
    rows: &'a [f32],
    /// For each tile of rows, the coordinates outside which it is 0, as far as that is known.
    spans: &'a [Range<usize>],
    lines: &'a [Line],
    dimension: usize,
    out: &'a mut [f32],
}

impl<const EUCLIDEAN: bool> WithSimd for Batch<'_, EUCLIDEAN> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if S::REGISTER_COUNT >= 32 {
            self.write::<S, 4>(simd)
        } else {
            self.write::<S, 2>(simd)
        }
    }
}

impl<const EUCLIDEAN: bool> Batch<'_, EUCLIDEAN> {
    #[inline(always)]
    fn write<S: Simd, const VECTORS: usize>(self, simd: S) {
        let (dimension, strip) = (self.dimension, VECTORS * S::F32_LANES);
        let n_rows = self.rows.len() / dimension;
        let n_columns = self.out.len() / n_rows;
        for first in (0..n_columns).step_by(strip) {
            let panel = &self.lines[first / PANEL * dimension..][..dimension];
            for top in (0..n_rows).step_by(TILE) {
                // A short last tile repeats the last row.
                let rows: [&[f32]; TILE] = std::array::from_fn(|row| {
                    &self.rows[(top + row).min(n_rows - 1) * dimension..][..dimension]
                });
                let used = self.spans.get(top / TILE).cloned().unwrap_or(0..dimension);
                let (rows, panel) = (rows.map(|row| &row[used.clone()]), &panel[used]);
                let sums = Self::sum::<S, VECTORS>(simd, rows, panel, first % PANEL);
                for (out, sums) in self.out[top * n_columns..].chunks_mut(n_columns).zip(&sums) {
                    let sums: &[f32] = bytemuck::cast_slice(sums);
                    for (value, &sum) in out[first..].iter_mut().zip(sums) {
                        *value = if EUCLIDEAN { sum.sqrt() } else { sum };
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn sum<S: Simd, const VECTORS: usize>(
        simd: S,
        rows: [&[f32]; TILE],
        panel: &[Line],
        first: usize,
    ) -> [[S::f32s; VECTORS]; TILE] {
        let mut sums = [[simd.splat_f32s(0.0); VECTORS]; TILE];
        for (axis, line) in panel.iter().enumerate() {
            let columns = S::as_simd_f32s(&line.0[first..][..VECTORS * S::F32_LANES]).0;
            for (sums, row) in sums.iter_mut().zip(rows) {
                let value = simd.splat_f32s(row[axis]);
                for (sum, &column) in sums.iter_mut().zip(columns) {
                    *sum = if EUCLIDEAN {
                        let gap = simd.sub_f32s(value, column);
                        simd.mul_add_e_f32s(gap, gap, *sum)
                    } else {
                        simd.mul_add_e_f32s(value, column, *sum)
                    };
                }
            }
        }
        sums
    }
}
