//! Bindings of `foldhop_core::paths`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod paths {}
