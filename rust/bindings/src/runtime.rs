//! Runs jobs of the core without the GIL, on a pool of our own, and answers Ctrl-C meanwhile.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use foldhop_core::{Error, Interrupt};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pyo3::import_exception!(foldhop.errors, InputError);
pyo3::import_exception!(foldhop.errors, LimitError);
pyo3::import_exception!(foldhop.errors, SimulationError);

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The Python exception for an error of the core.
pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::Limit(_) => LimitError::new_err(message),
        Error::Unstable(_) => SimulationError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        _ => InputError::new_err(message),
    }
}

/// Runs `job` on `threads` threads. A signal raises the job's interrupt and then its exception.
pub fn compute<T: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Interrupt) -> foldhop_core::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| {
        let interrupt = &Interrupt::default();
        let (sender, receiver) = mpsc::channel();
        let outcome = pool(threads)?.in_place_scope(|scope| {
            // The receiver outlives the scope, so the send cannot fail.
            scope.spawn(move |_| drop(sender.send(job(interrupt))));
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| interrupt.raise())?,
                    // Only a panic disconnects, and the scope passes it on.
                    received => return PyResult::Ok(received.unwrap_or(Err(Error::Interrupted))),
                }
            }
        });
        outcome?.map_err(exception)
    })
}

/// A pool for each calling thread, so that Dask's worker threads do not queue behind each other.
fn pool(threads: usize) -> PyResult<Rc<ThreadPool>> {
    thread_local! {
        static CACHED: RefCell<Option<(u32, Rc<ThreadPool>)>> = const { RefCell::new(None) };
    }
    CACHED.with_borrow_mut(|cached| {
        let process = std::process::id();
        match cached {
            // After a fork the pool's threads are gone and its locks may be held: leave it be.
            Some((owner, _)) if *owner != process => std::mem::forget(cached.take()),
            Some((_, pool)) if pool.current_num_threads() == threads => return Ok(pool.clone()),
            _ => {}
        }
        let built = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = Rc::new(built.map_err(|error| PyOSError::new_err(error.to_string()))?);
        *cached = Some((process, pool.clone()));
        Ok(pool)
    })
}
