//! All-pairs hops of one map, by adding the residues in chain order.
//!
//! The new residue's row is one more than the least of its neighbours' rows. An older row can only
//! shorten when the new residue joins two neighbours whose distances from it differ by more than
//! two, which few residues of a protein do. The cost is therefore near the size of the matrix.

use super::apart;
use crate::maps::ContactMap;
use crate::{pairs, simd};

pub(super) const LANES: usize = 32;
/// Longer than any way through contacts, and short enough to add to itself.
pub(super) const UNREACHED: i16 = 2 * pairs::MAX_RESIDUES as i16;

/// A cache line of a row. Lanes past the row's end hold anything, hence the wrapping sums.
#[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Block(pub [i16; LANES]);

impl Block {
    #[inline(always)]
    pub fn plus(mut self, hops: i16) -> Self {
        for lane in 0..LANES {
            self.0[lane] = self.0[lane].wrapping_add(hops);
        }
        self
    }

    #[inline(always)]
    pub fn least(mut self, other: Self) -> Self {
        for lane in 0..LANES {
            self.0[lane] = self.0[lane].min(other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn greatest(mut self, other: Self) -> Self {
        for lane in 0..LANES {
            self.0[lane] = self.0[lane].max(other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn flattened(blocks: &[Self]) -> &[i16] {
        bytemuck::cast_slice(blocks)
    }

    #[inline(always)]
    pub fn flattened_mut(blocks: &mut [Self]) -> &mut [i16] {
        bytemuck::cast_slice_mut(blocks)
    }
}

/// The hop distances of all pairs of one map.
#[derive(Debug, Clone, Default)]
pub struct HopMatrix {
    n_residues: usize,
    /// The blocks from one row to the next.
    width: usize,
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
        self.solve(map);
        self.limit(map.breaks());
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
        Block::flattened(self.blocks(i))
    }

    #[inline(always)]
    pub(super) fn blocks(&self, i: usize) -> &[Block] {
        &self.blocks[i * self.width..][..self.n_residues.div_ceil(LANES)]
    }

    #[inline(always)]
    pub(super) fn blocks_mut(&mut self, i: usize) -> &mut [Block] {
        &mut self.blocks[i * self.width..][..self.n_residues.div_ceil(LANES)]
    }

    /// All values, and how far apart their rows are.
    #[inline(always)]
    pub(super) fn values_mut(&mut self) -> (&mut [i16], usize) {
        (Block::flattened_mut(&mut self.blocks), self.width * LANES)
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        (self.n_residues, self.width) = (other.n_residues, other.width);
        self.blocks.clone_from(&other.blocks);
    }

    pub(super) fn limit(&mut self, breaks: &[u64]) {
        let n_residues = self.n_residues;
        let (values, stride) = self.values_mut();
        apart::limit(values, stride, n_residues, breaks);
    }

    /// Leaves [`UNREACHED`] or more between chains that do not touch.
    pub(super) fn solve(&mut self, map: &ContactMap<impl AsRef<[u64]>>) {
        self.insert_all(map.words(), map.n_residues(), map.breaks());
    }

    fn insert_all(&mut self, words: &[u64], n_residues: usize, breaks: &[u64]) {
        // With a stride of a power of two, a column would fall into a few sets of the cache.
        let width = n_residues.div_ceil(LANES);
        let width = width + usize::from(width.is_multiple_of(4));
        (self.n_residues, self.width) = (n_residues, width);
        self.blocks
            .resize((n_residues + 2) * width, Block::default());
        let (rows, scratch) = self.blocks.split_at_mut(n_residues * width);
        let (nearest, farthest) = scratch.split_at_mut(width);
        rows[0].0[0] = 0;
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
        nearest.fill(Block([UNREACHED; LANES]));
        farthest.fill(Block::default());
    }
    let n_free = new - usize::from(is_bonded);
    for first in (0..n_free).step_by(64) {
        let mut bits = read_bits(words, pairs::count(new) + first, (n_free - first).min(64));
        while bits != 0 {
            let row = &rows[(first + bits.trailing_zeros() as usize) * width..];
            bits &= bits - 1;
            for ((near, far), block) in nearest.iter_mut().zip(farthest.iter_mut()).zip(row) {
                (*near, *far) = (near.least(*block), far.greatest(*block));
            }
        }
    }
}

/// Writes the row and column of `new`, and shortens the older rows that gain by passing through it.
#[inline(always)]
fn insert(new: usize, rows: &mut [Block], width: usize, nearest: &[Block], farthest: &[Block]) {
    let (older, rest) = rows.split_at_mut(new * width);
    let own = &mut rest[..width];
    for (block, near) in own.iter_mut().zip(nearest) {
        *block = near.plus(1);
    }
    Block::flattened_mut(own)[new] = 0;
    let bounds = Block::flattened(own).iter().zip(Block::flattened(farthest));
    for (row, (&to_new, &far)) in older.chunks_exact_mut(width).zip(bounds) {
        if far > to_new + 1 {
            for (block, onward) in row.iter_mut().zip(&own[..nearest.len()]) {
                *block = block.least(onward.plus(to_new));
            }
        }
        Block::flattened_mut(row)[new] = to_new;
    }
}

/// The `length` bits (1 to 64) of `words` from position `start`.
#[inline(always)]
fn read_bits(words: &[u64], start: usize, length: usize) -> u64 {
    let low = u128::from(words[start / 64]);
    let high = u128::from(words.get(start / 64 + 1).copied().unwrap_or(0));
    ((high << 64 | low) >> (start % 64)) as u64 & u64::MAX >> (64 - length)
}
