//! Joins each of a Workflow's pod nodes with its pod, its events and its task.

use std::collections::{BTreeMap, HashMap};

use kfpod_driver::MAIN;
use kfpod_spec::TaskPath;
use kfpod_stock::Role;
use kfpod_stock::argo_names::{NODE_NAME, attempts, task_of, without_attempts};

use crate::objects::{Claim, Container, Event, Node, Pod, PodSpec, Reason};
use crate::run::RunObjects;

/// The last attempt of one pod of the run.
pub(crate) struct Step<'a> {
    pub(crate) task: TaskPath,
    pub(crate) role: Role,
    /// Whether it does the task's work, as even the driver does for a task that makes a claim.
    pub(crate) is_whole_task: bool,
    pub(crate) pod_name: String,
    /// From 1.
    pub(crate) attempt: u32,
    /// Argo has started a DAG above it again, and has not come back to it yet.
    pub(crate) is_outdated: bool,
    /// Absent if Argo has offloaded it.
    node: Option<&'a Node>,
    /// Absent if it was refused, has been collected, or could not be read.
    pub(crate) pod: Option<&'a Pod>,
    /// Oldest first.
    events: Vec<&'a Event>,
    /// Its claims that are not bound, each with its last event that says why.
    pub(crate) unbound: Vec<(&'a Claim, Option<&'a Event>)>,
}

/// The run's steps, in the order of their tasks' names and iterations.
pub(crate) fn steps(run: &RunObjects) -> Vec<Step<'_>> {
    let annotation = |pod: &'_ Pod, key| pod.metadata.annotations.get(key).cloned();
    let pods: HashMap<_, _> =
        run.pods.iter().filter_map(|pod| Some((annotation(pod, NODE_NAME)?, pod))).collect();
    let claims: HashMap<_, _> = run.claims.iter().map(|claim| (claim.name(), claim)).collect();
    let mut events: HashMap<_, Vec<&Event>> = HashMap::new();
    for event in &run.events {
        events.entry((&*event.involved_object.kind, event.subject())).or_default().push(event);
    }
    events
        .values_mut()
        .for_each(|all| all.sort_by_key(|own| (&own.last_timestamp).max(&own.event_time)));
    // A retried run uses its pods' names again.
    let events_of = |kind: &str, name: &str, uid: &str| -> Vec<&Event> {
        let all = events.get(&(kind, name)).into_iter().flatten().copied();
        all.filter(|own| [uid, ""].contains(&&*own.involved_object.uid) || uid.is_empty()).collect()
    };

    let nodes = run.workflow.status.nodes.iter().filter(|(_, node)| node.r#type == "Pod");
    let of_nodes = nodes.map(|(id, node)| (&node.name, Some((id, node))));
    let of_pods = pods.keys().filter(|_| run.is_offloaded()).map(|name| (name, None));
    let is_last =
        last_attempts(run.workflow.status.nodes.values().map(|node| &node.name).chain(pods.keys()));

    let mut latest = BTreeMap::new();
    for (full_name, node) in of_nodes.chain(of_pods) {
        let numbers = |name| attempts(name).map(|(_, number)| number);
        let known = latest
            .entry(without_attempts(full_name, &run.workflow.metadata.name))
            .or_insert((full_name, node));
        if numbers(known.0).lt(numbers(full_name)) {
            *known = (full_name, node);
        }
    }

    let mut steps = Vec::new();
    for (name, (full_name, node)) in latest {
        let (pod, is_outdated) = (pods.get(full_name).copied(), !is_last(full_name));
        let pod_name = match (pod, node) {
            (Some(pod), _) => pod.name().to_owned(),
            (None, node) => node.map(|(id, node)| run.pod_name(id, node)).unwrap_or_default(),
        };
        let node = node.map(|(_, node)| node);
        let role = role_of(node.map_or(&pod_name, |node| &node.template_name), &name);
        let events = events_of("Pod", &pod_name, pod.map_or("", |pod| &pod.metadata.uid));
        let spec = pod.map(|pod| &pod.spec).or(node.and_then(|node| node.inputs.0.as_deref()));
        let unbound = spec.into_iter().flat_map(|spec| spec.claims(&pod_name));
        let unbound = unbound
            .filter_map(|name| claims.get(&*name).copied())
            .filter(|claim| claim.status.phase != "Bound")
            .map(|claim| {
                let events = events_of("PersistentVolumeClaim", claim.name(), &claim.metadata.uid);
                let failure = events.iter().rfind(|own| own.reason.contains("Failed"));
                (claim, failure.or(events.last()).copied())
            })
            .collect();
        let task = task_of(&name, role == Role::Driver).into();
        let attempt = attempts(full_name).last().map_or(1, |(_, last)| last.saturating_add(1));
        steps.push(Step {
            task,
            role,
            is_whole_task: !name.ends_with("-driver"),
            pod_name,
            attempt,
            is_outdated,
            node,
            pod,
            events,
            unbound,
        });
    }
    steps.sort_by_cached_key(|step| (order(&step.task), step.pod_name.clone()));
    steps
}

