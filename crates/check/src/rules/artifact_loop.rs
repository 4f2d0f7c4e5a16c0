use kfpod_driver::Severity;
use kfpod_pipeline::Problem;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "artifact-loop",
    severity: Severity::Error,
    summary: "A loop runs over a list of artifacts.",
    why: "The SDK compiles such a loop, but KFP's own backend refuses it.",
    backend: None,
    bad: r#"
@dsl.pipeline
def split() -> List[dsl.Dataset]:
    with dsl.ParallelFor([1, 2]):
        part = export()
    return dsl.Collected(part.output)

@dsl.pipeline
def pipeline():
    with dsl.ParallelFor(split().output) as shard:
        score(data=shard)
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    with dsl.ParallelFor([1, 2]):
        score(data=export().output)
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(problem: &Problem) -> Explanation {
    RULE.says(
        problem.release.map_or("the loop runs over artifacts", |_| "KFP's own backend has no loops over artifacts"),
        "use each artifact in the loop that makes it, or give `dsl.ParallelFor()` a list of URIs and import each with `dsl.importer()`",
    )
}
