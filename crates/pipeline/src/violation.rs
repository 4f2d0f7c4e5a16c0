//! The kinds of fault, each with its facts. The rule that explains one owns its words.

use kfpod_driver::Code;
use kfpod_spec::TaskPath;
use kfpod_stock::UnsupportedField;
use kfpod_stock::argo::Tag;
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum;
use serde_json::Value;

use crate::Unresolved;

/// What is wrong in a [`Problem`](crate::Problem).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Violation {
    /// The driver, or one of Kubernetes' rules, refuses or doubts a value.
    Value {
        /// The kind of fault.
        code: Code,
        /// Their words.
        reason: String,
    },
    /// The same for a setting in the annotation `kfpod/config`.
    Annotation {
        /// The setting's field in that config. It is empty for the whole annotation.
        setting: FieldPath,
        /// The kind of fault.
        code: Code,
        /// The driver's words.
        reason: String,
    },
    /// A task has one of kfpod's annotations, but not the label that the webhook selects.
    MissingWebhookLabel,
    /// The site policy, or the check of an author's extras, has this to say.
    Policy(Box<kfpod_policy::Violation>),
    /// A LimitRange of the namespace refuses a pod or a claim.
    LimitRange {
        /// The bound that is not kept.
        refusal: Box<kfpod_k8s::limit_range::Refusal>,
        /// The container or the pod is KFP's or Argo's own.
        is_backends: bool,
    },
    /// A pod would be refused for this, but the setting only goes to a `TaskConfig` input.
    PassedThrough(Box<Violation>),
    /// The first leaves a placeholder in a value, which is then refused for the second.
    RefusedPlaceholder(Box<[Violation; 2]>),
    /// A rendered object depends on this value.
    NotKnown(Unresolved),
    /// Argo reads a text as a tag.
    ArgoTag {
        /// What Argo does with it.
        kind: Tag,
        /// The text between the braces.
        tag: String,
        /// The input for which the run was given the text.
        given_for: Option<String>,
    },
    /// A loop runs over artifacts.
    ArtifactLoop,
    /// A component gets this part of the component of this name, which has the same container.
    SharedComponent(String, SharedPart),
    /// Every pod gets the labels and annotations of one task. True if these are the ones that are lost.
    SharedMetadata(bool),
    /// No task runs a pod with the executor of this config.
    UnusedConfig(String),
    /// An accelerator has only its type (true), or only its count.
    HalfAccelerator(bool),
    /// This input of an image or a resource is no string. It has its value, if that is known.
    InputReadAsEmpty(String, Option<Value>),
    /// A container has no command. It has its first argument, if there is one.
    NoCommand(Option<String>),
    /// A volume is named after an object, whose name no volume can have.
    VolumeName {
        /// The object's kind.
        kind: Backing,
        /// Its name.
        name: String,
        /// Of a claim that KFP names, what follows the random id.
        suffix: Option<String>,
    },
    /// Two volumes have one name.
    SameVolume {
        /// That name.
        name: String,
        /// The kind of the first.
        kind: Backing,
        /// The first is KFP's or Argo's.
        is_backends: bool,
        /// The only keys that the first shows.
        keys: Vec<String>,
    },
    /// Argo adds a volume of this name, or a mount at this path, after it has merged the task's.
    AddedByArgo(String),
    /// Two variables have one name.
    SameVariable {
        /// That name.
        name: String,
        /// The first is KFP's or Argo's.
        is_backends: bool,
        /// Their kinds, if those differ.
        kinds: Option<(Backing, Backing)>,
    },
    /// An init container has the name of one of the backend's.
    SameInitContainer,
    /// Two volumes are mounted at one path.
    SameMountPath {
        /// That path.
        path: String,
        /// The volume that is hidden.
        volume: String,
        /// That volume is KFP's or Argo's.
        is_backends: bool,
    },
    /// Argo refuses a name that KFP makes of a task's.
    TaskName(TaskName),
    /// KFP refuses the file, or cannot read a part of it.
    InvalidFile(InvalidFile),
    /// Something is past a limit of KFP, Kubernetes or Linux.
    TooLarge(TooLarge),
    /// The release lacks a field, or does not apply it.
    Unsupported(Unsupported),
    /// The release cannot run this order of tasks.
    Flow(Flow),
    /// A task runs at another time than the pipeline says, or never.
    Order(Order),
    /// A task is not retried as asked.
    Retry(Retry),
    /// The backend does not have a value where it is needed.
    MissingValue(MissingValue),
    /// None reaches a place that refuses it.
    NoneRefused(NoneRefused),
    /// The backend cannot find an output.
    Output(Output),
    /// A value reaches the task, but not as it was written.
    ChangedValue(ChangedValue),
    /// A value does not suit the input that it goes to.
    InputType(InputType),
    /// The driver cannot evaluate a condition.
    Condition(Condition),
    /// An importer cannot get its URI, or refuses it.
    Importer(Importer),
    /// A claim cannot be made.
    Claim(Claim),
    /// A claim is missing when a pod needs it, or exists when it is made.
    ClaimLifetime(ClaimLifetime),
    /// A placeholder stays as text, or replaces too much.
    Placeholder(Placeholder),
    /// KFP does not read a setting as it was meant.
    Dropped(Dropped),
    /// The run goes on, but a setting cannot work.
    Ineffective(Ineffective),
    /// Something could not be checked, because it is known only at run time.
    RunTime(RunTime),
}

