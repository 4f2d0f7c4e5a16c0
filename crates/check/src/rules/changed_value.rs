use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::ChangedValue;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "changed-value",
    severity: Severity::Warning,
    summary: "A value reaches the task, but not as it was written.",
    why: "KFP fills in an f-string only where it is a component's argument, and before 2.15.0 not every time. It does not\n\
          evaluate `Concat`. It flattens what nested loops collect, and passes one artifact of a list into a loop or an\n\
          inner pipeline.",
    backend: None,
    bad: r#"
@dsl.pipeline
def train_on(table: str):
    train(data=table)

@dsl.pipeline
def pipeline(day: str = "monday"):
    train_on(table=f"s3://lake/{day}")
"#,
    good: r#"
@dsl.pipeline
def train_on(day: str):
    train(data=f"s3://lake/{day}")

@dsl.pipeline
def pipeline(day: str = "monday"):
    train_on(day=day)
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &ChangedValue, problem: &Problem) -> Explanation {
    const IN_COMPONENT: &str =
        "pass the parts as inputs of their own, and join them inside the component";
    const AS_ARGUMENT: &str =
        "pass the parts as inputs of their own, and write the f-string as a component's argument";
    const IN_COMMAND: &str =
        "pass each input as an argument of its own, and join or test them in the command";
    let release = problem.release.unwrap_or_default();
    match kind {
        ChangedValue::FormatStringStays => RULE.says("KFP fills in an f-string only for a component, so this one stays as text with a placeholder in it", if problem.stage.is_some() { IN_COMPONENT } else { AS_ARGUMENT }),
        ChangedValue::FormatStringUnescaped(input) => RULE.says(format!("KFP puts {:?} into this f-string without escaping its quotes or line ends, so the component cannot read its inputs", python::input_name(input)), IN_COMPONENT),
        ChangedValue::FormatStringOrder => RULE.says(format!("KFP {release} fills in placeholders in random order, so in some runs this f-string keeps its placeholder"), IN_COMPONENT),
        ChangedValue::ImporterUri(text) => RULE.says(format!("an importer fills in no placeholder, so the artifact's URI is the text {text:?}"), "have a component return the whole URI, and pass that to an inner `@dsl.pipeline` that holds the importer"),
        ChangedValue::NotEvaluated(kind) => RULE.says(format!("KFP {release} does not evaluate this {kind}, so the container gets its JSON text"), IN_COMMAND),
        ChangedValue::IfPresentArtifact(name) => RULE.says(format!("KFP evaluates IfPresent only for parameters, so the artifact {name:?} counts as absent"), IN_COMMAND),
        ChangedValue::IfPresentNested => RULE.says("KFP takes only plain strings inside an IfPresent, and no Concat or other IfPresent", IN_COMMAND),
        ChangedValue::FlatList => RULE.says("what dsl.Collected gathers from nested loops arrives as one flat list, and not as a list of lists", "declare the input as a flat list, or collect the inner loop in a component"),
        ChangedValue::ListCutToOne => RULE.says("a loop, a condition or an inner pipeline keeps only one artifact of a list that goes into it", "give the list straight to a component, outside any block or inner pipeline"),
    }
}
