//! SCH between many maps, by tables.
//!
//! Four consecutive pairs take few combinations of hops, because neighbouring residues differ by
//! at most one hop. So the terms of each combination that occurs in a batch of rows are worked out
//! once against a panel of columns, and a row only adds up the entries that are its own.
//!
//! Entries are integers and the arithmetic is unfused, so a distance depends on its two maps alone.

use std::array::from_fn;

use rayon::prelude::*;

use super::profiles::COLUMN_BYTES;
use crate::hops::{PairHops, QUAD, Quads, TILE_MAPS};
use crate::maps::ContactMaps;
use crate::{Interrupt, Result, pairs, simd};

/// The most rows of a batch, and the most memory for their hops.
const MOST_ROWS: usize = 1536;
const BATCH_BYTES: usize = 64 << 20;
/// The quads whose entries are in the cache together.
const BLOCK: usize = 16;
/// A sum that starts here counts in steps of 2⁻¹⁸, and takes `a · (1/a)` for exactly 1.
const START: f32 = 32.0;
const STEP: f64 = 1.0 / (1 << 18) as f64;
/// The blocks whose entries, each below 2²⁰, fit in one sum.
const BLOCKS_PER_SUM: usize = (1 << 12) / BLOCK;

/// One value for each column of a panel.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([u32; TILE_MAPS]);

const ZEROS: Line = Line([0; TILE_MAPS]);

fn tile_bytes(n_residues: usize) -> usize {
    pairs::count(n_residues).div_ceil(QUAD) * size_of::<Quads>()
}

/// Whether there are enough maps to fill a panel, and a panel fits in memory.
pub(super) fn suits(n_residues: usize, n_rows: usize, n_columns: usize) -> bool {
    n_rows.min(n_columns) > TILE_MAPS / 8 && tile_bytes(n_residues) <= COLUMN_BYTES
}

