//! Dry runs and look-ups, turned into findings.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::TryFutureExt;
use futures_util::future::try_join_all;
use kfpod_check::{Finding, Rule};
use kfpod_driver::k8s_openapi::api::core::v1::{
    ConfigMap, Namespace, PersistentVolumeClaim, Pod, Secret,
};
use kfpod_driver::k8s_openapi::api::storage::v1::StorageClass;
use kfpod_driver::{Options, Resolved};
use kfpod_pipeline::{Action, Arguments, Pipeline, Rendering, Task, paths, without_iterations};
use kfpod_types::FieldPath;
use kube::Api;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PostParams};

use super::references::{self, Kind, Reference};
use super::{Cluster, ClusterError, is_status};

/// A task, if it is about one, and a field.
type Place = (Option<String>, FieldPath);

enum Lookup {
    /// With the keys of its data, and never their values.
    Found(BTreeSet<String>),
    Missing,
    Forbidden,
}

impl Cluster {
    /// Sends each distinct pod as a dry run, and looks up the objects that the tasks need.
    ///
    /// A task that the arguments rule out is skipped, and one whose pod has errors gets no dry run.
    /// `progress` gets the number of answers so far, and of questions.
    pub async fn check(
        &self,
        pipeline: &Pipeline,
        arguments: &Arguments,
        defaults: &Options,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Vec<Finding>, ClusterError> {
        // A walk is not `Send`, so it ends before the first wait.
        let (pods, needs) = {
            let walk =
                pipeline.walk(arguments).map_err(|problems| ClusterError(problems.to_string()))?;
            let tasks: Vec<&Task> = walk.tasks.iter().filter(|task| !task.is_ruled_out()).collect();
            (distinct_pods(&tasks, defaults), needs(pipeline, &tasks))
        };
        self.find_namespace().await?;
        let objects: BTreeSet<(Kind, &str)> =
            needs.iter().map(|(_, reference)| (reference.kind, reference.name.as_str())).collect();

        let answered = AtomicUsize::new(0);
        let count =
            || progress(answered.fetch_add(1, Ordering::Relaxed) + 1, pods.len() + objects.len());
        let dry_runs =
            try_join_all(pods.iter().map(|(pod, _)| self.dry_run(pod).inspect_ok(|_| count())));
        let lookups = try_join_all(
            objects.iter().map(|&(kind, name)| self.look_up(kind, name).inspect_ok(|_| count())),
        );
        let (refusals, lookups) = tokio::try_join!(dry_runs, lookups)?;
        let lookups: BTreeMap<(Kind, &str), Lookup> =
            objects.iter().copied().zip(lookups).collect();

        let of_pods = pods.iter().zip(refusals).filter_map(|((pod, places), refusal)| {
            Some((self.judge_refusal(pod, &refusal?), places))
        });
        let of_pods = of_pods
            .flat_map(|(verdict, places)| places.iter().map(move |place| (verdict.clone(), place)));
        let of_needs = needs.iter().filter_map(|(place, need)| {
            Some((self.judge_need(need, lookups.get(&(need.kind, need.name.as_str()))?)?, place))
        });
        let mut seen = HashSet::new();
        let mut findings = Vec::new();
        for ((rule, message, help), (task, path)) in of_pods.chain(of_needs) {
            // A missing permission is the same for every task.
            let scope = (rule != Rule::CLUSTER_NOT_ASKED)
                .then(|| (task.as_deref().map(without_iterations), path));
            if seen.insert((scope, message.clone())) {
                findings.push(Finding::new(
                    rule,
                    pipeline,
                    task.clone(),
                    path.clone(),
                    message,
                    help,
                ));
            }
        }
        Ok(findings)
    }

    /// In a namespace that does not exist, every object would be reported as missing.
    async fn find_namespace(&self) -> Result<(), ClusterError> {
        let _turn = self.requests.acquire().await;
        match Api::<Namespace>::all(self.client.clone()).get_metadata(&self.namespace).await {
            Err(error) if !is_status(&error, 403) => {
                Err(ClusterError::new(format_args!("use the namespace {}", self.namespace), &error))
            }
            _ => Ok(()),
        }
    }

    /// The API server's reason, if it refuses the pod.
    async fn dry_run(&self, pod: &Pod) -> Result<Option<String>, ClusterError> {
        let _turn = self.requests.acquire().await;
        let pods = Api::<Pod>::namespaced(self.client.clone(), &self.namespace);
        match pods.create(&PostParams { dry_run: true, ..Default::default() }, pod).await {
            Ok(_) => Ok(None),
            Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 413 | 422) => {
                // The pod's name is made up, and would only keep equal reasons apart.
                let reason = status
                    .message
                    .split_once(" is forbidden: ")
                    .or_else(|| status.message.split_once(" is invalid: "));
                Ok(Some(reason.map_or(status.message.as_str(), |(_, reason)| reason).to_owned()))
            }
            Err(error) => Err(ClusterError::new(
                format_args!("try a pod in the namespace {}", self.namespace),
                &error,
            )),
        }
    }

