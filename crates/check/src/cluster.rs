//! What a check has to ask a cluster, and what the answers mean. `kfpod-cluster` does the asking.

use std::collections::{BTreeMap, BTreeSet};

use kfpod_driver::Severity;
use kfpod_driver::k8s_openapi::api::core::v1::{Pod, ResourceQuota};
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kfpod_k8s::{requests, validate};
use kfpod_pipeline::{ObjectKind, Peak, Pipeline, Reference, Run, SystemPod, TaskPod, Usage};
use kfpod_policy::annotation;
use kfpod_spec::{TaskPath, paths};
use kfpod_stock::{Role, argo, pod};
use kfpod_types::FieldPath;

use crate::answer::{Answer, Lookup, Tried};
use crate::findings::Findings;
use crate::rule::{Detect, Hit};
use crate::{Finding, Rule};

/// A task, if it is about one, and a field.
type Subject = (Option<TaskPath>, FieldPath);

/// The pods to try on a cluster, and the objects to look for there.
#[derive(Clone, Debug, Default)]
pub struct ClusterQuestions {
    /// By their JSON. Pods that differ only in name and command are alike to admission.
    pods: BTreeMap<String, DryRun>,
    objects: Vec<Reference>,
    /// By the names that a quota has for them.
    peaks: BTreeMap<String, Peak>,
    usage: Usage,
    /// The annotations for kfpod's webhook.
    annotations: Vec<Subject>,
}

#[derive(Clone, Debug)]
struct DryRun {
    pod: Pod,
    tried: Tried,
    subjects: Vec<Subject>,
}

/// What a cluster said to [`ClusterQuestions`].
#[derive(Clone, Debug, Default)]
pub struct ClusterAnswers {
    /// The namespace that was asked.
    pub namespace: String,
    /// Its labels, if the user may read them.
    pub labels: Option<BTreeMap<String, String>>,
    /// Its quotas, or none if the user may not list them.
    pub quotas: Vec<ResourceQuota>,
    /// For each of [`ClusterQuestions::pods`], the API server's reason if it refused the pod.
    pub refusals: Vec<Option<String>>,
    /// An answer for each of [`ClusterQuestions::objects`].
    pub lookups: Vec<Lookup>,
}

impl ClusterQuestions {
    /// What a cluster has to say about a run.
    pub fn about(run: &Run) -> Self {
        let mut questions = Self::default();
        run.pods_without_commands().for_each(|pod| questions.add_pod(pod, run));
        questions.add_run(run);
        questions
    }

