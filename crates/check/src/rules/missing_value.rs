use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::MissingValue;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "missing-value",
    severity: Severity::Error,
    summary: "A task needs a value that the backend does not have at that point.",
    why: "An optional input that is left out has no value at all, where Python would have None or a default. A container\n\
          component's placeholder takes only what its task passes. Inside a loop, its list and the fields of an outer\n\
          loop's item are gone.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(regions: list = ["east", "west"]):
    with dsl.ParallelFor(regions):
        compare(results=regions)
"#,
    good: r#"
@dsl.pipeline
def pipeline(regions: list = ["east", "west"], all_regions: list = ["east", "west"]):
    with dsl.ParallelFor(regions):
        compare(results=all_regions)
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &MissingValue, problem: &Problem) -> Explanation {
    let release = problem.release.unwrap_or_default();
    let input = python::last_key(&problem.path).unwrap_or_default();
    let pass =
        |input: &str| format!("pass a value other than None for `{input}` where the task is made");
    match kind {
        MissingValue::OmittedInput => RULE.says(
            format!("on KFP {release} an input without a default has no value, not even None, when the run leaves it out"),
            format!("give the input `{input}` a default other than None, or a value in every run"),
        ),
        MissingValue::InnerDefault(name) => RULE.says(format!("the task passes nothing to the input {name:?}, and KFP {release} gives an inner pipeline no defaults"), pass(&input)),
        MissingValue::RootArtifact(name) => RULE.says(
            format!("a run cannot be given an artifact, so the input {name:?} never has a value"),
            format!("make `{input}` a `str` with a URI, and give that to `dsl.importer()`"),
        ),
        MissingValue::InnerArtifact(name) => RULE.says(
            format!("the task passes nothing to the artifact {name:?}, and the inner pipeline cannot pass on one that it lacks"),
            format!("pass an artifact for `{input}` where the task is made"),
        ),
        MissingValue::ListInItsLoop => RULE.says(
            "a loop's list is used inside that loop, and KFP removes it from each iteration's inputs",
            "loop over one input, and give the tasks in the loop a second input with the same list",
        ),
        MissingValue::ItemFieldInLoop(field) => RULE.says(
            format!("a loop cannot take the field {field:?} of an outer loop's item, since each iteration looks that field up again"),
            "move the inner loop into a `@dsl.pipeline`, and pass the item's field to an input of that",
        ),
        MissingValue::NotPassedToField(name) => {
            let field = problem.path.fields().last().unwrap_or_default();
            let name = python::input_name(name).escape_debug().to_string();
            RULE.says(format!("{field} takes only a value that the task passes to {name}, and not its default or None"), pass(&name))
        }
        MissingValue::NotPassedToCommand(name, has_default) => {
            let lacks = if *has_default { "takes only a value that the task passes, and neither None nor the default," } else { "has no value" };
            RULE.says(format!("the placeholder for the input {name:?} {lacks} on KFP {release}"), pass(&input))
        }
        MissingValue::NoneInCommand(name, placeholder) => RULE.says(format!("{{{{{placeholder}}}}} reaches the container as text, since the input {name:?} has no value"), pass(&input)),
    }
}
