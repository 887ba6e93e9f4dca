//! The many-to-many driver of the SCH formula, blocked like a matrix product.

use std::ops::Range;

use rayon::prelude::*;

use super::checks::check_output;
use super::direct;
use super::profiles::{COLUMN_BYTES, Profiles, ROW_BYTES, Reader};
use crate::{Error, Interrupt, Result, pairs, simd};

/// The columns that are compared at once.
pub(super) const PANEL: usize = 64;
/// The rows that are compared at once.
pub(super) const TILE: usize = 4;

/// A way to sum `|a − b| / max(a, b)` over one block of pairs.
pub(super) trait Kernel: Sync {
    /// The most pairs in a block.
    const BLOCK: usize;
    /// The longest length that it takes. [`matrix`] fails with [`Error::Limit`] at a longer one.
    const LONGEST: f32 = f32::INFINITY;
    /// A block of one row. Both sides start with lengths of 1, so unused pairs add nothing.
    type Row: Clone + Default;
    /// A block of a panel of columns.
    type Columns: Clone + Default + Send + Sync;

    fn set_row(row: &mut Self::Row, lengths: &[f32]);

    fn set_column(columns: &mut Self::Columns, column: usize, lengths: &[f32]);

    /// Adds the terms of the first `n_pairs` pairs, for whole tiles of rows, to `sums`.
    fn add_terms(
        &self,
        rows: &[Self::Row],
        columns: &Self::Columns,
        n_pairs: usize,
        sums: &mut [[f64; PANEL]],
    );
}

pub(super) fn matrix<K: Kernel, P: Profiles>(
    kernel: K,
    rows: &P,
    columns: &P,
    n_residues: usize,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    check_output(out.len(), rows.len(), columns.len())?;
    let n_pairs = pairs::count(n_residues);
    let n_blocks = n_pairs.div_ceil(K::BLOCK);
    let scale = 2.0 / (n_residues * n_residues) as f64;
    let round = COLUMN_BYTES / (n_blocks * size_of::<K::Columns>()) * PANEL;
    if round == 0 || rows.len().min(columns.len()) <= PANEL / 8 {
        return direct::matrix(rows, columns, n_residues, out, interrupt);
    }
    let row_bytes = n_blocks * size_of::<K::Row>() + n_pairs * size_of::<f32>();
    let batch = (ROW_BYTES / (row_bytes * TILE)).clamp(1, 64 / TILE) * TILE;
    for first in (0..columns.len()).step_by(round) {
        let range = first..columns.len().min(first + round);
        let panels = pack::<K, P>(columns, range.clone(), n_pairs, batch, interrupt)?;
        out.par_chunks_mut(batch * columns.len())
            .enumerate()
            .try_for_each_init(
                || {
                    (
                        Reader::new(rows, n_pairs, interrupt),
                        vec![K::Row::default(); n_blocks * batch],
                    )
                },
                |(reader, blocks), (index, out)| {
                    let n_rows = out.len() / columns.len();
                    let profiles = reader.read_for::<K>(index * batch..index * batch + n_rows)?;
                    spread::<K>(profiles, n_pairs, batch, blocks);
                    let sums = &mut [[0.0; PANEL]; 64][..n_rows.next_multiple_of(TILE)];
                    for (panel, start) in panels.iter().zip(range.clone().step_by(PANEL)) {
                        for (block, (rows, columns)) in blocks.chunks(batch).zip(panel).enumerate()
                        {
                            let n_pairs = K::BLOCK.min(n_pairs - block * K::BLOCK);
                            kernel.add_terms(&rows[..sums.len()], columns, n_pairs, sums);
                        }
                        drain(
                            sums,
                            scale,
                            out,
                            columns.len(),
                            start..range.end.min(start + PANEL),
                        );
                        interrupt.check()?;
                    }
                    Ok(())
                },
            )?;
    }
    Ok(())
}

impl<P: Profiles> Reader<'_, P> {
    fn read_for<K: Kernel>(&mut self, range: Range<usize>) -> Result<&[f32]> {
        let lengths = self.read(range)?;
        let fit = || {
            simd::vectorised(
                #[inline(always)]
                || {
                    lengths
                        .iter()
                        .fold(true, |all, &length| all & (length <= K::LONGEST))
                },
            )
        };
        if K::LONGEST.is_finite() && !fit() {
            return Err(Error::Limit(format!(
                "the kernel takes lengths up to {}",
                K::LONGEST
            )));
        }
        Ok(lengths)
    }
}

fn pack<K: Kernel, P: Profiles>(
    columns: &P,
    range: Range<usize>,
    n_pairs: usize,
    batch: usize,
    interrupt: &Interrupt,
) -> Result<Vec<Vec<K::Columns>>> {
    let pack_panel = |reader: &mut Reader<P>, start: usize| {
        let mut panel = vec![K::Columns::default(); n_pairs.div_ceil(K::BLOCK)];
        let end = range.end.min(start + PANEL);
        for first in (start..end).step_by(batch) {
            let profiles = reader.read_for::<K>(first..end.min(first + batch))?;
            for (block, columns) in panel.iter_mut().enumerate() {
                let pairs = block * K::BLOCK..n_pairs.min((block + 1) * K::BLOCK);
                for (column, profile) in (first - start..).zip(profiles.chunks(n_pairs)) {
                    K::set_column(columns, column, &profile[pairs.clone()]);
                }
            }
            interrupt.check()?;
        }
        Ok(panel)
    };
    let starts = range.clone().into_par_iter().step_by(PANEL);
    starts
        .map_init(|| Reader::new(columns, n_pairs, interrupt), pack_panel)
        .collect()
}

/// Lays rows out block by block, so that the kernel reads memory in order.
fn spread<K: Kernel>(profiles: &[f32], n_pairs: usize, batch: usize, blocks: &mut [K::Row]) {
    simd::vectorised(
        #[inline(always)]
        || {
            for (row, profile) in profiles.chunks(n_pairs).enumerate() {
                for (block, lengths) in profile.chunks(K::BLOCK).enumerate() {
                    K::set_row(&mut blocks[block * batch + row], lengths);
                }
            }
        },
    );
}

/// Moves a panel's sums to their `columns` in rows of `stride` distances, and zeroes them.
fn drain(
    sums: &mut [[f64; PANEL]],
    scale: f64,
    out: &mut [f32],
    stride: usize,
    columns: Range<usize>,
) {
    simd::vectorised(
        #[inline(always)]
        || {
            for (row, sums) in out.chunks_mut(stride).zip(sums.iter()) {
                for (distance, sum) in row[columns.clone()].iter_mut().zip(sums) {
                    *distance = (sum * scale) as f32;
                }
            }
            sums.fill([0.0; PANEL]);
        },
    );
}
