use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let is_tag =
        matches!(problem.cause, Cause::Stock(StockCause::ArgoTag | StockCause::ArgoExpression));
    is_tag.then(|| {
        let help = match problem.path.fields().next() {
            Some("platforms") => "use a variable of the whole run, such as `{{workflow.name}}`, or remove the braces",
            Some("deploymentSpec") => r#"start the text in the braces with another word, or build it when the component runs, as in `"{" + "{…}" + "}"`"#,
            _ => "start the text in the braces with another word, or have the component add the braces",
        };
        help.to_owned()
    })
}
