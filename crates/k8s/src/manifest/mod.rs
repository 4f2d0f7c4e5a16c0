//! Manifests that are held as JSON: the pods in them, and the differences between two.

mod difference;
mod patch;
mod templates;

pub use difference::apply_difference;
pub use patch::PodSpecPatch;
pub use templates::{PodTemplates, Template, find_templates};
