//! What can be wrong with a pipeline that could be read.

use std::fmt;

use kfpod_driver::{Code, Severity};
use kfpod_stock::{Feature, Release};
use kfpod_types::FieldPath;

use crate::Open;

/// The kind of a [`Problem`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// A fault of a kind that the driver knows, in a config or anywhere else in a task.
    Value(Code),
    /// An argument names nothing, or is not of its declared type.
    BadArgument,
    /// The field of [`RenderOptions`](crate::RenderOptions) with this name is wrong.
    BadOption(&'static str),
    /// None is passed to an input that is not optional.
    NullInput,
    /// A loop runs over artifacts.
    ArtifactLoop,
    /// A condition is in a part of CEL that the SDK does not write, so it stays undecided.
    UnreadCondition,
    /// An accelerator lacks its type or its count.
    HalfAccelerator,
    /// A pod or a claim depends on a value that is not known.
    Open(Open),
    /// The pipeline multiplies out past a limit.
    TooLarge,
    /// A task has the annotation `kfpod/config`, but not the label that the webhook selects.
    MissingWebhookLabel,
    /// Only a stock backend has this problem.
    Stock(StockCause),
    /// The site policy, or the check of an author's extras, has this to say.
    Policy(Box<kfpod_policy::Violation>),
}

/// The kinds of problem that come from how a stock backend works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StockCause {
    /// The file's `schemaVersion` is not the one that KFP takes.
    SchemaVersion,
    /// The pipeline's name is refused.
    PipelineName,
    /// KFP reads another member of the archive.
    ArchiveMember,
    /// An unquoted value is a number to KFP, where a string is meant.
    UnquotedNumber,
    /// Something is past a limit of KFP, Kubernetes or Linux.
    TooLarge,
    /// A task has no `taskInfo`.
    MissingTaskInfo,
    /// Argo refuses a name that KFP makes of a task's.
    TaskName,
    /// A component gets the spec of another with the same container.
    SharedComponent,
    /// A task comes after one that ignores upstream failures.
    AfterExitTask,
    /// A task comes after a loop.
    AfterLoop,
    /// A task comes after a branch that can be skipped.
    AfterBranch,
    /// A task that ignores upstream failures runs at another time, or never.
    ExitTask,
    /// A task takes the final status of another.
    FinalStatus,
    /// An importer comes after a task.
    ImporterDoesNotWait,
    /// A task is not retried.
    RetriesIgnored,
    /// A task is not retried when its command fails.
    RetriesOnlyOnError,
    /// A backoff factor is no whole number.
    BackoffFactor,
    /// The workspace lacks something, or a task uses one that the run lacks.
    InvalidWorkspace,
    /// Argo takes a text for a variable that it does not have.
    ArgoTag,
    /// Argo takes a text for an expression.
    ArgoExpression,
    /// An optional input that is left out gets no value.
    OmittedInput,
    /// An artifact that a pipeline was not given is passed on.
    MissingArtifact,
    /// A loop's list is used inside the loop.
    ListInItsLoop,
    /// A loop takes a field of an outer loop's item.
    ItemFieldInLoop,
    /// A value does not have the type of its input.
    InputType,
    /// A command names an input that the task does not pass.
    InputLeftOut,
    /// An f-string is not filled in, or is filled in wrongly.
    FormatString,
    /// The release cannot resolve the output of a loop, a branch or an inner pipeline.
    DagOutput,
    /// The outputs of a task with a display name are not found.
    DisplayName,
    /// `dsl.Collected` is used on a loop without items.
    CollectedFromNothing,
    /// `dsl.Collected` is used on a task that an iteration skips.
    CollectedFromBranch,
    /// `dsl.OneOf` is used on a branch that can be served from the cache.
    CachedBranch,
    /// `dsl.OneOf` is used on a branch that KFP does not mark as complete.
    IncompleteBranch,
    /// `dsl.Collected` is used on an importer.
    ImporterOutput,
    /// What is collected from nested loops becomes one list.
    FlatList,
    /// Only one artifact of a list goes into a DAG.
    ListCutToOne,
    /// An importer's URI comes from where it cannot.
    ImporterSource,
    /// An importer's URI is refused.
    ImporterUri,
    /// A container has no command.
    NoCommand,
    /// A `Concat` or an `IfPresent` is not evaluated.
    CommandPlaceholder,
    /// The pod of a claim's task has too long a name.
    HostName,
    /// A claim is deleted, and its creation is cached.
    CachedClaim,
    /// A claim of a fixed name is made in every run, and never deleted.
    ClaimLeftBehind,
    /// A claim can be deleted before a pod mounts it.
    ClaimDeletedEarly,
    /// No release has the field.
    UnknownField,
    /// The release does not have, or does not apply, the field.
    UnsupportedField,
    /// The same, where the setting can be written in a field that the release has.
    NewerSpelling,
    /// A config is for an executor that runs no pod.
    UnusedConfig,
    /// Every pod gets the labels and annotations of one task.
    SharedMetadata,
    /// An input that is no string is read as an empty image or resource.
    InputReadAsEmpty,
    /// An input replaces the whole image or resource in which it stands.
    InputReplacesText,
    /// A volume is named after an object, whose name no volume can have.
    VolumeName,
    /// A claim cannot be made.
    InvalidClaim,
    /// A claim is made twice.
    ClaimMadeTwice,
    /// kfpod's webhook denies the pod.
    DeniedByWebhook,
}

