//! Why a question about a run has no answer.

use kfpod_k8s::validate;
use kfpod_spec::TooManyCalls;

use crate::Problem;

/// Why a pipeline was not composed or rendered, or what it needs is not known.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Some arguments name nothing, or are not of their declared types.
    #[error("{}", .0.join("\n"))]
    Arguments(Vec<String>),
    /// No namespace can have the site's name.
    #[error("the namespace {0}")]
    Namespace(validate::Violation),
    /// A pattern chooses no task that can run.
    #[error("{0}")]
    Tasks(String),
    /// The pipeline has too many tasks.
    #[error(transparent)]
    TooManyCalls(#[from] TooManyCalls),
    /// The pipeline multiplies out past a limit of this many MiB.
    #[error("its values and commands multiply past the limit of {0} MiB")]
    TooLarge(usize),
    /// The caller's [`WorkLimit`](crate::WorkLimit) was reached.
    #[error("the run was stopped by its caller's limit")]
    Stopped,
    /// At least one of these is an error. `kfpod_check::describe` puts each into words.
    #[error("the run has errors, which a check of the pipeline explains")]
    Problems(Vec<Problem>),
}
