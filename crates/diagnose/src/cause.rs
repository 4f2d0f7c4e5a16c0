//! One root cause.

use std::fmt;

use kfpod_pipeline::Stage;
use kfpod_spec::TaskPath;
use serde::{Serialize, Serializer};

use crate::log::Frame;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CauseKind {
    /// The task's own command failed.
    ComponentError,
    /// A container was killed for its memory.
    OutOfMemory,
    /// Something took the pod away.
    Evicted,
    /// A time limit of the pod or the run passed.
    Deadline,
    /// The image cannot be pulled or run.
    Image,
    /// A secret, a config map, a key in one, or a claim does not exist.
    MissingObject,
    /// No node takes the pod.
    Unschedulable,
    /// A claim gets no volume.
    UnboundClaim,
    /// A ResourceQuota keeps the pod from being created.
    Quota,
    /// The API server or the kubelet refuses the pod.
    Refused,
    /// KFP's driver, importer or launcher failed.
    KfpError,
    /// Someone stopped the run.
    Terminated,
    /// The evidence does not decide.
    Unknown,
}

impl fmt::Display for CauseKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ComponentError => "component-error",
            Self::OutOfMemory => "out-of-memory",
            Self::Evicted => "evicted",
            Self::Deadline => "deadline",
            Self::Image => "image",
            Self::MissingObject => "missing-object",
            Self::Unschedulable => "unschedulable",
            Self::UnboundClaim => "unbound-claim",
            Self::Quota => "quota",
            Self::Refused => "refused",
            Self::KfpError => "kfp-error",
            Self::Terminated => "terminated",
            Self::Unknown => "unknown",
        })
    }
}

impl Serialize for CauseKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Why some tasks failed or wait.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cause {
    /// Its kind.
    pub cause: CauseKind,
    /// Each task and iteration that meets it. It is empty for a cause of the whole run.
    pub tasks: Vec<TaskPath>,
    /// What happened.
    pub message: String,
    /// What to do, in terms of the Python SDK.
    pub help: String,
    /// What Argo, Kubernetes or the log said.
    pub evidence: Vec<String>,
    /// The rule of `kfpod check` that explains it.
    pub rule: Option<String>,
    /// The author's file, once it is known.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<usize>,
    /// The pod that the evidence is of, if that was created.
    pub pod: Option<String>,
    /// Iterations of a task have the same fault if they agree in this and in the kind. It is `None`
    /// if only a log, which is missing, could tell.
    #[serde(skip)]
    pub(crate) fault: Option<String>,
    #[serde(skip)]
    pub(crate) symptom: Option<Symptom>,
    #[serde(skip)]
    pub(crate) frame: Option<Frame>,
}

/// What a finding of `check` has to foresee, to explain a cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Symptom {
    /// The run stops at this stage, before the component starts.
    Stage(Stage),
    /// Python raises an exception of this class.
    Exception(String),
    PipFails,
    MissingOutput,
}

impl Cause {
    pub(crate) fn new(
        cause: CauseKind,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            cause,
            tasks: Vec::new(),
            message: message.into(),
            help: help.into(),
            evidence: Vec::new(),
            rule: None,
            file: None,
            line: None,
            pod: None,
            fault: Some(String::new()),
            symptom: None,
            frame: None,
        }
    }

    /// Adds evidence, unless the cause says it already.
    pub(crate) fn seen(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        for line in lines.into_iter().map(Into::into) {
            if !self.message.contains(&line) && !self.evidence.iter().any(|own| own.contains(&line))
            {
                self.evidence.push(line);
            }
        }
        self
    }

    pub(crate) fn of_fault(self, fault: impl Into<String>) -> Self {
        Self { fault: Some(fault.into()), ..self }
    }

    pub(crate) fn with(self, symptom: Symptom) -> Self {
        Self { symptom: Some(symptom), ..self }
    }
}

/// The first few words of a message that are no ids, names or values.
pub(crate) fn first_words(message: &str) -> String {
    let words = message.split_whitespace().map(|word| word.trim_end_matches([':', ',']));
    let plain = words.filter(|word| word.chars().all(|next| next.is_ascii_alphabetic()));
    Vec::from_iter(plain.take(5)).join(" ")
}
