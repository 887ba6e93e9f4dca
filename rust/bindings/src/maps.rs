//! Bindings of `foldhop_core::maps` and `foldhop_core::hops`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod maps {
    use foldhop_core::hops::{Algorithm, hop_matrices};
    use foldhop_core::maps::{ContactMaps, set_bits, word_count};
    use numpy::prelude::*;
    use numpy::{PyArray1, PyArray2, PyArray3, PyReadonlyArray2, PyReadonlyArray3};
    use pyo3::prelude::*;

    use crate::arrays;
    use crate::runtime::compute;

    #[pyfunction]
    fn pack<'py>(
        py: Python<'py>,
        ca_nm: PyReadonlyArray3<'py, f32>,
        cutoff_nm: f32,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<u64>>> {
        let (positions, n_residues) = (arrays::points(&ca_nm)?, ca_nm.shape()[1]);
        let maps = compute(py, threads, |interrupt| {
            ContactMaps::from_positions(positions, n_residues, cutoff_nm, interrupt)
        })?;
        let shape = [maps.len(), word_count(n_residues)];
        arrays::shaped(py, maps.into_words(), shape)
    }

    /// The numbers of the pairs in contact, map after map.
    #[pyfunction]
    fn contacts<'py>(
        py: Python<'py>,
        words: PyReadonlyArray2<'py, u64>,
        n_residues: usize,
    ) -> PyResult<Bound<'py, PyArray1<i32>>> {
        let maps = arrays::maps(&words, n_residues)?;
        let mut pairs = Vec::new();
        for map in maps.iter() {
            set_bits(map.words().iter().copied()).for_each(|pair| pairs.push(pair as i32));
        }
        Ok(pairs.into_pyarray(py))
    }

    #[pyfunction]
    fn hops<'py>(
        py: Python<'py>,
        words: PyReadonlyArray2<'py, u64>,
        n_residues: usize,
        breaks: Vec<u64>,
        seidel: bool,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray3<i16>>> {
        let maps = arrays::maps_of_chains(&words, n_residues, &breaks)?;
        let algorithm = if seidel {
            Algorithm::Seidel
        } else {
            Algorithm::fastest(n_residues, maps.len())
        };
        arrays::filled(py, [maps.len(), n_residues, n_residues], |out| {
            compute(py, threads, |interrupt| {
                hop_matrices(&maps, algorithm, out, interrupt)
            })
        })
    }
}
