//! What a check has to ask a cluster, and what the answers mean. `kfpod-cluster` does the asking.

mod objects;

use std::collections::{BTreeMap, BTreeSet};

use kfpod_driver::k8s_openapi::api::core::v1::Pod;
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kfpod_driver::{Severity, annotation, validate};
use kfpod_pipeline::{Pipeline, SystemPod, TaskPod, paths};
use kfpod_stock::{Role, argo, pod};
use kfpod_types::FieldPath;

pub use objects::ObjectKind;
pub(crate) use objects::Reference;

use crate::check::Context;
use crate::findings::{Findings, Hit};
use crate::rules::Detect;
use crate::{Finding, Rule};

/// A task, if it is about one, and a field.
type Place = (Option<String>, FieldPath);

/// The pods to try on a cluster, and the objects to look for there. [`check_run`](crate::check_run) fills it in.
#[derive(Clone, Debug, Default)]
pub struct ClusterQuestions {
    /// By their JSON. Pods that differ only in name and command are alike to admission.
    pods: BTreeMap<String, DryRun>,
    objects: Vec<(Place, Reference)>,
    /// The annotations for kfpod's webhook.
    annotations: Vec<Place>,
}

#[derive(Clone, Debug)]
pub(crate) struct DryRun {
    pod: Pod,
    pub(crate) has_unknown_values: bool,
    pub(crate) is_driver: bool,
    places: Vec<Place>,
}

/// What a cluster said of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookup {
    /// It exists, with these keys in its data.
    Found(BTreeSet<String>),
    /// It does not exist.
    Missing,
    /// The user may not read it.
    Forbidden,
}

/// One answer, for the rules.
pub(crate) enum Answer<'a> {
    Refused { dry_run: &'a DryRun, reason: &'a str },
    Object { reference: &'a Reference, lookup: &'a Lookup },
    NoWebhook,
}

