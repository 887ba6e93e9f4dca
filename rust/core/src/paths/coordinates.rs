//! The positions of a chain, or a gradient, laid out for blocks of residues.

use pulp::Simd;

use super::block::{ALIGNMENT, Aligned, Block, Precision, WIDTH, Wide};
use crate::dynamics::Vector;

/// A vector for each residue: all x, then all y, then all z, each filled up to whole blocks with
/// zeros. A block of zeros at either end lets a read start a few residues early or late.
#[derive(Debug, Clone)]
pub(super) struct Coordinates<T> {
    blocks: Aligned<Block<T>>,
    per_axis: usize,
}

impl<T: Precision> Coordinates<T> {
    pub(super) fn zeros(n_residues: usize) -> Self {
        let per_axis = n_residues.div_ceil(WIDTH);
        Self {
            blocks: Aligned::from_iter(ALIGNMENT, vec![Block::default(); 3 * per_axis + 2]),
            per_axis,
        }
    }

    #[inline(always)]
    pub(super) fn blocks(&self) -> &[Block<T>] {
        &self.blocks[1..1 + 3 * self.per_axis]
    }

    #[inline(always)]
    pub(super) fn blocks_mut(&mut self) -> &mut [Block<T>] {
        &mut self.blocks[1..1 + 3 * self.per_axis]
    }

    /// The vectors of the residues from `WIDTH × block + shift` on.
    #[inline(always)]
    pub(super) fn shifted<S: Simd>(
        &self,
        simd: S,
        block: usize,
        shift: isize,
    ) -> Vector<Wide<S, T>> {
        let values = self.blocks.as_flattened();
        let [x, y, z] = self.places((WIDTH * block).wrapping_add_signed(shift));
        let read = |place: usize| Wide(simd, *values[place..].first_chunk().expect("padded"));
        Vector(read(x), read(y), read(z))
    }

    /// All x, all y and all z of the first `n` residues.
    #[inline(always)]
    pub(super) fn axes(&self, n: usize) -> [&[T]; 3] {
        let (values, [x, y, z]) = (self.blocks.as_flattened(), self.places(0));
        [&values[x..][..n], &values[y..][..n], &values[z..][..n]]
    }

    #[inline(always)]
    pub(super) fn set_block<S>(&mut self, block: usize, Vector(x, y, z): Vector<Wide<S, T>>) {
        let per_axis = self.per_axis;
        self.blocks[1 + block] = x.1;
        self.blocks[1 + block + per_axis] = y.1;
        self.blocks[1 + block + 2 * per_axis] = z.1;
    }

    #[inline(always)]
    pub(super) fn get(&self, residue: usize) -> [T; 3] {
        let (values, [x, y, z]) = (self.blocks.as_flattened(), self.places(residue));
        [values[x], values[y], values[z]]
    }

    #[inline(always)]
    pub(super) fn set(&mut self, residue: usize, vector: [T; 3]) {
        let [x, y, z] = self.places(residue);
        let values = self.blocks.as_flattened_mut();
        [values[x], values[y], values[z]] = vector;
    }

    pub(super) fn fill(&mut self, chain: &[[T; 3]]) {
        for (residue, &vector) in chain.iter().enumerate() {
            self.set(residue, vector);
        }
    }

    #[inline(always)]
    fn places(&self, residue: usize) -> [usize; 3] {
        let (first, axis) = (WIDTH.wrapping_add(residue), WIDTH * self.per_axis);
        [first, first + axis, first + 2 * axis]
    }
}
