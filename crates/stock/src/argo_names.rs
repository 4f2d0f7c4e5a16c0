//! From the name of an Argo node to the task that it belongs to.

/// The label of a pod that names its Workflow.
pub const WORKFLOW_LABEL: &str = "workflows.argoproj.io/workflow";
/// The annotation of a pod that names its node.
pub const NODE_NAME: &str = "workflows.argoproj.io/node-name";

/// Splits `a(3)`. An iteration, which is `a(3:3)`, is no attempt.
fn split_attempt(step: &str) -> Option<(&str, u32)> {
    let (step, number) = step.strip_suffix(')')?.rsplit_once('(')?;
    Some((step, number.parse().ok()?))
}

/// The name of each `Retry` node above a node, with the attempt of it that the node is in. A site can
/// retry every level, as KFP 2.17 does, even the Workflow itself.
pub fn attempts(name: &str) -> impl Iterator<Item = (&str, u32)> {
    name.match_indices(')').filter_map(|(end, _)| split_attempt(&name[..=end]))
}

/// A node's name without the Workflow's, and without attempts.
pub fn without_attempts(name: &str, workflow: &str) -> String {
    let steps = name.strip_prefix(workflow).unwrap_or(name).split('.').skip(1);
    Vec::from_iter(steps.map(|step| split_attempt(step).map_or(step, |(step, _)| step))).join(".")
}

/// The path of a node's task, by its name [`without_attempts`]. That of the root driver is the empty path.
///
/// | Releases | A loop's driver | A task in its iteration 3 |
/// |---|---|---|
/// | To 2.3 | `L-driver` | `L-iterations(3:3).iteration.a` |
/// | Later | `L.iteration-driver` | `L.iteration-iterations(3:3).iteration-item.a` |
///
/// KFP 2.4.0 writes `L-loop` for `L`.
pub fn task_of(name: &str, is_driver: bool) -> String {
    let name = name.strip_suffix(if is_driver { "-driver" } else { ".executor" }).unwrap_or(name);
    let mut steps = name.split('.').skip(1).peekable();
    let mut path: Vec<String> = Vec::new();
    while let Some(step) = steps.next() {
        if step == "onExit" {
            // A hook's tasks are siblings of the task that has it.
            path.pop();
            continue;
        }
        let inner = steps.next_if(|next| {
            // A task of an inner pipeline can be called `iteration` too.
            let is_loops_driver = step.starts_with("for-loop-")
                && *next == "iteration"
                && is_driver
                && name.ends_with(".iteration");
            !step.contains('(') && (is_loops_driver || next.starts_with("iteration-iterations("))
        });
        let task = step.split_once("-iterations(").map_or(step, |(task, _)| task);
        let task = task.strip_suffix("-loop").filter(|_| inner.is_some()).unwrap_or(task);
        let index = inner
            .unwrap_or(step)
            .split_once("-iterations(")
            .and_then(|(_, rest)| rest.split(':').next());
        path.push(match index {
            Some(index) => {
                steps.next_if(|next| matches!(*next, "iteration" | "iteration-item"));
                format!("{task}[{index}]")
            }
            None => task.to_owned(),
        });
    }
    path.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_releases_names_give_the_task() {
        for (name, is_driver, task) in [
            ("root-driver", true, ""),
            ("root.fit.a-driver", true, "fit/a"),
            ("root.spark-driver.executor", false, "spark-driver"),
            ("root.spark-driver-driver", true, "spark-driver"),
            ("root.executor.executor(2)", false, "executor"),
            ("root.createpvc", true, "createpvc"),
            ("root(0).fit(1).a-driver(0)", true, "fit/a"),
            (
                "root(0).for-loop-2(0).iteration-iterations(3:3)(0).iteration-item(0).a(0).executor(0)",
                false,
                "for-loop-2[3]/a",
            ),
            (
                "root.shards.iteration-iterations(1:1).iteration-item.a.executor",
                false,
                "shards[1]/a",
            ),
            ("root.fit.b.onExit.a.executor", false, "fit/a"),
            ("root.for-loop-2-driver", true, "for-loop-2"),
            ("root.for-loop-2-iterations(3:3).iteration-driver", true, "for-loop-2[3]"),
            ("root.for-loop-2-iterations(3:3).iteration.a.executor", false, "for-loop-2[3]/a"),
            ("root.for-loop-2-loop.iteration-driver", true, "for-loop-2"),
            (
                "root.for-loop-2-loop.iteration-iterations(0:0).iteration-item.a-driver",
                true,
                "for-loop-2[0]/a",
            ),
            ("root.for-loop-2.iteration-driver", true, "for-loop-2"),
            (
                "root.for-loop-2.iteration-iterations(3:3).iteration-item-driver",
                true,
                "for-loop-2[3]",
            ),
            (
                "root.for-loop-1.iteration-iterations(1:1).iteration-item.for-loop-2.iteration-iterations(10:10).iteration-item.a.executor(1)",
                false,
                "for-loop-1[1]/for-loop-2[10]/a",
            ),
        ] {
            assert_eq!(
                task_of(&without_attempts(&format!("w(0).{name}"), "w"), is_driver),
                task,
                "{name}"
            );
        }
    }
}
