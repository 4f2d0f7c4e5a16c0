//! The `{{…}}` tags that Argo Workflows reads in any text of a pipeline.

use kfpod_driver::placeholder::find_pair;

use crate::{Feature, Release};

/// Whether Argo has a variable of this name, such as `workflow.uid`, in some workflow.
pub fn is_variable(tag: &str) -> bool {
    const OF_WORKFLOW: [&str; 15] = [
        "annotations",
        "creationTimestamp",
        "duration",
        "failures",
        "labels",
        "mainEntrypoint",
        "name",
        "namespace",
        "outputs",
        "parameters",
        "priority",
        "scheduledTime",
        "serviceAccountName",
        "status",
        "uid",
    ];
    match tag.trim().strip_prefix("workflow.").and_then(|rest| rest.split('.').next()) {
        Some(field) => OF_WORKFLOW.contains(&field),
        None => matches!(tag.trim(), "pod.name" | "node.name" | "retries"),
    }
}

/// The name of a run's Workflow, with `x` for each of its five random characters.
pub fn workflow_name(pipeline: &str) -> String {
    const KEPT: usize = 58;
    let prefix = format!("{}-", if pipeline.is_empty() { "run" } else { pipeline });
    format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(KEPT)])
}

/// What Argo does with a tag in the arguments of one of KFP's tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// It passes validation, and is filled in or stays as text.
    Accepted,
    /// It fails validation, so no run starts.
    Refused,
    /// It is replaced by its result, if it can be evaluated.
    Expression,
    /// It passes validation, and then names a task that never ends.
    WaitsForEver,
    /// It is accepted, and changes the Python source in which it stands.
    InSource,
    /// It is the run's status in an exit task, which is `Running` whatever has happened.
    StillRunning,
}

/// The tags in a text. One runs from `{{` to the next `}}`, or past the text's end.
pub fn tags(text: &str) -> impl Iterator<Item = &str> {
    let mut searched = 0;
    std::iter::from_fn(move || {
        let start = find_pair(text, b'{', searched)? + 2;
        let end = find_pair(text, b'}', start).unwrap_or(text.len());
        searched = end + 2;
        let tag = &text[start..end];
        Some(tag)
    })
}

impl Tag {
    /// Follows Argo's `resolveAllVariables`, for the Workflows that KFP makes.
    pub fn of(tag: &str, release: Release) -> Self {
        const CHECKED: [&str; 7] =
            ["item.", "steps.", "inputs.", "outputs.", "pod.", "workflow.", "tasks."];
        const DEFINED: [&str; 17] = [
            "workflow.name",
            "workflow.namespace",
            "workflow.serviceAccountName",
            "workflow.uid",
            "workflow.status",
            "workflow.parameters",
            "workflow.parameters.json",
            "workflow.labels",
            "workflow.labels.json",
            "workflow.labels.pipeline/runid",
            "workflow.annotations",
            "workflow.annotations.json",
            "workflow.annotations.pipelines.kubeflow.org/run_name",
            "workflow.parameters.components-root",
            "inputs.parameters.parent-dag-id",
            "workflow.duration",
            "workflow.scheduledTime",
        ];
        // In JSON a tab or a line end is an escape, which is not trimmed.
        let tag = if release.has(Feature::ArgoTrimsTags) { tag.trim_matches(' ') } else { tag };
        let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| tag.starts_with(prefix));
        let is_task_name =
            || starts_with(&["tasks.name", "steps.name"]) && release.has(Feature::ArgoTrimsTags);
        if tag.starts_with('=') {
            Self::Expression
        } else if matches!(tag, "tasks" | "steps") && release.has(Feature::ArgoWaitsForTasks) {
            Self::WaitsForEver
        } else if !starts_with(&CHECKED)
            || DEFINED.contains(&tag)
            || starts_with(&["outputs.", "workflow.creationTimestamp"])
            || is_task_name()
            || (tag == "workflow.mainEntrypoint" && release.has(Feature::ArgoMainEntrypoint))
        {
            Self::Accepted
        } else {
            Self::Refused
        }
    }
}
