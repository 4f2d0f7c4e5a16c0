use kfpod_component::{MAX_BYTES, MAX_DEPTH};
use kfpod_driver::Severity;

use crate::rule::{Definition, Detect, Explanation};

pub(crate) static RULE: Definition = Definition {
    name: "component-not-checked",
    severity: Severity::Warning,
    summary: "A component's source is too long or too deeply nested to be checked.",
    why: "kfpod reads up to 2 MiB of source, nested up to 400 levels. Each bracket and each operator of a chain is a level, and\n\
          each block is four.",
    backend: None,
    bad: r#"
import pathlib, runpy

source = "def step() -> int:\n    return " + " + ".join(["1"] * 450)
file = pathlib.Path(__file__).with_name("generated.py")
file.write_text(source)
step = dsl.component(runpy.run_path(str(file))["step"], base_image="python:3.12")

@dsl.pipeline
def pipeline():
    step()
"#,
    good: r#"
import pathlib, runpy

source = "def step() -> int:\n    return " + f"sum({[1] * 450})"
file = pathlib.Path(__file__).with_name("generated.py")
file.write_text(source)
step = dsl.component(runpy.run_path(str(file))["step"], base_image="python:3.12")

@dsl.pipeline
def pipeline():
    step()
"#,
    detect: Detect::Elsewhere,
};

pub(crate) fn too_long() -> Explanation {
    RULE.says(
        format!("the source is longer than {} MiB, so its code was not checked", MAX_BYTES >> 20),
        "move large code or data into the image",
    )
}

pub(crate) fn too_deep() -> Explanation {
    RULE.says(
        format!("the source nests deeper than {MAX_DEPTH} levels, so its code was not checked"),
        "split the longest expression into several statements",
    )
}
