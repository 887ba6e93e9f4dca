use rayon::prelude::*;

use super::checks::check_output;
use crate::error::require;
use crate::{Interrupt, Result, simd};

/// Writes `exp(−d² / 2γ²)` for rows of `n_centres` distances `d` and each width `γ` to `out`.
///
/// A row of `out` has all centres at the first width, then all at the second, and so on.
pub fn gaussians(
    distances: &[f32],
    n_centres: usize,
    widths: &[f32],
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    require!(
        !widths.is_empty() && widths.iter().all(|width| (width * width).is_normal()),
        "Gaussians need at least one width, and no zero or infinite one, not {widths:?}"
    );
    require!(
        n_centres > 0 && distances.len().is_multiple_of(n_centres),
        "{} distances are not whole rows of {n_centres} centres",
        distances.len()
    );
    check_output(out.len(), distances.len(), widths.len())?;
    let rows = out
        .par_chunks_mut(n_centres * widths.len())
        .zip(distances.par_chunks(n_centres));
    rows.with_min_len(64).try_for_each(|(row, distances)| {
        simd::vectorised(
            #[inline(always)]
            || {
                for (values, width) in row.chunks_exact_mut(n_centres).zip(widths) {
                    let scale = -0.5 * std::f32::consts::LOG2_E / (width * width);
                    for (value, distance) in values.iter_mut().zip(distances) {
                        *value = simd::exp2_of_negative(scale * distance * distance);
                    }
                }
            },
        );
        interrupt.check()
    })
}