    /// The distinct pods. A task that the arguments skip has none here, nor has one whose pod has errors.
    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.values().map(|dry_run| &dry_run.pod)
    }

    /// The kind and the name of each distinct object.
    pub fn objects(&self) -> BTreeSet<(ObjectKind, &str)> {
        self.objects.iter().map(|object| (object.kind, object.name.as_str())).collect()
    }

    /// The findings that follow from the answers.
    pub fn findings(&self, pipeline: &Pipeline, answers: &ClusterAnswers) -> Vec<Finding> {
        let ClusterAnswers { namespace, labels, quotas, refusals, lookups } = answers;
        let lookups: BTreeMap<_, _> = self.objects().into_iter().zip(lookups).collect();
        let answers = || self.pods.values().zip(refusals);
        let of_driver = answers()
            .find(|(dry_run, _)| dry_run.tried.is_driver)
            .and_then(|(_, reason)| reason.as_ref());
        let of_pods = answers().filter_map(|(dry_run, reason)| {
            // What stops the driver too is no task's doing.
            let reason = reason
                .as_ref()
                .filter(|reason| dry_run.tried.is_driver || Some(*reason) != of_driver)?;
            Some((Answer::Refused { dry_run: dry_run.tried, reason }, dry_run.subjects.clone()))
        });
        let of_objects = self.objects.iter().filter_map(|reference| {
            let lookup = lookups.get(&(reference.kind, reference.name.as_str()))?;
            Some((
                Answer::Object { reference, lookup },
                vec![(reference.task.clone(), reference.field.clone())],
            ))
        });
        let (key, value) = annotation::NAMESPACE_LABEL;
        let has_no_webhook =
            labels.as_ref().is_some_and(|labels| labels.get(key).is_none_or(|own| own != value));
        let of_webhook = has_no_webhook.then_some((Answer::NoWebhook, self.annotations.clone()));
        // A pod that a quota refuses by itself is one finding, and not two.
        let is_refused = |quota: &str| {
            refusals.iter().flatten().any(|reason| reason.contains(&format!("quota: {quota}")))
        };
        let of_quotas = quotas.iter().flat_map(|quota| self.exceeded(quota, &is_refused));
        let mut findings = Findings::new(pipeline, None);
        for (answer, subjects) in of_pods.chain(of_objects).chain(of_webhook).chain(of_quotas) {
            let explain = |rule: Rule| match rule.detect() {
                Detect::Answer(explain) => Some((rule, explain(&answer, namespace)?)),
                _ => None,
            };
            // A note that the cluster could not say comes last in the list, and goes first.
            let Some((rule, (message, help))) = Rule::all().filter_map(explain).last() else {
                continue;
            };
            for (task, path) in subjects {
                let hit =
                    Hit { path, origin: None, message: message.clone(), help: help.clone().into() };
                findings.add(rule, task.as_ref(), false, hit);
            }
        }
        findings.finish()
    }

    /// A quota with scopes counts only some pods, and is left out.
    fn exceeded<'a>(
        &'a self,
        quota: &'a ResourceQuota,
        is_refused: &dyn Fn(&str) -> bool,
    ) -> Vec<(Answer<'a>, Vec<Subject>)> {
        let name = quota.metadata.name.as_deref().unwrap_or_default();
        let spec = quota.spec.iter().filter(|spec| {
            spec.scopes.is_none() && spec.scope_selector.is_none() && !is_refused(name)
        });
        let exceeded =
            spec.flat_map(|spec| spec.hard.iter().flatten()).filter_map(|(resource, limit)| {
                let peak = self
                    .peaks
                    .get(resource.trim_start_matches("requests.").trim_start_matches("count/"))?;
                let [amount, most] = [&peak.amount, &limit.0]
                    .map(|amount| amount.parse::<validate::Quantity>().ok());
                let subjects = peak
                    .tasks
                    .iter()
                    .map(|task| (Some(task.clone()), paths::component(None)))
                    .collect();
                (amount? > most?).then_some((
                    Answer::OverQuota { quota: name, resource, limit: &limit.0, peak },
                    subjects,
                ))
            });
        exceeded.collect()
    }

    /// After every pod has been added.
    fn add_run(&mut self, run: &Run) {
        self.add_objects(run.references_of_claims());
        self.peaks = std::mem::take(&mut self.usage).peaks(run, &mut BTreeSet::new());
        let driver = run.system_pods().into_iter().find(|system| system.role == Role::Driver);
        if let Some(SystemPod { pod, problems, .. }) =
            driver.filter(|_| run.site().backend().is_some())
            && problems.iter().all(|problem| problem.severity < Severity::Error)
        {
            let subjects = vec![(None, paths::component(None))];
            self.add_dry_run(
                DryRun {
                    pod,
                    tried: Tried { has_unknown_values: false, is_driver: true },
                    subjects,
                },
                run,
            );
        }
    }

    fn add_pod(&mut self, pod: TaskPod, run: &Run) {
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
        self.add_objects(run.references_of(&pod));
        if let Some(spec) = &pod.pod.spec {
            let limits = requests::limits_of_pod(spec)
                .into_iter()
                .map(|(resource, amount)| (format!("limits.{resource}"), amount));
            self.usage.add(
                &pod.task,
                requests::of_pod(spec)
                    .into_iter()
                    .chain(limits)
                    .chain([("pods".to_owned(), 1000)])
                    .collect(),
            );
        }
        if pod.problems.iter().all(|problem| problem.severity < Severity::Error) {
            let (has_unknown_values, subjects) =
                (!pod.unresolved.is_empty(), vec![(Some(pod.task), pod.field)]);
            self.add_dry_run(
                DryRun {
                    pod: pod.pod,
                    tried: Tried { has_unknown_values, is_driver: false },
                    subjects,
                },
                run,
            );
        }
    }

    /// A dry run already shows whether an account or a class exists.
    fn add_objects(&mut self, references: Vec<Reference>) {
        let of_admission =
            [ObjectKind::ServiceAccount, ObjectKind::PriorityClass, ObjectKind::RuntimeClass];
        let is_needed = |object: &Reference| {
            !object.is_optional && !object.is_unknown && !of_admission.contains(&object.kind)
        };
        self.objects.extend(references.into_iter().filter(is_needed));
    }

    fn add_dry_run(&mut self, mut dry_run: DryRun, run: &Run) {
        // kfpod's webhook reads the workflow's name from the pod's owner.
        let owner = OwnerReference {
            api_version: "argoproj.io/v1alpha1".to_owned(),
            kind: "Workflow".to_owned(),
            name: argo::workflow_name(run.pipeline().name()),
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
            dry_run.tried.has_unknown_values,
            serde_json::to_string(&dry_run.pod).unwrap_or_default()
        );
        let subjects = std::mem::take(&mut dry_run.subjects);
        self.pods.entry(key).or_insert(dry_run).subjects.extend(subjects);
    }
}
