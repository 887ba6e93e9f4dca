//! Bindings of `foldhop_core::funnel`.

use pyo3::prelude::*;

#[pymodule(module = "foldhop._core")]
pub mod funnel {}