impl ClusterQuestions {
    /// The distinct pods. A task that the arguments skip has none here, nor has one whose pod has errors.
    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.values().map(|dry_run| &dry_run.pod)
    }

    /// The kind and the name of each distinct object.
    pub fn objects(&self) -> BTreeSet<(ObjectKind, &str)> {
        self.objects.iter().map(|(_, object)| (object.kind, object.name.as_str())).collect()
    }

    /// The findings that follow from the answers. `refusals` has the API server's reason for each of
    /// [`Self::pods`] that it refused, and `lookups` an answer for each of [`Self::objects`], in their order.
    /// `namespace_labels` is `None` if the user may not read the namespace.
    pub fn findings(
        &self,
        pipeline: &Pipeline,
        (namespace, namespace_labels): (&str, Option<&BTreeMap<String, String>>),
        refusals: &[Option<String>],
        lookups: &[Lookup],
    ) -> Vec<Finding> {
        let lookups: BTreeMap<_, _> = self.objects().into_iter().zip(lookups).collect();
        let answers = || self.pods.values().zip(refusals);
        let of_driver = answers()
            .find(|(dry_run, _)| dry_run.is_driver)
            .and_then(|(_, reason)| reason.as_ref());
        let of_pods = answers().filter_map(|(dry_run, reason)| {
            // What stops the driver too is no task's doing.
            let reason =
                reason.as_ref().filter(|reason| dry_run.is_driver || Some(*reason) != of_driver)?;
            Some((Answer::Refused { dry_run, reason }, dry_run.places.as_slice()))
        });
        let of_objects = self.objects.iter().filter_map(|(place, reference)| {
            let lookup = lookups.get(&(reference.kind, reference.name.as_str()))?;
            Some((Answer::Object { reference, lookup }, std::slice::from_ref(place)))
        });
        let (key, value) = annotation::NAMESPACE_LABEL;
        let has_no_webhook =
            namespace_labels.is_some_and(|labels| labels.get(key).is_none_or(|own| own != value));
        let of_webhook = has_no_webhook.then_some((Answer::NoWebhook, self.annotations.as_slice()));
        let mut findings = Findings::new(pipeline, None);
        for (answer, places) in of_pods.chain(of_objects).chain(of_webhook) {
            let explain = |rule: Rule| match rule.detect() {
                Detect::Answer(explain) => Some((rule, explain(&answer, namespace)?)),
                _ => None,
            };
            // A note that the cluster could not say comes last in the list, and goes first.
            let Some((rule, (message, help))) = Rule::all().filter_map(explain).last() else {
                continue;
            };
            for (task, path) in places {
                let hit = Hit {
                    path: path.clone(),
                    origin: None,
                    message: message.clone(),
                    help: help.clone(),
                };
                findings.add(rule, task.as_deref(), false, hit);
            }
        }
        findings.finish()
    }

    pub(crate) fn add_run(&mut self, context: &Context) {
        let run = context.run;
        for made in run.claims().iter().filter(|made| !made.is_skipped) {
            let class = made.claim.spec.as_ref().and_then(objects::of_claim);
            self.objects
                .extend(class.map(|class| ((made.task.clone(), made.field.clone()), class)));
        }
        for deleted in run.deleted_claims().filter(|deleted| !deleted.is_skipped) {
            let name =
                deleted.claim.metadata.name.filter(|name| validate::object_name(name).is_ok());
            let claim = name.map(|name| Reference::to(ObjectKind::Claim, &name));
            claim.into_iter().for_each(|claim| {
                self.add_object((deleted.task.clone(), deleted.field.clone()), claim, context)
            });
        }
        let driver = run.system_pods().into_iter().find(|system| system.role == Role::Driver);
        if let Some(SystemPod { pod, problems, .. }) =
            driver.filter(|_| run.options().backend.is_some())
            && problems.iter().all(|problem| problem.severity < Severity::Error)
        {
            let places = vec![(None, paths::component(None))];
            self.add_dry_run(
                DryRun { pod, has_unknown_values: false, is_driver: true, places },
                context,
            );
        }
    }

    pub(crate) fn add_pod(&mut self, pod: TaskPod, context: &Context) {
        if pod.is_skipped {
            return;
        }
        let annotations = pod.pod.metadata.annotations.iter().flatten().map(|(key, _)| key);
        let mut for_webhook = annotations
            .filter(|key| [annotation::KEY, annotation::EXTRAS_KEY].contains(&key.as_str()));
        self.annotations.extend(for_webhook.next().map(|key| {
            let field = FieldPath::default().field("metadata").field("annotations").key(key);
            (Some(pod.task.clone()), pod.origin(&field).path)
        }));
        for (path, reference) in objects::of_pod(&pod) {
            self.add_object((Some(pod.task.clone()), path), reference, context);
        }
        if pod.problems.iter().all(|problem| problem.severity < Severity::Error) {
            let (has_unknown_values, places) =
                (!pod.unresolved.is_empty(), vec![(Some(pod.task), pod.field)]);
            self.add_dry_run(
                DryRun { pod: pod.pod, has_unknown_values, is_driver: false, places },
                context,
            );
        }
    }

    fn add_object(&mut self, place: Place, object: Reference, context: &Context) {
        if object.kind != ObjectKind::Claim || !context.claims.contains_key(object.name.as_str()) {
            self.objects.push((place, object));
        }
    }

    fn add_dry_run(&mut self, mut dry_run: DryRun, context: &Context) {
        // kfpod's webhook reads the workflow's name from the pod's owner.
        let owner = OwnerReference {
            api_version: "argoproj.io/v1alpha1".to_owned(),
            kind: "Workflow".to_owned(),
            name: argo::workflow_name(context.run.pipeline().name()),
            uid: pod::ID_STAND_IN.to_owned(),
            ..Default::default()
        };
        let ObjectMeta { labels, annotations, .. } = dry_run.pod.metadata;
        let (generate_name, owner_references) =
            (Some("kfpod-dry-run-".to_owned()), Some(vec![owner]));
        dry_run.pod.metadata = ObjectMeta {
            labels,
            annotations,
            generate_name,
            owner_references,
            ..Default::default()
        };
        // The run's account has one name in a single-user install, and another in a multi-user one.
        dry_run.pod.spec.iter_mut().for_each(|spec| {
            _ = spec.service_account_name.take_if(|name| name == pod::SERVICE_ACCOUNT)
        });
        let key = format!(
            "{} {}",
            dry_run.has_unknown_values,
            serde_json::to_string(&dry_run.pod).unwrap_or_default()
        );
        let places = std::mem::take(&mut dry_run.places);
        self.pods.entry(key).or_insert(dry_run).places.extend(places);
    }
}
