//! The `{{…}}` tags that Argo Workflows reads in any text of a pipeline.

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