impl Violation {
    pub(crate) fn value(code: Code, reason: impl ToString) -> Self {
        Self::Value { code, reason: reason.to_string() }
    }

    /// Whether it leaves the text of a placeholder in a value.
    pub(crate) fn leaves_placeholder(&self) -> bool {
        use ChangedValue::{FormatStringOrder, FormatStringStays, ImporterUri};
        match self {
            Self::Placeholder(placeholder) => !matches!(placeholder, Placeholder::ReplacesText(_)),
            Self::ChangedValue(FormatStringStays | FormatStringOrder | ImporterUri(_)) => true,
            _ => false,
        }
    }
}

macro_rules! into_violation {
    ($($kind:ident),+) => {$(
        impl From<$kind> for Violation {
            fn from(kind: $kind) -> Self {
                Self::$kind(kind)
            }
        }
    )+};
}

into_violation! {
    TaskName, InvalidFile, TooLarge, Unsupported, Flow, Order, Retry, MissingValue, NoneRefused,
    Output, ChangedValue, InputType, Condition, Importer, Claim, ClaimLifetime, Placeholder, Dropped, Ineffective, RunTime
}

/// Argo refuses a name that KFP makes of a task's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TaskName {
    /// Another task has the name of an Argo task that KFP adds.
    Taken(String),
    /// The name starts with a digit.
    LeadingDigit(String),
    /// The name has more than letters, digits and hyphens.
    Characters(String),
    /// The name, and the limit that it passes.
    TooLong(String, usize),
    /// The component's name, and the room for it in an annotation's key.
    AnnotationKey(String, usize),
}

/// KFP refuses the file, or cannot read a part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InvalidFile {
    /// The file has this `schemaVersion`.
    SchemaVersion(String),
    /// The pipeline has this name.
    Name(String),
    /// KFP reads this member of the archive.
    ArchiveMember(String),
    /// This text is a number to KFP, where a string is meant.
    UnquotedNumber(String),
    /// This input or output has no `parameterType`.
    Untyped(String),
    /// A task has no `taskInfo`.
    MissingTaskInfo,
    /// The name of a claim's pod is up to this much too long.
    HostName(usize),
    /// The workspace's patch has this key.
    WorkspaceKey(String),
    /// The workspace has no access modes.
    WorkspaceAccessModes,
    /// The workspace's storage class is empty.
    WorkspaceEmptyClass,
    /// The workspace has no storage class.
    WorkspaceClass,
    /// A value points into a workspace that the run lacks.
    MountWithoutWorkspace,
    /// An importer downloads to a workspace that the run lacks.
    DownloadWithoutWorkspace,
}

/// Something is past a limit of KFP, Kubernetes or Linux. Each has its bytes, and then the limit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TooLarge {
    /// The file.
    Upload(usize, usize),
    /// The Workflow's annotations.
    Annotations(usize, usize),
    /// The whole Workflow.
    Workflow(usize, usize),
    /// One argument of a pod.
    Argument(Passed, usize, usize),
    /// The variable that holds all arguments twice.
    Variable(Passed, usize, usize),
}

/// What KFP hands from pod to pod as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// The run's parameters.
    Parameters,
    /// A task with its constants.
    Task,
    /// A component.
    Component,
    /// A container with its command.
    Container,
    /// A Kubernetes config.
    Config,
    /// A task's resolved inputs.
    Inputs,
}

/// The release lacks a field, or does not apply it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unsupported {
    /// No release has the field. The text is the reader's.
    Unknown(String),
    /// The pipeline spec has it.
    InFile,
    /// The platform spec has it, and is dropped whole. True if some release has the field.
    InPlatformSpec(bool),
    /// The release accepts it, and does nothing.
    WithoutEffect,
    /// A config has it. True if the task's labels and annotations are lost with it.
    InConfig(UnsupportedField, bool),
    /// A resource is written as a string.
    ResourceString,
    /// An image is an input.
    ImageFromInput,
    /// A loop has a limit.
    Parallelism,
    /// A claim has a data source.
    DataSource,
    /// An artifact goes into a DAG.
    ArtifactIntoDag,
    /// An importer downloads to the workspace.
    Download,
}

