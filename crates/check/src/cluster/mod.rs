//! What a check has to ask a cluster, and what the answers mean. `kfpod-cluster` does the asking.

mod quota;
mod site;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use kfpod_driver::Severity;
use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, ResourceQuota};
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kfpod_k8s::quota::Charge;
use kfpod_pipeline::{
    ObjectKind, Pipeline, Problem, Reference, Run, SystemPod, TaskClaim, TaskPod,
};
use kfpod_policy::annotation;
use kfpod_spec::{TaskPath, paths};
use kfpod_stock::{argo, pod};
use kfpod_types::FieldPath;

use self::quota::Charges;
pub use self::site::ClusterSite;
use crate::Finding;
use crate::answer::{Answer, Lookup, Refusal, Role, Tried, Unread};
use crate::findings::Findings;
use crate::rule::Hit;

const DRY_RUN_NAME: &str = "kfpod-dry-run-";

/// A task, if it is about one, and a field.
type Subject = (Option<TaskPath>, FieldPath);

/// The pods and claims to try on a cluster, and the objects to look for there.
#[derive(Clone, Debug)]
pub struct ClusterQuestions<'r> {
    run: &'r Run,
    /// By their JSON. Pods that differ only in name and command are alike to admission.
    pods: BTreeMap<String, DryRun<Pod>>,
    claims: BTreeMap<String, DryRun<PersistentVolumeClaim>>,
    objects: Vec<Reference>,
    charges: Charges,
    /// The annotations for kfpod's webhook.
    annotations: Vec<Subject>,
}

#[derive(Clone, Debug)]
struct DryRun<T> {
    object: T,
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
    /// Its quotas, if the user may list them.
    pub quotas: Option<Vec<ResourceQuota>>,
    /// For each of [`ClusterQuestions::pods`], the API server's reason if it refused the pod.
    pub refusals: Vec<Option<String>>,
    /// The same for each of [`ClusterQuestions::claims`].
    pub claim_refusals: Vec<Option<String>>,
    /// An answer for each of [`ClusterQuestions::objects`].
    pub lookups: Vec<Lookup>,
}

impl<'r> ClusterQuestions<'r> {
    /// What a cluster has to say about a run.
    pub fn about(run: &'r Run) -> Self {
        let (pods, claims, objects, charges, annotations) = Default::default();
        let mut questions = Self { run, pods, claims, objects, charges, annotations };
        run.pods_without_commands().for_each(|pod| questions.add_pod(pod));
        run.claims().iter().for_each(|made| questions.add_claim(made));
        questions.add_objects(run.references_of_claims());
        questions.add_driver();
        questions
    }

