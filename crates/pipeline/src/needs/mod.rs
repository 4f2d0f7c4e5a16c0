//! What a run needs: the objects and images that have to exist, and the peak of each resource.

mod antichain;
mod branches;
mod objects;
mod peak;
mod report;

use std::collections::{BTreeMap, BTreeSet};

use kfpod_driver::Severity;
use kfpod_k8s::requests;
use kfpod_policy::Kind;
use kfpod_spec::TaskPath;
use kfpod_stock::pod::{ARGO_INIT, ARGO_WAIT, LAUNCHER};
use kfpod_types::FieldPath;

pub use objects::{ObjectKind, Reference};
pub use peak::{Peak, Usage};

use crate::{Error, Layer, Problem, Run, TaskPod, Unresolved, Violation};

/// What one run needs. The tasks that its inputs skip are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// By kind and name. Those that the run creates are left out.
    pub objects: Vec<NeededObject>,
    /// Each image, with the paths of its tasks.
    pub images: BTreeMap<String, Vec<TaskPath>>,
    /// For each resource, the largest sum of requests over tasks that can run at one time.
    pub peaks: BTreeMap<String, Peak>,
    /// What depends on the run, in sentences. None of it is in the other fields.
    pub unknown: BTreeSet<String>,
}

/// An object that has to exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NeededObject {
    /// Its kind.
    pub kind: ObjectKind,
    /// Its name.
    pub name: String,
    /// The keys that variables read.
    pub keys: BTreeSet<String>,
    /// Every use of it is optional.
    pub is_optional: bool,
    /// The paths of the tasks that use it.
    pub tasks: Vec<TaskPath>,
}

impl Run {
    /// A pod that has an error lacks settings, so the answer is then the errors.
    ///
    /// ```
    /// use kfpod_pipeline::{Arguments, Site, Pipeline};
    ///
    /// let pipeline = Pipeline::read(
    ///     b"
    /// root: {dag: {tasks: {a: {componentRef: {name: step}}, b: {componentRef: {name: step}}}}}
    /// components: {step: {executorLabel: step}}
    /// deploymentSpec: {executors: {step: {container: {image: trainer, resources: {resourceCpuRequest: 1500m}}}}}
    /// ",
    /// )?;
    /// let needs = pipeline.compose(&Arguments::default(), Site::default())?.needs()?;
    /// assert_eq!(needs.peaks["cpu"].amount, "3");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn needs(&self) -> Result<Needs, Error> {
        let (mut needs, mut usage, mut objects) =
            (Needs::default(), Usage::default(), BTreeMap::new());
        let of_claims =
            self.claims().iter().filter(|made| !made.is_skipped).flat_map(|made| &made.problems);
        let mut errors: Vec<Problem> = self
            .walk()
            .problems
            .iter()
            .chain(of_claims)
            .filter(|problem| is_error(problem))
            .cloned()
            .collect();
        let mut add = |references: Vec<Reference>, unknown: &mut BTreeSet<String>| {
            for Reference { kind, name, key, is_optional, is_unknown, task, .. } in references {
                if is_unknown {
                    let user = task.map_or("the workspace".to_owned(), |task| {
                        task.without_iterations().to_string()
                    });
                    unknown.insert(format!("a {kind} of {user} is named by a value of the run"));
                    continue;
                }
                let new = || NeededObject {
                    kind,
                    name: name.clone(),
                    keys: BTreeSet::new(),
                    is_optional,
                    tasks: Vec::new(),
                };
                let object = objects.entry((kind, name.clone())).or_insert_with(new);
                object.keys.extend(key);
                object.is_optional &= is_optional;
                object.tasks.extend(task.filter(|task| object.tasks.last() != Some(task)));
            }
        };
        let mut doubtful = BTreeMap::new();
        add(self.references_of_claims(), &mut needs.unknown);
        for pod in self.pods_without_commands().filter(|pod| !pod.is_skipped) {
            add(self.references_of(&pod), &mut needs.unknown);
            needs.add_images(&pod, self.site().backend().is_some());
            needs.unknown.extend(pod.problems.iter().filter_map(left_out));
            errors.extend(pod.problems.iter().filter(|problem| is_error(problem)).cloned());
            let amounts = requests_of(&pod);
            if pod
                .problems
                .iter()
                .any(|problem| problem.path.fields().any(|own| own == "resources"))
            {
                doubtful.insert(pod.task.clone(), amounts.clone());
            }
            usage.add(&pod.task, amounts);
        }
        if !errors.is_empty() {
            let mut seen = std::collections::HashSet::new();
            errors.retain(|error| seen.insert(error.kind()));
            return Err(Error::Problems(errors));
        }
        needs.objects = objects.into_values().collect();
        needs.peaks = usage.peaks(self, &mut needs.unknown);
        if let Some(release) = self.site().backend().filter(|_| !doubtful.is_empty()) {
            for pod in self.intended_pods() {
                let Some(kept) = doubtful.get(&pod.task) else { continue };
                for resource in requests_of(&pod).into_keys().filter(|own| !kept.contains_key(own))
                {
                    needs.unknown.insert(format!(
                        "KFP {release} drops the request of {} for {resource}, so it is not in the peak",
                        pod.task.without_iterations()
                    ));
                }
            }
        }
        Ok(needs)
    }
}

