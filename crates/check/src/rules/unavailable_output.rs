use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::Output;

use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "unavailable-output",
    severity: Severity::Error,
    summary: "The backend cannot find a task's output.",
    why: "KFP's driver looks an output up by the name of its task, and follows `dsl.Collected`, `dsl.OneOf` and an inner\n\
          pipeline's output down to a container. That fails for a loop without items, for an iteration that skips the\n\
          producer, and for an importer. Older releases also fail on display names, and on any output of a loop or an\n\
          inner pipeline.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    with dsl.ParallelFor(["east", "west"]) as region:
        with dsl.If(region == "east"):
            task = train(data=region)
    compare(results=dsl.Collected(task.output))
"#,
    good: r#"
@dsl.component(base_image="python:3.12")
def train_in_east(region: str) -> str:
    return region if region == "east" else "skipped"

@dsl.pipeline
def pipeline():
    with dsl.ParallelFor(["east", "west"]) as region:
        task = train_in_east(region=region)
    compare(results=dsl.Collected(task.output))
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(kind: &Output, problem: &Problem) -> Explanation {
    const STORE: &str = "have the producer write to a claim or to object storage, and read it from there in a task that runs `.after()` it";
    const ALWAYS: &str =
        "run the producer in every iteration, and make the decision inside its component";
    let release = problem.release.unwrap_or_default();
    match kind {
        Output::Collected => RULE.says(format!("KFP {release} cannot resolve dsl.Collected"), STORE),
        Output::OfInnerPipeline => RULE.says(format!("KFP {release} cannot resolve the output of an inner pipeline or of dsl.OneOf"), STORE),
        Output::OneOfArtifact(branch) => RULE.says(format!("on KFP {release} dsl.OneOf takes the artifact of its last branch, {branch}, whichever one runs"), STORE),
        Output::DisplayName(task, shown) => RULE.says(
            format!("KFP stores the outputs of {task} under its display name {shown:?}, and then looks for them under its own"),
            "in place of a display name, give that name to the component's function; a loop, a condition or an importer has to keep the name that the SDK gives it",
        ),
        Output::RepeatedName(name) => RULE.says(format!("KFP {release} looks for the producer of this artifact in the whole run, and fails since {name:?} runs more than once"), "pass the artifact's URI as a string, or run the pipeline on KFP 2.4.1 or later"),
        Output::EmptyLoop => RULE.says("the loop has no items, and dsl.Collected fails without any", "give the loop at least one item, or put the loop and its consumer under a `dsl.If`"),
        Output::SkippedProducer(branch) => RULE.says(format!("dsl.Collected needs an output of every iteration, and {branch} can skip its producer"), ALWAYS),
        Output::DifferentBranches => RULE.says("KFP's driver crashes when dsl.Collected gathers a dsl.OneOf from different branches", ALWAYS),
        Output::CollectedImporter => RULE.says("KFP's driver crashes when dsl.Collected gathers what an importer gives", "pass the imported artifact through a component, and use the output of that"),
        Output::IncompleteBranch(branch) => RULE.says(
            format!("dsl.OneOf needs {branch} to count as complete, which KFP {release} notes only when a component in it ends last"),
            "end the branch with a component that takes the value and returns it",
        ),
        Output::CachedBranch(branch) => RULE.says(
            format!("dsl.OneOf waits for {branch} to count as complete, which only a task that runs brings about"),
            "call `set_caching_options(False)` on one task of each branch",
        ),
    }
}
