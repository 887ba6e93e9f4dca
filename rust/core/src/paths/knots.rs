//! Knots in an open chain.
//!
//! Both ends are led away in one direction and joined, for each of several directions. The loop is
//! simplified without passing through itself (Koniaris and Muthukumar, Phys. Rev. Lett. 66, 2211,
//! 1991), and told by its Alexander polynomial at −1.

use rayon::prelude::*;

use super::chain::{Position, add_scaled, cross, dot, minus, widen};
use crate::{Interrupt, Point, Result, pairs};

const N_CLOSURES: usize = 15;
const FAR_NM: f64 = 1e4;
/// A polygon needs six sides to be knotted.
const LEAST_KNOTTED: usize = 6;

/// For each frame of one chain, the median determinant of its closures: 1 without a knot, 3 for a
/// trefoil and 5 for a figure of eight.
pub fn knot_determinants(
    frames: &[Point],
    n_residues: usize,
    interrupt: &Interrupt,
) -> Result<Vec<u32>> {
    pairs::check_frames(frames, n_residues)?;
    let frames = frames.par_chunks(n_residues);
    frames
        .map(|frame| interrupt.check().map(|()| determinant(frame)))
        .collect()
}

pub(super) fn determinant(chain: &[Point]) -> u32 {
    let chain: Vec<_> = chain.iter().copied().map(widen).collect();
    // Most chains can be pulled straight between their ends.
    if simplified(chain.clone()).len() == 2 {
        return 1;
    }
    let mut determinants: [u32; N_CLOSURES] = std::array::from_fn(|closure| {
        let height = (2 * closure + 1) as f64 / N_CLOSURES as f64 - 1.0;
        let (sin, cos) = (137.5_f64.to_radians() * closure as f64).sin_cos();
        let radius = (1.0 - height * height).sqrt();
        let mut far = chain[0];
        add_scaled(&mut far, FAR_NM, [radius * cos, radius * sin, height]);
        alexander(&simplified([&[far], &chain[..], &[far]].concat()))
    });
    determinants.sort_unstable();
    determinants[N_CLOSURES / 2]
}

/// Cuts every corner whose triangle no other side passes through. The two ends stay.
fn simplified(mut line: Vec<Position>) -> Vec<Position> {
    loop {
        let (length, mut corner) = (line.len(), 1);
        while corner + 1 < line.len() {
            let triangle = [line[corner - 1], line[corner], line[corner + 1]];
            let mut sides = line[..corner - 1]
                .windows(2)
                .chain(line[corner + 2..].windows(2));
            if !sides.any(|side| pierces(side[0], side[1], triangle)) {
                line.remove(corner);
            }
            corner += 1;
        }
        if line.len() == length {
            return line;
        }
    }
}

#[inline(always)]
fn pierces(from: Position, to: Position, [a, b, c]: [Position; 3]) -> bool {
    let normal = cross(minus(b, a), minus(c, a));
    if dot(normal, minus(from, a)) * dot(normal, minus(to, a)) >= 0.0 {
        return false;
    }
    let (along, [a, b, c]) = (minus(to, from), [a, b, c].map(|corner| minus(corner, from)));
    let turns = [cross(a, b), cross(b, c), cross(c, a)].map(|area| dot(area, along));
    turns.iter().all(|&turn| turn > 0.0) || turns.iter().all(|&turn| turn < 0.0)
}

/// The determinant of a loop, whose last point repeats its first.
fn alexander(points: &[Position]) -> u32 {
    if points.len() <= LEAST_KNOTTED {
        return 1;
    }
    // Each crossing in the view along z, as how far along the loop it lies below and above.
    let (n_sides, mut crossings) = (points.len() - 1, Vec::new());
    for i in 0..n_sides {
        for j in i + 2..n_sides - usize::from(i == 0) {
            let (u, v) = (
                minus(points[i + 1], points[i]),
                minus(points[j + 1], points[j]),
            );
            let (gap, area) = (minus(points[j], points[i]), cross(u, v)[2]);
            let (s, t) = (cross(gap, v)[2] / area, cross(gap, u)[2] / area);
            if (0.0..1.0).contains(&s) && (0.0..1.0).contains(&t) {
                let (on_i, on_j) = (i as f64 + s, j as f64 + t);
                let is_below = s * u[2] < gap[2] + t * v[2];
                crossings.push(if is_below { (on_i, on_j) } else { (on_j, on_i) });
            }
        }
    }
    crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
    let n = crossings.len();
    let mut rows = vec![vec![0.0_f64; n]; n];
    for (k, (row, &(_, above))) in rows.iter_mut().zip(&crossings).enumerate() {
        row[k] -= 1.0;
        row[(k + 1) % n] -= 1.0;
        row[crossings.partition_point(|other| other.0 < above) % n] += 2.0;
    }
    // Gaussian elimination on any minor.
    let mut product = 1.0;
    rows.pop();
    for k in 0..rows.len() {
        rows[k..].sort_by(|a, b| b[k].abs().total_cmp(&a[k].abs()));
        let (done, rest) = rows.split_at_mut(k + 1);
        product *= done[k][k];
        for row in rest {
            let factor = row[k] / done[k][k];
            row.iter_mut()
                .zip(&done[k])
                .for_each(|(value, pivot)| *value -= factor * pivot);
        }
    }
    product.abs().round() as u32
}
