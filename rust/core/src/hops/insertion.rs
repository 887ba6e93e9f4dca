//! All-pairs hops of one map, by adding the residues in chain order.
//!
//! The new residue's row is one more than the least of its neighbours' rows. An older row can only
//! shorten when the new residue joins two neighbours whose distances from it differ by more than
//! two, which few residues of a protein do. The cost is therefore near the size of the matrix.

use super::apart;
use crate::maps::ContactMap;
use crate::{pairs, simd};

const LANES: usize = 32;
type Block = [i16; LANES];
/// Longer than any way through contacts, and short enough to add to itself.
const UNREACHED: i16 = 2 * pairs::MAX_RESIDUES as i16;

/// The hop distances of all pairs of one map.
#[derive(Debug, Clone, Default)]
pub struct HopMatrix {
    n_residues: usize,
    /// Rows padded to whole blocks, then two rows of scratch.
    blocks: Vec<Block>,
}

impl HopMatrix {
    /// The hop distances of `map`.
    pub fn of(map: &ContactMap<impl AsRef<[u64]>>) -> Self {
        let mut hops = Self::default();
        hops.update(map);
        hops
    }

    /// Overwrites the distances with those of `map`, and keeps the allocation.
    pub fn update(&mut self, map: &ContactMap<impl AsRef<[u64]>>) {
        self.solve(map.words(), map.n_residues(), map.breaks());
    }

    /// The length of the chain.
    #[inline(always)]
    pub fn n_residues(&self) -> usize {
        self.n_residues
    }

    /// The hops from residue `i`, if there is one, to every residue.
    #[inline(always)]
    pub fn row(&self, i: usize) -> Option<&[i16]> {
        (i < self.n_residues).then(|| &self.padded_row(i)[..self.n_residues])
    }

    /// A row, followed by meaningless values up to a multiple of 32.
    #[inline(always)]
    pub(crate) fn padded_row(&self, i: usize) -> &[i16] {
        let width = self.n_residues.div_ceil(LANES);
        self.blocks[i * width..][..width].as_flattened()
    }

    fn solve(&mut self, words: &[u64], n_residues: usize, breaks: &[u64]) {
        let width = n_residues.div_ceil(LANES);
        self.n_residues = n_residues;
        self.blocks.resize((n_residues + 2) * width, [0; LANES]);
        let (rows, scratch) = self.blocks.split_at_mut(n_residues * width);
        let (nearest, farthest) = scratch.split_at_mut(width);
        rows[0][0] = 0;
        simd::vectorised(
            #[inline(always)]
            || {
                for new in 1..n_residues {
                    let used = new.div_ceil(LANES);
                    let (nearest, farthest) = (&mut nearest[..used], &mut farthest[..used]);
                    let is_bonded = !breaks.contains(&(new as u64));
                    bound_neighbours(words, new, is_bonded, rows, width, nearest, farthest);
                    insert(new, rows, width, nearest, farthest);
                }
            },
        );
        apart::limit(rows.as_flattened_mut(), width * LANES, n_residues, breaks);
    }
}

/// For each older residue, finds its hops to the nearest and the farthest neighbour of `new`.
#[inline(always)]
fn bound_neighbours(
    words: &[u64],
    new: usize,
    is_bonded: bool,
    rows: &[Block],
    width: usize,
    nearest: &mut [Block],
    farthest: &mut [Block],
) {
    if is_bonded {
        let previous = &rows[(new - 1) * width..];
        for ((near, far), &block) in nearest.iter_mut().zip(farthest.iter_mut()).zip(previous) {
            (*near, *far) = (block, block);
        }
    } else {
        nearest.fill([UNREACHED; LANES]);
        farthest.fill([0; LANES]);
    }
    let n_free = new - usize::from(is_bonded);
    for first in (0..n_free).step_by(64) {
        let mut bits = read_bits(words, pairs::count(new) + first, (n_free - first).min(64));
        while bits != 0 {
            let row = &rows[(first + bits.trailing_zeros() as usize) * width..];
            bits &= bits - 1;
            for ((near, far), block) in nearest.iter_mut().zip(farthest.iter_mut()).zip(row) {
                for lane in 0..LANES {
                    near[lane] = near[lane].min(block[lane]);
                    far[lane] = far[lane].max(block[lane]);
                }
            }
        }
    }
}

/// Writes the row and column of `new`, and shortens the older rows that gain by passing through it.
/// Lanes past `new` hold stale values that later residues overwrite, hence the wrapping sums.
#[inline(always)]
fn insert(new: usize, rows: &mut [Block], width: usize, nearest: &[Block], farthest: &[Block]) {
    let (older, rest) = rows.split_at_mut(new * width);
    let own = &mut rest[..width];
    for (block, near) in own.iter_mut().zip(nearest) {
        for lane in 0..LANES {
            block[lane] = near[lane].wrapping_add(1);
        }
    }
    own.as_flattened_mut()[new] = 0;
    let bounds = own.as_flattened().iter().zip(farthest.as_flattened());
    for (row, (&to_new, &far)) in older.chunks_exact_mut(width).zip(bounds) {
        if far > to_new + 1 {
            for (block, onward) in row.iter_mut().zip(&own[..nearest.len()]) {
                for lane in 0..LANES {
                    block[lane] = block[lane].min(onward[lane].wrapping_add(to_new));
                }
            }
        }
        row.as_flattened_mut()[new] = to_new;
    }
}

/// The `length` bits (1 to 64) of `words` from position `start`.
#[inline(always)]
fn read_bits(words: &[u64], start: usize, length: usize) -> u64 {
    let low = u128::from(words[start / 64]);
    let high = u128::from(words.get(start / 64 + 1).copied().unwrap_or(0));
    ((high << 64 | low) >> (start % 64)) as u64 & u64::MAX >> (64 - length)
}
