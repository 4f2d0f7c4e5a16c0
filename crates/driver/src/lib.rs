//! Applies a KFP task's `KubernetesExecutorConfig` to a pod. It does no I/O, and equal input gives
//! equal output.
//!
//! ```
//! use kfpod_driver::k8s_openapi::api::core::v1::{Container, PodSpec, PodTemplateSpec};
//! use kfpod_driver::{Options, Parameters, Settings};
//! use kfpod_types::{KubernetesExecutorConfig, prost::Message};
//!
//! // A pull secret whose name is the pipeline input `registry`.
//! let bytes = b"\x32\x0c\x12\x0a\x1a\x08registry";
//! let main = Container { name: "main".into(), ..Default::default() };
//! let spec = PodSpec { containers: vec![main], ..Default::default() };
//! let mut pod = PodTemplateSpec { spec: Some(spec), ..Default::default() };
//!
//! let config = KubernetesExecutorConfig::decode(bytes.as_slice())?;
//! let mut values = Parameters::default();
//! values.set_input("registry", "team-registry".into());
//! let warnings = Settings::resolve(config, &values).apply(&mut pod, &Options::default())?;
//!
//! assert!(warnings.is_empty());
//! assert_eq!(pod.spec.unwrap().image_pull_secrets.unwrap()[0].name, "team-registry");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Settings::apply_json`] does the same for a manifest as JSON, and keeps the fields that
//! k8s-openapi lacks. A binary that uses this crate picks a Kubernetes version with a feature of
//! k8s-openapi, such as `v1_34`.

mod diagnostic;
mod field;
mod json;
mod limits;
mod manifest;
mod options;
pub mod placeholder;
mod report;
mod resolved;
mod resolver;
mod selector;
mod settings;
mod values;

pub use diagnostic::{Code, Diagnostic, Refusal, Severity};
pub use field::Field;
pub use k8s_openapi;
pub use limits::MAX_ITEMS;
pub use manifest::{edit_pod, manifest_of};
pub use options::Options;
pub use resolved::{Resolved, Unknown, to_proto};
pub use selector::Selector;
pub use settings::{Applied, Mount, Setting, Settings};
pub use values::{Parameters, Values};

/// The name of the container that runs a task's command.
pub const MAIN: &str = "main";
