//! How like the native structure a frame is: its fraction of native contacts, and its hand.

use rayon::prelude::*;

use crate::error::require;
use crate::{Interrupt, Point, Result, pairs, simd};

/// A contact is half formed at this multiple of its native length.
pub const REACH: f32 = 1.3;

/// A longer step between Cα atoms is a break between chains.
const LONGEST_BOND_NM: f64 = 0.5;
/// The frames that are measured side by side.
const LANES: usize = 16;
/// The frames of one task.
const BATCH: usize = 16 * LANES;

/// Two residues, and their distance in the native structure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NativePair {
    /// Their positions in the chain.
    pub residues: [usize; 2],
    /// Their native distance.
    pub length_nm: f32,
}

/// Writes the Q of each of `groups` in each frame to `out`, frame after frame.
///
/// Q is the mean of 1 / (1 + (r / 1.3 r₀)¹²) over the group, scaled to 1 at the native lengths.
/// That of an empty group is NaN. Every instruction set gives the same bits.
pub fn fractions(
    positions: &[Point],
    n_residues: usize,
    groups: &[Vec<NativePair>],
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    let n_frames = pairs::check_frames(positions, n_residues)?;
    require!(
        out.len() == n_frames * groups.len(),
        "{n_frames} frames and {} groups do not give {} values",
        groups.len(),
        out.len()
    );
    for pair in groups.iter().flatten() {
        require!(
            pair.residues.iter().all(|&residue| residue < n_residues) && pair.length_nm > 0.0,
            "{:?} at {} nm is not a native pair of {n_residues} residues",
            pair.residues,
            pair.length_nm
        );
    }
    if groups.is_empty() {
        return Ok(());
    }
    out.par_chunks_mut(BATCH * groups.len())
        .zip(positions.par_chunks(BATCH * n_residues))
        .try_for_each(|(out, frames)| {
            let mut lanes = vec![[[0.0; LANES]; 3]; n_residues];
            let rows = out.chunks_mut(LANES * groups.len());
            for (out, frames) in rows.zip(frames.chunks(LANES * n_residues)) {
                for (lane, frame) in frames.chunks(n_residues).enumerate() {
                    for (axes, point) in lanes.iter_mut().zip(frame) {
                        [axes[0][lane], axes[1][lane], axes[2][lane]] = *point;
                    }
                }
                simd::vectorised(
                    #[inline(always)]
                    || measure(&lanes, groups, out),
                );
            }
            interrupt.check()
        })
}

#[inline(always)]
fn measure(lanes: &[[[f32; LANES]; 3]], groups: &[Vec<NativePair>], out: &mut [f32]) {
    let cube = |x: f32| x * x * x;
    let at_native = 1.0 + 1.0 / cube(REACH * REACH * REACH * REACH);
    for (column, group) in groups.iter().enumerate() {
        let mut sums = [0.0_f32; LANES];
        for pair in group {
            let [a, b] = pair.residues.map(|residue| &lanes[residue]);
            let scale = 1.0 / (REACH * REACH * pair.length_nm * pair.length_nm);
            for (lane, sum) in sums.iter_mut().enumerate() {
                let gap = |axis: usize| a[axis][lane] - b[axis][lane];
                let ratio = (gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2)) * scale;
                *sum += 1.0 / (1.0 + cube(ratio * ratio));
            }
        }
        for (row, sum) in out.chunks_mut(groups.len()).zip(sums) {
            row[column] = sum * at_native / group.len() as f32;
        }
    }
}

