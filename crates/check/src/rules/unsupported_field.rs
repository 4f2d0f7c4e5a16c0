use kfpod_driver::Severity;
use kfpod_pipeline::violation::Unsupported;
use kfpod_pipeline::{Problem, Stage};
use kfpod_stock::{Feature, Loss};

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "unsupported-field",
    severity: Severity::Error,
    summary: "The backend refuses a file or a config that has a field it does not know.",
    why: "A new SDK writes new fields even for old calls: a literal name goes to `secretNameParameter` too, and `optional:\n\
          false` is always there. Only 2.4.1 and 2.5.0 skip such fields in a config.",
    backend: Some("2.3.0"),
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "lake", {"token": "TOKEN"})
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "lake", {"token": "TOKEN"})

# Then run: kfpod set pipeline.yaml --backend 2.3.0 --in-place
"#,
    detect: Detect::Violation,
};

/// A field that does not stop the run is `ignored-setting`'s.
pub(super) fn explain(kind: &Unsupported, problem: &Problem) -> Explanation {
    let rule = if problem.stage.is_some() { &RULE } else { &super::ignored_setting::RULE };
    rule.says(message(kind, problem), help(kind, problem))
}

fn message(kind: &Unsupported, problem: &Problem) -> String {
    let release = problem.release.unwrap_or_default();
    let field = problem.path.fields().last().unwrap_or_default().escape_debug();
    match (kind, problem.stage) {
        (Unsupported::Unknown(reason), None) => format!("{field} has no effect: {reason}"),
        (Unsupported::Unknown(reason), Some(Stage::Upload)) => {
            format!("KFP refuses a file with {field}, as an \"unknown template format\": {reason}")
        }
        (Unsupported::Unknown(reason), Some(_)) => {
            format!("KFP {release} refuses a config with {field}: {reason}")
        }
        (Unsupported::InFile, _) => format!(
            "KFP {release} does not know {field} in this place, and refuses the file as an \"unknown template format\""
        ),
        (Unsupported::InPlatformSpec(_), _) => format!(
            "KFP {release} does not know {field}, so it drops the whole platform spec, with every task's Kubernetes settings"
        ),
        (Unsupported::WithoutEffect, _) => {
            format!("KFP {release} accepts {field}, and does nothing with it")
        }
        (Unsupported::InConfig(_, true), None) => {
            format!("KFP {release} ignores {field}, and with it this task's labels and annotations")
        }
        (Unsupported::InConfig(..), None) | (Unsupported::ResourceString, _) => {
            format!("KFP {release} ignores {field}")
        }
        (Unsupported::InConfig(..), Some(Stage::Pod)) => {
            format!("KFP {release} ignores {field}, which leaves the setting without its name")
        }
        (Unsupported::InConfig(..), Some(_)) => {
            format!("KFP {release} does not have the field {field}, and refuses the config")
        }
        (Unsupported::ImageFromInput, _) => {
            format!("KFP {release} fills in no input in an image, so the image cannot be pulled")
        }
        (Unsupported::Parallelism, _) => format!("KFP {release} runs all iterations at once"),
        (Unsupported::DataSource, _) => {
            format!("KFP {release} ignores data_source, so the claim starts empty")
        }
        (Unsupported::ArtifactIntoDag, _) => format!(
            "on KFP {release} an artifact cannot go into a loop, a condition or an inner pipeline"
        ),
        (Unsupported::Download, _) => format!("KFP {release} downloads nothing to the workspace"),
    }
}

fn help(kind: &Unsupported, problem: &Problem) -> String {
    const DOWNGRADE: &str =
        "compile with `kfpod.compile()`, or run `kfpod fix --in-place` on the compiled file";
    let source = python::source_of(&problem.path);
    match (kind, problem.path.fields().last()) {
        (Unsupported::Unknown(_) | Unsupported::InPlatformSpec(false), _) => "no function of the SDK writes it: correct its spelling, or compile the pipeline again".to_owned(),
        (Unsupported::InConfig(field, _), _) if field.loss != Loss::Setting => DOWNGRADE.to_owned(),
        (_, Some("enabledSharedMemory")) => r#"use `kubernetes.empty_dir_mount(task, "shm", "/dev/shm", medium="Memory")`"#.to_owned(),
        (_, Some("podAffinity")) => "no release applies it: hand it to the webhook with `kfpod set --via-webhook`".to_owned(),
        (Unsupported::InConfig(field, _), _) if field.is_name => format!("give {source} a literal, and {DOWNGRADE}"),
        (_, Some("subPath")) => "in place of `sub_path`, mount the whole claim, and add the folder to the paths that the component uses".to_owned(),
        (Unsupported::InConfig(..), _) if problem.release.is_some_and(|release| release.has(Feature::TaskMetadata)) => format!("hand {source} to the webhook, which takes only literals, with `kfpod set --via-webhook` and the same `--backend`"),
        (Unsupported::ResourceString, _) => format!("give {source} a literal, and compile with an SDK from 2.12.2 on, which also writes the field that this release reads"),
        (Unsupported::ImageFromInput, _) => "give each image as a literal to a task of its own, and choose among those with `dsl.If`".to_owned(),
        (Unsupported::Parallelism, _) => "make the tasks in a Python `for` loop, and chain them with `.after()`".to_owned(),
        (Unsupported::DataSource, _) => "make the claim from its source before the run, and give its name to `kubernetes.mount_pvc()`".to_owned(),
        (Unsupported::ArtifactIntoDag, _) => "pass the artifact's URI as a `str`, and give that to `dsl.importer()` inside".to_owned(),
        (Unsupported::Download, _) => "in place of `download_to_workspace`, pass the artifact to each component that reads it".to_owned(),
        (_, Some("semaphoreKey" | "mutexName")) => "no release applies it: in its place, have the operator set `synchronization` in Argo's `workflowDefaults`".to_owned(),
        (_, Some("resourceTtl")) => "no release applies it: in its place, give `dsl.PipelineConfig()` `ttl_seconds_after_finished`, which needs KFP 2.17.0".to_owned(),
        (_, Some("literals")) => format!("in place of {source}, declare the plain type, and test the value in the component"),
        (_, Some("policy")) => format!("in place of {source}, have the operator set `retryPolicy` in Argo's `workflowDefaults`"),
        _ => format!("to keep {source}, run the pipeline on a newer release"),
    }
}
