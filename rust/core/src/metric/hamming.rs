use rayon::prelude::*;

use super::checks::{check_output, check_same_chain};
use crate::maps::{ContactMaps, word_count};
use crate::{Interrupt, Result, simd};

/// Writes the number of pairs on which two maps differ, from every map of `a` (rows) to every map
/// of `b` (columns), to `out`.
pub fn hamming_matrix(
    a: &ContactMaps<impl AsRef<[u64]>>,
    b: &ContactMaps<impl AsRef<[u64]>>,
    out: &mut [i32],
    interrupt: &Interrupt,
) -> Result<()> {
    check_same_chain(a, b)?;
    check_output(out.len(), a.len(), b.len())?;
    let (n_words, columns) = (word_count(a.n_residues()), b.words());
    let rows = out
        .par_chunks_mut(b.len().max(1))
        .zip(a.words().par_chunks(n_words));
    rows.try_for_each(|(row, a)| {
        simd::vectorised(
            #[inline(always)]
            || {
                for (distance, b) in row.iter_mut().zip(columns.chunks_exact(n_words)) {
                    *distance = a
                        .iter()
                        .zip(b)
                        .map(|(a, b)| (a ^ b).count_ones() as i32)
                        .sum();
                }
            },
        );
        interrupt.check()
    })
}
