use kfpod_driver::{Code, Severity};
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::Backing;

use crate::help::Help;
use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "name-collision",
    severity: Severity::Error,
    summary: "Two things of one name merge into something that the API server refuses.",
    why: "KFP merges a task's settings into its own pod by name. A secret and a config map of one name become one volume\n\
          with two sources, and a variable that is set in two ways gets both. KFP's and Argo's own containers, volumes and\n\
          variables, such as `wait`, `s3-scratch` and `ARGO_NODE_ID`, take part too.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    task = train()
    kubernetes.use_secret_as_volume(task, "app", "/secret")
    kubernetes.use_config_map_as_volume(task, "app", "/config")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    task = train()
    kubernetes.use_secret_as_volume(task, "app-secret", "/secret")
    kubernetes.use_config_map_as_volume(task, "app", "/config")
"#,
    detect: Detect::Violation,
};

/// Two things of one name are this rule's if the pod is refused, and else the last one hides the other.
pub(super) fn explain(message: impl Into<String>, help: Help, problem: &Problem) -> Explanation {
    if problem.stage.is_some() { &RULE } else { &super::shadowed_name::RULE }.says(message, help)
}

pub(super) fn volume(
    name: &str,
    kind: Backing,
    is_backends: bool,
    keys: &[String],
    problem: &Problem,
) -> Explanation {
    let whose = if is_backends { "KFP's own volume" } else { "another volume" };
    let outcome = match keys {
        _ if problem.stage.is_some() => " with two sources".to_owned(),
        [] => String::new(),
        _ => format!(" that shows only {}", keys.join(" and ")),
    };
    let message = format!(
        "{name:?} is also the name of {whose}, {}, and the two merge into one volume{outcome}",
        noun(kind)
    );
    explain(message, python::fix(problem), problem)
}

pub(super) fn added_by_argo(name: &str, problem: &Problem) -> Explanation {
    RULE.says(
        format!("Argo adds its own {name:?} to the pod, and the API server refuses a pod with two"),
        python::fix(problem),
    )
}

pub(super) fn variable(
    name: &str,
    is_backends: bool,
    kinds: Option<(Backing, Backing)>,
    problem: &Problem,
) -> Explanation {
    let whose = if is_backends { "KFP" } else { "another call" };
    let message = match kinds {
        Some((first, second)) => format!(
            "{whose} sets {name:?} from {}, and this sets it from {}: it ends up with both",
            noun(first),
            noun(second)
        ),
        None => format!("{whose} sets {name:?} too, and only one value is kept"),
    };
    explain(message, python::fix_for(Code::DuplicateVariable, problem), problem)
}

fn noun(kind: Backing) -> &'static str {
    match kind {
        Backing::Secret => "a secret",
        Backing::ConfigMap => "a config map",
        Backing::Claim => "a claim",
        Backing::Ephemeral => "an ephemeral volume",
        Backing::EmptyDir => "an emptyDir",
        Backing::PodField => "a field of the pod",
        Backing::Literal => "a fixed value",
    }
}
