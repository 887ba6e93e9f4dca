//! The many-to-many kernel of the SCH formula, blocked like a matrix product.
//!
//! `|a − b| / max(a, b) = 1 − min(a, b) · min(1/a, 1/b)`, so with the reciprocals stored a term is
//! two minima and one multiply-add, and no division.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::check_output;
use crate::{Interrupt, Result, pairs, simd};

/// Conformations, each of which has a profile: one positive length for each pair of residues.
pub(super) trait Profiles: Sync {
    type Scratch: Default;

    fn len(&self) -> usize;

    fn write(
        &self,
        range: Range<usize>,
        scratch: &mut Self::Scratch,
        out: &mut [f32],
    ) -> Result<()>;
}

/// The columns that are compared at once.
const PANEL: usize = 64;
/// The rows that are compared at once.
const TILE: usize = 4;
/// Terms summed in single precision. So few keep the rounding of each below 4e-6.
const BLOCK: usize = 64;
/// A sum that starts here rounds `a · (1/a)` to exactly 1, so equal profiles give exactly 0.
const START: f32 = 4.0;
/// The memory for the columns' profiles; more columns are taken in several rounds.
const COLUMN_BYTES: usize = 256 << 20;
/// The memory of each thread for its rows' profiles.
const ROW_BYTES: usize = 32 << 20;

/// The lengths of one pair in a panel's columns, and their reciprocals.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Entry {
    lengths: [f32; PANEL],
    reciprocals: [f32; PANEL],
}

pub(super) fn matrix<P: Profiles>(
    rows: &P,
    columns: &P,
    n_residues: usize,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    check_output(out.len(), rows.len(), columns.len())?;
    let n_pairs = pairs::count(n_residues);
    let scale = 2.0 / (n_residues * n_residues) as f64;
    let round = (COLUMN_BYTES / (n_pairs * size_of::<Entry>())).max(1) * PANEL;
    let batch = (ROW_BYTES / (n_pairs * 8 * TILE)).clamp(1, 64 / TILE) * TILE;
    for first in (0..columns.len()).step_by(round) {
        let range = first..columns.len().min(first + round);
        let panels = pack(columns, range.clone(), n_pairs, batch, interrupt)?;
        out.par_chunks_mut(batch * columns.len())
            .enumerate()
            .try_for_each_init(
                <(P::Scratch, Rows)>::default,
                |(scratch, profiles), (index, out)| {
                    let start = index * batch;
                    profiles.load(rows, start..rows.len().min(start + batch), n_pairs, scratch)?;
                    for (panel, start) in panels.iter().zip(range.clone().step_by(PANEL)) {
                        let width = PANEL.min(range.end - start);
                        simd::arch().dispatch(Comparison {
                            rows: profiles,
                            panel,
                            width,
                        });
                        for (row, sums) in out.chunks_mut(columns.len()).zip(&profiles.sums) {
                            for (distance, sum) in row[start..][..width].iter_mut().zip(sums) {
                                *distance = (sum * scale) as f32;
                            }
                        }
                        interrupt.check()?;
                    }
                    Ok(())
                },
            )?;
    }
    Ok(())
}

fn pack<P: Profiles>(
    columns: &P,
    range: Range<usize>,
    n_pairs: usize,
    batch: usize,
    interrupt: &Interrupt,
) -> Result<Vec<Vec<Entry>>> {
    let starts = range.clone().into_par_iter().step_by(PANEL);
    let panels = starts.map_init(
        <(P::Scratch, Rows)>::default,
        |(scratch, profiles), start| {
            let mut panel = vec![
                Entry {
                    lengths: [1.0; PANEL],
                    reciprocals: [1.0; PANEL]
                };
                n_pairs
            ];
            let end = range.end.min(start + PANEL);
            for first in (start..end).step_by(batch) {
                let count = batch.min(end - first);
                profiles.load(columns, first..first + count, n_pairs, scratch)?;
                for (pair, entry) in panel.iter_mut().enumerate() {
                    for row in 0..count {
                        let (column, source) = (first - start + row, row * n_pairs + pair);
                        entry.lengths[column] = profiles.lengths[source];
                        entry.reciprocals[column] = profiles.reciprocals[source];
                    }
                }
                interrupt.check()?;
            }
            Ok(panel)
        },
    );
    panels.collect()
}

/// A batch of profiles, padded to whole tiles, and their sums against one panel.
#[derive(Default)]
struct Rows {
    lengths: Vec<f32>,
    reciprocals: Vec<f32>,
    sums: Vec<[f64; PANEL]>,
}

