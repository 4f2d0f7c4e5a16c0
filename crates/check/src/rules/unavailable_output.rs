use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};

pub(super) const RULE: Definition = Definition {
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
@dsl.pipeline
def pipeline():
    with dsl.ParallelFor(["east", "west"]) as region:
        task = train(data=region)
    compare(results=dsl.Collected(task.output))
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    let Cause::Stock(cause) = problem.cause else { return None };
    let help = match cause {
        StockCause::DagOutput => {
            "have the producer write to a claim or to object storage, and read it from there in a task that runs `.after()` it"
        }
        StockCause::DisplayName => {
            "remove `set_display_name()` from this task, or the `name` from this loop or condition"
        }
        StockCause::CollectedFromNothing => {
            "give the loop at least one item, or put the loop and its consumer under a `dsl.If`"
        }
        StockCause::CollectedFromBranch => {
            "run the producer in every iteration, and make the decision inside its component"
        }
        StockCause::CachedBranch => "call `set_caching_options(False)` on one task of each branch",
        StockCause::IncompleteBranch => {
            "end the branch with a component that takes the value and returns it"
        }
        StockCause::ImporterOutput => {
            "pass the imported artifact through a component, and use the output of that"
        }
        _ => return None,
    };
    Some(help.to_owned())
}