    async fn look_up(&self, kind: Kind, name: &str) -> Result<Lookup, ClusterError> {
        let _turn = self.requests.acquire().await;
        let (client, namespace) = (self.client.clone(), self.namespace.as_str());
        let keys = match kind {
            Kind::Secret => Api::<Secret>::namespaced(client, namespace)
                .get(name)
                .await
                .map(|secret| secret.data.into_iter().flat_map(BTreeMap::into_keys).collect()),
            // A variable cannot come from a config map's binary data.
            Kind::ConfigMap => Api::<ConfigMap>::namespaced(client, namespace)
                .get(name)
                .await
                .map(|map| map.data.into_iter().flat_map(BTreeMap::into_keys).collect()),
            Kind::Claim => Api::<PersistentVolumeClaim>::namespaced(client, namespace)
                .get_metadata(name)
                .await
                .map(|_| BTreeSet::new()),
            Kind::StorageClass => {
                Api::<StorageClass>::all(client).get_metadata(name).await.map(|_| BTreeSet::new())
            }
            Kind::ClaimTemplate => self.claim_template(name).await.map(|()| BTreeSet::new()),
        };
        match keys {
            Ok(keys) => Ok(Lookup::Found(keys)),
            Err(error) if is_status(&error, 404) => Ok(Lookup::Missing),
            Err(error) if is_status(&error, 403) => Ok(Lookup::Forbidden),
            Err(error) => {
                Err(ClusterError::new(format_args!("look up the {} {name}", kind.noun()), &error))
            }
        }
    }

    /// Clusters before 1.34 serve these only in a beta version.
    async fn claim_template(&self, name: &str) -> kube::Result<()> {
        let mut answer = Ok(());
        for version in ["v1", "v1beta2", "v1beta1"] {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(
                "resource.k8s.io",
                version,
                "ResourceClaimTemplate",
            ));
            answer = Api::<DynamicObject>::namespaced_with(
                self.client.clone(),
                &self.namespace,
                &resource,
            )
            .get_metadata(name)
            .await
            .map(drop);
            if !answer.as_ref().is_err_and(|error| is_status(error, 404)) {
                break;
            }
        }
        answer
    }

    fn judge_refusal(&self, pod: &Pod, reason: &str) -> (Rule, String, String) {
        let namespace = &self.namespace;
        let is_open = pod
            .metadata
            .annotations
            .as_ref()
            .is_some_and(|annotations| annotations.contains_key(Rendering::UNRESOLVED));
        // RBAC and admission both answer "Forbidden", and only the words tell them apart.
        if reason.contains("cannot create resource") {
            let help = "a dry run needs the permission to create pods".to_owned();
            (
                Rule::CLUSTER_NOT_ASKED,
                format!("no pod was tried: you may not create pods in the namespace {namespace}"),
                help,
            )
        } else if is_open && reason.contains("must specify") {
            let help =
                "give the values that are known only at run time with `-p` or `--task-output`"
                    .to_owned();
            (
                Rule::CLUSTER_NOT_ASKED,
                format!("a pod with unknown values is refused, perhaps for lack of them: {reason}"),
                help,
            )
        } else {
            let help = if reason.contains("runAsNonRoot") {
                "set run_as_non_root, or give `--default-run-as-non-root=true` if your KFP sets it"
            } else {
                "change the task's settings or resources, or ask the cluster's operator"
            }
            .to_owned();
            (
                Rule::REFUSED_BY_CLUSTER,
                format!("the namespace {namespace} refuses the pod: {reason}"),
                help,
            )
        }
    }

    fn judge_need(&self, need: &Reference, lookup: &Lookup) -> Option<(Rule, String, String)> {
        let (noun, name) = (need.kind.noun(), &need.name);
        let holder = if need.kind == Kind::StorageClass {
            "the cluster".to_owned()
        } else {
            format!("the namespace {}", self.namespace)
        };
        let (message, help) = match (lookup, &need.key) {
            (Lookup::Forbidden, _) => {
                let message = format!(
                    "you may not read the {noun} {name:?}, so it is not known whether {holder} has it"
                );
                return Some((
                    Rule::CLUSTER_NOT_ASKED,
                    message,
                    format!("ask for the permission to get that {noun}"),
                ));
            }
            (Lookup::Missing, _) => (
                format!("{holder} has no {noun} {name:?}"),
                format!("create the {noun}, or correct its name"),
            ),
            (Lookup::Found(keys), Some(key)) if !keys.contains(key) => {
                let keys: Vec<&String> = keys.iter().take(10).collect();
                (
                    format!("the {noun} {name:?} has no key {key:?}"),
                    format!("add the key, or use one of {keys:?}"),
                )
            }
            (Lookup::Found(_), _) => return None,
        };
        Some((
            if need.is_for_pulls { Rule::MISSING_PULL_SECRET } else { Rule::MISSING_OBJECT },
            message,
            help,
        ))
    }
}

