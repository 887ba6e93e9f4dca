//! The many-to-many driver of the SCH formula on continuous lengths, blocked like a matrix product.

use std::ops::Range;

use rayon::prelude::*;

use super::checks::check_output;
use super::direct;
use super::profiles::{COLUMN_BYTES, Profiles, ROW_BYTES, Reader};
use super::ratio::{BLOCK, Columns, PANEL, Row, TILE, add_terms};
use crate::{Interrupt, Result, pairs, simd};

pub(super) fn matrix<P: Profiles>(
    rows: &P,
    columns: &P,
    n_residues: usize,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    check_output(out.len(), rows.len(), columns.len())?;
    let n_pairs = pairs::count(n_residues);
    let n_blocks = n_pairs.div_ceil(BLOCK);
    let scale = 2.0 / (n_residues * n_residues) as f64;
    let round = COLUMN_BYTES / (n_blocks * size_of::<Columns>()) * PANEL;
    if round == 0 || rows.len().min(columns.len()) <= PANEL / 8 {
        return direct::matrix(rows, columns, n_residues, out, interrupt);
    }
    let row_bytes = n_blocks * size_of::<Row>() + n_pairs * size_of::<f32>();
    let batch = (ROW_BYTES / (row_bytes * TILE)).clamp(1, 64 / TILE) * TILE;
    for first in (0..columns.len()).step_by(round) {
        let range = first..columns.len().min(first + round);
        let panels = pack(columns, range.clone(), n_pairs, batch, interrupt)?;
        out.par_chunks_mut(batch * columns.len())
            .enumerate()
            .try_for_each_init(
                || {
                    (
                        Reader::new(rows, n_pairs, interrupt),
                        vec![Row::default(); n_blocks * batch],
                    )
                },
                |(reader, blocks), (index, out)| {
                    let n_rows = out.len() / columns.len();
                    let profiles = reader.read(index * batch..index * batch + n_rows)?;
                    spread(profiles, n_pairs, batch, blocks);
                    let sums = &mut [[0.0; PANEL]; 64][..n_rows.next_multiple_of(TILE)];
                    for (panel, start) in panels.iter().zip(range.clone().step_by(PANEL)) {
                        for (block, (rows, columns)) in blocks.chunks(batch).zip(panel).enumerate()
                        {
                            let n_pairs = BLOCK.min(n_pairs - block * BLOCK);
                            add_terms(&rows[..sums.len()], columns, n_pairs, sums);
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

fn pack<P: Profiles>(
    columns: &P,
    range: Range<usize>,
    n_pairs: usize,
    batch: usize,
    interrupt: &Interrupt,
) -> Result<Vec<Vec<Columns>>> {
    let pack_panel = |reader: &mut Reader<P>, start: usize| {
        let mut panel = vec![Columns::default(); n_pairs.div_ceil(BLOCK)];
        let end = range.end.min(start + PANEL);
        for first in (start..end).step_by(batch) {
            let profiles = reader.read(first..end.min(first + batch))?;
            for (block, columns) in panel.iter_mut().enumerate() {
                let pairs = block * BLOCK..n_pairs.min((block + 1) * BLOCK);
                for (column, profile) in (first - start..).zip(profiles.chunks(n_pairs)) {
                    columns.set(column, &profile[pairs.clone()]);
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
fn spread(profiles: &[f32], n_pairs: usize, batch: usize, blocks: &mut [Row]) {
    simd::vectorised(
        #[inline(always)]
        || {
            for (row, profile) in profiles.chunks(n_pairs).enumerate() {
                for (block, lengths) in profile.chunks(BLOCK).enumerate() {
                    blocks[block * batch + row].set(lengths);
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
