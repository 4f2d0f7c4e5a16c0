//! What happened in a real run.

use std::collections::HashMap;

use kfpod_spec::TaskPath;

/// The state of each task of a real run, and why the run failed or is stuck.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// A path may name an iteration, as `for-loop-1[3]/train` does. A task with no state shows none.
    pub states: HashMap<TaskPath, State>,
    /// The most important comes first.
    pub causes: Vec<Cause>,
}

/// How far a task got. Of the states of a loop's iterations, the one that is last here is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// It was left out.
    Skipped,
    /// It ended well, or its result came from the cache.
    Succeeded,
    /// It runs.
    Running,
    /// It waits to start.
    Pending,
    /// It ended with an error.
    Failed,
}

/// One reason for a failure.
#[derive(Clone, Debug)]
pub struct Cause {
    /// Plain text. The first line is its heading, and the others keep their indentation.
    pub text: String,
    /// The tasks that it stops.
    pub tasks: Vec<TaskPath>,
}
