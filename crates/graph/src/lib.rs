//! Draws a run of a pipeline as SVG, as one HTML file, as Mermaid or as JSON.
//!
//! ```
//! use kfpod_graph::Graph;
//! use kfpod_pipeline::{Arguments, Pipeline, Site};
//!
//! let pipeline = Pipeline::read(
//!     b"
//! root: {dag: {tasks: {a: {componentRef: {name: step}}, b: {componentRef: {name: step}, dependentTasks: [a]}}}}
//! components: {step: {executorLabel: step}}
//! deploymentSpec: {executors: {step: {container: {image: trainer}}}}
//! ",
//! )?;
//! let run = pipeline.compose(&Arguments::default(), Site::default())?;
//! let graph = Graph::new(&run, &[])?.with_findings(kfpod_check::findings(&run));
//! assert_eq!(graph.json()["edges"][0]["to"], "b");
//! assert!(graph.svg()?.starts_with("<svg"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod graph;
mod html;
mod json;
mod label;
mod layers;
mod layout;
mod mermaid;
mod outcome;
mod svg;

pub use error::Error;
pub use graph::Graph;
pub use outcome::{Cause, Outcome, State};
