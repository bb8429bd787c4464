//! Progress and cancellation, shared between a stage and whoever waits for it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result};

/// A stage reports its work here, and learns here that it should stop.
#[derive(Debug, Default)]
pub struct Control {
    cancelled: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
}

impl Control {
    /// Adds `amount` to the work that lies ahead, in any unit that the stage keeps to.
    pub fn expect(&self, amount: u64) {
        self.total.fetch_add(amount, Relaxed);
    }

    /// Records finished work, and fails once the run is cancelled.
    pub fn advance(&self, amount: u64) -> Result<()> {
        self.done.fetch_add(amount, Relaxed);
        self.check()
    }

    /// Fails once the run is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The work done and the work expected, which is zero when it is not known.
    pub fn progress(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }
}
