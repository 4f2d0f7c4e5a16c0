//! Which nodes could take each task's pod.

mod fit;
mod json_stream;
mod nodes;
mod now;
mod pods;
mod remarks;
mod table;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use fit::Constraints;
use kfpod_driver::k8s_openapi::api::core::v1::{Node, Pod, Toleration};
use kfpod_pipeline::{TASK_ANNOTATION, UNRESOLVED_ANNOTATION};
use kfpod_spec::without_iterations;
use now::OccupiedNodes;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

pub use nodes::read_nodes;
pub(crate) use nodes::with_version;
pub(crate) use pods::MaybeOccupant;
pub use pods::{Occupants, PodsToPlace, read_pods};

/// What is known of a cluster beside its nodes.
#[derive(Clone, Debug, Default)]
pub struct PlaceOptions {
    /// The pods on the nodes. Without them, every node is taken to be empty.
    pub occupants: Option<Occupants>,
    /// Whether the cluster gives a pod a toleration for each extended resource that it asks for. Unset,
    /// it does if the nodes are GKE's or EKS's.
    pub extended_resource_toleration: Option<bool>,
}

/// Where one pod can go.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Placement {
    /// The nodes that can take it when they are empty, the preferred ones first.
    pub fits: Vec<String>,
    /// Each other node, with every reason against it.
    pub rejected: BTreeMap<String, Vec<String>>,
    /// When none fits: each single need that no node meets, and what the nodes have instead.
    pub near_misses: Vec<String>,
    /// The fields that were taken to allow any node, because a value in them is not known.
    pub unchecked: Vec<String>,
    /// With the pods on the nodes: those of `fits` that can take it beside them.
    pub fits_now: Option<Vec<String>>,
    /// Each other node of `fits`, with what the pod waits for there.
    pub waiting: BTreeMap<String, Vec<String>>,
    /// How many such pods the empty nodes have room for at one time.
    pub at_once: usize,
    /// What else keeps it from running, and what of it was not checked.
    pub remarks: Vec<String>,
}

/// The placement of every pod. It displays as a table for each task, and serializes as
/// `{"tasks": [{"task", "fits", "rejected", "nearMisses", "notJudged"}]}`, with `"systemPods"` in the
/// same form and `"role"` for `"task"`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placements {
    /// Each task's path and its placement. Tasks with equal needs share one.
    pub tasks: Vec<(String, Arc<Placement>)>,
    /// The same for KFP's own pods, `driver` and `importer`. While the driver fits no node, no task runs.
    pub system_pods: Vec<(String, Arc<Placement>)>,
    /// Some pod was taken to get a toleration for an extended resource from the cluster.
    pub has_added_tolerations: bool,
}

impl Placements {
    /// Checks selectors, required affinity, taints, cordons and allocatable resources. With the pods on
    /// the nodes it also checks free room and required pod affinity.
    pub fn new(pods: &PodsToPlace, nodes: &[Node], options: &PlaceOptions) -> Self {
        let unresolved = unresolved_fields(pods);
        let now = options.occupants.as_ref().map(|occupants| OccupiedNodes::new(nodes, occupants));
        let adds_tolerations = options
            .extended_resource_toleration
            .unwrap_or_else(|| nodes.iter().any(is_of_gke_or_eks));
        let (mut known, mut has_added_tolerations) =
            (HashMap::<String, Arc<Placement>>::new(), false);
        let mut place = |pod: &Pod, unchecked: BTreeSet<&str>| {
            let mut constraints = Constraints::of(pod.spec.as_ref()?);
            has_added_tolerations |= adds_tolerations && constraints.tolerate_extended_resources();
            // An unknown term or toleration could admit any node.
            if unchecked.contains("nodeAffinity") {
                constraints.required.clear();
            }
            if unchecked.contains("tolerations") {
                constraints
                    .tolerations
                    .push(Toleration { operator: Some("Exists".to_owned()), ..Default::default() });
            }
            let pending = now.as_ref().map(|now| now.pending(pod));
            let remarks = remarks::of(pod, now.is_some());
            let placement = known
                .entry(serde_json::to_string(&(&constraints, &unchecked, &pending, &remarks)).ok()?)
                .or_insert_with(|| {
                    let mut placement = Placement { remarks, ..constraints.place(nodes) };
                    placement.unchecked = unchecked.iter().map(ToString::to_string).collect();
                    if let Some((now, pending)) = now.as_ref().zip(pending.as_ref()) {
                        now.check(pending, &constraints.requests, &mut placement);
                    }
                    Arc::new(placement)
                });
            Some(placement.clone())
        };
        let tasks = pods.pods.iter().filter_map(|pod| {
            let annotation = |key| pod.metadata.annotations.as_ref()?.get(key);
            let task = annotation(TASK_ANNOTATION)
                .or(pod.metadata.name.as_ref())
                .cloned()
                .unwrap_or_default();
            let unchecked = annotation(UNRESOLVED_ANNOTATION)
                .and_then(|_| unresolved.get(&without_iterations(&task)));
            Some((task, place(pod, unchecked.cloned().unwrap_or_default())?))
        });
        let tasks = tasks.collect();
        let system_pods = pods.system_pods.iter().filter_map(|system| {
            Some((system.role.to_string(), place(&system.pod, BTreeSet::new())?))
        });
        Self { tasks, system_pods: system_pods.collect(), has_added_tolerations }
    }

