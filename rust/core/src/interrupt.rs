use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// A flag by which another thread stops a long job.
#[derive(Debug, Default)]
pub struct Interrupt(AtomicBool);

impl Interrupt {
    /// Asks every job that watches this flag to return [`Error::Interrupted`].
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Fails once the flag is raised. Long loops call this many times a second.
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }
}
