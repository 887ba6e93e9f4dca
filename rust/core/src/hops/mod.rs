//! Hop distances: the fewest contacts that lead from one residue to another.
//!
//! Neighbours along a chain are always linked, and residues of two chains are at most [`APART`]
//! hops apart. Three exact algorithms give the same answer, and [`Algorithm::fastest`] picks by size.

mod apart;
mod insertion;
mod lanes;
mod revision;
mod seidel;

use rayon::prelude::*;

use crate::error::require;
use crate::maps::ContactMaps;
use crate::{Interrupt, Result, pairs};
pub use apart::APART;
pub use insertion::HopMatrix;
use lanes::LaneHops;
pub(crate) use revision::RevisedHops;

/// A way to find all hop distances of a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    /// Seidel's repeated squaring of the bit matrix, which the paper uses.
    Seidel,
    /// Adding residues one at a time, as [`HopMatrix`] does.
    Insertion,
    /// Floyd-Warshall on 64 maps at once, one to a byte lane. At most 255 residues.
    Lanes,
}

impl Algorithm {
    /// The algorithm that measures fastest on `n_maps` maps of `n_residues` residues.
    pub fn fastest(n_residues: usize, n_maps: usize) -> Self {
        if n_residues <= 128 && n_maps >= lanes::LANES / 2 {
            Self::Lanes
        } else {
            Self::Insertion
        }
    }
}

/// Writes the `N × N` hop matrix of each map to `out`.
pub fn hop_matrices(
    maps: &ContactMaps<impl AsRef<[u64]> + Sync>,
    algorithm: Algorithm,
    out: &mut [i16],
    interrupt: &Interrupt,
) -> Result<()> {
    let n = maps.n_residues();
    require!(
        out.len() == maps.len() * n * n,
        "the output must hold {} matrices",
        maps.len()
    );
    require!(
        algorithm != Algorithm::Lanes || n <= lanes::MAX_RESIDUES,
        "byte lanes count hops for at most {} residues, not {n}",
        lanes::MAX_RESIDUES
    );
    let batch = if algorithm == Algorithm::Lanes {
        lanes::LANES
    } else {
        1
    };
    out.par_chunks_mut(batch * n * n)
        .enumerate()
        .try_for_each_init(
            <(LaneHops, HopMatrix)>::default,
            |(lanes, single), (index, out)| {
                let maps = maps.slice(index * batch..(index + 1) * batch);
                match algorithm {
                    Algorithm::Seidel => seidel::hops(&maps.at(0), out, interrupt)?,
                    Algorithm::Lanes => lanes.write_matrices(&maps, out),
                    Algorithm::Insertion => {
                        single.update(&maps.at(0));
                        for (i, row) in out.chunks_exact_mut(n).enumerate() {
                            row.copy_from_slice(&single.padded_row(i)[..n]);
                        }
                    }
                }
                interrupt.check()
            },
        )
}

/// The pairs whose hops, at 16 bits each, make one word.
pub(crate) const QUAD: usize = 4;
pub(crate) const TILE_MAPS: usize = lanes::LANES;
/// That word of each map of a tile. Pairs past the last have one hop.
pub(crate) type Quads = [u64; TILE_MAPS];

/// Reusable buffers for listing the hops of maps in pair order.
#[derive(Default)]
pub(crate) struct PairHops(LaneHops, HopMatrix);

impl PairHops {
    /// Appends the hops of up to [`TILE_MAPS`] maps, in pair order.
    pub(crate) fn append_quads(
        &mut self,
        maps: &ContactMaps<&[u64]>,
        out: &mut Vec<Quads>,
        interrupt: &Interrupt,
    ) -> Result<()> {
        let Self(lanes, single) = self;
        let (n, start) = (maps.n_residues(), out.len());
        let n_quads = pairs::count(n).div_ceil(QUAD);
        out.resize(start + n_quads, [0x0001_0001_0001_0001; TILE_MAPS]);
        if Algorithm::fastest(n, maps.len()) == Algorithm::Lanes {
            lanes.write_quads(maps, &mut out[start..]);
            return Ok(());
        }
        // Eight maps at a time fill whole cache lines of `out`.
        let mut triangles = vec![1; 8 * QUAD * n_quads];
        for first in (0..maps.len()).step_by(8) {
            let eight = maps.slice(first..first + 8);
            for (map, triangle) in eight.iter().zip(triangles.chunks_mut(QUAD * n_quads)) {
                interrupt.check()?;
                single.update(&map);
                for i in 1..n {
                    triangle[pairs::count(i)..][..i].copy_from_slice(&single.padded_row(i)[..i]);
                }
            }
            let words = triangles.as_chunks::<QUAD>().0;
            for (quad, quads) in out[start..].iter_mut().enumerate() {
                for (map, word) in quads[first..first + 8].iter_mut().enumerate() {
                    *word = bytemuck::must_cast(words[map * n_quads + quad]);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn write(
        &mut self,
        maps: &ContactMaps<&[u64]>,
        out: &mut [f32],
        interrupt: &Interrupt,
    ) -> Result<()> {
        let Self(lanes, single) = self;
        let n = maps.n_residues();
        if Algorithm::fastest(n, maps.len()) == Algorithm::Lanes {
            for (index, out) in out.chunks_mut(lanes::LANES * pairs::count(n)).enumerate() {
                let first = index * lanes::LANES;
                lanes.write_pairs(&maps.slice(first..first + lanes::LANES), out);
            }
            return Ok(());
        }
        for (map, out) in maps.iter().zip(out.chunks_exact_mut(pairs::count(n))) {
            interrupt.check()?;
            single.update(&map);
            for i in 1..n {
                for (value, &hops) in out[pairs::count(i)..][..i]
                    .iter_mut()
                    .zip(single.padded_row(i))
                {
                    *value = f32::from(hops);
                }
            }
        }
        Ok(())
    }
}
