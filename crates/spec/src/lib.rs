//! A compiled KFP pipeline: reading it, its graph, where each field stands in the file, and edits.
//!
//! ```
//! let spec = kfpod_spec::Spec::read(
//!     b"
//! root: {dag: {tasks: {train: {componentRef: {name: comp-train}}}}}
//! components: {comp-train: {executorLabel: exec-train}}
//! deploymentSpec: {executors: {exec-train: {container: {image: trainer}}}}
//! ",
//! )?;
//! assert_eq!(spec.outline()?[0].path, "train");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abbreviation;
mod edit;
mod file;
mod listing;
mod measure;
mod outline;
mod passthrough;
pub mod paths;
mod read;
mod select;
mod spec;
mod structure;
mod suggestion;
mod task_path;
mod texts;
mod word;

pub use abbreviation::abbreviated;
pub use edit::Edit;
pub use file::records::{Page, Record, RecordKind};
pub use listing::{Item, Listing};
pub use measure::JsonSize;
pub use outline::{MAX_CALLS, TaskKind, TaskOutline, TooManyCalls};
pub use passthrough::take_groups;
pub use read::parameters_of;
pub use select::select_tasks;
pub use spec::{Spec, dag_of, tasks_before};
pub use suggestion::suggestion;
pub use task_path::{TaskPath, without_iterations};
pub use word::Word;