/// Pods that differ only in name and command are alike to admission.
fn distinct_pods(tasks: &[&Task], defaults: &Options) -> Vec<(Pod, Vec<Place>)> {
    let mut pods: BTreeMap<String, (Pod, Vec<Place>)> = BTreeMap::new();
    for task in tasks.iter().filter(|task| task.action() == Action::RunPod) {
        let Ok((mut pod, _)) = task.pod(defaults) else { continue };
        (pod.metadata.name, pod.metadata.generate_name) = (None, Some("kfpod-dry-run-".to_owned()));
        if let Some(annotations) = &mut pod.metadata.annotations {
            annotations.remove(Rendering::TASK);
            annotations.get_mut(Rendering::UNRESOLVED).into_iter().for_each(String::clear);
        }
        pod.spec
            .iter_mut()
            .flat_map(|spec| &mut spec.containers)
            .for_each(|main| (main.command, main.args) = (None, None));
        let key = serde_json::to_string(&pod).unwrap_or_default();
        pods.entry(key)
            .or_insert((pod, Vec::new()))
            .1
            .push((Some(task.path().to_owned()), task.field()));
    }
    pods.into_values().collect()
}

/// The objects that must exist before the run.
fn needs(pipeline: &Pipeline, tasks: &[&Task]) -> Vec<(Place, Reference)> {
    let class = |claim: &PersistentVolumeClaim| {
        // A claim that names its volume needs no provisioner, and so no class object.
        let spec = claim.spec.as_ref().filter(|spec| spec.volume_name.is_none())?;
        Some(Reference::to(
            Kind::StorageClass,
            spec.storage_class_name.as_ref().filter(|name| !name.is_empty())?,
        ))
    };
    let workspace = pipeline.workspace_claim().and_then(|(claim, _)| class(&claim));
    let mut needs: Vec<(Place, Reference)> =
        workspace.map(|class| ((None, paths::workspace()), class)).into_iter().collect();
    let mut made = HashSet::new();
    for task in tasks {
        let place = |path| (Some(task.path().to_owned()), path);
        match (task.action(), task.claim()) {
            (_, Some((claim, _))) => {
                needs.extend(class(&claim).map(|class| (place(task.field()), class)));
                made.extend(claim.metadata.name);
            }
            (Action::DeleteClaim, _) => {
                let name = task
                    .own_input("pvc_name")
                    .ok()
                    .filter(|name| matches!(name, Resolved::Value(_)))
                    .and_then(Resolved::to_text);
                let name = name.filter(|name| kfpod_driver::validate::object_name(name).is_ok());
                needs.extend(
                    name.map(|name| (place(task.field()), Reference::to(Kind::Claim, &name))),
                );
            }
            _ => needs.extend(
                references::of_task(task)
                    .into_iter()
                    .map(|(path, reference)| (place(path), reference)),
            ),
        }
    }
    needs.retain(|(_, need)| need.kind != Kind::Claim || !made.contains(&need.name));
    needs
}
