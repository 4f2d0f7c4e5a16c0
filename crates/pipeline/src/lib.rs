//! Reads a compiled KFP pipeline, follows its values through every DAG, and renders its pods.
//!
//! ```
//! use kfpod_pipeline::{Argument, Arguments, Pipeline, RenderOptions};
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
//! let rendering = pipeline.render(&arguments, &RenderOptions::default())?;
//! let main = &rendering.pods[0].spec.as_ref().unwrap().containers[0];
//! assert_eq!(main.image.as_deref(), Some("trainer:1.10"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod changes;
mod compose;
mod names;
mod needs;
mod open;
mod outline;
pub mod paths;
mod pipeline;
mod problem;
mod read;
mod render;
mod select;
mod site;
mod stages;
mod texts;
mod walk;
mod work_limit;

pub use arguments::{Argument, Arguments};
pub use changes::{FieldChange, changes, without_group_numbers};
pub use compose::{ComposeOptions, Layer, Origin, Run, SystemPod, TaskClaim, TaskPod};
pub use kfpod_policy::SitePolicy;
pub use kfpod_stock::Release;
pub use needs::{NeededObject, Needs, ObjectKind, Peak, Reference, Usage};
pub use open::Open;
pub use outline::TaskOutline;
pub use pipeline::Pipeline;
pub use problem::{Cause, Problem, Problems, Stage, StockCause};
pub use read::Edit;
pub use render::{RenderOptions, Rendering};
pub use select::{select_tasks, without_iterations};
pub use site::Site;
pub use work_limit::WorkLimit;
