//! Hops between chains.

use std::ops::Range;

use crate::maps::chains;

/// The most hops between residues of two chains, which is also their distance when the chains do
/// not touch. Were that infinite, one first contact would move SCH by a half.
pub const APART: i16 = 8;

/// Each residue, with the residues of the chains before its own and of those after.
pub(super) fn other_chains(
    n_residues: usize,
    breaks: &[u64],
) -> impl Iterator<Item = (usize, [Range<usize>; 2])> {
    let several = chains(n_residues, breaks).filter(move |chain| chain.len() < n_residues);
    several.flat_map(move |chain| {
        let others = [0..chain.start, chain.end..n_residues];
        chain.map(move |i| (i, others.clone()))
    })
}

/// Limits the hops between chains, in a matrix whose rows are `stride` apart.
pub(super) fn limit(hops: &mut [i16], stride: usize, n_residues: usize, breaks: &[u64]) {
    for (i, others) in other_chains(n_residues, breaks) {
        for other in others {
            for hops in &mut hops[i * stride..][other] {
                *hops = APART.min(*hops);
            }
        }
    }
}
