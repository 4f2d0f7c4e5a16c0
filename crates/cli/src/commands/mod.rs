//! One module for each subcommand.

pub(crate) mod apply;
pub(crate) mod convert;
pub(crate) mod render;
