//! How like the native structure a frame is: its fraction of native contacts, and its hand.

use std::array::from_fn;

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

/// Its three coordinates in each of the frames that are side by side.
type Residue = [[f32; LANES]; 3];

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
            let mut lanes = vec![Residue::default(); n_residues];
            let rows = out.chunks_mut(LANES * groups.len());
            for (out, frames) in rows.zip(frames.chunks(LANES * n_residues)) {
                transpose(frames, &mut lanes);
                simd::vectorised(
                    #[inline(always)]
                    || measure(&lanes, groups, out),
                );
            }
            interrupt.check()
        })
}

/// Puts each of `frames` in a lane.
fn transpose(frames: &[Point], residues: &mut [Residue]) {
    for (lane, frame) in frames.chunks(residues.len()).enumerate() {
        for (axes, point) in residues.iter_mut().zip(frame) {
            [axes[0][lane], axes[1][lane], axes[2][lane]] = *point;
        }
    }
}

#[inline(always)]
fn measure(lanes: &[Residue], groups: &[Vec<NativePair>], out: &mut [f32]) {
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
    let mut alone = vec![Residue::default(); native.len()];
    transpose(native, &mut alone);
    let (centre, native_sizes) = spreads(&alone, &shares);
    let levers: Vec<[f64; 3]> = (native.iter().zip(&shares))
        .map(|(point, share)| from_fn(|k| share * (f64::from(point[k]) - centre[k][0])))
        .collect();
    let turns: Vec<(f64, f64)> = (shares.windows(4).zip(native.windows(4)))
        .map(|(shares, points)| {
            let bonds = bonds(|i, k| points[i][k]);
            let is_bonded = bonds.iter().all(|b| dot(b, b) < LONGEST_BOND_NM.powi(2));
            let least = shares.iter().copied().fold(1.0, f64::min);
            (least * f64::from(u8::from(is_bonded)), determinant(&bonds))
        })
        .collect();
    out.par_chunks_mut(BATCH)
        .zip(positions.par_chunks(BATCH * native.len()))
        .try_for_each(|(out, frames)| {
            let mut lanes = vec![Residue::default(); native.len()];
            for (out, frames) in out
                .chunks_mut(LANES)
                .zip(frames.chunks(LANES * native.len()))
            {
                transpose(frames, &mut lanes);
                let (overlaps, sizes, twists) = simd::vectorised(
                    #[inline(always)]
                    || {
                        (
                            overlaps(&lanes, &levers),
                            spreads(&lanes, &shares).1,
                            twists(&lanes, &turns),
                        )
                    },
                );
                for (lane, hand) in out.iter_mut().enumerate() {
                    let overlap = overlaps.map(|row| row.map(|cell| cell[lane]));
                    let [first, second, third] = signed_singular_values(&overlap);
                    let sizes = native_sizes[0] + sizes[lane];
                    // Rounding alone must not give a flat structure a hand.
                    let mean_misfit = (sizes - 2.0 * (first + second)).max(1e-6 * sizes);
                    let overall = (2.0 * third / mean_misfit).clamp(-1.0, 1.0);
                    *hand = (overall + twists[lane]) as f32 / 2.0;
                }
            }
            interrupt.check()
        })
}

/// The covariance of the positions with the native ones. The `levers` sum to 0, so the frames need
/// no centring.
#[inline(always)]
fn overlaps(residues: &[Residue], levers: &[[f64; 3]]) -> [[[f64; LANES]; 3]; 3] {
    let mut sums = [[[0.0; LANES]; 3]; 3];
    for (lever, residue) in levers.iter().zip(residues) {
        for (row, arm) in sums.iter_mut().zip(lever) {
            for (cell, axis) in row.iter_mut().zip(residue) {
                for (sum, &x) in cell.iter_mut().zip(axis) {
                    *sum += arm * f64::from(x);
                }
            }
        }
    }
    sums
}

/// The hand of the backbone, from the weight and the native volume of each of its `turns`.
#[inline(always)]
fn twists(residues: &[Residue], turns: &[(f64, f64)]) -> [f64; LANES] {
    let (mut products, mut squares) = ([0.0; LANES], [1e-12; LANES]);
    for (four, (weight, native)) in residues.windows(4).zip(turns) {
        for lane in 0..LANES {
            let volume = determinant(&bonds(|i, k| four[i][k][lane]));
            products[lane] += weight * volume * native;
            squares[lane] += weight * (volume * volume + native * native);
        }
    }
    from_fn(|lane| 2.0 * products[lane] / squares[lane])
}

/// The three bonds between four points.
#[inline(always)]
fn bonds(coordinate: impl Fn(usize, usize) -> f32) -> [[f64; 3]; 3] {
    let mut bonds = [[0.0; 3]; 3];
    for (i, bond) in bonds.iter_mut().enumerate() {
        for (k, step) in bond.iter_mut().enumerate() {
            *step = f64::from(coordinate(i + 1, k) - coordinate(i, k));
        }
    }
    bonds
}

/// The weighted centre of each frame, and the mean squared distance from it.
#[inline(always)]
fn spreads(residues: &[Residue], shares: &[f64]) -> ([[f64; LANES]; 3], [f64; LANES]) {
    let (mut centres, mut sizes) = ([[0.0; LANES]; 3], [0.0; LANES]);
    for (residue, share) in residues.iter().zip(shares) {
        for (centre, axis) in centres.iter_mut().zip(residue) {
            for lane in 0..LANES {
                let x = f64::from(axis[lane]);
                centre[lane] += share * x;
                sizes[lane] += share * x * x;
            }
        }
    }
    for (lane, size) in sizes.iter_mut().enumerate() {
        let centre = centres.map(|axis| axis[lane]);
        *size -= dot(&centre, &centre);
    }
    (centres, sizes)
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

#[inline(always)]
fn dot(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
fn determinant([a, b, c]: &[[f64; 3]; 3]) -> f64 {
    let cross = |k: usize| b[(k + 1) % 3] * c[(k + 2) % 3] - b[(k + 2) % 3] * c[(k + 1) % 3];
    dot(a, &[cross(0), cross(1), cross(2)])
}
