use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_stock::argo::Tag;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "argo-template",
    severity: Severity::Error,
    summary: "Argo takes `{{…}}` in your text for one of its variables.",
    why: "KFP copies arguments, defaults, settings and each component's Python source into an Argo Workflow. Argo refuses\n\
          a tag that starts with `item`, `steps.`, `tasks.`, `inputs.`, `outputs.`, `pod.` or `workflow.` and names\n\
          nothing, and it evaluates one that starts with `=`. Jinja templates and doubled braces in f-strings are the\n\
          usual sources.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train(data="Hello {{item.name}}")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train(data="Hello {{row.name}}")
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(
    kind: Tag,
    tag: &str,
    given_for: Option<&str>,
    problem: &Problem,
) -> Explanation {
    let tag = format!("{{{{{}}}}}", &tag[..tag.floor_char_boundary(60)]);
    let taken_for = match kind {
        Tag::Expression => "an expression, and replaces it if it can evaluate it",
        Tag::WaitsForEver => "a reference to its tasks, and waits for them",
        Tag::InSource => "one of its variables, and writes its value into the component's source",
        Tag::StillRunning => {
            return RULE.says(
                format!("{tag} is Running in an exit task, whatever has happened to the run"),
                "give the exit task an input of the type `dsl.PipelineTaskFinalStatus`, which KFP fills in from 2.14.0",
            );
        }
        Tag::Refused | Tag::Accepted => {
            "one of its variables, has none of that name, and refuses the run"
        }
    };
    let place = given_for.map(|name| format!("in the value that is given for {name:?}: "));
    let help = match problem.path.fields().next() {
        _ if kind == Tag::InSource => {
            r#"to get the value, pass the tag as an argument of the task; to keep the text, write it as `"{" + "{…}" + "}"`"#
        }
        Some("platforms") => {
            "use a variable of the whole run, such as `{{workflow.name}}`, or read a fact of the pod with `kubernetes.use_field_path_as_env()`"
        }
        Some("deploymentSpec") => {
            r#"start the text in the braces with another word, or build it when the component runs, as in `"{" + "{…}" + "}"`"#
        }
        _ => "start the text in the braces with another word, or have the component add the braces",
    };
    RULE.says(format!("{}Argo takes {tag} for {taken_for}", place.unwrap_or_default()), help)
}
