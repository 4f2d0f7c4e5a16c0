//! Reads a compiled KFP pipeline, follows its values through every DAG, and renders its pods.
//!
//! ```
//! use kfpod_pipeline::{Argument, Arguments, Pipeline, Site};
//!
//! let pipeline = Pipeline::read(
//!     br#"
//! root:
//!   inputDefinitions: {parameters: {tag: {parameterType: STRING}}}
//!   dag:
//!     tasks:
//!       train:
//!         componentRef: {name: comp-train}
//!         inputs: {parameters: {tag: {componentInputParameter: tag}}}
//! components: {comp-train: {executorLabel: exec-train}}
//! deploymentSpec:
//!   executors:
//!     exec-train: {container: {image: "trainer:{{$.inputs.parameters['tag']}}"}}
//! "#,
//! )?;
//! let mut arguments = Arguments::default();
//! arguments.set_input("tag", Argument::text("1.10"));
//!
//! let train = pipeline.compose(&arguments, Site::default())?.pods().next().unwrap();
//! let (_, main) = train.main().unwrap();
//! assert_eq!(main.image.as_deref(), Some("trainer:1.10"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod budget;
mod changes;
mod compose;
mod error;
mod intended;
mod names;
mod needs;
mod node;
mod pipeline;
mod problem;
mod render;
mod run;
mod site;
mod stock;
mod unresolved;
pub mod violation;
mod walk;
mod work_limit;

pub use arguments::{Argument, Arguments};
pub use changes::{FieldChange, changes, rename_stand_ins, without_group_numbers};
pub use compose::{Layer, Origin, SystemPod, TaskClaim, TaskPod};
pub use error::Error;
pub use kfpod_document::{Fault, Faults, Text};
pub use kfpod_driver::{Options, Severity, k8s_openapi};
pub use kfpod_k8s::requests::Amounts;
pub use kfpod_policy::SitePolicy;
pub use kfpod_spec::{Edit, Item, Record, Spec, TaskKind, TaskPath, TooManyCalls};
pub use kfpod_stock::{Release, Role, UnknownRelease};
pub use kfpod_types::ml_pipelines::{PipelineSpec, PipelineTaskSpec, PlatformSpec};
pub use kfpod_types::{FieldPath, KubernetesExecutorConfig};
pub use needs::{NeededObject, Needs, ObjectKind, Peak, Reference, Usage};
pub use node::Node;
pub use pipeline::Pipeline;
pub use problem::{Problem, Stage, When};
pub use render::{List, Manifest, Origins, Selection, TASK_ANNOTATION, UNRESOLVED_ANNOTATION};
pub use run::Run;
pub use site::{ComposeOptions, Site, WorkspaceDefaults};
pub use unresolved::Unresolved;
pub use violation::Violation;
pub use work_limit::WorkLimit;
