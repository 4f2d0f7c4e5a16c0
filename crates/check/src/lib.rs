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

mod answer;
mod check;
mod cluster;
mod components;
mod context;
mod diff;
mod finding;
mod findings;
mod help;
mod in_source;
mod location;
mod python;
mod release_names;
mod releases;
mod report;
mod rule;
mod rules;
mod saved_pods;
mod trace;

pub use answer::{Lookup, Store, Unread};
pub use check::{check, check_runs, check_site, findings};
pub use cluster::{ClusterAnswers, ClusterQuestions, ClusterSite};
pub use diff::{Change, Diff, Side, TaskChange, UpgradeReport};
pub use finding::Finding;
pub use kfpod_pipeline::{
    Argument, Arguments, Error, Faults, FieldChange, FieldPath, Pipeline, Problem, Reference,
    Release, Run, Severity, Site, SitePolicy, Spec, Stage, TaskPath, Text, Violation, WorkLimit,
    k8s_openapi,
};
pub use kfpod_stock::Release as Backend;
pub use location::Location;
pub use report::{Failure, Format, Report};
pub use rule::Rule;
pub use rules::UnknownRule;
pub use rules::explain::{describe, message};
pub use saved_pods::check_saved_pods;
pub use trace::{PythonError, SourceMap, Trace, TracedPipeline, Unreached, merge_findings};
