//! Bindings of `foldhop_core::dynamics`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod dynamics {}
