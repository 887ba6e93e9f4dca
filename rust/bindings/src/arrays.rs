//! Conversions between NumPy arrays and the core's slices.

use foldhop_core::maps::ContactMaps;
use foldhop_core::{Error, Point};
use numpy::ndarray::{Dimension, IntoDimension};
use numpy::prelude::*;
use numpy::{Element, PyArray, PyReadonlyArray, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::runtime::exception;

/// The values of an array in C order. `as_slice` alone would accept Fortran order too.
pub fn values<'a, T: Element, D: Dimension>(
    array: &'a PyReadonlyArray<'_, T, D>,
) -> PyResult<&'a [T]> {
    if !array.is_c_contiguous() {
        return Err(exception(Error::Input(
            "the array must be C-contiguous".into(),
        )));
    }
    Ok(array.as_slice()?)
}

/// The positions in an array whose last axis has length 3.
pub fn points<'a, D: Dimension>(array: &'a PyReadonlyArray<'_, f32, D>) -> PyResult<&'a [Point]> {
    if array.shape().last() != Some(&3) {
        let message = format!(
            "positions need a last axis of 3, not the shape {:?}",
            array.shape()
        );
        return Err(exception(Error::Input(message)));
    }
    Ok(values(array)?.as_chunks().0)
}

/// The maps packed in the rows of `words`.
pub fn maps<'a>(
    words: &'a PyReadonlyArray2<'_, u64>,
    n_residues: usize,
) -> PyResult<ContactMaps<&'a [u64]>> {
    ContactMaps::from_words(values(words)?, n_residues).map_err(exception)
}

/// Like [`maps`], for chains that begin at 0 and at `breaks`.
pub fn maps_of_chains<'a>(
    words: &'a PyReadonlyArray2<'_, u64>,
    n_residues: usize,
    breaks: &'a [u64],
) -> PyResult<ContactMaps<&'a [u64]>> {
    maps(words, n_residues)?
        .with_breaks(breaks)
        .map_err(exception)
}

/// Hands `values` to NumPy as an array of `shape`, without a copy.
pub fn shaped<T: Element, Shape: IntoDimension>(
    py: Python<'_>,
    values: Vec<T>,
    shape: Shape,
) -> PyResult<Bound<'_, PyArray<T, Shape::Dim>>> {
    values.into_pyarray(py).reshape(shape)
}

/// A new array of `shape` that `fill` writes. NumPy allocates it, so that a size past the memory
/// is a `MemoryError` and not an abort.
pub fn filled<'py, T: Element, Shape: IntoDimension>(
    py: Python<'py>,
    shape: Shape,
    fill: impl FnOnce(&mut [T]) -> PyResult<()>,
) -> PyResult<Bound<'py, PyArray<T, Shape::Dim>>> {
    let arguments = (shape.into_dimension().slice().to_vec(), T::get_dtype(py));
    let array = py.import("numpy")?.call_method1("empty", arguments)?;
    let array = array.cast_into::<PyArray<T, Shape::Dim>>()?;
    fill(array.readwrite().as_slice_mut()?)?;
    Ok(array)
}
