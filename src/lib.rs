//! The part of metabin-rs that touches every read. The modules follow the pipeline's order.

pub mod control;
pub mod error;
pub mod store;

#[cfg(feature = "python")]
mod python;
