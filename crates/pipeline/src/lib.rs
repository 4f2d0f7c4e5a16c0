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
mod names;
mod open;
mod pipeline;
mod problem;
mod read;
mod render;
mod select;
mod walk;

pub use arguments::{Argument, Arguments};
pub use open::Open;
pub use pipeline::Pipeline;
pub use problem::{Cause, Problem, Problems};
pub use render::{RenderOptions, Rendering};

// What is hidden from the documentation is for kfpod's own crates, and can change in any release.
#[doc(hidden)]
pub mod paths;
#[doc(hidden)]
pub mod stock;
#[doc(hidden)]
pub use {
    read::Edit,
    select::{select_tasks, without_iterations},
    walk::{Action, Task, Walk},
};
