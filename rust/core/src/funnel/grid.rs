//! Paths from the edge of a square grid to one cell, by the annealing that protein paths use.

use rand::RngExt;
use rayon::prelude::*;

use crate::error::require;
use crate::paths::anneal::{Cooling, System, anneal};
use crate::rng::{Generator, stream};
use crate::{Interrupt, Result};

/// A column and a row of the grid.
pub type Cell = [i32; 2];

/// The most cells along a side of the grid.
pub const MAX_CELLS: i32 = 1000;

/// How often the schedule is repeated, at its last temperature, on a path that is still broken.
const MAX_REPAIRS: usize = 100;

const MOVES: [Cell; 4] = [[1, 0], [-1, 0], [0, 1], [0, -1]];

/// What a link costs, by its gap: the number of cells by which its ends miss being neighbours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Objective {
    /// 10 gap². Every move that narrows a gap gains, so the path closes. One that has not
    /// closed when the cooling ends is given more moves.
    Connected,
    /// The paper's step function: 1 for any gap. It leaves most paths broken.
    Paper,
}

impl Objective {
    fn link(self, a: Cell, b: Cell) -> i32 {
        let gap = ((a[0] - b[0]).abs() + (a[1] - b[1]).abs() - 1).max(0);
        match self {
            Self::Connected => 10 * gap * gap,
            Self::Paper => gap.min(1),
        }
    }
}

/// How paths are sampled.
///
/// ```
/// use foldhop_core::funnel::{GridPaths, Objective};
/// use foldhop_core::paths::anneal::Cooling;
///
/// let sampler = GridPaths {
///     n_cells: 11,
///     target: [5, 5],
///     length: 20,
///     objective: Objective::Connected,
///     cooling: Cooling { n_moves: 10_000, first: 10.0, last: 0.1 },
/// };
/// let mut path = [[0; 2]; 20];
/// sampler.sample(0, &mut path, &Default::default())?;
/// assert_eq!(path[19], [5, 5]);
/// # Ok::<(), foldhop_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GridPaths {
    /// The cells along each side of the grid.
    pub n_cells: i32,
    /// The cell in which every path ends.
    pub target: Cell,
    /// The cells in a path, with both ends. A cell may repeat.
    pub length: usize,
    /// The cost of a link.
    pub objective: Objective,
    /// The annealing schedule of each path.
    pub cooling: Cooling,
}

impl GridPaths {
    /// Fills `out` with paths, one after another, each from a random cell on the edge.
    pub fn sample(&self, seed: u64, out: &mut [Cell], interrupt: &Interrupt) -> Result<()> {
        let (n_cells, target, length) = (self.n_cells, self.target, self.length);
        require!(
            (2..=MAX_CELLS).contains(&n_cells),
            "a grid needs 2 to {MAX_CELLS} cells to a side, not {n_cells}"
        );
        require!(
            self.contains(target),
            "the target {target:?} is outside a grid of {n_cells} cells to a side"
        );
        require!(
            length >= 3 && out.len().is_multiple_of(length),
            "{} cells are not whole paths of length {length}, which must be at least 3",
            out.len()
        );
        let paths = out.par_chunks_mut(length).enumerate();
        paths.try_for_each(|(index, cells)| {
            let rng = &mut stream(seed, index as u64);
            cells.fill(self.edge_cell(rng));
            cells[length - 1] = target;
            Walk { grid: self, cells }.settle(rng, interrupt)
        })
    }

    fn contains(&self, cell: Cell) -> bool {
        cell.iter().all(|index| (0..self.n_cells).contains(index))
    }

    fn edge_cell(&self, rng: &mut Generator) -> Cell {
        let last = self.n_cells - 1;
        let at = rng.random_range(0..last);
        [[at, 0], [last, at], [last - at, last], [0, last - at]][rng.random_range(0..4)]
    }
}

struct Walk<'a> {
    grid: &'a GridPaths,
    cells: &'a mut [Cell],
}

impl Walk<'_> {
    fn settle(&mut self, rng: &mut Generator, interrupt: &Interrupt) -> Result<()> {
        let mut cooling = self.grid.cooling;
        for _ in 0..=MAX_REPAIRS {
            anneal(self, cooling, rng, interrupt)?;
            if self.grid.objective == Objective::Paper || self.is_connected() {
                break;
            }
            cooling.first = cooling.last;
        }
        Ok(())
    }

    fn is_connected(&self) -> bool {
        let mut links = self.cells.windows(2);
        links.all(|ends| self.grid.objective.link(ends[0], ends[1]) == 0)
    }
}

impl System for Walk<'_> {
    type Move = (usize, Cell);

    fn propose(&mut self, _: f64, rng: &mut Generator) -> Option<(Self::Move, f64)> {
        let draw = rng.random_range(0..MOVES.len() * (self.cells.len() - 2));
        let (index, step) = (1 + draw / MOVES.len(), MOVES[draw % MOVES.len()]);
        let old = self.cells[index];
        let new = [old[0] + step[0], old[1] + step[1]];
        let objective = self.grid.objective;
        let (before, after) = (self.cells[index - 1], self.cells[index + 1]);
        let cost = |cell| objective.link(before, cell) + objective.link(cell, after);
        let rise = f64::from(cost(new) - cost(old));
        self.grid.contains(new).then_some(((index, new), rise))
    }

    fn apply(&mut self, (index, cell): Self::Move) {
        self.cells[index] = cell;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLER: GridPaths = GridPaths {
        n_cells: 5,
        target: [2, 2],
        length: 3,
        objective: Objective::Paper,
        cooling: Cooling {
            n_moves: 500,
            first: 1.0,
            last: 1.0,
        },
    };

    #[test]
    fn a_free_cell_follows_the_boltzmann_distribution() {
        let mut cells = vec![[0; 2]; 3 * 4000];
        SAMPLER
            .sample(0, &mut cells, &Interrupt::default())
            .unwrap();
        let (mut found, mut expected) = (0.0, 0.0);
        for &[start, middle, end] in cells.as_chunks().0 {
            let cost = |cell| Objective::Paper.link(start, cell) + Objective::Paper.link(cell, end);
            let costs = || (0..25).map(|at| f64::from(cost([at / 5, at % 5])));
            found += f64::from(cost(middle));
            expected += costs().map(|cost| cost * (-cost).exp()).sum::<f64>()
                / costs().map(|cost| (-cost).exp()).sum::<f64>();
        }
        assert!((found / expected - 1.0).abs() < 0.03, "{found} {expected}");
    }

    #[test]
    fn bad_settings_are_refused() {
        let (mut small, mut outside, mut short) = (SAMPLER, SAMPLER, SAMPLER);
        (small.n_cells, outside.target, short.length) = (1, [5, 0], 0);
        for sampler in [small, outside, short] {
            assert!(sampler.sample(0, &mut [], &Interrupt::default()).is_err());
        }
    }
}
