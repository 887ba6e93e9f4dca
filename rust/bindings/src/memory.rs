//! Keeps glibc's allocator from holding freed memory. Other allocators need no help.

use pyo3::prelude::*;

/// Gives freed memory back to the system.
#[pyfunction]
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes the allocator's own locks, and touches only free blocks.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// For the whole process. A heap for each thread would keep up to 64 MB that cannot be released.
#[pyfunction]
pub fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only sets a number that later threads read.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