/// The release cannot run this order of tasks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flow {
    /// The task comes after this one, which ignores upstream failures.
    AfterExitTask(String),
    /// The task comes after this loop.
    AfterLoop(String),
    /// Every task of the DAG ignores upstream failures.
    OnlyExitTasks,
    /// A loop ignores upstream failures.
    LoopAsExitTask,
    /// The task takes the final status of another.
    FinalStatus,
}

/// A task runs at another time than the pipeline says, or never.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Order {
    /// An importer comes after this task.
    ImporterDoesNotWait(String),
    /// The task comes after this branch.
    AfterBranch(String),
    /// The first task keeps the second as its only exit hook.
    HookReplaced(String, String),
    /// No task is before the exit task.
    HookOfNothing,
    /// No task before the exit task can have a hook.
    HookOfNoPod,
    /// The exit task starts after the first task, and does not wait for the second.
    HookTooEarly(String, String),
    /// The exit task runs after each of these.
    HookRepeated(Vec<String>),
    /// An inner pipeline is an exit task.
    InnerPipelineAfterFailure,
    /// The task starts when any one task before it ends.
    AfterAny,
}

/// A task is not retried as asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Retry {
    /// No task is retried.
    Ignored,
    /// Only the containers of the outermost pipeline are retried.
    IgnoredInside,
    /// This backoff factor is an error at the first retry.
    FactorRefused(String),
    /// This backoff factor loses its fraction.
    FactorCut(String),
    /// A command that fails is not retried.
    OnlyOnError,
}

/// The backend does not have a value where it is needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MissingValue {
    /// The run leaves out an optional input without a default.
    OmittedInput,
    /// The task leaves out this input of an inner pipeline.
    InnerDefault(String),
    /// The pipeline takes this artifact.
    RootArtifact(String),
    /// The task leaves out this artifact of an inner pipeline.
    InnerArtifact(String),
    /// A loop's list is used inside the loop.
    ListInItsLoop,
    /// A loop takes this field of an outer loop's item.
    ItemFieldInLoop(String),
    /// An image or a resource names this input, which the task does not pass.
    NotPassedToField(String),
    /// The command names this input, which the task does not pass. True if it has a default.
    NotPassedToCommand(String, bool),
    /// The input is None, so this placeholder stays in the command.
    NoneInCommand(String, String),
}

/// None reaches a place that refuses it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoneRefused {
    /// This value goes to something that is not optional.
    Input(String, Taker),
    /// It goes to this optional input of an inner pipeline.
    InnerPipeline(String),
    /// This input is an image or a resource.
    Field(String),
    /// It is the value of this setting.
    Setting(String),
}

/// What a value goes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taker {
    /// A component's input.
    Input,
    /// A loop.
    Loop,
    /// A condition or an exit handler.
    Group,
    /// An f-string, an image or a resource.
    Text,
}

/// The backend cannot find an output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// The release lacks `dsl.Collected`.
    Collected,
    /// The release lacks the outputs of an inner pipeline and of `dsl.OneOf`.
    OfInnerPipeline,
    /// `dsl.OneOf` always takes the artifact of this branch.
    OneOfArtifact(String),
    /// The producer, and its display name.
    DisplayName(String, String),
    /// The loop that is collected has no items.
    EmptyLoop,
    /// This branch can skip the producer of what is collected.
    SkippedProducer(String),
    /// What is collected comes from different branches.
    DifferentBranches,
    /// What is collected comes from an importer.
    CollectedImporter,
    /// KFP does not mark this branch as complete.
    IncompleteBranch(String),
    /// This branch can be served wholly from the cache.
    CachedBranch(String),
    /// Two tasks of the run have this name.
    RepeatedName(String),
}

/// A value reaches the task, but not as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangedValue {
    /// An f-string goes to something other than a component.
    FormatStringStays,
    /// This input breaks the JSON into which it is filled.
    FormatStringUnescaped(String),
    /// An f-string is filled in only in some runs.
    FormatStringOrder,
    /// This URI keeps its placeholder.
    ImporterUri(String),
    /// A `Concat` or an `IfPresent` stays as JSON.
    NotEvaluated(&'static str),
    /// `IfPresent` tests this artifact.
    IfPresentArtifact(String),
    /// `IfPresent` holds more than strings.
    IfPresentNested,
    /// What is collected from nested loops becomes one list.
    FlatList,
    /// Only one artifact of a list goes into a DAG.
    ListCutToOne,
}