/// Writes the hand of each frame to `out`: 1 for `native`, and −1 for its mirror image.
///
/// It is the mean of two values of (M − N) / (M + N), with M and N for the weighted squared
/// distances from the mirror image and from `native`: one of the superposed positions, and one of
/// the volumes that three consecutive bonds span. The first alone misjudges a thin hairpin or
/// helix, and the second a sheet. A flat structure has no hand, and gets 0.
pub fn hands(
    positions: &[Point],
    native: &[Point],
    weights: &[f32],
    out: &mut [f32],
    interrupt: &Interrupt,
) -> Result<()> {
    let n_frames = pairs::check_frames(positions, native.len())?;
    let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
    require!(
        weights.len() == native.len() && total > 0.0 && weights.iter().all(|&w| w >= 0.0),
        "each of the {} residues needs a weight, and not all may be 0",
        native.len()
    );
    require!(
        out.len() == n_frames,
        "{n_frames} frames do not give {} hands",
        out.len()
    );
    let shares: Vec<f64> = weights.iter().map(|&w| f64::from(w) / total).collect();
    let (centre, native_size) = spread(native, &shares);
    let levers: Vec<[f64; 3]> = (native.iter().zip(&shares))
        .map(|(point, share)| std::array::from_fn(|k| share * (f64::from(point[k]) - centre[k])))
        .collect();
    let turns: Vec<(f64, f64)> = (shares.windows(4).zip(native.windows(4)))
        .map(|(shares, points)| {
            let is_bonded = bonds(points)
                .iter()
                .all(|b| dot(b, b) < LONGEST_BOND_NM.powi(2));
            let least = shares.iter().copied().fold(1.0, f64::min);
            (
                least * f64::from(u8::from(is_bonded)),
                determinant(&bonds(points)),
            )
        })
        .collect();
    out.par_chunks_mut(BATCH)
        .zip(positions.par_chunks(BATCH * native.len()))
        .try_for_each(|(out, frames)| {
            for (hand, frame) in out.iter_mut().zip(frames.chunks(native.len())) {
                // The levers sum to 0, so the frame needs no centring.
                let mut overlap = [[0.0; 3]; 3];
                for (lever, point) in levers.iter().zip(frame) {
                    for (row, arm) in overlap.iter_mut().zip(lever) {
                        for (cell, &x) in row.iter_mut().zip(point) {
                            *cell += arm * f64::from(x);
                        }
                    }
                }
                let [first, second, third] = signed_singular_values(&overlap);
                let sizes = native_size + spread(frame, &shares).1;
                // Rounding alone must not give a flat structure a hand.
                let mean_misfit = (sizes - 2.0 * (first + second)).max(1e-6 * sizes);
                let overall = (2.0 * third / mean_misfit).clamp(-1.0, 1.0);
                *hand = (overall + twist(frame, &turns)) as f32 / 2.0;
            }
            interrupt.check()
        })
}

/// The hand of the backbone, from the weight and the native volume of each of its `turns`.
fn twist(frame: &[Point], turns: &[(f64, f64)]) -> f64 {
    let (mut products, mut squares) = (0.0, 1e-12);
    for (points, (weight, native)) in frame.windows(4).zip(turns) {
        let volume = determinant(&bonds(points));
        products += weight * volume * native;
        squares += weight * (volume * volume + native * native);
    }
    2.0 * products / squares
}

/// The three bonds between four points.
fn bonds(points: &[Point]) -> [[f64; 3]; 3] {
    [0, 1, 2].map(|i| [0, 1, 2].map(|k| f64::from(points[i + 1][k] - points[i][k])))
}

/// The weighted centre of `frame`, and the mean squared distance from it.
fn spread(frame: &[Point], shares: &[f64]) -> ([f64; 3], f64) {
    let (mut centre, mut squares) = ([0.0; 3], [0.0; 3]);
    for (point, share) in frame.iter().zip(shares) {
        for (k, x) in point.map(f64::from).into_iter().enumerate() {
            centre[k] += share * x;
            squares[k] += share * x * x;
        }
    }
    (centre, squares.iter().sum::<f64>() - dot(&centre, &centre))
}

/// Largest first; the last has the sign of the determinant. They solve a cubic in closed form.
fn signed_singular_values(m: &[[f64; 3]; 3]) -> [f64; 3] {
    let mut gram = m.map(|row| m.map(|other| dot(&row, &other)));
    let mean = (gram[0][0] + gram[1][1] + gram[2][2]) / 3.0;
    (0..3).for_each(|k| gram[k][k] -= mean);
    let width = (gram.iter().map(|row| dot(row, row)).sum::<f64>() / 6.0).sqrt();
    let cosine = determinant(&gram) / (2.0 * width.powi(3)).max(f64::MIN_POSITIVE);
    let angle = cosine.clamp(-1.0, 1.0).acos() / 3.0;
    let [first, second] = [0.0, -std::f64::consts::TAU / 3.0]
        .map(|turn| (mean + 2.0 * width * (angle + turn).cos()).max(0.0).sqrt());
    let third = determinant(m) / (first * second).max(f64::MIN_POSITIVE);
    [first, second, third.max(-second).min(second)]
}

fn dot(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn determinant([a, b, c]: &[[f64; 3]; 3]) -> f64 {
    let cross = |k: usize| b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3];
    dot(a, &std::array::from_fn(cross))
}
