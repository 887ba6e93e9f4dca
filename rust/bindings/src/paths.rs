//! Bindings of `foldhop_core::paths`.

use foldhop_core::Topology;
use foldhop_core::paths::Restraint;
use pyo3::prelude::*;

/// The attributes of Python's `Restraint`.
#[derive(FromPyObject)]
struct Constants {
    bond_stiffness: f64,
    contact_stiffness: f64,
    cutoff_nm: f64,
    core_nm: f64,
    margin_nm: f64,
    bend_stiffness: f64,
    handedness_stiffness: f64,
}

impl From<Constants> for Restraint {
    fn from(constants: Constants) -> Self {
        Self {
            bond_stiffness: constants.bond_stiffness,
            contact_stiffness: constants.contact_stiffness,
            cutoff_nm: constants.cutoff_nm,
            core_nm: constants.core_nm,
            margin_nm: constants.margin_nm,
            bend_stiffness: constants.bend_stiffness,
            handedness_stiffness: constants.handedness_stiffness,
        }
    }
}

/// Python's `Native`: positions, if there are any, and how they are joined.
#[derive(FromPyObject)]
struct Native<'py> {
    ca_nm: Option<numpy::PyReadonlyArray2<'py, f32>>,
    breaks: Vec<usize>,
    rings: Vec<usize>,
    bridges: Vec<[usize; 2]>,
    disordered: Vec<usize>,
}

impl Native<'_> {
    fn parts(&self) -> PyResult<(Option<&[foldhop_core::Point]>, Topology)> {
        let topology = Topology {
            breaks: self.breaks.clone(),
            rings: self.rings.clone(),
            bridges: self.bridges.clone(),
            disordered: self.disordered.clone(),
        };
        Ok((
            self.ca_nm.as_ref().map(crate::arrays::points).transpose()?,
            topology,
        ))
    }
}

#[pymodule(module = "foldhop._core")]
pub mod paths {
    use foldhop_core::paths::{
        Band, Preset, Reconstructor, Restraint, Settings, Stop, knot_determinants,
        sample_paths_with,
    };
    use numpy::prelude::*;
    use numpy::{PyArray1, PyArray2, PyArray3, PyReadonlyArray2, PyReadonlyArray3};
    use pyo3::prelude::*;

    use super::{Constants, Native};
    use crate::arrays;
    use crate::dynamics::dynamics::Model;
    use crate::runtime::compute;

    type Frames<'py, T> = Bound<'py, PyArray3<T>>;
    type Values<'py> = Bound<'py, PyArray1<f64>>;

    #[pyfunction]
    fn sample<'py>(
        py: Python<'py>,
        native: Native<'py>,
        as_published: bool,
        max_hop: f64,
        seed: u64,
        numbers: (u64, u64),
        threads: usize,
    ) -> PyResult<Vec<(Frames<'py, f32>, Values<'py>)>> {
        let (native, topology) = native.parts()?;
        let native = native.unwrap_or_default();
        let preset = if as_published {
            Preset::Paper
        } else {
            Preset::Default
        };
        let settings = Settings { preset, max_hop };
        let paths = compute(py, threads, |interrupt| {
            sample_paths_with(
                native,
                &topology,
                settings,
                seed,
                numbers.0..numbers.1,
                interrupt,
            )
        })?;
        let convert = |path: foldhop_core::paths::Path| {
            let shape = [path.hops.len() + 1, native.len(), 3];
            let frames = arrays::shaped(py, path.positions.into_flattened(), shape)?;
            Ok((frames, path.hops.into_pyarray(py)))
        };
        paths.into_iter().map(convert).collect()
    }

    #[pyfunction]
    fn energies<'py>(
        py: Python<'py>,
        restraint: Constants,
        native: Native<'py>,
        words: PyReadonlyArray2<'py, u64>,
        ca_nm: PyReadonlyArray3<'py, f64>,
    ) -> PyResult<(Values<'py>, Frames<'py, f64>)> {
        let maps = arrays::maps(&words, ca_nm.shape()[1])?;
        let (native, topology) = native.parts()?;
        let chains = arrays::values(&ca_nm)?.as_chunks().0;
        let (energies, gradients) = compute(py, 1, |interrupt| {
            Restraint::from(restraint).evaluate(&topology, native, &maps, chains, interrupt)
        })?;
        let gradients = arrays::shaped(py, gradients.into_flattened(), ca_nm.dims())?;
        Ok((energies.into_pyarray(py), gradients))
    }

    #[pyfunction]
    fn minimise<'py>(
        py: Python<'py>,
        restraint: Constants,
        native: Native<'py>,
        words: PyReadonlyArray2<'py, u64>,
        starts_nm: PyReadonlyArray3<'py, f32>,
        stop: (f64, usize),
        threads: usize,
    ) -> PyResult<Frames<'py, f32>> {
        let n_residues = starts_nm.shape()[1];
        let maps = arrays::maps(&words, n_residues)?;
        let (native, topology) = native.parts()?;
        let mut chains = arrays::points(&starts_nm)?.to_vec();
        let stop = Stop {
            gradient: stop.0,
            iterations: stop.1,
        };
        compute(py, threads, |interrupt| {
            let reconstructor =
                Reconstructor::new(restraint.into(), n_residues, &topology, native)?;
            reconstructor.minimise_all(&maps, &mut chains, stop, interrupt)
        })?;
        arrays::shaped(py, chains.into_flattened(), starts_nm.dims())
    }

    #[pyfunction]
    fn knots<'py>(
        py: Python<'py>,
        ca_nm: PyReadonlyArray3<'py, f32>,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray1<u32>>> {
        let (frames, n_residues) = (arrays::points(&ca_nm)?, ca_nm.shape()[1]);
        let determinants = compute(py, threads, |interrupt| {
            knot_determinants(frames, n_residues, interrupt)
        })?;
        Ok(determinants.into_pyarray(py))
    }

    #[pyfunction]
    fn band_energies<'py>(
        py: Python<'py>,
        model: &Model,
        starts_nm: PyReadonlyArray3<'py, f32>,
        ends_nm: PyReadonlyArray3<'py, f32>,
        band: (usize, usize, f32),
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (starts, ends) = (arrays::points(&starts_nm)?, arrays::points(&ends_nm)?);
        let (n_images, n_steps, tether) = band;
        let band = Band {
            n_images,
            n_steps,
            tether,
        };
        let energies = compute(py, threads, |interrupt| {
            band.energies(&model.0, starts, ends, interrupt)
        })?;
        arrays::shaped(py, energies, [starts_nm.shape()[0], n_images + 2])
    }
}
