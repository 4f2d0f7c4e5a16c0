use kfpod_driver::{Code, Severity};
use kfpod_pipeline::Problem;

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == Code::Superseded.into()).then(|| {
        format!("put all of it in one call, and remove {}", python::source_of(&problem.path))
    })
}
