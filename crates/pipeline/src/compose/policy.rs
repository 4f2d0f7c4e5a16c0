//! The last layers of a pod: its author's extras, and the site policy.

use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, PodTemplateSpec};
use kfpod_driver::{Options, Resolved, Severity};
use kfpod_policy::annotation::{self, EXTRAS_KEY};
use kfpod_policy::{Context, InputField, Kind, SitePolicy, UnknownAmount, Violation};
use kfpod_spec::paths;
use kfpod_stock::{Role, argo, pod};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::prost::Message;

use super::task_pod::origin_in;
use super::{Composer, Layer, Origin, limit_range};
use crate::walk::Task;
use crate::{Problem, Stage, Unresolved};

/// A pod that KFP runs for its own work. It gets no task's settings, and only the policy's.
#[derive(Clone, Debug, PartialEq)]
pub struct SystemPod {
    /// A driver's or an importer's.
    pub role: Role,
    /// The pod.
    pub pod: Pod,
    /// What the policy and the LimitRanges say of it.
    pub problems: Vec<Problem>,
}

/// The pod of KFP's driver, and that of an importer if the pipeline has one.
pub(crate) fn system_pods(run: super::Context) -> Vec<SystemPod> {
    let release = run.site.backend().unwrap_or_default();
    let workflow = argo::workflow_name(run.pipeline.name());
    let mut executors = run.pipeline.executors().values();
    let has_importer =
        executors.any(|executor| matches!(executor.spec, Some(Executor::Importer(_))));
    let importer = has_importer.then(|| (Role::Importer, pod::importer_pod(release, &workflow)));
    let with_policy = |(role, mut pod): (Role, PodTemplateSpec)| {
        run.set_service_account(&mut pod);
        limit_range::set_defaults(&run.site.limit_ranges, &mut pod, &[]);
        let outcome = run.site.policy.as_ref().map(|policy| policy.apply(&mut pod, role, &run));
        let violations = outcome.unwrap_or_default().violations.into_iter();
        let problems = violations
            .map(|violation| problem(violation, paths::component(None)))
            .chain(limit_range::of_system_pod(&run.site.limit_ranges, &pod))
            .map(|problem| run.backend.outcome(problem, false));
        let pod = Pod {
            metadata: pod.metadata.unwrap_or_default(),
            spec: pod.spec,
            ..Default::default()
        };
        SystemPod { role, pod, problems: problems.collect() }
    };
    let driver = (Role::Driver, pod::driver_pod(release, &workflow));
    [driver].into_iter().chain(importer).map(with_policy).collect()
}

impl Context for super::Context<'_, '_> {
    fn namespace(&self) -> Option<&str> {
        self.site.namespace.as_deref()
    }

    fn workflow_value(&self, variable: &str) -> Result<Resolved, String> {
        let sample = match variable.trim() {
            "workflow.name" => argo::workflow_name(self.pipeline.name()),
            "workflow.uid" => pod::ID_STAND_IN.to_owned(),
            _ => self.namespace().unwrap_or(pod::NAMESPACE).to_owned(),
        };
        Ok(serde_json::Value::from(sample).into())
    }
}

struct TaskContext<'c, 'a, 'p> {
    composer: &'c Composer<'a, 'p>,
    init_containers: &'c [String],
}

impl Context for TaskContext<'_, '_, '_> {
    fn namespace(&self) -> Option<&str> {
        self.composer.run.namespace()
    }

    fn defaults(&self) -> Options {
        self.composer.run.site.defaults.clone()
    }

    fn workflow_value(&self, variable: &str) -> Result<Resolved, String> {
        match self.namespace().filter(|_| variable.trim() == "workflow.namespace") {
            Some(namespace) => Ok(serde_json::Value::from(namespace).into()),
            None => super::annotation::workflow_value(self.composer, variable),
        }
    }

    fn has_init_container(&self, name: &str) -> bool {
        self.init_containers.iter().any(|own| own == name)
    }

    fn is_stand_in(&self, field: &FieldPath, text: &str) -> bool {
        Unresolved::may_stand_in(text) && origin_in(&self.composer.origins, field).has_stand_in
    }

    fn unknown_amounts(&self) -> &[UnknownAmount] {
        &self.composer.unknown_amounts
    }
}

