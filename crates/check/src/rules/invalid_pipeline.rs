use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let Cause::Stock(cause) = problem.cause else { return None };
    let help = match cause {
        StockCause::SchemaVersion | StockCause::MissingTaskInfo => {
            "compile the pipeline with `kfp.compiler.Compiler` of an SDK from 2.0.0 on"
        }
        StockCause::PipelineName => "give `@dsl.pipeline` a `name` of that form",
        StockCause::HostName => "give `@dsl.pipeline` a shorter `name`",
        StockCause::ArchiveMember => {
            "name the file pipeline.yaml in the archive, or upload it without one"
        }
        StockCause::UnquotedNumber => {
            "put the value in quotes in the compiled file, or give it a character that no number has"
        }
        StockCause::InvalidWorkspace if problem.path.fields().any(|field| field == "workspace") => {
            "give `dsl.WorkspaceConfig` a `kubernetes=dsl.KubernetesWorkspaceConfig({\"accessModes\": […], \"storageClassName\": …})`, with only those two keys"
        }
        StockCause::InvalidWorkspace => {
            "give the outermost `@dsl.pipeline` a `pipeline_config` with a `dsl.WorkspaceConfig`"
        }
        _ => return None,
    };
    Some(help.to_owned())
}
