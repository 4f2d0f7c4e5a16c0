//! Which nodes could ever take each task's pod.

mod fit;
mod nodes;
mod requests;
mod table;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use kfpod_driver::Code;
use kfpod_driver::k8s_openapi::api::core::v1::{Node, Toleration};
use kfpod_pipeline::{Cause, Rendering, without_iterations};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use fit::Constraints;
pub use nodes::read_nodes;

/// Where one pod can go, were the cluster empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Placement {
    /// The nodes that can take it, the preferred ones first.
    pub fits: Vec<String>,
    /// Each other node, with every reason against it.
    pub rejected: BTreeMap<String, Vec<String>>,
    /// When none fits: each single need that no node meets, and what the nodes have instead.
    pub near_misses: Vec<String>,
    /// The fields that were taken to allow any node, because a value in them is not known.
    pub not_judged: Vec<String>,
}

/// The placement of every pod of a rendering. It displays as a table for each task, and serializes
/// as [`Placements::to_json`] without building that value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placements {
    /// Each task's path and its placement. Tasks with equal needs share one.
    pub tasks: Vec<(String, Arc<Placement>)>,
    /// The same for KFP's own pods, `driver` and `importer`. While the driver fits no node, no task runs.
    pub system_pods: Vec<(String, Arc<Placement>)>,
}

impl Placements {
    /// Checks selectors, required affinity, taints, cordons and allocatable resources.
    pub fn of(rendering: &Rendering, nodes: &[Node]) -> Self {
        let unresolved = unresolved_fields(rendering);
        let mut known: HashMap<String, Arc<Placement>> = HashMap::new();
        let mut tasks = Vec::new();
        for (pod, spec) in rendering.pods.iter().filter_map(|pod| Some((pod, pod.spec.as_ref()?))) {
            let annotation = |key| {
                pod.metadata.annotations.as_ref().and_then(|annotations| annotations.get(key))
            };
            let task = annotation(Rendering::TASK).cloned().unwrap_or_default();
            let not_judged = annotation(Rendering::UNRESOLVED)
                .and_then(|_| unresolved.get(&without_iterations(&task)))
                .cloned()
                .unwrap_or_default();
            // An unknown term or toleration could admit any node.
            let mut constraints = Constraints::of(spec);
            if not_judged.contains("nodeAffinity") {
                constraints.required.clear();
            }
            if not_judged.contains("tolerations") {
                constraints
                    .tolerations
                    .push(Toleration { operator: Some("Exists".to_owned()), ..Default::default() });
            }
            let place = || {
                Arc::new(Placement {
                    not_judged: not_judged.iter().map(ToString::to_string).collect(),
                    ..constraints.place(nodes)
                })
            };
            tasks.push((
                task,
                known
                    .entry(format!("{constraints:?} {not_judged:?}"))
                    .or_insert_with(place)
                    .clone(),
            ));
        }
        let system_pods = rendering.system_pods.iter().filter_map(|system| {
            Some((
                system.role.to_string(),
                Arc::new(Constraints::of(system.pod.spec.as_ref()?).place(nodes)),
            ))
        });
        Self { tasks, system_pods: system_pods.collect() }
    }

    /// Whether every task fits some node.
    pub fn all_fit(&self) -> bool {
        self.tasks.iter().all(|(_, placement)| !placement.fits.is_empty())
    }

    /// `{"tasks": [{"task", "fits", "rejected", "nearMisses", "notJudged"}]}`, and `"systemPods"` in
    /// the same form.
    pub fn to_json(&self) -> Value {
        json!(self)
    }
}

impl Serialize for Placements {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Entry<'a> {
            task: &'a str,
            fits: &'a [String],
            rejected: &'a BTreeMap<String, Vec<String>>,
            near_misses: &'a [String],
            not_judged: &'a [String],
        }
        fn entry((task, placement): &(String, Arc<Placement>)) -> Entry<'_> {
            let Placement { fits, rejected, near_misses, not_judged } = &**placement;
            Entry { task, fits, rejected, near_misses, not_judged }
        }
        let lists = [("tasks", &self.tasks), ("systemPods", &self.system_pods)];
        serializer
            .collect_map(lists.map(|(key, pods)| (key, Vec::from_iter(pods.iter().map(entry)))))
    }
}

/// For each task, the scheduling fields that hold an unknown value.
fn unresolved_fields(rendering: &Rendering) -> HashMap<String, BTreeSet<&'static str>> {
    let mut unresolved: HashMap<String, BTreeSet<&str>> = HashMap::new();
    for problem in
        rendering.problems.iter().filter(|problem| problem.cause == Cause::Value(Code::Unresolved))
    {
        let fields = ["nodeSelector", "nodeAffinity", "tolerations", "resources"]
            .into_iter()
            .filter(|field| problem.path.fields().any(|own| own == *field));
        unresolved
            .entry(without_iterations(problem.task.as_deref().unwrap_or_default()))
            .or_default()
            .extend(fields);
    }
    unresolved
}
