//! Says which tasks of a compiled pipeline will fail, or lose a setting, on a stock KFP backend.
//!
//! ```
//! use kfpod_check::{Backend, check};
//! use kfpod_pipeline::{Arguments, Pipeline};
//!
//! let pipeline = Pipeline::read(
//!     br#"
//! schemaVersion: 2.1.0
//! pipelineInfo: {name: training}
//! root: {dag: {tasks: {train: {taskInfo: {name: train}, componentRef: {name: comp-train}}}}}
//! components: {comp-train: {executorLabel: exec-train}}
//! deploymentSpec: {executors: {exec-train: {container: {image: trainer, command: [train]}}}}
//! ---
//! platforms:
//!   kubernetes:
//!     deploymentSpec:
//!       executors:
//!         exec-train:
//!           secretAsVolume: [{secretName: db.creds, mountPath: /creds}]
//! "#,
//! )?;
//! let findings = check(&pipeline, &Arguments::default(), Backend::default())?;
//! assert_eq!(findings[0].rule.name(), "invalid-volume-name");
//! assert_eq!(findings[0].location.line, 13);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod cluster;
mod diff;
mod finding;
mod findings;
mod python;
mod report;
mod rules;
mod trace;

pub use check::{check, check_run, compose_options};
pub use cluster::{ClusterAnswers, ClusterQuestions, Lookup};
pub use diff::{Change, Diff, Side, TaskChange};
pub use finding::{Finding, Location};
pub use kfpod_stock::{Release as Backend, UnknownRelease as UnknownBackend};
pub use report::{Failure, Format, Report, abbreviated};
pub use rules::{Rule, UnknownRule};
pub use trace::{PythonError, SourceMap, Trace, TracedPipeline, merge_findings};
