//! Distances between conformations.

use crate::hops::HopMatrix;
use crate::simd;

/// The shortest-contact-hop distance `Σ |a − b| / max(a, b) / N²` over all ordered pairs of two hop
/// matrices of one chain (doi 10.1021/acs.jcim.6c01905, equation 4), in double precision.
pub fn sch(a: &HopMatrix, b: &HopMatrix) -> f64 {
    let n_residues = a.n_residues();
    assert_eq!(
        n_residues,
        b.n_residues(),
        "the hop matrices are of different chains"
    );
    let sum = simd::arch().dispatch(
        #[inline(always)]
        || {
            let mut sums = [0.0; 8];
            for i in 2..n_residues {
                for (j, (&a, &b)) in a.row(i)[..i].iter().zip(b.row(i)).enumerate() {
                    sums[j % 8] += f64::from((a - b).abs()) / f64::from(a.max(b));
                }
            }
            sums.iter().sum::<f64>()
        },
    );
    2.0 * sum / (n_residues * n_residues) as f64
}
