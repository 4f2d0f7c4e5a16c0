//! Kubernetes' own rules, as of version 1.34. Nothing here knows KFP.

mod folder;
pub mod image;
pub mod limit_range;
pub mod manifest;
pub mod quota;
pub mod requests;
mod security;
pub mod validate;

pub use folder::{is_same_folder, normalized_folder};
pub use security::hardened_context;
