//! What the driver has to say about a config.

use std::fmt;

use kfpod_types::FieldPath;

/// The kind of a [`Diagnostic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Code {
    /// A value breaks one of Kubernetes' rules, or a required one is absent.
    InvalidValue,
    /// A parameter, or a part of a JSON-valued one, has the wrong type.
    WrongType,
    /// A parameter or a placeholder names a value that does not exist.
    BadReference,
    /// A string holds a `{{channel:…}}` token, which a Python f-string leaves behind.
    LeakedChannel,
    /// A JSON-valued setting has a key that Kubernetes lacks, or one key in two spellings.
    UnknownKey,
    /// Two mounts have one path.
    DuplicateMount,
    /// One environment variable has two sources.
    DuplicateVariable,
    /// Two different volumes, or two containers, have one name.
    NameConflict,
    /// An init container mounts a volume that the pod does not have.
    UnknownVolume,
    /// The deadline is below zero.
    NegativeDeadline,
    /// The config, its values, or its node affinity ANDed with the pod's, is past a limit.
    TooLarge,
    /// The pod itself cannot be used. The diagnostic's path is in the pod, not in the config.
    InvalidPod,
    /// A parameter is null. That leaves the setting out, and is an error for a claim's name.
    NullValue,
    /// A value is known only at run time. The pod has a stand-in for it, or lacks the setting.
    Unresolved,
    /// A `{{$…}}` placeholder has no value, and stays as text.
    UnfilledPlaceholder,
    /// Another field of the config takes this one's place.
    Superseded,
    /// The API server takes the setting, but it cannot do what it says.
    Ineffective,
    /// The pod's own value, or the operator's default, stands.
    Overruled,
    /// The setting takes the place of a variable or a mount that the pod had.
    Replaced,
    /// A volume got a derived name, because its own is taken or is no legal volume name.
    VolumeRenamed,
    /// A snake_case key of a JSON-valued setting was read as its camelCase spelling.
    SnakeCaseKey,
    /// A JSON-valued setting was given as text, and was parsed.
    JsonText,
}

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    /// The setting does what its author meant, or could not be checked.
    Note,
    /// There is a pod, but it may not be what the author meant.
    Warning,
    /// There is no pod.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One thing that the driver refused, repaired or left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Its kind, for programs.
    pub code: Code,
    /// How much it matters.
    pub severity: Severity,
    /// The config's field.
    pub path: FieldPath,
    /// The place inside that field's value, if the value is JSON.
    pub within: FieldPath,
    /// The offending value and what would be right, for people. Its wording may change.
    pub message: String,
    /// With [`Code::Unresolved`], the value that is not known.
    pub unknown: Option<Box<crate::Unknown>>,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.clone().join(&self.within);
        if !path.segments().is_empty() {
            write!(f, "{path}: ")?;
        }
        f.write_str(&self.message)
    }
}

/// The config has errors, and the pod is unchanged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Every error, and the warnings and notes too.
    pub diagnostics: Vec<Diagnostic>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors =
            self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        f.write_str(&errors.map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Refusal {}
