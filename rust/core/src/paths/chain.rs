//! The geometry of a Cα trace.

use crate::Point;

/// A position or a displacement in nm, in double precision.
pub type Position = [f64; 3];

/// The usual distance between neighbouring Cα atoms.
pub(super) const BOND_NM: f64 = 0.38;

pub(super) fn minus(a: Position, b: Position) -> Position {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

pub(super) fn dot(a: Position, b: Position) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(super) fn cross(a: Position, b: Position) -> Position {
    [
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    ]
}

pub(super) fn add_scaled(sum: &mut Position, factor: f64, a: Position) {
    *sum = [
        sum[0] + factor * a[0],
        sum[1] + factor * a[1],
        sum[2] + factor * a[2],
    ];
}

pub(super) fn widen([x, y, z]: Point) -> Position {
    [x.into(), y.into(), z.into()]
}

fn narrow([x, y, z]: Position) -> Point {
    [x as f32, y as f32, z as f32]
}

pub(super) fn distance(a: Point, b: Point) -> f64 {
    let gap = minus(widen(a), widen(b));
    dot(gap, gap).sqrt()
}

pub(super) fn bond_lengths(chain: &[Point]) -> impl Iterator<Item = f64> {
    chain.windows(2).map(|bond| distance(bond[0], bond[1]))
}

/// The triple product of the three bonds from each residue, or zero where they make no contact.
pub(super) fn turn_volumes(chain: &[Point], cutoff_nm: f64) -> impl Iterator<Item = f64> {
    chain.windows(4).map(move |turn| {
        let [a, b, c] = [0, 1, 2].map(|k| minus(widen(turn[k + 1]), widen(turn[k])));
        dot(cross(a, b), c) * f64::from(distance(turn[0], turn[3]) < cutoff_nm)
    })
}

/// A straight strand with the given bond lengths. Its twist, like that of a β strand, keeps it out
/// of one plane, which a minimiser could never leave.
pub(super) fn extended(bonds_nm: impl Iterator<Item = f64>) -> Vec<Point> {
    let (across, along) = 28_f64.to_radians().sin_cos();
    let mut end = [0.0; 3];
    let rest = bonds_nm.enumerate().map(|(bond, length)| {
        let (sin, cos) = (190_f64.to_radians() * bond as f64).sin_cos();
        add_scaled(&mut end, length, [along, across * cos, across * sin]);
        narrow(end)
    });
    std::iter::once([0.0; 3]).chain(rest).collect()
}

/// Whether the mirror image of these `residues` fits `native` better than they do, which the sign
/// of the determinant of their covariance tells (Kabsch, 1978).
pub(super) fn is_mirrored(chain: &[Point], native: &[Point], residues: &[usize]) -> bool {
    let mut centre = [0.0; 3];
    for &i in residues {
        add_scaled(&mut centre, 1.0 / residues.len() as f64, widen(native[i]));
    }
    let mut rows = [[0.0; 3]; 3];
    for &i in residues {
        for (row, value) in rows.iter_mut().zip(widen(chain[i])) {
            add_scaled(row, value, minus(widen(native[i]), centre));
        }
    }
    dot(cross(rows[0], rows[1]), rows[2]) < 0.0
}
