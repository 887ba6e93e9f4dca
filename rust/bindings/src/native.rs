//! Bindings of `foldhop_core::native`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod native {
    use foldhop_core::native::{self as kernel, NativePair};
    use numpy::prelude::*;
    use numpy::{PyArray1, PyArray2, PyReadonlyArray2, PyReadonlyArray3};
    use pyo3::prelude::*;

    use crate::arrays;
    use crate::runtime::compute;

    #[pyfunction]
    fn fractions<'py>(
        py: Python<'py>,
        ca_nm: PyReadonlyArray3<'py, f32>,
        groups: Vec<Vec<([usize; 2], f32)>>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (positions, shape) = (arrays::points(&ca_nm)?, ca_nm.shape());
        let pair = |(residues, length_nm)| NativePair {
            residues,
            length_nm,
        };
        let groups: Vec<Vec<_>> = (groups.into_iter())
            .map(|group| group.into_iter().map(pair).collect())
            .collect();
        arrays::filled(py, [shape[0], groups.len()], |out| {
            compute(py, threads, |interrupt| {
                kernel::fractions(positions, shape[1], &groups, out, interrupt)
            })
        })
    }

    #[pyfunction]
    fn hands<'py>(
        py: Python<'py>,
        ca_nm: PyReadonlyArray3<'py, f32>,
        native_nm: PyReadonlyArray2<'py, f32>,
        weights: Vec<f32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (positions, native) = (arrays::points(&ca_nm)?, arrays::points(&native_nm)?);
        arrays::filled(py, [ca_nm.shape()[0]], |out| {
            compute(py, threads, |interrupt| {
                kernel::hands(positions, native, &weights, out, interrupt)
            })
        })
    }
}
