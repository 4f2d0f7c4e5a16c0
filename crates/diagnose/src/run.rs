//! Everything that was read about one run, and its form in a file.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use kfpod_driver::k8s_openapi::api::core::v1::Node;
use kfpod_spec::abbreviated;
use kfpod_stock::argo_names::WORKFLOW_LABEL;
use kfpod_stock::pod::RUN_ID_LABEL;
use kfpod_stock::{Release, release_of_image};
use serde::Serialize;
use serde_json::{Value, json};

use crate::objects::{self, Claim, Event, Object, Pod, Workflow};
use crate::secrets::Secrets;

/// On a saved Workflow: [`RunObjects::unread`], a line for each.
const UNREAD: &str = "kfpod/unread";
const MAX_NODES_BYTES: u64 = 500 << 20;

/// The objects hold no run that can be diagnosed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// None of the objects is a Workflow.
    #[error("holds no Workflow; save a run with `kubectl get workflow,pods,events,pvc -o json`")]
    NoWorkflow,
    /// No Workflow has the wanted name or id. The second field names those that there are.
    #[error("has no run {0:?}, but has {1}")]
    NoSuchRun(String, String),
    /// There are these Workflows, and none was chosen.
    #[error("holds the runs {0}; choose one with --run")]
    SeveralRuns(String),
    /// `status.compressedNodes` is damaged, or past the limit.
    #[error("has a Workflow whose status.compressedNodes cannot be read: {0}")]
    CompressedNodes(String),
}

/// A Workflow, with what else is known of its run.
#[derive(Debug, Default)]
pub struct RunObjects {
    pub(crate) workflow: Workflow,
    /// Its pods. Those that succeeded are only needed if [`Self::is_offloaded`].
    pub pods: Vec<Pod>,
    /// The events of its pods and their claims.
    pub events: Vec<Event>,
    /// The claims of its pods.
    pub claims: Vec<Claim>,
    /// The cluster's nodes, if a pod waits for one.
    pub nodes: Vec<Node>,
    /// The end of the log of `main`, by the pod's name.
    pub logs: BTreeMap<String, String>,
    /// What could not be read, each as a sentence.
    pub unread: Vec<String>,
}

impl RunObjects {
    /// A run of which only the Workflow is known so far.
    pub fn new(mut workflow: Workflow) -> Result<Self, Error> {
        let compressed = std::mem::take(&mut workflow.status.compressed_nodes);
        if !compressed.is_empty() {
            workflow.status.nodes = decompress(&compressed).map_err(Error::CompressedNodes)?;
        }
        let annotations = &mut workflow.metadata.annotations;
        let unread = annotations.remove(UNREAD).unwrap_or_default();
        annotations.retain(|key, _| is_kfp_or_argo(key));
        Ok(Self { workflow, unread: unread.lines().map(Into::into).collect(), ..Self::default() })
    }

    /// The run with this id or Workflow name, or else the only one, without the other runs' objects.
    pub fn select(objects: Vec<Object>, wanted: Option<&str>) -> Result<Self, Error> {
        let (mut workflows, mut all) = (Vec::new(), Self::default());
        for object in objects {
            match object {
                Object::Workflow(workflow) => workflows.push(*workflow),
                Object::Pod(pod) => all.pods.push(*pod),
                Object::Event(event) => all.events.push(*event),
                Object::PersistentVolumeClaim(claim) => all.claims.push(*claim),
                Object::Node(node) => all.nodes.push(*node),
                Object::Other => {}
            }
        }
        let names = abbreviated(&Vec::from_iter(workflows.iter().map(|own| &*own.metadata.name)));
        if workflows.is_empty() {
            return Err(Error::NoWorkflow);
        }
        workflows.retain(|own| {
            wanted.is_none_or(|name| own.metadata.name == name || run_id(own) == Some(name))
        });
        let mut run = match (workflows.pop(), workflows.is_empty()) {
            (Some(workflow), true) => Self::new(workflow)?,
            (Some(_), false) => return Err(Error::SeveralRuns(names)),
            (None, _) => return Err(Error::NoSuchRun(wanted.unwrap_or_default().into(), names)),
        };
        let own = &run.workflow.metadata;
        let is_here = |namespace: &str| namespace.is_empty() || namespace == own.namespace;
        all.pods.retain(|pod| {
            is_here(&pod.metadata.namespace)
                && pod.metadata.labels.get(WORKFLOW_LABEL) == Some(&own.name)
        });
        all.claims.retain(|claim| is_here(&claim.metadata.namespace));
        all.events.retain(|event| is_here(&event.involved_object.namespace));
        run.pods = all.pods;
        let subjects = run.subjects();
        all.claims.retain(|claim| subjects.contains(claim.name()));
        all.events.retain(|event| subjects.contains(event.subject()));
        Ok(Self { claims: all.claims, events: all.events, nodes: all.nodes, ..run })
    }

