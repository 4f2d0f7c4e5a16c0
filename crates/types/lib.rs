//! The protobuf messages of Kubeflow Pipelines (KFP), wire-compatible with the official ones.
//!
//! | Proto file | Module |
//! |---|---|
//! | `kubernetes_executor_config.proto` | [`kfp_kubernetes`] |
//! | `pipeline_spec.proto` | [`ml_pipelines`] |
//! | `kfpod/v1/policy.proto`, `kfpod/v1/extras.proto` | [`kfpod::v1`] |
//!
//! A newer KFP adds fields, so end every struct literal with `..Default::default()`.
//!
//! ```
//! use kfpod_types::{KubernetesExecutorConfig, prost::Message};
//!
//! let config = KubernetesExecutorConfig {
//!     image_pull_policy: "Always".into(),
//!     ..Default::default()
//! };
//! let bytes = config.encode_to_vec();
//! assert_eq!(KubernetesExecutorConfig::decode(bytes.as_slice())?, config);
//! # Ok::<(), kfpod_types::prost::DecodeError>(())
//! ```
//!
//! The crate depends on prost alone. `kfpod-document` has ProtoJSON, YAML and text format.

mod parameter;
mod path;
mod spec;

pub use kfp_kubernetes::KubernetesExecutorConfig;
pub use ml_pipelines::task_inputs_spec::InputParameterSpec;
pub use path::{FieldPath, Segment};
pub use {prost, prost_types};

/// The release of `kfp-kubernetes` and `kfp-pipeline-spec` whose schema these messages have.
pub const KFP_SCHEMA_VERSION: &str = "2.18.2";

/// An encoded `FileDescriptorSet` of these proto files and all that they import.
pub const FILE_DESCRIPTOR_SET: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.binpb"));

/// The same with the comments of the proto files.
pub const COMMENTED_FILE_DESCRIPTOR_SET: &[u8] =
    include_bytes!(concat!(env!("OUT_DIR"), "/commented.binpb"));

/// The Kubernetes settings of a task.
pub mod kfp_kubernetes {
    include!(concat!(env!("OUT_DIR"), "/kfp_kubernetes.rs"));
}

/// Compiled pipelines, and what a running task exchanges with its backend.
#[allow(deprecated, clippy::large_enum_variant, reason = "generated code")]
pub mod ml_pipelines {
    include!(concat!(env!("OUT_DIR"), "/ml_pipelines.rs"));
}

/// kfpod's own messages.
pub mod kfpod {
    /// A site policy, and the settings of a pod that KFP's config cannot hold.
    pub mod v1 {
        include!(concat!(env!("OUT_DIR"), "/kfpod.v1.rs"));
    }
}

/// Google's packages that the KFP protos import.
pub mod google {
    /// The status of a failed task.
    pub mod rpc {
        include!(concat!(env!("OUT_DIR"), "/google.rpc.rs"));
    }
}
