//! What came of applying a policy.

use kfpod_driver::Severity;
use kfpod_types::FieldPath;

/// What [`SitePolicy::apply`](crate::SitePolicy::apply) did and found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The index of each rule that is for this pod.
    pub rules: Vec<usize>,
    /// Each field of the pod that was written, in order, with where its value is from.
    pub origins: Vec<(FieldPath, InputField)>,
    /// An error among them denies the pod.
    pub violations: Vec<Violation>,
}

/// A field of the policy, or of the extras that the author asked for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InputField {
    /// A field of the `PodExtras` in the pod's annotation.
    Extras(FieldPath),
    /// A field of the policy, such as `rules[2].forbid.images`.
    Policy(FieldPath),
}

/// One way in which a pod breaks a rule, or could not be checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Violation {
    /// Its kind, for programs.
    pub kind: Kind,
    /// The rule's name. A fault of the author's extras has none.
    pub rule: Option<String>,
    /// The rule's severity if the pod breaks it.
    pub severity: Severity,
    /// The offending field of the pod, as it was before the policy. It is empty for the whole pod.
    pub field: FieldPath,
    /// The condition or the setting that it is about.
    pub source: InputField,
    /// The value and what is wrong with it, and then the rule's own message. Its wording may change.
    pub message: String,
}

/// The kind of a [`Violation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The pod breaks `require`, `forbid`, `allow` or `max`.
    Broken,
    /// A condition depends on a value that is known only at run time.
    Unchecked,
    /// A rule with settings is left out, since it is not known whether it is for this pod.
    LeftOut,
    /// The task meets the `except` of a rule with conditions through a label, which any author can set.
    ClaimedException,
    /// A setting is invalid, or cannot go with what the pod has.
    Setting,
    /// The author asks for a service account or a host path, and no rule has an `allow` list for those.
    NoAllowList,
}
