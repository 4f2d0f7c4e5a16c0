//! Says which tasks of a compiled pipeline will fail, or lose a setting, on a stock KFP backend.
//!
//! ```
//! use kfpod_check::{Backend, check};
//! use kfpod_pipeline::{Arguments, Pipeline};
//!
//! let pipeline = Pipeline::read(
//!     br#"
//! root: {dag: {tasks: {train: {componentRef: {name: comp-train}}}}}
//! components: {comp-train: {executorLabel: exec-train}}
//! deploymentSpec: {executors: {exec-train: {container: {image: trainer}}}}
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
//! assert_eq!(findings[0].location.line, 11);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
mod finding;
mod judge;
mod python;
mod report;
mod respell;
mod rules;

pub use backend::{Backend, UnknownBackend};
pub use finding::{Finding, Location};
pub use judge::check;
pub use report::{Format, Report};
pub use rules::{Rule, UnknownRule};

// What is hidden from the documentation is for kfpod's own crates, and can change in any release.
#[doc(hidden)]
pub use {report::printable, respell::Gap};
