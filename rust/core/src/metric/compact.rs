//! The kernel for the hops of long chains, whose profiles outgrow every cache.
//!
//! Hops stay in memory at a quarter of the size, and a block is widened only while it is in use.

use super::blocked::{Kernel, PANEL, TILE};
use super::ratio::{self, BLOCK, Line, Ratios};
use crate::simd;

/// From this length on, memory limits [`Ratios`] more than arithmetic does.
pub(super) const MIN_RESIDUES: usize = 128;

pub(super) struct Compact(pub Ratios);

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Hops<const N: usize>([u16; N]);

impl<const N: usize> Default for Hops<N> {
    fn default() -> Self {
        Self([1; N])
    }
}

#[derive(Clone)]
pub(super) struct Columns([Hops<PANEL>; BLOCK]);

impl Default for Columns {
    fn default() -> Self {
        Self([Hops::default(); BLOCK])
    }
}

impl Kernel for Compact {
    const BLOCK: usize = BLOCK;
    type Row = Hops<BLOCK>;
    type Columns = Columns;

    #[inline(always)]
    fn set_row(row: &mut Self::Row, lengths: &[f32]) {
        for (hops, &length) in row.0.iter_mut().zip(lengths) {
            *hops = whole(length);
        }
    }

    fn set_column(columns: &mut Columns, column: usize, lengths: &[f32]) {
        for (line, &length) in columns.0.iter_mut().zip(lengths) {
            line.0[column] = whole(length);
        }
    }

    fn add_terms(
        &self,
        rows: &[Self::Row],
        columns: &Columns,
        n_pairs: usize,
        sums: &mut [[f64; PANEL]],
    ) {
        simd::vectorised(
            #[inline(always)]
            || {
                let mut wide_columns = ratio::Columns::default();
                for (line, hops) in wide_columns.0.iter_mut().zip(&columns.0) {
                    line.widen(&hops.0);
                }
                let mut tile = [Line::default(); TILE];
                for (rows, sums) in rows.chunks(TILE).zip(sums.chunks_mut(TILE)) {
                    for (line, hops) in tile.iter_mut().zip(rows) {
                        line.widen(&hops.0);
                    }
                    self.0.add_terms(&tile, &wide_columns, n_pairs, sums);
                }
            },
        );
    }
}

/// A whole number, read off the mantissa, as a saturating cast does not vectorise.
#[inline(always)]
pub(super) fn whole(length: f32) -> u16 {
    (length + (1 << 23) as f32).to_bits() as u16
}
