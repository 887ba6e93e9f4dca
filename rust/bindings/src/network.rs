//! Bindings of `foldhop_core::network`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod network {
    use foldhop_core::network;
    use numpy::prelude::*;
    use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
    use pyo3::prelude::*;

    use crate::arrays;
    use crate::runtime::{compute, exception};

    #[pymodule_export]
    const MAX_LAYOUT_NODES: usize = network::MAX_LAYOUT_NODES;

    #[pyclass(module = "foldhop._core.network")]
    struct UniqueMaps {
        unique: network::UniqueMaps,
        n_residues: usize,
    }

    #[pymethods]
    impl UniqueMaps {
        #[new]
        fn new(n_residues: usize) -> PyResult<Self> {
            let unique = network::UniqueMaps::new(n_residues).map_err(exception)?;
            Ok(Self { unique, n_residues })
        }

        fn add<'py>(
            &mut self,
            py: Python<'py>,
            words: PyReadonlyArray2<'py, u64>,
            threads: usize,
        ) -> PyResult<Bound<'py, PyArray1<u32>>> {
            let frames = arrays::maps(&words, self.n_residues)?;
            let nodes = compute(py, threads, |interrupt| self.unique.add(&frames, interrupt))?;
            Ok(nodes.into_pyarray(py))
        }

        fn visits<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u64>>> {
            let counts = self.unique.visits().map(|visits| visits.count);
            let firsts = self.unique.visits().map(|visits| visits.first);
            let shape = [2, counts.len()];
            arrays::shaped(py, counts.chain(firsts).collect(), shape)
        }

        fn manifold_edges<'py>(
            &self,
            py: Python<'py>,
            words: PyReadonlyArray2<'py, u64>,
            threads: usize,
        ) -> PyResult<Bound<'py, PyArray2<u32>>> {
            let maps = arrays::maps(&words, self.n_residues)?;
            let edges = compute(py, threads, |interrupt| {
                self.unique.manifold_edges(&maps, interrupt)
            })?;
            let shape = [edges.len(), 2];
            arrays::shaped(py, edges.into_flattened(), shape)
        }
    }

    type Entries<'py> = (Bound<'py, PyArray2<i32>>, Bound<'py, PyArray1<f64>>);

    #[pyfunction]
    fn transition_counts<'py>(
        py: Python<'py>,
        runs: Vec<(
            PyReadonlyArray1<'py, i32>,
            Option<PyReadonlyArray1<'py, f64>>,
        )>,
        lag: usize,
    ) -> PyResult<Entries<'py>> {
        let mut counts = network::TransitionCounts::new(lag).map_err(exception)?;
        for (states, weights) in &runs {
            let states = arrays::values(states)?;
            let weights = weights.as_ref().map(arrays::values).transpose()?;
            py.detach(|| counts.add(states, weights))
                .map_err(exception)?;
        }
        let (pairs, amounts): (Vec<_>, Vec<_>) = counts.iter().unzip();
        let pairs = arrays::shaped(py, pairs.into_flattened(), [amounts.len(), 2])?;
        Ok((pairs, amounts.into_pyarray(py)))
    }

    #[pyfunction]
    fn contact_counts<'py>(
        py: Python<'py>,
        words: PyReadonlyArray2<'py, u64>,
        n_residues: usize,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let maps = arrays::maps(&words, n_residues)?;
        Ok(py
            .detach(|| network::contact_counts(&maps))
            .into_pyarray(py))
    }

    #[pyfunction]
    fn force_layout<'py>(
        py: Python<'py>,
        start: PyReadonlyArray2<'py, f32>,
        edges: PyReadonlyArray2<'py, u32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let start = arrays::values(&start)?.as_chunks().0;
        let edges = arrays::values(&edges)?.as_chunks().0;
        let positions = compute(py, threads, |interrupt| {
            network::force_layout(start, edges, interrupt)
        })?;
        arrays::shaped(py, positions.into_flattened(), [start.len(), 2])
    }
}