impl Rows {
    fn load<P: Profiles>(
        &mut self,
        source: &P,
        range: Range<usize>,
        n_pairs: usize,
        scratch: &mut P::Scratch,
    ) -> Result<()> {
        let padded = range.len().next_multiple_of(TILE);
        self.lengths.resize(padded * n_pairs, 1.0);
        self.reciprocals.resize(padded * n_pairs, 1.0);
        self.sums.resize(padded, [0.0; PANEL]);
        source.write(
            range.clone(),
            scratch,
            &mut self.lengths[..range.len() * n_pairs],
        )?;
        simd::vectorised(
            #[inline(always)]
            || {
                for (reciprocal, length) in self.reciprocals.iter_mut().zip(&self.lengths) {
                    *reciprocal = length.recip();
                }
            },
        );
        Ok(())
    }
}

/// Fills the rows' sums of `|a − b| / max(a, b)` against the first `width` columns of a panel.
struct Comparison<'a> {
    rows: &'a mut Rows,
    panel: &'a [Entry],
    width: usize,
}

impl WithSimd for Comparison<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // A tile's running sums, and the values that feed them, must fit in the registers.
        if S::REGISTER_COUNT >= 32 {
            self.run::<S, 4>(simd)
        } else {
            self.run::<S, 2>(simd)
        }
    }
}

impl Comparison<'_> {
    #[inline(always)]
    fn run<S: Simd, const VECTORS: usize>(self, simd: S) {
        let Rows {
            lengths,
            reciprocals,
            sums,
        } = self.rows;
        let n_pairs = self.panel.len();
        let strip = VECTORS * S::F32_LANES;
        sums.fill([0.0; PANEL]);
        for (block, entries) in self.panel.chunks(BLOCK).enumerate() {
            let all_equal = START + entries.len() as f32;
            for (tile, sums) in sums.as_chunks_mut::<TILE>().0.iter_mut().enumerate() {
                let mut rows = [(&lengths[..0], &reciprocals[..0]); TILE];
                for (row, slices) in rows.iter_mut().enumerate() {
                    let start = (tile * TILE + row) * n_pairs + block * BLOCK;
                    let count = entries.len();
                    *slices = (&lengths[start..][..count], &reciprocals[start..][..count]);
                }
                for first in (0..self.width).step_by(strip) {
                    let ratios = sum_ratios::<S, VECTORS>(simd, rows, entries, first);
                    for (sums, ratios) in sums.iter_mut().zip(&ratios) {
                        let ratios: &[f32] = bytemuck::cast_slice(ratios);
                        for (sum, ratio) in sums[first..][..strip].iter_mut().zip(ratios) {
                            *sum += f64::from(all_equal - ratio);
                        }
                    }
                }
            }
        }
    }
}

/// `START + Σ min(a, b) / max(a, b)` for a tile of rows and the columns from `first`.
#[inline(always)]
fn sum_ratios<S: Simd, const VECTORS: usize>(
    simd: S,
    rows: [(&[f32], &[f32]); TILE],
    entries: &[Entry],
    first: usize,
) -> [[S::f32s; VECTORS]; TILE] {
    let mut sums = [[simd.splat_f32s(START); VECTORS]; TILE];
    let columns = first..first + VECTORS * S::F32_LANES;
    for (pair, entry) in entries.iter().enumerate() {
        let lengths = S::as_simd_f32s(&entry.lengths[columns.clone()]).0;
        let reciprocals = S::as_simd_f32s(&entry.reciprocals[columns.clone()]).0;
        for (sums, row) in sums.iter_mut().zip(&rows) {
            let (length, reciprocal) = (simd.splat_f32s(row.0[pair]), simd.splat_f32s(row.1[pair]));
            for vector in 0..VECTORS {
                let shorter = least(simd, length, lengths[vector]);
                let over_longer = least(simd, reciprocal, reciprocals[vector]);
                sums[vector] = simd.mul_add_e_f32s(shorter, over_longer, sums[vector]);
            }
        }
    }
    sums
}

/// Positive floats order as their bits do, and more of a processor's pipes compare integers.
#[inline(always)]
fn least<S: Simd>(simd: S, a: S::f32s, b: S::f32s) -> S::f32s {
    let (a, b) = (simd.transmute_u32s_f32s(a), simd.transmute_u32s_f32s(b));
    simd.transmute_f32s_u32s(simd.min_u32s(a, b))
}
