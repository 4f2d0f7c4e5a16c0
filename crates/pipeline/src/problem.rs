//! What can be wrong with a pipeline that could be read, and where.

use std::fmt;
use std::mem::{Discriminant, discriminant};

use kfpod_driver::{Code, Severity};
use kfpod_spec::TaskPath;
use kfpod_stock::{Feature, Release};
use kfpod_types::FieldPath;

use crate::Violation;

/// A part of a run on stock KFP. They are in the order in which a run passes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// The component's own command installs its packages and runs its code.
    Component,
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
            Self::Component => "component",
        })
    }
}

/// What decides whether a run meets a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// The run takes a branch that the given values skip.
    BranchIsTaken,
    /// The branch of an output's producer is skipped.
    BranchIsSkipped,
    /// Every task of a branch is a cache hit.
    BranchIsCached,
    /// Two iterations take different branches.
    IterationsDiffer,
    /// Argo has no task of the name in a tag.
    ArgoFindsNoTask,
    /// Argo archives logs.
    LogsAreArchived,
    /// The image lacks the program.
    ProgramIsMissing,
    /// A second `CreatePVC` is no cache hit, and the claim still exists.
    ClaimStillExists,
    /// An earlier run has made the claim.
    ClaimIsLeftOver,
    /// The claim is deleted before the pod that mounts it is made.
    ClaimIsDeletedFirst,
    /// An earlier run had the same inputs.
    RunIsRepeated,
    /// Two tasks of one name have started.
    BothHaveStarted,
    /// The pod's template is too large for a variable.
    TemplateIsLarge,
    /// The hash in a pod's name has ten digits.
    HashIsLong,
}

/// One fault or remark. The rules of `kfpod-check` put it into words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// What is wrong.
    pub violation: Violation,
    /// How much it matters.
    pub severity: Severity,
    /// The task that has it.
    pub task: Option<TaskPath>,
    /// The field that it is about. [`Spec::locate`](kfpod_spec::Spec::locate) finds it in the file.
    pub path: FieldPath,
    /// Where the offending value is written, if it came to that field from a default or a constant.
    pub origin: Option<FieldPath>,
    /// The release that has it. A problem of the pods as their author meant them has none.
    pub release: Option<Release>,
    /// Where it stops a run on that release.
    pub stage: Option<Stage>,
    /// Which runs it stops, if not all. It is then a warning.
    pub when: Option<When>,
    /// The first later release that does not have it.
    pub fixed_in: Option<Release>,
}

pub(crate) type ProblemKind = (FieldPath, Discriminant<Violation>, Option<Code>, Option<String>);

impl Problem {
    pub(crate) fn new(
        severity: Severity,
        violation: impl Into<Violation>,
        path: FieldPath,
    ) -> Self {
        let (task, origin, release, stage, when, fixed_in) = Default::default();
        let violation = violation.into();
        Self { violation, severity, task, path, origin, release, stage, when, fixed_in }
    }

    /// A value is refused, in the words of whoever has read it.
    pub(crate) fn error(code: Code, path: FieldPath, reason: impl ToString) -> Self {
        Self::new(Severity::Error, Violation::value(code, reason), path)
    }

    /// It stops a run on a stock backend.
    pub(crate) fn failure(stage: Stage, violation: impl Into<Violation>, path: FieldPath) -> Self {
        Self { stage: Some(stage), ..Self::new(Severity::Error, violation, path) }
    }

    /// The run goes on without something that its author asked for.
    pub(crate) fn loss(violation: impl Into<Violation>, path: FieldPath) -> Self {
        Self::new(Severity::Warning, violation, path)
    }

    /// A failure at the stage, if there is one, and else a loss.
    pub(crate) fn at(
        stage: Option<Stage>,
        violation: impl Into<Violation>,
        path: FieldPath,
    ) -> Self {
        let severity = if stage.is_some() { Severity::Error } else { Severity::Warning };
        Self { stage, ..Self::new(severity, violation, path) }
    }

    pub(crate) fn note(violation: impl Into<Violation>, path: FieldPath) -> Self {
        Self::new(Severity::Note, violation, path)
    }

    pub(crate) fn of_task(self, task: &TaskPath) -> Self {
        Self { task: (!task.is_empty()).then(|| task.clone()), ..self }
    }

    pub(crate) fn with_origin(self, origin: Option<FieldPath>) -> Self {
        Self { origin, ..self }
    }

    /// It is there because the release has, or lacks, the feature.
    pub(crate) fn due_to(self, release: Release, feature: impl Into<Option<Feature>>) -> Self {
        Self { fixed_in: feature.into().and_then(|feature| release.next_change(feature)), ..self }
    }

    /// Makes a failure one of only some runs.
    pub(crate) fn only_when(self, when: When) -> Self {
        match self.severity {
            Severity::Error => Self { severity: Severity::Warning, when: Some(when), ..self },
            _ => self,
        }
    }

    /// Whether it stops every run that reaches its task.
    pub(crate) fn stops_its_task(&self) -> bool {
        self.severity == Severity::Error || self.when == Some(When::BranchIsTaken)
    }

    /// What it shares with the same problem in another iteration, whose values may differ.
    pub(crate) fn kind(&self) -> ProblemKind {
        let (code, rule) = match &self.violation {
            Violation::Value { code, .. } | Violation::Annotation { code, .. } => {
                (Some(*code), None)
            }
            Violation::Policy(violation) => (None, violation.rule.clone()),
            _ => (None, None),
        };
        (self.path.clone(), discriminant(&self.violation), code, rule)
    }

    /// Whether it says that a value is known only at run time.
    pub fn is_unchecked(&self) -> bool {
        matches!(
            self.violation,
            Violation::RunTime(_) | Violation::Value { code: Code::Unresolved, .. }
        )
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
