//! The claim of the run's workspace.

use crate::WorkspaceDefaults;
use kfpod_spec::paths;
use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::WorkspaceConfig;
use kfpod_types::prost_types::value::Kind;

use super::Workflow;
use crate::violation::InvalidFile;
use crate::{Problem, Stage};

impl<'p> Workflow<'p> {
    /// The workspace, if the compiler gives it a claim.
    pub(crate) fn workspace(&self) -> Option<&'p WorkspaceConfig> {
        let workspace = self.pipeline.workspace();
        workspace.filter(|workspace| self.has_platform_spec && workspace.kubernetes.is_some())
    }
}

pub(crate) fn check(
    release: Release,
    workspace: &WorkspaceConfig,
    defaults: &WorkspaceDefaults,
) -> Vec<Problem> {
    let at = paths::workspace().field("kubernetes").field("pvcSpecPatch");
    let patch =
        workspace.kubernetes.as_ref().and_then(|kubernetes| kubernetes.pvc_spec_patch.as_ref());
    let field = |name: &str| patch.and_then(|patch| patch.fields.get(name)?.kind.as_ref());
    let refuse = |violation, path| Problem::failure(Stage::Compile, violation, path);
    let keys = patch.iter().flat_map(|patch| patch.fields.keys());
    let others = keys.filter(|key| !["accessModes", "storageClassName"].contains(&key.as_str()));
    let mut problems: Vec<Problem> = others
        .map(|key| refuse(InvalidFile::WorkspaceKey(key.clone()), at.clone().key(key)))
        .collect();
    problems.extend(match (field("accessModes"), field("storageClassName")) {
        (None, _) if defaults.access_modes.is_none() => {
            Some(refuse(InvalidFile::WorkspaceAccessModes, at))
        }
        (_, Some(Kind::StringValue(class)))
            if class.is_empty() && release.has(Feature::WorkspaceMount) =>
        {
            Some(refuse(InvalidFile::WorkspaceEmptyClass, at.field("storageClassName")))
        }
        (_, None)
            if defaults.storage_class.is_none() && release.has(Feature::WorkspaceNeedsClass) =>
        {
            Some(
                refuse(InvalidFile::WorkspaceClass, at)
                    .due_to(release, Feature::WorkspaceNeedsClass),
            )
        }
        _ => None,
    });
    problems
}
