//! KFP's driver, which runs before each task: it resolves the task's inputs, and writes the patch
//! that makes the task's pod of the backend's.

pub(super) mod cel;
pub(crate) mod claims;
pub(crate) mod config;
pub(crate) mod container;
pub(crate) mod inputs;
pub(super) mod macros;
pub(crate) mod models;
pub(crate) mod outputs;
mod values;

pub(crate) use values::StockValues;
