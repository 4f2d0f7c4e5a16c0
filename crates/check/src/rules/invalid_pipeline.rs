use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::InvalidFile;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "invalid-pipeline",
    severity: Severity::Error,
    summary: "KFP refuses the file, or cannot read a part of it.",
    why: "The SDK accepts names and workspaces that the backend does not, and writes some strings without the quotes that\n\
          Go needs. A file that was edited or packed by another tool can also lack what KFP looks for.",
    backend: None,
    bad: r#"
@dsl.pipeline(pipeline_config=dsl.PipelineConfig(workspace=dsl.WorkspaceConfig(size="5Gi")))
def pipeline():
    train(data=dsl.WORKSPACE_PATH_PLACEHOLDER)
"#,
    good: r#"
claim = dsl.KubernetesWorkspaceConfig({"accessModes": ["ReadWriteMany"], "storageClassName": "nfs"})

@dsl.pipeline(pipeline_config=dsl.PipelineConfig(workspace=dsl.WorkspaceConfig("5Gi", claim)))
def pipeline():
    train(data=dsl.WORKSPACE_PATH_PLACEHOLDER)
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &InvalidFile, problem: &Problem) -> Explanation {
    const COMPILE: &str =
        "compile the pipeline with `kfp.compiler.Compiler` of an SDK from 2.0.0 on";
    const CLAIM: &str = r#"give `dsl.WorkspaceConfig` a `kubernetes=dsl.KubernetesWorkspaceConfig({"accessModes": […], "storageClassName": …})`, with only those two keys"#;
    const WORKSPACE: &str =
        "give the outermost `@dsl.pipeline` a `pipeline_config` with a `dsl.WorkspaceConfig`";
    const QUOTE: &str =
        "put the value in quotes in the compiled file, or give it a character that no number has";
    const NO_DEFAULT: &str = "and the stock manifests give no default";
    let release = problem.release.unwrap_or_default();
    match kind {
        InvalidFile::SchemaVersion(version) => {
            let has = if version.is_empty() { "none".to_owned() } else { format!("{version:?}") };
            RULE.says(format!("KFP takes only the schemaVersion 2.1.0, and the file has {has}"), COMPILE)
        }
        InvalidFile::Untyped(name) => RULE.says(format!("the parameter {name:?} has no type, so KFP refuses any value for it"), "give it a `parameterType`, such as `STRING`, or annotate it in Python and compile again"),
        InvalidFile::MissingTaskInfo => RULE.says("the task has no taskInfo.name, which KFP's driver requires", COMPILE),
        InvalidFile::Name(name) => RULE.says(format!("KFP refuses the name {name:?}: a pipeline's name has 1 to 128 lower-case letters, digits and hyphens, and no hyphen first"), "give `@dsl.pipeline` a `name` of that form"),
        InvalidFile::HostName(excess) => RULE.says(format!("on KFP {release} a claim's task fails if its pod's name has over 63 characters, and the pipeline's name makes it up to {excess} longer"), "give `@dsl.pipeline` a shorter `name`"),
        InvalidFile::ArchiveMember(name) => RULE.says(format!("from an archive KFP reads pipeline.yaml or else the first member, which has to be YAML, and here is {name:?}"), "name the file pipeline.yaml in the archive, or upload it without one"),
        InvalidFile::UnquotedNumber(text) if problem.stage.is_none() => RULE.says(format!("KFP reads the unquoted {text} as a number, so the value changes"), QUOTE),
        InvalidFile::UnquotedNumber(text) => RULE.says(format!("KFP does not read the unquoted {text} as a string, and refuses it here"), QUOTE),
        InvalidFile::WorkspaceKey(key) => RULE.says(format!("pvcSpecPatch may hold only accessModes and storageClassName, and not {key:?}"), CLAIM),
        InvalidFile::WorkspaceAccessModes => RULE.says(format!("the workspace needs access modes, {NO_DEFAULT}"), CLAIM),
        InvalidFile::WorkspaceEmptyClass => RULE.says("the workspace's storage class cannot be empty", CLAIM),
        InvalidFile::WorkspaceClass => RULE.says(format!("on KFP {release} the workspace needs a storage class, {NO_DEFAULT}"), CLAIM),
        InvalidFile::MountWithoutWorkspace => RULE.says("this value makes KFP mount the workspace, and the run has none, so the pod never starts", WORKSPACE),
        InvalidFile::DownloadWithoutWorkspace => RULE.says("the importer downloads to the workspace, and the run has none", WORKSPACE),
    }
}
