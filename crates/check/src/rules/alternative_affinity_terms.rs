use kfpod_driver::Severity;
use kfpod_pipeline::TaskPod;
use kfpod_spec::paths;

use crate::context::Context;
use crate::help::Help;
use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "alternative-affinity-terms",
    severity: Severity::Note,
    summary: "A task has several required affinity terms, and a node needs to match only one.",
    why: "Each call adds an alternative. Tests that must all hold go in one call.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    task = kubernetes.add_node_affinity(train(), [{"key": "zone", "operator": "In", "values": ["a"]}])
    kubernetes.add_node_affinity(task, [{"key": "gpu", "operator": "Exists"}])
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    in_zone_a = {"key": "zone", "operator": "In", "values": ["a"]}
    kubernetes.add_node_affinity(train(), [in_zone_a, {"key": "gpu", "operator": "Exists"}])
"#,
    detect: Detect::Pod(find),
};

fn find(pod: &TaskPod, context: &Context) -> Vec<Hit> {
    let hit = || {
        let (path, terms) = super::contradictory_scheduling::required_terms(pod)?;
        // Whoever writes the terms as JSON has seen that they are a list.
        let mut written =
            context.run.pipeline().configs().get(paths::config_label(&path)?)?.node_affinity.iter();
        let has_literal =
            written.any(|term| term.weight.is_none() && term.node_affinity_json.is_none());
        (terms.len() > 1 && has_literal).then(|| Hit {
            path,
            origin: None,
            message: format!(
                "the {} required terms are alternatives: a node that matches any one of them will do",
                terms.len()
            ),
            help: Help::Call("if all must hold, put them in one call of `kubernetes.add_node_affinity()`".to_owned()),
        })
    };
    hit().into_iter().collect()
}
