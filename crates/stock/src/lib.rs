//! The facts about stock KFP, which is the official Go backend with Argo Workflows: what each
//! release does, which fields of a config it reads, and the pods that it starts from.
//!
//! ```
//! use kfpod_stock::{Feature, Release};
//!
//! let release: Release = "2.5.0".parse()?;
//! assert!(!release.has(Feature::TaskMetadata));
//! assert_eq!(release.next_change(Feature::TaskMetadata), Some("2.14.0".parse()?));
//! # Ok::<(), kfpod_stock::UnknownRelease>(())
//! ```

pub mod argo;
pub mod argo_names;
mod config;
mod distribution;
mod feature;
mod image;
mod name;
pub mod own;
pub mod pod;
mod release;
mod role;

pub use config::{Loss, UnsupportedField};
pub use distribution::{distributions, kubeflow_versions};
pub use feature::Feature;
pub use image::{release_of_image, release_of_tag};
pub use name::UnknownRelease;
pub use release::Release;
pub use role::Role;