/// Sorts tasks by their names, and a task's iterations by their numbers.
pub(crate) fn order(task: &TaskPath) -> (TaskPath, usize, TaskPath) {
    (task.without_iterations(), task.len(), task.clone())
}

/// Tells whether a node is in the last attempt of everything above it.
fn last_attempts<'a>(names: impl Iterator<Item = &'a String>) -> impl Fn(&str) -> bool {
    let mut last = HashMap::new();
    for (retry, attempt) in names.flat_map(|name| attempts(name)) {
        let known = last.entry(retry).or_insert(attempt);
        *known = attempt.max(*known);
    }
    move |name| attempts(name).all(|(retry, attempt)| last.get(retry) == Some(&attempt))
}

/// `template` may also be a pod's name, which holds the template's from Argo 3.4 on.
fn role_of(template: &str, node_name: &str) -> Role {
    if node_name.ends_with(".executor") {
        Role::Task
    } else if template.contains("system-importer") {
        Role::Importer
    } else {
        Role::Driver
    }
}

/// The pods whose logs can say why they failed. One of each task comes before a second of any, so
/// that the first few cover as many tasks as they can.
pub fn failed_pods(run: &RunObjects) -> Vec<String> {
    let mut seen = HashMap::new();
    let failed =
        steps(run).into_iter().filter(|step| !step.is_outdated && step.main_exit_code().is_some());
    let mut ranked = Vec::from_iter(failed.map(|step| {
        let count = seen.entry(step.task.without_iterations()).or_insert(0usize);
        *count += 1;
        (*count, step.pod_name)
    }));
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, pod)| pod).collect()
}

impl<'a> Step<'a> {
    /// Argo's phase, unless the pod has ended and Argo has not seen that yet.
    pub(crate) fn phase(&self) -> &'a str {
        let of_node = self.node.map(|node| node.phase.as_str());
        match (of_node, self.pod) {
            (None | Some("Pending" | "Running"), Some(pod)) => &pod.status.phase,
            (phase, _) => phase.unwrap_or_default(),
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        matches!(self.phase(), "Failed" | "Error")
    }

    /// Argo's message, or else the pod's.
    pub(crate) fn message(&self) -> &'a str {
        let of_node = self.node.map(|node| node.message.trim()).filter(|text| !text.is_empty());
        of_node.or(self.pod.map(|pod| pod.status.message.trim())).unwrap_or_default()
    }

    pub(crate) fn patch(&self) -> Option<&'a PodSpec> {
        self.node?.inputs.0.as_deref()
    }

    /// The pod's, or else what the driver asked for.
    pub(crate) fn spec(&self) -> Option<&'a PodSpec> {
        self.pod.map(|pod| &pod.spec).or(self.patch())
    }

    pub(crate) fn container(&self, name: &str) -> Option<&'a Container> {
        self.spec()?.container(name)
    }

    /// Each container that has ended, and how.
    pub(crate) fn ended(&self) -> impl Iterator<Item = (&'a str, &'a Reason)> {
        let containers = self.pod.into_iter().flat_map(Pod::containers);
        containers.filter_map(|own| Some((own.name.as_str(), own.state.terminated.as_ref()?)))
    }

    /// The exit code of a `main` that ended with the reason `Error`.
    pub(crate) fn main_exit_code(&self) -> Option<i32> {
        if !self.has_failed() {
            return None;
        }
        if let Some((_, end)) = self.ended().find(|(name, _)| *name == MAIN) {
            return (end.reason == "Error").then_some(end.exit_code);
        }
        // Before 3.5, Argo leaves out the name of `main`.
        let message = self.message();
        let (before, after) = message.split_once("Error (exit code ")?;
        let code = after.split(')').next()?.parse().ok()?;
        let of_main = self.node.map_or("", |node| &node.outputs.exit_code);
        (before.ends_with("main: ") || (before.is_empty() && of_main != "0")).then_some(code)
    }

    /// Newest first.
    pub(crate) fn events(&self, reason: &'static str) -> impl Iterator<Item = &'a str> {
        let events = self.events.iter().rev().filter(move |event| event.reason == reason);
        events.map(|event| event.message.as_str())
    }
}
