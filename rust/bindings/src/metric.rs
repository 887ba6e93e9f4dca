//! Bindings of `foldhop_core::metric`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod metric {
    use foldhop_core::metric::{self, Lengths, LogProjection};
    use numpy::prelude::*;
    use numpy::{PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
    use pyo3::prelude::*;

    use crate::arrays;
    use crate::runtime::compute;

    #[pyfunction]
    fn sch<'py>(
        py: Python<'py>,
        a: PyReadonlyArray2<'py, u64>,
        b: PyReadonlyArray2<'py, u64>,
        n_residues: usize,
        breaks: Vec<u64>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let a = arrays::maps_of_chains(&a, n_residues, &breaks)?;
        let b = arrays::maps_of_chains(&b, n_residues, &breaks)?;
        arrays::filled(py, [a.len(), b.len()], |out| {
            compute(py, threads, |interrupt| {
                metric::sch_matrix(&a, &b, out, interrupt)
            })
        })
    }

    #[pyfunction]
    fn hamming<'py>(
        py: Python<'py>,
        a: PyReadonlyArray2<'py, u64>,
        b: PyReadonlyArray2<'py, u64>,
        n_residues: usize,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<i32>>> {
        let (a, b) = (arrays::maps(&a, n_residues)?, arrays::maps(&b, n_residues)?);
        arrays::filled(py, [a.len(), b.len()], |out| {
            compute(py, threads, |interrupt| {
                metric::hamming_matrix(&a, &b, out, interrupt)
            })
        })
    }

    #[pyfunction]
    fn soft_hops<'py>(
        a: PyReadonlyArray3<'py, f32>,
        b: PyReadonlyArray3<'py, f32>,
        cutoff_nm: f32,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        continuous(Lengths::SoftHops { cutoff_nm }, &a, &b, threads)
    }

    #[pyfunction]
    fn distances<'py>(
        a: PyReadonlyArray3<'py, f32>,
        b: PyReadonlyArray3<'py, f32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        continuous(Lengths::Distances, &a, &b, threads)
    }

    fn continuous<'py>(
        lengths: Lengths,
        a: &PyReadonlyArray3<'py, f32>,
        b: &PyReadonlyArray3<'py, f32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (py, n_residues, shape) = (a.py(), a.shape()[1], [a.shape()[0], b.shape()[0]]);
        let (a, b) = (arrays::points(a)?, arrays::points(b)?);
        arrays::filled(py, shape, |out| {
            compute(py, threads, |interrupt| {
                metric::continuous_matrix(lengths, a, b, n_residues, out, interrupt)
            })
        })
    }

    #[pyfunction]
    fn pair_distances<'py>(
        frames: PyReadonlyArray3<'py, f32>,
        pairs: PyReadonlyArray2<'py, u32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (py, shape) = (frames.py(), frames.shape());
        let (positions, pairs) = (arrays::points(&frames)?, arrays::values(&pairs)?);
        let pairs = pairs.as_chunks().0;
        arrays::filled(py, [shape[0], pairs.len()], |out| {
            compute(py, threads, |interrupt| {
                metric::pair_distances(positions, shape[1], pairs, out, interrupt)
            })
        })
    }

    #[pyfunction]
    fn log_projections<'py>(
        frames: PyReadonlyArray3<'py, f32>,
        pairs: PyReadonlyArray2<'py, u32>,
        shortest_nm: f32,
        longest_nm: PyReadonlyArray1<'py, f32>,
        axes: PyReadonlyArray2<'py, f32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (py, shape, positions) = (frames.py(), frames.shape(), arrays::points(&frames)?);
        let projection = LogProjection {
            pairs: arrays::values(&pairs)?.as_chunks().0,
            shortest_nm,
            longest_nm: arrays::values(&longest_nm)?,
            axes: arrays::values(&axes)?,
        };
        arrays::filled(py, [shape[0], axes.shape()[0]], |out| {
            compute(py, threads, |interrupt| {
                projection.apply(positions, shape[1], out, interrupt)
            })
        })
    }

    #[pyfunction]
    fn euclidean<'py>(
        a: PyReadonlyArray2<'py, f32>,
        b: PyReadonlyArray2<'py, f32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (py, dimension, shape) = (a.py(), a.shape()[1], [a.shape()[0], b.shape()[0]]);
        let (a, b) = (arrays::values(&a)?, arrays::values(&b)?);
        arrays::filled(py, shape, |out| {
            compute(py, threads, |interrupt| {
                metric::euclidean_matrix(a, b, dimension, out, interrupt)
            })
        })
    }

    #[pyfunction]
    fn gaussians<'py>(
        py: Python<'py>,
        distances: PyReadonlyArray2<'py, f32>,
        widths: Vec<f32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (n_frames, n_centres) = (distances.shape()[0], distances.shape()[1]);
        let distances = arrays::values(&distances)?;
        arrays::filled(py, [n_frames, n_centres * widths.len()], |out| {
            compute(py, threads, |interrupt| {
                metric::gaussians(distances, n_centres, &widths, out, interrupt)
            })
        })
    }
}
