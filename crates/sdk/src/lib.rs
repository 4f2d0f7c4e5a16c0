//! Builds a task's Kubernetes settings, and attaches them to a compiled KFP pipeline.
//!
//! ```
//! use kfpod_sdk::{Config, Editor, Effect, NodeMatch, NodeTerm, OnConflict, Param, PullPolicy, Toleration};
//!
//! let config = Config::new()
//!     .image_pull_policy(PullPolicy::Always)
//!     .secret_as_env(Param::input("secret"), [("token", "LAKE_TOKEN")])
//!     .toleration(Toleration::exists("gpu").effect(Effect::NoSchedule))
//!     .node_affinity(NodeTerm::new().label("example.com/gpu", NodeMatch::In(&["a100", "h100"])))
//!     .build()?;
//!
//! // Or Editor::load("pipeline.yaml").
//! let mut editor = Editor::from_bytes(
//!     "
//! root:
//!   inputDefinitions: {parameters: {secret: {parameterType: STRING}}}
//!   dag:
//!     tasks:
//!       for-loop-1:
//!         componentRef: {name: comp-for-loop-1}
//!         parameterIterator: {itemInput: shard, items: {raw: '[1, 2]'}}
//! components:
//!   comp-for-loop-1: {dag: {tasks: {train: {componentRef: {name: comp-train}}}}}
//!   comp-train: {executorLabel: exec-train}
//! deploymentSpec: {executors: {exec-train: {container: {image: trainer}}}}
//! ",
//! )?;
//! let changes = editor.attach(&["train"], &config, OnConflict::KeepOwn)?;
//! assert_eq!(changes[0].task, "for-loop-1/train");
//!
//! // The input now reaches into the loop. editor.save("pipeline.yaml") would write this.
//! assert!(str::from_utf8(editor.as_bytes())?.contains("pipelinechannel--secret"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod config;
mod difference;
mod editor;
mod error;
mod names;
mod repair;

pub use config::Config;
pub use config::PullPolicy;
pub use config::init_container::InitContainer;
pub use config::param::{Object, Param, optional};
pub use config::scheduling::{Effect, Match, NodeMatch, NodeTerm, PodTerm, Toleration};
pub use config::volumes::{AccessMode, EmptyDir, EphemeralVolume, Medium};
pub use editor::claims::CreateClaim;
pub use editor::set::{Outcome, SetOptions};
pub use editor::{Change, Editor, OnConflict};
pub use error::Error;
pub use kfpod_check::{Backend, Finding};
pub use kfpod_driver::Refusal;
pub use kfpod_pipeline::{
    Argument, Arguments, Error as RunError, Fault, Faults, KubernetesExecutorConfig, Pipeline,
    PipelineSpec, PlatformSpec, Site, TaskPath, WorkLimit,
};
pub use kfpod_policy::SitePolicy;
pub use kfpod_types::kfpod::v1::{PodExtras, pod_extras};
pub use repair::{Repair, mark_fixable};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/rust.md")]
struct TheManualsExamplesCompile;
