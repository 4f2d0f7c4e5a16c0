use kfpod_driver::Severity;
use kfpod_pipeline::Problem;

use crate::help::Help;
use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "superseded-setting",
    severity: Severity::Warning,
    summary: "Another field of the config takes a setting's place.",
    why: "A `…_json` or `…_parameter` field replaces the field that holds the same setting as a literal. The two are not\n\
          merged.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(selector: dict = {"pool": "a100"}):
    task = kubernetes.add_node_selector(train(), "disk", "ssd")
    kubernetes.add_node_selector_json(task, selector)
"#,
    good: r#"
@dsl.pipeline
def pipeline(selector: dict = {"disk": "ssd", "pool": "a100"}):
    kubernetes.add_node_selector_json(train(), selector)
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(reason: &str, problem: &Problem) -> Explanation {
    let source = python::source_of(&problem.path);
    RULE.says(
        reason,
        Help::Call(format!("move what {source} sets into the value that takes its place")),
    )
}
