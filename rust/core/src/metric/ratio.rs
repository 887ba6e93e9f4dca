//! The kernel for continuous lengths.
//!
//! `|a − b| / max(a, b) = 1 − min(a, b) · min(1/a, 1/b)`, so with the reciprocals stored a term is
//! two minima and one multiply-add, and no division.

use pulp::{Simd, WithSimd};

use crate::simd;

/// The columns that are compared at once.
pub(super) const PANEL: usize = 64;
/// The rows that are compared at once.
pub(super) const TILE: usize = 4;
/// Terms summed in single precision. So few keep the rounding of each below 4e-6.
pub(super) const BLOCK: usize = 64;
/// A sum that starts here rounds `a · (1/a)` to exactly 1, so equal profiles give exactly 0.
const START: f32 = 4.0;

/// A block of one row. Rows and columns start with lengths of 1, so unused pairs add nothing.
pub(super) type Row = Line<BLOCK>;

/// The lengths of a row's pairs, or of one pair in a panel's columns, and their reciprocals.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line<const N: usize> {
    lengths: [f32; N],
    reciprocals: [f32; N],
}

impl<const N: usize> Default for Line<N> {
    fn default() -> Self {
        Self {
            lengths: [1.0; N],
            reciprocals: [1.0; N],
        }
    }
}

impl Row {
    #[inline(always)]
    pub(super) fn set(&mut self, lengths: &[f32]) {
        for (pair, &length) in lengths.iter().take(BLOCK).enumerate() {
            (self.lengths[pair], self.reciprocals[pair]) = (length, length.recip());
        }
    }
}

/// A block of a panel of columns.
#[derive(Clone)]
pub(super) struct Columns([Line<PANEL>; BLOCK]);

impl Default for Columns {
    fn default() -> Self {
        Self([Line::default(); BLOCK])
    }
}

impl Columns {
    pub(super) fn set(&mut self, column: usize, lengths: &[f32]) {
        for (line, &length) in self.0.iter_mut().zip(lengths) {
            (line.lengths[column], line.reciprocals[column]) = (length, length.recip());
        }
    }
}

/// Adds `|a − b| / max(a, b)` of the first `n_pairs` pairs, for whole tiles of rows, to `sums`.
pub(super) fn add_terms(
    rows: &[Row],
    columns: &Columns,
    n_pairs: usize,
    sums: &mut [[f64; PANEL]],
) {
    let columns = &columns.0[..n_pairs];
    simd::arch().dispatch(Terms {
        rows,
        columns,
        sums,
    });
}

struct Terms<'a> {
    rows: &'a [Line<BLOCK>],
    columns: &'a [Line<PANEL>],
    sums: &'a mut [[f64; PANEL]],
}

impl WithSimd for Terms<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // A tile's running sums, and the values that feed them, must fit in the registers.
        if S::REGISTER_COUNT >= 32 {
            self.add::<S, 4>(simd)
        } else {
            self.add::<S, 2>(simd)
        }
    }
}

impl Terms<'_> {
    #[inline(always)]
    fn add<S: Simd, const VECTORS: usize>(self, simd: S) {
        let strip = VECTORS * S::F32_LANES;
        let all_equal = START + self.columns.len() as f32;
        let tiles = self
            .rows
            .as_chunks()
            .0
            .iter()
            .zip(self.sums.as_chunks_mut::<TILE>().0);
        for (rows, sums) in tiles {
            for first in (0..PANEL / strip).map(|index| index * strip) {
                let ratios = sum_ratios::<S, VECTORS>(simd, rows, self.columns, first);
                for row in 0..TILE {
                    let ratios: &[f32] = bytemuck::cast_slice(&ratios[row]);
                    for (sum, ratio) in sums[row][first..][..strip].iter_mut().zip(ratios) {
                        *sum += f64::from(all_equal - ratio);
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
    rows: &[Line<BLOCK>; TILE],
    columns: &[Line<PANEL>],
    first: usize,
) -> [[S::f32s; VECTORS]; TILE] {
    let mut sums = [[simd.splat_f32s(START); VECTORS]; TILE];
    for (pair, line) in columns[..columns.len().min(BLOCK)].iter().enumerate() {
        let lengths = S::as_simd_f32s(&line.lengths[first..][..VECTORS * S::F32_LANES]).0;
        let reciprocals = S::as_simd_f32s(&line.reciprocals[first..][..VECTORS * S::F32_LANES]).0;
        for (sums, row) in sums.iter_mut().zip(rows) {
            let length = simd.splat_f32s(row.lengths[pair]);
            let reciprocal = simd.splat_f32s(row.reciprocals[pair]);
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
