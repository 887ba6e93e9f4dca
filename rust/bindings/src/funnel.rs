//! Bindings of `foldhop_core::funnel`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod funnel {
    use foldhop_core::funnel::{Cell, GridPaths, Landscape, Langevin, Objective, Well};
    use foldhop_core::paths::anneal::Cooling;
    use numpy::PyArray3;
    use pyo3::prelude::*;

    use crate::arrays::filled;
    use crate::runtime::compute;

    #[pymodule_export]
    const MAX_CELLS: i32 = foldhop_core::funnel::MAX_CELLS;

    #[pyfunction]
    fn grid_paths(
        py: Python<'_>,
        grid: (i32, Cell),
        shape: (usize, usize),
        cooling: (usize, f64, f64),
        as_printed: bool,
        seed: u64,
        threads: usize,
    ) -> PyResult<Bound<'_, PyArray3<i32>>> {
        let ((n_cells, target), (n_paths, length), (n_moves, first, last)) = (grid, shape, cooling);
        let sampler = GridPaths {
            n_cells,
            target,
            length,
            objective: if as_printed {
                Objective::Paper
            } else {
                Objective::Connected
            },
            cooling: Cooling {
                n_moves,
                first,
                last,
            },
        };
        filled(py, [n_paths, length, 2], |out| {
            compute(py, threads, |interrupt| {
                sampler.sample(seed, out.as_chunks_mut().0, interrupt)
            })
        })
    }

    /// The bowl, the ridge's radius, height and sharpness, and each well's x, y, height and sharpness.
    type Terms = (f32, [f32; 3], Vec<[f32; 4]>);

    #[pyfunction]
    fn langevin(
        py: Python<'_>,
        terms: Terms,
        bath: (f32, f32, f32, usize),
        starts: Vec<[f32; 2]>,
        n_frames: usize,
        seed: u64,
        threads: usize,
    ) -> PyResult<Bound<'_, PyArray3<f32>>> {
        let (bowl, [radius, height, sharpness], wells) = terms;
        let wells = wells.into_iter();
        let landscape = Landscape {
            bowl,
            ridge: (radius, Well { height, sharpness }),
            wells: wells
                .map(|[x, y, height, sharpness]| ([x, y], Well { height, sharpness }))
                .collect(),
        };
        let (beta, friction, time_step, steps_per_frame) = bath;
        let dynamics = Langevin {
            beta,
            friction,
            time_step,
            steps_per_frame,
        };
        filled(py, [starts.len(), n_frames, 2], |out| {
            compute(py, threads, |interrupt| {
                dynamics.run(&landscape, &starts, seed, out.as_chunks_mut().0, interrupt)
            })
        })
    }
}
