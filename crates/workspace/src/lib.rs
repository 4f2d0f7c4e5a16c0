//! Finds, loads and checks the pipelines of a project, with its settings. It returns values and
//! errors, and prints nothing: warnings and Python's output go to a [`Listener`].

mod candidates;
mod check;
mod cluster_files;
mod fix;
mod in_place;
mod input;
mod levels;
mod lists;
mod message;
mod paths;
mod pipeline_file;
mod problems;
mod project;
mod python;
mod rule_name;
mod saved_pods;
mod saved_run;
mod site;
mod upgrade;
mod values;

pub use check::{AskCluster, Check};
pub use cluster_files::{read_nodes, read_occupants};
pub use fix::Fixed;
pub use in_place::LockedFile;
pub use input::Input;
pub use levels::Levels;
pub use message::{Error, ErrorKind, FilePosition, Listener, Message};
pub use paths::Repository;
pub use pipeline_file::PipelineFile;
pub use project::{NewProject, Project};
pub use python::PythonFile;
pub use rule_name::RuleName;
pub use saved_run::{AuthorsFile, read_run, save_run};
pub use site::{SiteOverrides, known_release, read_policy};
pub use upgrade::{Compared, Pipelines, Upgrade};
pub use values::{Given, RunValues, Target, ValueOrigin, Values};
