//! The calls, each from an encoded request to a response.

mod apply;
mod check;
mod diff;
mod edit;
mod needs;
mod render;

pub(crate) use apply::apply;
pub(crate) use check::check;
pub(crate) use diff::diff;
pub(crate) use edit::{fix, set};
pub(crate) use needs::needs;
pub(crate) use render::render;
