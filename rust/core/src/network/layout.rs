//! A force-directed drawing of a network.

use rayon::prelude::*;

use crate::error::require;
use crate::{Error, Interrupt, Result, simd};

/// The most nodes that a layout takes, since every pair of them interacts.
pub const MAX_LAYOUT_NODES: usize = 10_000;

const SWEEPS: usize = 300;
const GRAVITY: f32 = 0.05;
/// Added to squared distances, so that a node does not repel itself.
const SOFTENING: f32 = 1e-2;
const LANES: usize = 16;

/// Positions in the plane, relaxed from `start`, whose points should be distinct and about 1 across.
///
/// The forces are those of ForceAtlas2 (doi 10.1371/journal.pone.0098679). With `m` one more than
/// the degree, nodes repel by `m m′ / r`, edges pull by `r`, and a weak spring to the origin holds
/// unconnected parts together. The longest step shrinks with each sweep.
pub fn force_layout(
    start: &[[f32; 2]],
    edges: &[[u32; 2]],
    interrupt: &Interrupt,
) -> Result<Vec<[f32; 2]>> {
    check(start, edges)?;
    let mut bodies = Bodies::new(start, edges);
    for sweep in 0..SWEEPS {
        interrupt.check()?;
        let mut forces: Vec<_> = (0..start.len())
            .into_par_iter()
            .with_min_len(64)
            .map(|node| bodies.field_on(node))
            .collect();
        for &[a, b] in edges {
            let (a, b) = (a as usize, b as usize);
            for (axis, values) in bodies.axes.iter().enumerate() {
                forces[a][axis] += values[b] - values[a];
                forces[b][axis] += values[a] - values[b];
            }
        }
        bodies.advance(&forces, 1.0 - sweep as f32 / SWEEPS as f32);
    }
    let [xs, ys] = &bodies.axes;
    Ok((0..start.len()).map(|node| [xs[node], ys[node]]).collect())
}

fn check(start: &[[f32; 2]], edges: &[[u32; 2]]) -> Result<()> {
    let n_nodes = start.len();
    if n_nodes > MAX_LAYOUT_NODES {
        return Err(Error::Limit(format!(
            "{n_nodes} nodes are past the layout's limit of {MAX_LAYOUT_NODES}; draw fewer"
        )));
    }
    require!(
        start.as_flattened().iter().all(|value| value.is_finite()),
        "the starting positions must be finite"
    );
    require!(
        edges
            .as_flattened()
            .iter()
            .all(|&end| (end as usize) < n_nodes),
        "an edge names a node beyond the {n_nodes} that there are"
    );
    Ok(())
}

/// The nodes, padded with massless ones to whole vectors.
struct Bodies {
    axes: [Vec<f32>; 2],
    masses: Vec<f32>,
    /// The rough radius at which the forces balance.
    radius: f32,
}

impl Bodies {
    fn new(start: &[[f32; 2]], edges: &[[u32; 2]]) -> Self {
        let padded = start.len().next_multiple_of(LANES);
        let mut masses = vec![1.0; start.len()];
        masses.resize(padded, 0.0);
        for &end in edges.as_flattened() {
            masses[end as usize] += 1.0;
        }
        let radius = (masses.iter().sum::<f32>() / GRAVITY).sqrt();
        let axes = [0, 1].map(|axis| {
            let mut values: Vec<_> = start.iter().map(|point| point[axis] * radius).collect();
            values.resize(padded, 0.0);
            values
        });
        Self {
            axes,
            masses,
            radius,
        }
    }

    /// Repulsion and gravity. Sums by lane give the same result on every instruction set.
    fn field_on(&self, node: usize) -> [f32; 2] {
        let (x, y) = (self.axes[0][node], self.axes[1][node]);
        let [xs, ys, masses] =
            [&self.axes[0], &self.axes[1], &self.masses].map(|v| v.as_chunks::<LANES>().0);
        let [push_x, push_y] = simd::vectorised(
            #[inline(always)]
            || {
                let (mut sums_x, mut sums_y) = ([0.0_f32; LANES], [0.0_f32; LANES]);
                for ((&xs, &ys), &masses) in xs.iter().zip(ys).zip(masses) {
                    for lane in 0..LANES {
                        let (dx, dy) = (x - xs[lane], y - ys[lane]);
                        let strength = masses[lane] / (dx * dx + dy * dy + SOFTENING);
                        sums_x[lane] += strength * dx;
                        sums_y[lane] += strength * dy;
                    }
                }
                [sums_x, sums_y]
            },
        );
        [(push_x, x), (push_y, y)]
            .map(|(push, at)| self.masses[node] * (push.iter().sum::<f32>() - GRAVITY * at))
    }

    /// Moves each node along its force. `heat` falls from 1 to 0.
    fn advance(&mut self, forces: &[[f32; 2]], heat: f32) {
        let longest = 0.1 * self.radius * heat * heat;
        for (node, &[x, y]) in forces.iter().enumerate() {
            let scale = (1.0 / self.masses[node]).min(longest / (x * x + y * y).sqrt());
            self.axes[0][node] += scale * x;
            self.axes[1][node] += scale * y;
        }
    }
}