pub(super) fn matrix(
    rows: &ContactMaps<&[u64]>,
    columns: &ContactMaps<&[u64]>,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    let (n, width) = (rows.n_residues(), columns.len());
    let scale = 2.0 * STEP / (n * n) as f64;
    let most = ((BATCH_BYTES / tile_bytes(n)).max(1) * TILE_MAPS).min(MOST_ROWS);
    let n_batches = rows
        .len()
        .div_ceil(most)
        .next_multiple_of(rayon::current_num_threads());
    let size = rows.len().div_ceil(n_batches).next_multiple_of(TILE_MAPS);
    let firsts: Vec<_> = (0..width).step_by(TILE_MAPS).collect();
    for firsts in firsts.chunks(COLUMN_BYTES / tile_bytes(n)) {
        let panels = firsts
            .par_iter()
            .map_init(PairHops::default, |hops, &first| {
                let mut panel = Vec::new();
                hops.append_quads(
                    &columns.slice(first..first + TILE_MAPS),
                    &mut panel,
                    interrupt,
                )?;
                Ok(panel)
            });
        let panels: Vec<_> = panels.collect::<Result<_>>()?;
        let batches = out.par_chunks_mut(size * width).enumerate();
        batches.try_for_each_init(Batch::default, |batch, (index, out)| {
            batch.read(&rows.slice(index * size..(index + 1) * size), interrupt)?;
            for (panel, &first) in panels.iter().zip(firsts) {
                for (part, quads) in panel.chunks(BLOCKS_PER_SUM * BLOCK).enumerate() {
                    interrupt.check()?;
                    simd::vectorised(
                        #[inline(always)]
                        || {
                            let sums = batch.sum(part * BLOCKS_PER_SUM, quads);
                            for (row, Line(sums)) in out.chunks_mut(width).zip(sums) {
                                for (distance, &sum) in row[first..].iter_mut().zip(sums) {
                                    let earlier = if part == 0 { 0.0 } else { *distance };
                                    *distance = earlier + (f64::from(sum) * scale) as f32;
                                }
                            }
                        },
                    );
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Rows, as choices among the combinations of hops that occur in them.
#[derive(Default)]
struct Batch {
    hops: PairHops,
    tiles: Vec<Quads>,
    combinations: Vec<u64>,
    /// Where the combinations of each quad begin, and where the last end.
    starts: Vec<usize>,
    /// For each block and row, its combinations, counted from the first of the block.
    choices: Vec<[u16; BLOCK]>,
    table: Vec<Line>,
    sums: Vec<Line>,
}

impl Batch {
    fn read(&mut self, rows: &ContactMaps<&[u64]>, interrupt: &Interrupt) -> Result<()> {
        let (n_rows, n_quads) = (rows.len(), pairs::count(rows.n_residues()).div_ceil(QUAD));
        self.tiles.clear();
        self.tiles
            .reserve_exact(n_rows.div_ceil(TILE_MAPS) * n_quads);
        for first in (0..rows.len()).step_by(TILE_MAPS) {
            let tile = rows.slice(first..first + TILE_MAPS);
            self.hops.append_quads(&tile, &mut self.tiles, interrupt)?;
        }
        self.sums.resize(n_rows, ZEROS);
        self.choices
            .resize(n_quads.div_ceil(BLOCK) * n_rows, [0; BLOCK]);
        self.combinations.clear();
        self.starts = vec![0];
        let mut seen = Seen::default();
        for quad in 0..n_quads {
            let origin = self.starts[quad - quad % BLOCK];
            let choices = &mut self.choices[quad / BLOCK * n_rows..][..n_rows];
            let tiles = self.tiles[quad..].iter().step_by(n_quads);
            for (choices, tile) in choices.chunks_mut(TILE_MAPS).zip(tiles) {
                for (choices, &hops) in choices.iter_mut().zip(tile) {
                    choices[quad % BLOCK] = seen.number(hops, || {
                        self.combinations.push(hops);
                        (self.combinations.len() - 1 - origin) as u16
                    });
                }
            }
            seen.clear();
            self.starts.push(self.combinations.len());
        }
        Ok(())
    }

    /// Each row's sum of terms against the quads of a panel, which begin at `first_block`.
    #[inline(always)]
    fn sum(&mut self, first_block: usize, panel: &[Quads]) -> &[Line] {
        self.sums.fill(ZEROS);
        let choices = self.choices.chunks(self.sums.len());
        for ((block, choices), quads) in choices
            .enumerate()
            .skip(first_block)
            .zip(panel.chunks(BLOCK))
        {
            let starts = &self.starts[block * BLOCK..][..=quads.len()];
            let n_entries = starts[quads.len()] - starts[0];
            self.table.resize(n_entries.max(self.table.len()), ZEROS);
            for (columns, ends) in quads.iter().zip(starts.windows(2)) {
                let entries = &mut self.table[ends[0] - starts[0]..];
                tabulate(&self.combinations[ends[0]..ends[1]], columns, entries);
            }
            for (sums, choices) in self.sums.iter_mut().zip(choices) {
                let mut total = sums.0;
                for &choice in &choices[..quads.len()] {
                    let Line(entry) = &self.table[usize::from(choice)];
                    for column in 0..TILE_MAPS {
                        total[column] += entry[column];
                    }
                }
                sums.0 = total;
            }
        }
        &self.sums
    }
}

#[inline(always)]
fn unpack(hops: u64, pair: usize) -> f32 {
    f32::from((hops >> (16 * pair)) as u16)
}

/// `|a − b| / max(a, b) = 1 − min(a / b, b / a)`, summed over a quad, in steps.
#[inline(always)]
fn tabulate(combinations: &[u64], columns: &Quads, entries: &mut [Line]) {
    let [mut lengths, mut inverses] = [[[0.0; TILE_MAPS]; QUAD]; 2];
    for pair in 0..QUAD {
        for column in 0..TILE_MAPS {
            lengths[pair][column] = unpack(columns[column], pair);
            inverses[pair][column] = lengths[pair][column].recip();
        }
    }
    for (Line(entry), &hops) in entries.iter_mut().zip(combinations) {
        let own: [f32; QUAD] = from_fn(|pair| unpack(hops, pair));
        let own_inverse = own.map(f32::recip);
        for column in 0..TILE_MAPS {
            let mut sum = START;
            for pair in 0..QUAD {
                let (up, down) = (
                    own[pair] * inverses[pair][column],
                    own_inverse[pair] * lengths[pair][column],
                );
                // Positive floats order as their bits do.
                sum += f32::from_bits(up.to_bits().min(down.to_bits()));
            }
            entry[column] = (START + QUAD as f32).to_bits() - sum.to_bits();
        }
    }
}

/// The numbers of the combinations of one quad.
struct Seen {
    /// No combination is 0, as hops are at least 1.
    slots: Box<[(u64, u16); Self::SLOTS]>,
    used: Vec<usize>,
}

impl Default for Seen {
    fn default() -> Self {
        Self {
            slots: Box::new([(0, 0); Self::SLOTS]),
            used: Vec::new(),
        }
    }
}

impl Seen {
    const SLOTS: usize = (2 * MOST_ROWS).next_power_of_two();

    #[inline(always)]
    fn number(&mut self, hops: u64, new: impl FnOnce() -> u16) -> u16 {
        let hash = hops.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut slot = (hash >> (64 - Self::SLOTS.ilog2())) as usize;
        while self.slots[slot].0 != hops {
            if self.slots[slot].0 == 0 {
                self.slots[slot] = (hops, new());
                self.used.push(slot);
                break;
            }
            slot = (slot + 1) % Self::SLOTS;
        }
        self.slots[slot].1
    }

    fn clear(&mut self) {
        self.used.drain(..).for_each(|slot| self.slots[slot].0 = 0);
    }
}