    /// The distinct pods. A task that the arguments skip has none here, nor has one whose pod has errors.
    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.values().map(|dry_run| &dry_run.object)
    }

    /// The distinct claims that the run makes, but for those with errors or unknown values.
    pub fn claims(&self) -> impl Iterator<Item = &PersistentVolumeClaim> {
        self.claims.values().map(|dry_run| &dry_run.object)
    }

    /// The kind and the name of each distinct object.
    pub fn objects(&self) -> BTreeSet<(ObjectKind, &str)> {
        self.objects.iter().map(|object| (object.kind, object.name.as_str())).collect()
    }

    /// The findings that follow from the answers.
    pub fn findings(&self, pipeline: &Pipeline, answers: &ClusterAnswers) -> Vec<Finding> {
        let ClusterAnswers { namespace, labels, quotas, lookups, .. } = answers;
        let listed = quotas.as_deref().unwrap_or_default();
        let refused = self.refused(answers);
        let of_dry_runs = refused.iter().map(|(dry_run, refusal, subjects)| {
            (Answer::Refused { dry_run: *dry_run, refusal }, subjects.to_vec())
        });
        let lookups: BTreeMap<_, _> = self.objects().into_iter().zip(lookups).collect();
        let of_objects = self.objects.iter().filter_map(|reference| {
            let lookup = lookups.get(&(reference.kind, reference.name.as_str()))?;
            Some((
                Answer::Object { reference, lookup },
                vec![(reference.task.clone(), reference.field.clone())],
            ))
        });
        // What a quota refuses by itself is one finding, and not two.
        let has_refused = |quota: &&ResourceQuota| {
            refused.iter().any(|(_, refusal, _)| {
                matches!(refusal, Refusal::Quota { name, is_busy: false, .. } if name == quota::name(quota))
            })
        };
        let of_quotas = listed.iter().filter(|quota| !has_refused(quota));
        let of_quotas = of_quotas.flat_map(|quota| self.charges.exceeded(quota, self.run));

        let (key, value) = annotation::NAMESPACE_LABEL;
        let has_webhook = labels.as_ref().map(|all| all.get(key).is_some_and(|own| own == value));
        let (lacks_webhook, has_policy) =
            (has_webhook == Some(false), self.run.site().policy.is_some());
        let of_webhook = lacks_webhook
            .then(|| (Answer::NoWebhook { is_for_policy: false }, self.annotations.clone()));

        let mut findings = Findings::new(pipeline, None);
        for (answer, subjects) in of_dry_runs.chain(of_objects).chain(of_webhook).chain(of_quotas) {
            let Some((rule, (message, help))) = words::of(&answer, namespace) else { continue };
            for (task, path) in subjects {
                let hit =
                    Hit { path, origin: None, message: message.clone(), help: help.clone().into() };
                findings.add(rule, task.as_ref(), false, hit);
            }
        }
        let needs_webhook = has_policy || !self.annotations.is_empty();
        let of_run = [
            (lacks_webhook && has_policy).then_some(Answer::NoWebhook { is_for_policy: true }),
            (has_webhook.is_none() && needs_webhook).then_some(Answer::Unread(&Unread::Namespace)),
            quotas.is_none().then_some(Answer::Unread(&Unread::Quotas)),
        ];
        let of_run = of_run
            .iter()
            .flatten()
            .filter_map(|answer| words::finding(answer, namespace, pipeline));
        of_run.chain(findings.finish()).collect()
    }

    /// The dry runs that were refused. What stops the driver too is no task's doing, and is left out.
    fn refused(&self, answers: &ClusterAnswers) -> Vec<(Tried, Refusal, &[Subject])> {
        let pods = self.pods.values().zip(&answers.refusals).map(|(own, reason)| {
            (own.tried, reason, &*own.subjects, own.object.spec.as_ref().map(Charge::of_pod))
        });
        let claims = self.claims.values().zip(&answers.claim_refusals).map(|(own, reason)| {
            (own.tried, reason, &*own.subjects, own.object.spec.as_ref().map(Charge::of_claim))
        });
        let quotas = answers.quotas.as_deref().unwrap_or_default();
        let refused = pods.chain(claims).filter_map(|(tried, reason, subjects, charge)| {
            let refusal = match Refusal::of(reason.as_ref()?) {
                // The API server names only the first quota that is full.
                busy @ Refusal::Quota { is_busy: true, .. } => {
                    charge.and_then(|charge| quota::too_small(quotas, &charge)).unwrap_or(busy)
                }
                other => other,
            };
            Some((tried, refusal, subjects))
        });
        let mut refused: Vec<_> = refused.collect();
        let of_driver = refused.iter().find(|(tried, ..)| tried.role == Role::Driver).cloned();
        if let Some((_, cause, _)) = of_driver {
            refused.retain(|(tried, own, _)| tried.role != Role::Task || !own.has_cause_of(&cause));
        }
        refused
    }

    fn add_driver(&mut self) {
        let mut pods = self.run.system_pods().into_iter();
        if let Some(SystemPod { pod, problems, .. }) =
            pods.find(|system| system.role == kfpod_stock::Role::Driver)
            && self.run.site().backend().is_some()
            && !problems.iter().any(is_error)
        {
            let tried = Tried { has_unknown_values: false, role: Role::Driver };
            self.add_dry_run(pod, tried, (None, paths::component(None)));
        }
    }

    fn add_claim(&mut self, made: &TaskClaim) {
        let is_in_doubt = made.problems.iter().any(|own| is_error(own) || own.is_unchecked());
        let Some(spec) = made.claim.spec.as_ref().filter(|_| !made.is_skipped && !is_in_doubt)
        else {
            return;
        };
        self.charges.add(made.task.as_ref(), Charge::of_claim(spec));
        let metadata = ObjectMeta {
            generate_name: Some(DRY_RUN_NAME.to_owned()),
            annotations: made.claim.metadata.annotations.clone(),
            ..Default::default()
        };
        let object = PersistentVolumeClaim { metadata, ..made.claim.clone() };
        let role = if made.task.is_some() { Role::Claim } else { Role::Workspace };
        let key = format!("{} {}", made.task.is_some(), serde_json::json!(object));
        let tried = Tried { has_unknown_values: false, role };
        let dry_run = self.claims.entry(key).or_insert(DryRun { object, tried, subjects: vec![] });
        dry_run.subjects.push((made.task.clone(), made.field.clone()));
    }

    fn add_pod(&mut self, pod: TaskPod) {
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
        self.add_objects(self.run.references_of(&pod));
        if let Some(spec) = &pod.pod.spec {
            let ephemeral = spec.volumes.iter().flatten().filter_map(|volume| {
                Some(&volume.ephemeral.as_ref()?.volume_claim_template.as_ref()?.spec)
            });
            for charge in ephemeral.map(Charge::of_claim).chain([Charge::of_pod(spec)]) {
                self.charges.add(Some(&pod.task), charge);
            }
        }
        if !pod.problems.iter().any(is_error) {
            let tried = Tried { has_unknown_values: !pod.unresolved.is_empty(), role: Role::Task };
            self.add_dry_run(pod.pod, tried, (Some(pod.task), pod.field));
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

    fn add_dry_run(&mut self, mut object: Pod, tried: Tried, subject: Subject) {
        // kfpod's webhook reads the workflow's name from the pod's owner.
        let owner = OwnerReference {
            api_version: "argoproj.io/v1alpha1".to_owned(),
            kind: "Workflow".to_owned(),
            name: argo::workflow_name(self.run.pipeline().name()),
            uid: pod::ID_STAND_IN.to_owned(),
            ..Default::default()
        };
        let ObjectMeta { labels, annotations, .. } = object.metadata;
        object.metadata = ObjectMeta {
            labels,
            annotations,
            generate_name: Some(DRY_RUN_NAME.to_owned()),
            owner_references: Some(vec![owner]),
            ..Default::default()
        };
        // The run's account has one name in a single-user install, and another in a multi-user one.
        if let Some(spec) = &mut object.spec
            && self.run.site().service_account.is_none()
        {
            spec.service_account_name.take_if(|name| name == pod::SERVICE_ACCOUNT);
        }
        let key = format!("{} {}", tried.has_unknown_values, serde_json::json!(object));
        let dry_run = self.pods.entry(key).or_insert(DryRun { object, tried, subjects: vec![] });
        dry_run.subjects.push(subject);
    }
}

fn is_error(problem: &Problem) -> bool {
    problem.severity == Severity::Error
}