/// Does the rest of what kfpod's webhook does, and returns the indices of the pod's rules.
/// `init_containers` are the names in the task's config.
pub(super) fn apply(
    c: &mut Composer,
    pod: &mut PodTemplateSpec,
    init_containers: &[String],
) -> Vec<usize> {
    let (run, extras) = (c.run, extras_field(c));
    let no_rules =
        extras.as_ref().filter(|_| run.site.policy.is_none()).map(|_| SitePolicy::default());
    let Some(policy) = run.site.policy.as_ref().or(no_rules.as_ref()) else { return Vec::new() };
    let outcome = policy.apply(pod, Role::Task, &TaskContext { composer: c, init_containers });

    let (task, extras) = (c.task.call.field(), extras.unwrap_or_default());
    let origin = |source| match source {
        InputField::Extras(field) => Origin::new(Layer::Annotation, extras.clone().join(&field)),
        InputField::Policy(field) => {
            Origin { in_policy: Some(field), ..Origin::new(Layer::Policy, task.clone()) }
        }
    };
    let traced = outcome.origins.into_iter().map(|(field, source)| (field, origin(source)));
    let (of_author, of_policy): (Vec<_>, Vec<_>) =
        traced.partition(|(_, origin)| origin.layer < Layer::Policy);
    c.origins.extend(of_author);
    for mut violation in outcome.violations {
        if violation.kind == Kind::NoAllowList && no_rules.is_some() {
            violation.severity = Severity::Note;
        }
        let Origin { layer, path, value, .. } = match &violation.source {
            of_extras @ InputField::Extras(_) => origin(of_extras.clone()),
            InputField::Policy(_) => origin_in(&c.origins, &violation.field),
        };
        let path = match layer {
            Layer::Backend | Layer::Defaults => task.clone(),
            Layer::Config => name_field(c.task, path),
            _ => path,
        };
        c.report(problem(violation, path).with_origin(value));
    }
    c.origins.extend(of_policy);
    // The pod holds a copy of each of these settings, and another when it is printed.
    let applied = policy
        .written_rules()
        .enumerate()
        .filter(|(index, _)| outcome.rules.binary_search(index).is_ok());
    let bytes = applied.flat_map(|(_, rule)| {
        rule.set
            .iter()
            .map(Message::encoded_len)
            .chain(rule.extras.iter().map(Message::encoded_len))
    });
    c.budget.spend(2 * bytes.sum::<usize>());
    outcome.rules
}

/// Reports what the policy says of the claim of a `CreatePVC` task.
pub(super) fn check_claim(c: &mut Composer, claim: &PersistentVolumeClaim) {
    let run = c.run;
    for violation in run.site.policy.iter().flat_map(|policy| policy.check_claim(claim, &run)) {
        let input = match violation.field.fields().last() {
            Some("dataSource") => "data_source",
            Some("annotations") => "annotations",
            _ => "storage_class_name",
        };
        let origin = c.task.origin_of_input(input);
        c.report(problem(violation, c.task.call.argument_field(input)).with_origin(origin));
    }
}

/// What the policy says of the workspace's claim. The operator's default class is not the author's.
pub(super) fn check_workspace(run: super::Context, claim: &PersistentVolumeClaim) -> Vec<Problem> {
    let mut claim = claim.clone();
    if let Some(spec) = &mut claim.spec {
        spec.storage_class_name
            .take_if(|class| run.site.workspace.storage_class.as_ref() == Some(class));
    }
    let violations = run.site.policy.iter().flat_map(|policy| policy.check_claim(&claim, &run));
    let patch = paths::workspace().field("kubernetes").field("pvcSpecPatch");
    violations
        .map(|violation| run.backend.outcome(problem(violation, patch.clone()), false))
        .collect()
}

/// From a part of an item of the config, such as one variable, to the field that names its object.
fn name_field(task: &Task, path: FieldPath) -> FieldPath {
    let config = paths::config(task.label);
    let item: FieldPath =
        path.segments().iter().skip(config.segments().len()).take(2).cloned().collect();
    let literal = match item.fields().next().unwrap_or_default() {
        "secretAsVolume" | "secretAsEnv" | "imagePullSecret" => "secretName",
        "configMapAsVolume" | "configMapAsEnv" => "configMapName",
        "pvcMount" => "constant",
        _ => return path,
    };
    let parameter = task
        .config_parameters()
        .iter()
        .find(|(field, _)| field.segments().starts_with(item.segments()));
    let field = parameter.map_or_else(|| item.field(literal), |(field, _)| field.clone());
    task.locate_setting(&field, &FieldPath::default()).0
}

/// The field of the annotation, if the webhook will see one.
fn extras_field(c: &mut Composer) -> Option<FieldPath> {
    let (label, config) = super::annotation::metadata_config(c)?;
    let annotations = &config.pod_metadata.as_ref()?.annotations;
    annotations.get(EXTRAS_KEY)?;
    let field = paths::config(label).field("podMetadata").field("annotations").key(EXTRAS_KEY);
    if super::annotation::reaches_webhook(c, config) {
        return Some(field);
    }
    if !annotations.contains_key(annotation::KEY) {
        c.report(Problem::loss(crate::Violation::MissingWebhookLabel, field));
    }
    None
}

fn problem(violation: Violation, path: FieldPath) -> Problem {
    let (severity, violation) = (violation.severity, crate::Violation::Policy(Box::new(violation)));
    let stage = (severity == Severity::Error).then_some(Stage::Pod);
    Problem { stage, ..Problem::new(severity, violation, path) }
}
