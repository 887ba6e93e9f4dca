use rayon::prelude::*;

use super::check_output;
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
                        *value = exp2_of_negative(scale * distance * distance);
                    }
                }
            },
        );
        interrupt.check()
    })
}

/// `2^x` for `x ≤ 0`, to single precision, in a form that vectorises as libm's does not.
#[inline(always)]
fn exp2_of_negative(x: f32) -> f32 {
    // Products of smaller values would be subnormal, which slows matrix products severely.
    const FLOOR: f32 = -60.0;
    // Adding this leaves the nearest integer in the low bits of the mantissa.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let shifted = x + ROUNDER;
    let r = (x - (shifted - ROUNDER)) * std::f32::consts::LN_2;
    let mut series = 1.0 / 720.0;
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * r + coefficient;
    }
    let value = f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23));
    if x < FLOOR { 0.0 } else { value }
}
