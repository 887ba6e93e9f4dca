//! Distances between conformations.
//!
//! The shortest-contact-hop (SCH) metric of doi 10.1021/acs.jcim.6c01905, equation 4, is
//! `Σ |a − b| / max(a, b) / N²` over all ordered pairs of residues, where `a` and `b` are the
//! pair's hops in the two maps. Its continuous relatives put other [`Lengths`] into that formula.

mod blocked;
mod checks;
mod direct;
mod gaussians;
mod hamming;
mod lengths;
mod linear;
mod profiles;
mod ratio;
mod tabulated;

use crate::error::require;
use crate::hops::HopMatrix;
use crate::maps::ContactMaps;
use crate::{Interrupt, Point, Result, pairs, simd};
use checks::{check_output, check_same_chain};
pub use gaussians::gaussians;
pub use hamming::hamming_matrix;
pub use lengths::Lengths;
pub use linear::{LogProjection, dot_matrix, euclidean_matrix, pair_distances};

/// The SCH distance of two hop matrices of one chain, in double precision.
pub fn sch(a: &HopMatrix, b: &HopMatrix) -> Result<f64> {
    let (n_a, n_b) = (a.n_residues(), b.n_residues());
    pairs::check_length(n_a)?;
    require!(
        n_a == n_b,
        "the hop matrices must be of one chain, but have {n_a} and {n_b} residues"
    );
    Ok(sch_of_like(a, b))
}

/// [`sch`] of matrices that are known to be of one size.
pub(crate) fn sch_of_like(a: &HopMatrix, b: &HopMatrix) -> f64 {
    const LANES: usize = 16;
    let n_residues = a.n_residues();
    let sum = simd::vectorised(
        #[inline(always)]
        || {
            let mut sums = [0.0; LANES];
            for i in 1..n_residues {
                let (a, b) = (a.padded_row(i).as_chunks().0, b.padded_row(i).as_chunks().0);
                let blocks = a.iter().zip(b).take(i.div_ceil(LANES));
                for (block, (a, b)) in blocks.enumerate() {
                    let (a, b): (&[i16; LANES], &[i16; LANES]) = (a, b);
                    let remaining = (i - block * LANES) as i16;
                    for lane in 0..LANES {
                        let below_diagonal = (lane as i16) < remaining;
                        let gap = if below_diagonal {
                            a[lane].abs_diff(b[lane])
                        } else {
                            0
                        };
                        sums[lane] += f64::from(gap) / f64::from(a[lane].max(b[lane]).max(1));
                    }
                }
            }
            sums.iter().sum::<f64>()
        },
    );
    2.0 * sum / (n_residues * n_residues) as f64
}

/// Writes the SCH distance of every map of `a` (rows) to every map of `b` (columns) to `out`.
///
/// Each is within 1e-5 of [`sch`], and exactly 0 for equal maps.
pub fn sch_matrix(
    a: &ContactMaps<impl AsRef<[u64]>>,
    b: &ContactMaps<impl AsRef<[u64]>>,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    check_same_chain(a, b)?;
    let (a, b) = (a.slice(0..a.len()), b.slice(0..b.len()));
    check_output(out.len(), a.len(), b.len())?;
    if tabulated::suits(a.n_residues(), a.len(), b.len()) {
        return tabulated::matrix(&a, &b, out, interrupt);
    }
    direct::matrix(&a, &b, a.n_residues(), out, interrupt)
}

/// Writes the SCH formula on `lengths`, from every frame of `a` (rows) to every frame of `b`
/// (columns), to `out`.
pub fn continuous_matrix(
    lengths: Lengths,
    a: &[Point],
    b: &[Point],
    n_residues: usize,
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    lengths.check()?;
    pairs::check_frames(a, n_residues)?;
    pairs::check_frames(b, n_residues)?;
    let [a, b] = [a, b].map(|positions| lengths::Frames {
        positions,
        n_residues,
        lengths,
    });
    blocked::matrix(&a, &b, n_residues, out, interrupt)
}