    /// The label selector of the run's pods.
    pub fn pod_selector(&self) -> String {
        format!("{WORKFLOW_LABEL}={}", self.workflow.metadata.name)
    }

    /// Whether Argo keeps the nodes in its database, so that only the pods tell of the tasks.
    pub fn is_offloaded(&self) -> bool {
        let status = &self.workflow.status;
        status.nodes.is_empty() && !status.offload_node_status_version.is_empty()
    }

    /// The names of the pods and the claims whose events matter.
    pub fn subjects(&self) -> BTreeSet<String> {
        let nodes = self.workflow.status.nodes.iter();
        let unfinished =
            nodes.filter(|(_, node)| node.r#type == "Pod" && node.phase != "Succeeded");
        let of_nodes =
            unfinished.map(|(id, node)| (self.pod_name(id, node), node.inputs.0.as_deref()));
        let of_pods = self.pods.iter().map(|pod| (pod.name().to_owned(), Some(&pod.spec)));
        let mut names = BTreeSet::new();
        for (pod, spec) in of_nodes.chain(of_pods) {
            names.extend(spec.into_iter().flat_map(|spec| spec.claims(&pod)));
            names.insert(pod);
        }
        names
    }

    /// Up to Argo 3.3 a pod has its node's id as its name.
    pub(crate) fn pod_name(&self, id: &str, node: &objects::Node) -> String {
        let workflow = &self.workflow.metadata;
        let format = workflow.annotations.get("workflows.argoproj.io/pod-name-format");
        match id.rsplit_once('-') {
            Some((_, hash)) if format.is_none_or(|format| format != "v1") => {
                format!("{}-{}-{hash}", workflow.name, node.template_name)
            }
            _ => id.to_owned(),
        }
    }

    pub(crate) fn id(&self) -> Option<&str> {
        run_id(&self.workflow)
    }

    /// From the tag of the driver's or the launcher's image.
    pub(crate) fn release(&self) -> Option<Release> {
        let templates = self.workflow.spec.templates.iter();
        let mut containers = templates.flat_map(|own| {
            own.name
                .ends_with("-driver")
                .then_some(&own.container)
                .into_iter()
                .chain(&own.init_containers)
        });
        containers.find_map(|own| release_of_image(&own.image))
    }

    /// The objects as a Kubernetes `List`, and each pod's log, with credentials masked.
    /// [`Self::select`] reads the list's items back.
    pub fn to_saved(&self) -> (Value, BTreeMap<&str, String>) {
        fn item(version: &str, kind: &str, object: &impl Serialize) -> Value {
            let mut item = json!(object);
            (item["apiVersion"], item["kind"]) = (version.into(), kind.into());
            item
        }
        let mut workflow = item("argoproj.io/v1alpha1", "Workflow", &self.workflow);
        if !self.unread.is_empty() {
            workflow["metadata"]["annotations"][UNREAD] = self.unread.join("\n").into();
        }
        let mut items = vec![workflow];
        items.extend(self.pods.iter().map(|pod| {
            let mut pod = pod.clone();
            pod.metadata.annotations.retain(|key, _| is_kfp_or_argo(key));
            item("v1", "Pod", &pod)
        }));
        items.extend(self.events.iter().map(|event| item("v1", "Event", event)));
        items.extend(self.claims.iter().map(|claim| {
            let mut claim = claim.clone();
            claim.metadata.annotations.clear();
            item("v1", "PersistentVolumeClaim", &claim)
        }));
        items.extend(self.nodes.iter().map(|node| json!(node)));
        let mut list = json!({"apiVersion": "v1", "kind": "List"});
        list["items"] = items.into();

        let secrets = Secrets::of(&self.workflow);
        secrets.mask_json(&mut list);
        (list, self.logs.iter().map(|(pod, log)| (pod.as_str(), secrets.mask(log))).collect())
    }
}

/// Other annotations can hold anything, such as a copy of the whole object.
fn is_kfp_or_argo(annotation: &str) -> bool {
    [
        "pipelines.kubeflow.org/",
        "workflows.argoproj.io/node-",
        "workflows.argoproj.io/pod-name-format",
    ]
    .iter()
    .any(|prefix| annotation.starts_with(prefix))
}

fn run_id(workflow: &Workflow) -> Option<&str> {
    workflow.metadata.labels.get(RUN_ID_LABEL).map(String::as_str)
}

fn decompress(text: &str) -> Result<BTreeMap<String, objects::Node>, String> {
    let bytes = BASE64_STANDARD.decode(text).map_err(|error| error.to_string())?;
    let mut json = GzDecoder::new(&bytes[..]).take(MAX_NODES_BYTES);
    let nodes = serde_json::from_reader(BufReader::new(&mut json));
    nodes.map_err(|error| match json.limit() {
        0 => format!("it is larger than the limit of {} MiB", MAX_NODES_BYTES >> 20),
        _ => error.to_string(),
    })
}