fn requests_of(pod: &TaskPod) -> requests::Amounts {
    pod.pod.spec.as_ref().map(requests::of_pod).unwrap_or_default()
}

impl Needs {
    /// KFP's and Argo's own images are left out, since each site has them under another name.
    fn add_images(&mut self, pod: &TaskPod, has_backend: bool) {
        let Some(spec) = &pod.pod.spec else { return };
        let init =
            spec.init_containers.iter().flatten().enumerate().map(|item| ("initContainers", item));
        for (list, (index, container)) in
            spec.containers.iter().enumerate().map(|item| ("containers", item)).chain(init)
        {
            let Some(image) = &container.image else { continue };
            let field =
                || FieldPath::default().field("spec").field(list).index(index).field("image");
            let is_backends =
                has_backend && [ARGO_INIT, ARGO_WAIT, LAUNCHER].contains(&&*container.name);
            if is_backends && pod.origin(&field()).layer != Layer::Config {
                continue;
            }
            if Unresolved::may_stand_in(image) && pod.origin(&field()).has_stand_in {
                self.unknown.insert(format!(
                    "an image of {} is a value of the run",
                    pod.task.without_iterations()
                ));
                continue;
            }
            let tasks = self.images.entry(image.clone()).or_default();
            tasks.extend((tasks.last() != Some(&pod.task)).then(|| pod.task.clone()));
        }
    }
}

/// A policy's conditions leave the pod whole.
fn is_error(problem: &Problem) -> bool {
    problem.severity == Severity::Error
        && !matches!(&problem.violation, Violation::Policy(violation) if violation.kind != Kind::Setting)
}

/// What a pod lacks of the things that are counted.
fn left_out(problem: &Problem) -> Option<String> {
    let task = || problem.task.clone().unwrap_or_default().without_iterations();
    let is_under = |field| problem.path.fields().any(|own| own == field);
    match &problem.violation {
        _ if problem.is_unchecked() && is_under("resources") => Some(format!(
            "{} of {} is a value of the run, and is not in the peak",
            problem.path.fields().last()?,
            task()
        )),
        _ if problem.is_unchecked() && is_under("resourceClaimJson") => {
            Some(format!("a resource claim template of {} is named by a value of the run", task()))
        }
        Violation::Policy(violation) if violation.kind == Kind::LeftOut => {
            Some(format!("policy/{}: {}", violation.rule.as_ref()?, violation.message))
        }
        _ => None,
    }
}