    /// Whether every task fits some node.
    pub fn all_fit(&self) -> bool {
        self.tasks.iter().all(|(_, placement)| !placement.fits.is_empty())
    }
}

impl Serialize for Placements {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        enum Name<'a> {
            Task(&'a str),
            Role(&'a str),
        }
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Entry<'a> {
            #[serde(flatten)]
            name: Name<'a>,
            fits: &'a [String],
            #[serde(skip_serializing_if = "Option::is_none")]
            fits_now: Option<&'a [String]>,
            #[serde(skip_serializing_if = "Option::is_none")]
            waiting: Option<&'a BTreeMap<String, Vec<String>>>,
            rejected: &'a BTreeMap<String, Vec<String>>,
            near_misses: &'a [String],
            #[serde(rename = "notJudged")]
            unchecked: &'a [String],
            #[serde(skip_serializing_if = "<[String]>::is_empty")]
            remarks: &'a [String],
        }
        fn entry<'a>(name: Name<'a>, placement: &'a Placement) -> Entry<'a> {
            let Placement {
                fits,
                fits_now,
                waiting,
                rejected,
                near_misses,
                unchecked,
                remarks,
                ..
            } = placement;
            let (fits_now, waiting) = (fits_now.as_deref(), fits_now.as_ref().map(|_| waiting));
            Entry { name, fits, fits_now, waiting, rejected, near_misses, unchecked, remarks }
        }
        let mut map = serializer.serialize_map(None)?;
        let tasks = self.tasks.iter().map(|(task, own)| entry(Name::Task(task), own));
        map.serialize_entry("tasks", &Vec::from_iter(tasks))?;
        let system_pods = self.system_pods.iter().map(|(role, own)| entry(Name::Role(role), own));
        map.serialize_entry("systemPods", &Vec::from_iter(system_pods))?;
        if self.has_added_tolerations {
            map.serialize_entry("extendedResourceToleration", &true)?;
        }
        map.end()
    }
}

fn is_of_gke_or_eks(node: &Node) -> bool {
    let info = node.status.as_ref().and_then(|status| status.node_info.as_ref());
    let mut keys = node.metadata.labels.iter().flat_map(BTreeMap::keys);
    info.is_some_and(|info| {
        ["-gke.", "-eks-"].iter().any(|part| info.kubelet_version.contains(part))
    }) || keys.any(|key| {
        ["cloud.google.com/gke-", "eks.amazonaws.com/", "alpha.eksctl.io/"]
            .iter()
            .any(|start| key.starts_with(start))
    })
}

/// For each task, the scheduling fields that hold an unknown value.
fn unresolved_fields(pods: &PodsToPlace) -> HashMap<String, BTreeSet<&'static str>> {
    let mut unresolved: HashMap<String, BTreeSet<&str>> = HashMap::new();
    for problem in pods.problems.iter().filter(|problem| problem.is_unchecked()) {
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
