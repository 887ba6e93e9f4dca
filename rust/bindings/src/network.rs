//! Bindings of `foldhop_core::network`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod network {}