/// A value does not suit the input that it goes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputType {
    /// The input, its type and the start of the value as JSON.
    Mismatch(String, ParameterTypeEnum, String),
    /// The input and the start of the value.
    NotALiteral(String, String),
}

/// The driver cannot evaluate a condition. Types have their names in CEL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// It is no CEL from this text on, which is empty if it ends too early.
    Syntax(String),
    /// CEL does not know this name.
    Undeclared(String),
    /// It compares these two types.
    Compared(&'static str, &'static str),
    /// This function gets a value that starts like this, and is no number of its kind.
    Converted(&'static str, String),
    /// Its result has this type.
    NotBool(&'static str),
}

/// An importer cannot get its URI, or refuses it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Importer {
    /// The URI is a field of a loop's item.
    FromItemField,
    /// The URI is a task's output.
    FromOutput,
    /// The URI is an f-string.
    FromFormatString,
    /// The URI is no string, or is empty.
    EmptyUri,
    /// This URI is an image's, and the artifact is no model.
    OciWithoutModel(String),
    /// This URI is an image's, and is to be downloaded.
    OciToWorkspace(String),
    /// This URI lacks a known scheme or a bucket. True if it holds a placeholder.
    Scheme(String, bool),
}

/// A claim cannot be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    /// Kubernetes refuses it, in these words.
    Invalid(String),
    /// It has annotations.
    Annotations,
    /// Its task has caching off.
    Uncached,
    /// The claim of this name is made twice.
    MadeTwice(String),
}

/// A claim is missing when a pod needs it, or exists when it is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClaimLifetime {
    /// This claim is deleted, and its creation is cached.
    Cached(String),
    /// This claim is made in every run, and never deleted.
    LeftBehind(String),
    /// The claim can be deleted before this task mounts it.
    DeletedEarly(TaskPath),
    /// A cache hit writes nothing to the new claim that this task then mounts.
    LeftEmpty(TaskPath),
}

/// What a volume or a variable has its content from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    /// A secret.
    Secret,
    /// A config map.
    ConfigMap,
    /// A claim.
    Claim,
    /// An ephemeral volume.
    Ephemeral,
    /// An emptyDir.
    EmptyDir,
    /// A field of the pod.
    PodField,
    /// A fixed value.
    Literal,
}

/// A placeholder stays as text, or replaces too much.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// This token of an f-string is left in a value.
    Leaked(String),
    /// This one is in a variable, an image or a resource.
    InField(String),
    /// This one is only a part of an argument.
    NotWholeArgument(String),
    /// The release does not fill this one in.
    NotInRelease(String),
    /// The launcher does not fill this one in.
    InCommand(String),
    /// This one names this input, which the task lacks.
    NoSuchInput(String, String),
    /// This one names an artifact or an output that the task lacks.
    NoSuchFile(String),
    /// This macro, such as `[[RunUUID]]`, is not filled in.
    Macro(String),
    /// It is in an importer's metadata.
    InImporterMetadata,
    /// The driver has found one in a config, and says so in these words.
    InSetting(Code, String),
    /// This input replaces the whole image or resource in which it stands.
    ReplacesText(String),
}

/// KFP does not read a setting as it was meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dropped {
    /// A selector or an affinity is no object.
    NotAnObject,
    /// A toleration or a resource claim is text.
    Text,
    /// The key at the problem's path is in snake_case.
    SnakeCaseKey,
    /// A key is unknown. The text is the driver's.
    UnknownKey(String),
    /// The deadline is negative. The text is the driver's.
    Deadline(String),
}

/// The run goes on, but a setting cannot work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ineffective {
    /// No secret can have the name. The text is the driver's.
    PullSecret(String),
    /// The whole run has only this many seconds.
    RunDeadline(i64),
    /// A loop runs over JSON that is no list.
    NotAList,
    /// An annotation is for this container of the backend's.
    AppArmor(String),
    /// A condition cannot be evaluated from this text on.
    UnreadCondition(String),
}

/// Something could not be checked, because it is known only at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunTime {
    /// This setting depends on this value.
    Setting(String, String),
    /// A request or a limit is left out.
    Amount,
    /// The loop that is collected may be empty.
    LoopLength,
}

/// What a component takes from another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SharedPart {
    /// The default of this input.
    Default(String),
    /// Its `task_config_passthroughs`.
    Passthroughs,
    /// Its outputs.
    Outputs,
}
