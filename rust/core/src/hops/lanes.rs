//! Floyd-Warshall on 64 maps at once, each in one byte of a vector.

use super::apart::{APART, other_chains};
use crate::maps::{ContactMaps, chains};
use crate::{pairs, simd};

pub(super) const LANES: usize = 64;
/// Hops stay below [`UNREACHED`] up to this length.
pub(super) const MAX_RESIDUES: usize = 255;
const UNREACHED: u8 = u8::MAX;

/// One value for each map. The alignment keeps a vector within one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([u8; LANES]);

const ZEROS: Lanes = Lanes([0; LANES]);

/// Reusable buffers for the hops of up to [`LANES`] maps.
#[derive(Default)]
pub(super) struct LaneHops {
    /// The hops in pair order.
    triangle: Vec<Lanes>,
    pivot: Vec<Lanes>,
}

impl LaneHops {
    /// Writes each map's hops in pair order.
    pub(super) fn write_pairs(&mut self, maps: &ContactMaps<&[u64]>, out: &mut [f32]) {
        self.solve(maps);
        simd::vectorised(
            #[inline(always)]
            || transpose(self.triangle.iter(), out),
        );
    }

    /// Writes each map's hops in pair order, four to a word.
    pub(super) fn write_quads(&mut self, maps: &ContactMaps<&[u64]>, out: &mut [[u64; LANES]]) {
        self.solve(maps);
        self.triangle.resize(4 * out.len(), Lanes([1; LANES]));
        simd::vectorised(
            #[inline(always)]
            || {
                for (words, [a, b, c, d]) in out.iter_mut().zip(self.triangle.as_chunks().0) {
                    for (lane, word) in words.iter_mut().enumerate() {
                        let low = u32::from(a.0[lane]) | u32::from(b.0[lane]) << 16;
                        let high = u32::from(c.0[lane]) | u32::from(d.0[lane]) << 16;
                        *word = u64::from(low) | u64::from(high) << 32;
                    }
                }
            },
        );
    }

    /// Writes each map's whole hop matrix.
    pub(super) fn write_matrices(&mut self, maps: &ContactMaps<&[u64]>, out: &mut [i16]) {
        self.solve(maps);
        let n = maps.n_residues();
        let (mut i, mut j) = (0, 0);
        let entries = (0..n * n).map(|_| {
            let entry = if i == j {
                &ZEROS
            } else {
                &self.triangle[pairs::index(i, j)]
            };
            (i, j) = if j + 1 == n { (i + 1, 0) } else { (i, j + 1) };
            entry
        });
        simd::vectorised(
            #[inline(always)]
            || transpose(entries, out),
        );
    }

    fn solve(&mut self, maps: &ContactMaps<&[u64]>) {
        let n = maps.n_residues();
        self.triangle.resize(pairs::count(n), ZEROS);
        self.pivot.resize(n, ZEROS);
        simd::vectorised(
            #[inline(always)]
            || {
                self.unpack(maps);
                for via in 0..n {
                    self.relax(via);
                }
                for (i, [earlier, _]) in other_chains(n, maps.breaks()) {
                    for Lanes(hops) in &mut self.triangle[pairs::count(i)..][earlier] {
                        hops.iter_mut()
                            .for_each(|hops| *hops = (APART as u8).min(*hops));
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn unpack(&mut self, maps: &ContactMaps<&[u64]>) {
        for (position, entries) in self.triangle.chunks_mut(64).enumerate() {
            let mut words = [0; LANES];
            for (word, map) in words.iter_mut().zip(maps.iter()) {
                *word = map.words()[position];
            }
            for (byte, entries) in entries.chunks_mut(8).enumerate() {
                let mut bytes = [0; LANES];
                for lane in 0..LANES {
                    bytes[lane] = (words[lane] >> (8 * byte)) as u8;
                }
                for (bit, entry) in entries.iter_mut().enumerate() {
                    for (hops, byte) in entry.0.iter_mut().zip(bytes) {
                        *hops = if byte & 1 << bit == 0 { UNREACHED } else { 1 };
                    }
                }
            }
        }
        for i in chains(maps.n_residues(), maps.breaks()).flat_map(|chain| chain.skip(1)) {
            self.triangle[pairs::index(i, i - 1)] = Lanes([1; LANES]);
        }
    }

    /// Lets every pair pass through residue `via`.
    #[inline(always)]
    fn relax(&mut self, via: usize) {
        for (i, entry) in self.pivot.iter_mut().enumerate() {
            *entry = if i == via {
                ZEROS
            } else {
                self.triangle[pairs::index(i, via)]
            };
        }
        for (i, &Lanes(first_leg)) in self.pivot.iter().enumerate() {
            if first_leg
                .iter()
                .fold(true, |all, &hops| all & (hops == UNREACHED))
            {
                continue;
            }
            let row = &mut self.triangle[pairs::count(i)..][..i];
            for (entry, &Lanes(second_leg)) in row.iter_mut().zip(&self.pivot) {
                let mut hops = entry.0;
                for lane in 0..LANES {
                    hops[lane] = hops[lane].min(first_leg[lane].saturating_add(second_leg[lane]));
                }
                entry.0 = hops;
            }
        }
    }
}

/// Writes lane `m` of all `entries` to row `m` of `out`, for as many rows as `out` holds.
#[inline(always)]
fn transpose<'a, T: From<u8>>(
    mut entries: impl ExactSizeIterator<Item = &'a Lanes>,
    out: &mut [T],
) {
    const TILE: usize = 32;
    let length = entries.len();
    let (mut tile, mut other) = ([[0; LANES]; TILE], [[0; LANES]; TILE]);
    for start in (0..length).step_by(TILE) {
        for (row, entry) in tile.iter_mut().zip(&mut entries) {
            *row = entry.0;
        }
        // A perfect shuffle rotates the bits of each byte's index by one; five of them swap the
        // entry's five bits with the lane's six. Compilers turn it into byte interleaves.
        interleave(&tile, &mut other);
        interleave(&other, &mut tile);
        interleave(&tile, &mut other);
        interleave(&other, &mut tile);
        interleave(&tile, &mut other);
        let columns = other.as_flattened().as_chunks::<TILE>().0;
        for (row, column) in out.chunks_exact_mut(length).zip(columns) {
            match row[start..].first_chunk_mut::<TILE>() {
                Some(whole) => widen(column, whole),
                None => widen(column, &mut row[start..]),
            }
        }
    }
}

#[inline(always)]
fn interleave<const ROWS: usize>(from: &[[u8; LANES]; ROWS], to: &mut [[u8; LANES]; ROWS]) {
    let (low, high) = from.as_flattened().split_at(ROWS * LANES / 2);
    let pairs = to.as_flattened_mut().as_chunks_mut::<2>().0;
    for ((pair, &low), &high) in pairs.iter_mut().zip(low).zip(high) {
        *pair = [low, high];
    }
}

#[inline(always)]
fn widen<T: From<u8>>(bytes: &[u8], out: &mut [T]) {
    out.iter_mut()
        .zip(bytes)
        .for_each(|(value, &byte)| *value = T::from(byte));
}
