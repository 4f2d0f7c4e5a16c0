//! The claim of the run's workspace.

use kfpod_driver::Severity;
use kfpod_stock::Feature;
use kfpod_types::ml_pipelines::WorkspaceConfig;
use kfpod_types::prost_types::value::Kind;

use super::Workflow;
use crate::{Pipeline, Problem, Stage, StockCause, paths};

impl Workflow<'_> {
    /// The workspace, if the compiler gives it a claim.
    pub(crate) fn workspace<'a>(&self, pipeline: &'a Pipeline) -> Option<&'a WorkspaceConfig> {
        pipeline
            .workspace()
            .filter(|workspace| self.has_platform_spec && workspace.kubernetes.is_some())
    }
}

/// Adds what the release requires to the `problems` that any claim can have.
pub(crate) fn check(workflow: &Workflow, workspace: &WorkspaceConfig, problems: &mut Vec<Problem>) {
    let (release, at) =
        (workflow.release, paths::workspace().field("kubernetes").field("pvcSpecPatch"));
    for problem in problems.iter_mut().filter(|problem| problem.severity == Severity::Error) {
        (problem.stage, problem.cause) = (Some(Stage::Compile), StockCause::InvalidClaim.into());
    }
    let patch =
        workspace.kubernetes.as_ref().and_then(|kubernetes| kubernetes.pvc_spec_patch.as_ref());
    let field = |name: &str| patch.and_then(|patch| patch.fields.get(name)?.kind.as_ref());
    let mut refuse = |path, message: String, feature: Option<Feature>| {
        let fixed_in = feature.and_then(|feature| release.next_change(feature));
        problems.push(Problem {
            fixed_in,
            ..Problem::failure(Stage::Compile, StockCause::InvalidWorkspace, path, message)
        });
    };
    for key in patch
        .iter()
        .flat_map(|patch| patch.fields.keys())
        .filter(|key| !["accessModes", "storageClassName"].contains(&key.as_str()))
    {
        refuse(
            at.clone().key(key),
            format!("pvcSpecPatch may hold only accessModes and storageClassName, and not {key:?}"),
            None,
        );
    }
    const NO_DEFAULT: &str = "and the stock manifests give no default";
    if field("accessModes").is_none() {
        refuse(at, format!("the workspace needs access modes, {NO_DEFAULT}"), None);
    } else if matches!(field("storageClassName"), Some(Kind::StringValue(class)) if class.is_empty())
        && release.has(Feature::WorkspaceMount)
    {
        refuse(
            at.field("storageClassName"),
            "the workspace's storage class cannot be empty".to_owned(),
            None,
        );
    } else if field("storageClassName").is_none() && release.has(Feature::WorkspaceNeedsClass) {
        refuse(
            at,
            format!("on KFP {release} the workspace needs a storage class, {NO_DEFAULT}"),
            Some(Feature::WorkspaceNeedsClass),
        );
    }
}