impl From<StockCause> for Cause {
    fn from(cause: StockCause) -> Self {
        Self::Stock(cause)
    }
}

impl From<Code> for Cause {
    fn from(code: Code) -> Self {
        Self::Value(code)
    }
}

/// A part of a run on stock KFP. They are in the order in which a run passes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// KFP's API server takes the file and the run's parameters.
    Upload,
    /// It compiles them into an Argo Workflow.
    Compile,
    /// Argo validates and runs the Workflow.
    Argo,
    /// KFP's driver resolves a task's inputs and settings.
    Driver,
    /// Kubernetes admits and starts the task's pod.
    Pod,
    /// KFP's launcher starts the task's command, or imports an artifact.
    Launcher,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Upload => "upload",
            Self::Compile => "compile",
            Self::Argo => "argo",
            Self::Driver => "driver",
            Self::Pod => "pod",
            Self::Launcher => "launcher",
        })
    }
}

/// One fault or remark.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// Its kind, for programs.
    pub cause: Cause,
    /// How much it matters to a rendering.
    pub severity: Severity,
    /// The path of the task that has it.
    pub task: Option<String>,
    /// The field that it is about. [`Pipeline::locate`](crate::Pipeline::locate) finds it in the file.
    pub path: FieldPath,
    /// Where the offending value is written, if it came to that field from a default or a constant.
    pub origin: Option<FieldPath>,
    /// The cause and what would be right, for people. Its wording may change.
    pub message: String,
    /// Where it stops a run on the chosen backend. A warning with a stage stops only some runs, and
    /// its message says which.
    pub stage: Option<Stage>,
    /// The first later release that does not have it.
    pub fixed_in: Option<Release>,
}

impl Problem {
    pub(crate) fn new(
        severity: Severity,
        cause: impl Into<Cause>,
        path: FieldPath,
        message: impl ToString,
    ) -> Self {
        let (cause, message) = (cause.into(), message.to_string());
        Self {
            cause,
            severity,
            task: None,
            path,
            origin: None,
            message,
            stage: None,
            fixed_in: None,
        }
    }

    pub(crate) fn error(code: Code, path: FieldPath, message: impl ToString) -> Self {
        Self::new(Severity::Error, code, path, message)
    }

    /// It stops a run on a stock backend.
    pub(crate) fn failure(
        stage: Stage,
        cause: impl Into<Cause>,
        path: FieldPath,
        message: impl ToString,
    ) -> Self {
        Self { stage: Some(stage), ..Self::new(Severity::Error, cause, path, message) }
    }

    /// The run goes on without something that its author asked for.
    pub(crate) fn loss(cause: impl Into<Cause>, path: FieldPath, message: impl ToString) -> Self {
        Self::new(Severity::Warning, cause, path, message)
    }

    pub(crate) fn of_task(self, task: &str) -> Self {
        Self { task: Some(task.to_owned()).filter(|task| !task.is_empty()), ..self }
    }

    pub(crate) fn with_origin(self, origin: Option<FieldPath>) -> Self {
        Self { origin, ..self }
    }

    /// It is there because the release has, or lacks, the feature.
    pub(crate) fn due_to(self, release: Release, feature: Feature) -> Self {
        Self { fixed_in: release.next_change(feature), ..self }
    }

    /// Makes a failure one of only some runs. `condition` finishes "the run fails when …".
    pub(crate) fn only_when(mut self, condition: &str) -> Self {
        if self.severity == Severity::Error {
            self.severity = Severity::Warning;
            self.message += &format!("; the run fails when {condition}");
        }
        self
    }

    /// The path from where it stops being the same for every task, such as `tolerations[0].key`.
    pub fn short_path(&self) -> FieldPath {
        let mut fields = self.path.fields();
        let skipped = match (fields.next(), fields.next(), fields.next()) {
            (Some("platforms"), Some("deploymentSpec"), _) => 5,
            (Some("deploymentSpec"), ..) | (Some("root"), Some("dag"), Some("tasks")) => 4,
            (Some("components"), Some("dag"), Some("tasks")) => 5,
            _ => 0,
        };
        self.path.segments().iter().skip(skipped).cloned().collect()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(task) = &self.task {
            write!(f, "task {}: ", task.escape_debug())?;
        }
        let path = self.short_path();
        if !path.segments().is_empty() {
            write!(f, "{path}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// Problems of which at least one is an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problems(pub Vec<Problem>);

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.0.iter().filter(|problem| problem.severity == Severity::Error);
        f.write_str(&errors.map(Problem::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Problems {}
