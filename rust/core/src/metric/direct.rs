//! The SCH formula one pair of profiles at a time, where a panel would be mostly empty or too large.

use rayon::prelude::*;

use super::profiles::{COLUMN_BYTES, Profiles, ROW_BYTES, Reader};
use crate::{Interrupt, Result, pairs, simd};

pub(super) fn matrix<P: Profiles>(
    rows: &P,
    columns: &P,
    n_residues: usize,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    if rows.len() < columns.len() {
        // The threads share out the rows, so the longer side must be the rows.
        let mut transposed = vec![0.0; out.len()];
        matrix(columns, rows, n_residues, &mut transposed, interrupt)?;
        for (entry, distance) in out.iter_mut().enumerate() {
            *distance = transposed[entry % columns.len() * rows.len() + entry / columns.len()];
        }
        return Ok(());
    }
    let n_pairs = pairs::count(n_residues);
    let scale = 2.0 / (n_residues * n_residues) as f64;
    let round = (COLUMN_BYTES / (n_pairs * size_of::<f32>())).max(1);
    let batch = (ROW_BYTES / (n_pairs * size_of::<f32>())).clamp(1, 64);
    let mut column_reader = Reader::new(columns, n_pairs, interrupt);
    for first in (0..columns.len()).step_by(round) {
        let held = column_reader.read(first..columns.len().min(first + round))?;
        out.par_chunks_mut(batch * columns.len())
            .enumerate()
            .try_for_each_init(
                || Reader::new(rows, n_pairs, interrupt),
                |reader, (index, out)| {
                    let profiles =
                        reader.read(index * batch..index * batch + out.len() / columns.len())?;
                    for (row, a) in out.chunks_mut(columns.len()).zip(profiles.chunks(n_pairs)) {
                        for (distance, b) in row[first..].iter_mut().zip(held.chunks(n_pairs)) {
                            *distance = (sum_terms(a, b) * scale) as f32;
                        }
                        interrupt.check()?;
                    }
                    Ok(())
                },
            )?;
    }
    Ok(())
}

fn sum_terms(a: &[f32], b: &[f32]) -> f64 {
    // Terms are below 1, and integers add in any order, so this vectorises and is exact to 2⁻²³.
    const ONE: u32 = 1.0_f32.to_bits();
    let units = |(&a, &b): (&f32, &f32)| {
        let term = (a - b).abs() / if a > b { a } else { b };
        u64::from((1.0 + term).to_bits() - ONE)
    };
    let sum: u64 = simd::vectorised(
        #[inline(always)]
        || {
            let mut sum = 0;
            for pair in a.iter().zip(b) {
                sum += units(pair);
            }
            sum
        },
    );
    sum as f64 * f64::from(f32::EPSILON)
}
