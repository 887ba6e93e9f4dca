//! Bindings of `foldhop_core::metric`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod metric {
    use foldhop_core::hops::HopMatrix;
    use numpy::{PyArray2, PyReadonlyArray2};
    use pyo3::prelude::*;

    use crate::arrays;

    #[pyfunction]
    fn sch<'py>(
        py: Python<'py>,
        a: PyReadonlyArray2<'py, u64>,
        b: PyReadonlyArray2<'py, u64>,
        n_residues: usize,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (a, b) = (arrays::maps(&a, n_residues)?, arrays::maps(&b, n_residues)?);
        let columns: Vec<_> = b.iter().map(|map| HopMatrix::of(&map)).collect();
        let mut out = Vec::new();
        for map in a.iter() {
            let row = HopMatrix::of(&map);
            out.extend(
                columns
                    .iter()
                    .map(|column| foldhop_core::metric::sch(&row, column)),
            );
        }
        arrays::shaped(py, out, [a.len(), b.len()])
    }
}
