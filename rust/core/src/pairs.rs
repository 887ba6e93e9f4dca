//! The order of residue pairs that every per-pair array shares, and the distances of those pairs.
//!
//! Pairs `(i, j)` with `j < i` are listed row by row: (1, 0), (2, 0), (2, 1), (3, 0) and so on,
//! which is the order of NumPy's `tril_indices(n, -1)`.

use pulp::{Simd, WithSimd};

use crate::error::require;
use crate::{Error, Point, Result, simd};

/// The longest chain that the crate accepts.
pub const MAX_RESIDUES: usize = 4096;

/// The number of pairs among `n_residues` residues.
#[inline(always)]
pub const fn count(n_residues: usize) -> usize {
    n_residues.saturating_mul(n_residues.saturating_sub(1)) / 2
}

/// The position of the pair of distinct residues `i` and `j`, given in either order.
#[inline(always)]
pub const fn index(i: usize, j: usize) -> usize {
    if i > j { count(i) + j } else { count(j) + i }
}

/// The residues `(i, j)`, with `j < i`, of the pair at `index`.
#[inline]
pub const fn residues(index: usize) -> (usize, usize) {
    let i = (index.saturating_mul(8) | 1).isqrt().div_ceil(2);
    (i, index - count(i))
}

/// Refuses a chain with no pair, or with more than [`MAX_RESIDUES`] residues.
pub fn check_length(n_residues: usize) -> Result<()> {
    require!(
        n_residues >= 2,
        "a chain needs at least 2 residues, not {n_residues}"
    );
    if n_residues > MAX_RESIDUES {
        return Err(Error::Limit(format!(
            "a chain of {n_residues} residues is past the limit of {MAX_RESIDUES}; select a domain"
        )));
    }
    Ok(())
}

/// Refuses anything but whole frames of `n_residues` finite positions, and counts the frames.
pub fn check_frames(positions: &[Point], n_residues: usize) -> Result<usize> {
    check_length(n_residues)?;
    require!(
        positions.len().is_multiple_of(n_residues),
        "{} positions are not whole frames of {n_residues} residues",
        positions.len()
    );
    // A fold without early exit vectorises.
    let is_finite = |frame: &[Point]| {
        let values = frame.as_flattened().iter();
        values.fold(true, |finite, value| finite & value.is_finite())
    };
    if !is_finite(positions) {
        let frame = positions
            .chunks(n_residues)
            .take_while(|frame| is_finite(frame))
            .count();
        return Err(Error::Input(format!(
            "frame {frame} has a NaN or infinite coordinate"
        )));
    }
    Ok(positions.len() / n_residues)
}

/// The widest vector.
const LANES: usize = 16;

/// A reusable buffer for the squared distances of all pairs of one frame.
#[derive(Debug, Clone, Default)]
pub(crate) struct SquaredDistances {
    axes: [Vec<f32>; 3],
    squares: Vec<f32>,
}

impl SquaredDistances {
    /// The squared distances of `frame` in pair order. The arithmetic is unfused, so that every
    /// instruction set puts a pair on the same side of a cutoff.
    pub(crate) fn of(&mut self, frame: &[Point]) -> &mut [f32] {
        self.squares.resize(count(frame.len()) + LANES, 0.0);
        for (axis, values) in self.axes.iter_mut().enumerate() {
            values.resize(frame.len().next_multiple_of(LANES), 0.0);
            for (value, point) in values.iter_mut().zip(frame) {
                *value = point[axis];
            }
        }
        simd::arch().dispatch(Measurement {
            frame,
            buffer: self,
        });
        &mut self.squares[..count(frame.len())]
    }
}

struct Measurement<'a> {
    frame: &'a [Point],
    buffer: &'a mut SquaredDistances,
}

impl WithSimd for Measurement<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let SquaredDistances {
            axes: [xs, ys, zs],
            squares,
        } = self.buffer;
        let (xs, ys, zs) = (
            S::as_simd_f32s(xs).0,
            S::as_simd_f32s(ys).0,
            S::as_simd_f32s(zs).0,
        );
        for (i, &[x, y, z]) in self.frame.iter().enumerate() {
            // Whole vectors run past the end of a row, and the next row overwrites the excess.
            let row = &mut squares[count(i)..][..i.next_multiple_of(S::F32_LANES)];
            for (block, square) in S::as_mut_simd_f32s(row).0.iter_mut().enumerate() {
                let dx = simd.sub_f32s(xs[block], simd.splat_f32s(x));
                let dy = simd.sub_f32s(ys[block], simd.splat_f32s(y));
                let dz = simd.sub_f32s(zs[block], simd.splat_f32s(z));
                let in_plane = simd.add_f32s(simd.mul_f32s(dx, dx), simd.mul_f32s(dy, dy));
                *square = simd.add_f32s(in_plane, simd.mul_f32s(dz, dz));
            }
        }
    }
}
