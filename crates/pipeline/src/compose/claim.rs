//! The claims of `CreatePVC` tasks and of the workspace.

use std::collections::BTreeMap;

use kfpod_driver::Resolved;
use kfpod_driver::k8s_openapi::api::core::v1::{
    PersistentVolumeClaim, PersistentVolumeClaimSpec, TypedLocalObjectReference,
    VolumeResourceRequirements,
};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_driver::k8s_openapi::serde::de::DeserializeOwned;
use kfpod_k8s::limit_range::check_claim;
use kfpod_k8s::validate::{self, Violation};
use kfpod_spec::{TaskKind, paths};
use kfpod_types::prost_types::value::Kind;
use kfpod_types::{FieldPath, prost_types};

use super::{Composer, Context, TaskClaim, limit_range};
use crate::budget::Budget;
use crate::violation::{Claim, RunTime};
use crate::walk::{Task, Walk};
use crate::{Problem, Stage, Unresolved, names};

const DEFAULT_MODE: &str = "ReadWriteOnce";

/// The workspace's claim, then those of the `CreatePVC` tasks.
pub(crate) fn all<'p>(run: Context<'_, 'p>, walk: &Walk<'p>) -> Vec<TaskClaim> {
    let created = walk.tasks(TaskKind::CreateClaim).map(|task| {
        let mut budget = Budget::default();
        let mut c = Composer::new(run, task, &mut budget);
        let claim = created(&mut c);
        let (unresolved, problems) = c.finish();
        TaskClaim { unresolved, problems, ..of_task(task, claim) }
    });
    let mut claims: Vec<TaskClaim> = workspace(run).into_iter().chain(created).collect();
    claims
        .iter_mut()
        .for_each(|made| made.claim.metadata.namespace.clone_from(&run.site.namespace));
    claims
}

pub(crate) fn deleted(task: &Task) -> Option<TaskClaim> {
    let metadata =
        ObjectMeta { name: Some(task.known_text("pvc_name")?.to_owned()), ..Default::default() };
    Some(of_task(task, PersistentVolumeClaim { metadata, ..Default::default() }))
}

fn of_task(task: &Task, claim: PersistentVolumeClaim) -> TaskClaim {
    TaskClaim {
        task: Some(task.path().clone()),
        field: task.call.field(),
        claim,
        unresolved: Default::default(),
        problems: Vec::new(),
        is_skipped: task.call.is_skipped,
    }
}

fn created(c: &mut Composer) -> PersistentVolumeClaim {
    let name = name(c);
    let modes = input(c, "access_modes", "a list of strings", |modes: &Vec<String>| {
        validate::access_modes(modes)
    });
    let size = input(c, "size", "a string", |size: &String| validate::storage_size(size));
    // The input's default is the empty class, which is not the same as giving none.
    let class = c.task.call.argument("storage_class_name").and_then(|_| {
        input(c, "storage_class_name", "a string", |class: &String| validate::storage_class(class))
    });
    let annotations = input(
        c,
        "annotations",
        "an object of strings",
        |annotations: &BTreeMap<String, String>| {
            annotations.keys().try_for_each(|key| validate::annotation_key(key))
        },
    );
    let data_source = input(
        c,
        "data_source",
        "an object with apiGroup, kind and name",
        |source: &TypedLocalObjectReference| {
            validate::data_source(
                source.api_group.as_deref().unwrap_or_default(),
                &source.kind,
                &source.name,
            )
        },
    );
    let has_size = size.is_some();
    let spec = PersistentVolumeClaimSpec {
        access_modes: Some(modes.unwrap_or_else(|| vec![DEFAULT_MODE.to_owned()])),
        // One byte is a valid size that nobody would mean.
        resources: Some(storage(size.unwrap_or_else(|| "1".to_owned()))),
        storage_class_name: class,
        volume_name: input(c, "volume_name", "a string", |_: &String| Ok(()))
            .filter(|name| !name.is_empty()),
        data_source,
        ..Default::default()
    };
    for refusal in check_claim(&c.run.site.limit_ranges, &spec).into_iter().filter(|_| has_size) {
        let problem = limit_range::problem(refusal, c.task.call.argument_field("size"));
        let origin = c.task.origin_of_input("size");
        c.report(Problem { stage: Some(Stage::Driver), origin, ..problem });
    }
    let metadata = ObjectMeta { name: Some(name), annotations, ..Default::default() };
    let mut claim = PersistentVolumeClaim { metadata, spec: Some(spec), ..Default::default() };
    c.run.backend.finish_claim(c, &mut claim);
    super::policy::check_claim(c, &claim);
    claim
}

fn name(c: &mut Composer) -> String {
    let task = c.task;
    let known = |input| {
        task.own_input(input)
            .ok()
            .filter(|value| matches!(value, Resolved::Value(text) if text.as_str() != Some("")))
    };
    if known("pvc_name").is_some() && known("pvc_name_suffix").is_some() {
        let message = "pvc_name and pvc_name_suffix are both given; keep one";
        c.report(invalid(Stage::Driver, task.call.argument_field("pvc_name_suffix"), message));
    }
    task.claim_name.iter().for_each(|name| c.used(name));
    let name = task.claim_name.as_ref().and_then(Resolved::to_text).unwrap_or_default();
    let written_in =
        ["pvc_name", "pvc_name_suffix"].into_iter().find(|input| known(input).is_some());
    match (validate::object_name(&name), written_in) {
        (Err(violation), Some(input)) => {
            let problem = invalid(Stage::Driver, task.call.argument_field(input), violation);
            c.report(problem.with_origin(task.origin_of_input(input)));
        }
        (Err(_), None) => return names::label("unresolved", &name),
        (Ok(()), _) => {}
    }
    name
}

/// One of the task's inputs, if it is known and valid.
fn input<T: DeserializeOwned>(
    c: &mut Composer,
    name: &str,
    expected: &str,
    rule: fn(&T) -> Result<(), Violation>,
) -> Option<T> {
    let task = c.task;
    let value = task.own_input(name).ok().inspect(|value| c.used(value));
    if let Some(Resolved::Unknown(unknown)) = value
        && !Unresolved::is_invalid(unknown)
    {
        let unchecked = RunTime::Setting(name.to_owned(), unknown.source.clone());
        c.report(Problem::note(unchecked, task.call.argument_field(name)));
    }
    let Some(Resolved::Value(value)) = value else { return None };
    let reason = match T::deserialize(&**value).map(|read| rule(&read).map(|()| read)) {
        Ok(Ok(read)) => return Some(read),
        Ok(Err(violation)) => violation.to_string(),
        Err(_) => format!("expected {expected}, found {value}"),
    };
    let problem = invalid(Stage::Driver, task.call.argument_field(name), reason);
    c.report(problem.with_origin(task.origin_of_input(name)));
    None
}

fn invalid(stage: Stage, path: FieldPath, reason: impl ToString) -> Problem {
    Problem::failure(stage, Claim::Invalid(reason.to_string()), path)
}

fn storage(size: String) -> VolumeResourceRequirements {
    VolumeResourceRequirements {
        requests: Some([("storage".to_owned(), Quantity(size))].into()),
        ..Default::default()
    }
}

fn workspace(run: Context) -> Option<TaskClaim> {
    let workspace = run.backend.workspace(run.pipeline)?;
    let mut problems = Vec::new();
    let patch_path = || paths::workspace().field("kubernetes").field("pvcSpecPatch");
    let patch = workspace
        .kubernetes
        .as_ref()
        .and_then(|kubernetes| kubernetes.pvc_spec_patch.clone())
        .unwrap_or_default();
    let mut spec = PersistentVolumeClaimSpec::default();
    if let Resolved::Value(patch) =
        Resolved::from(&prost_types::Value { kind: Some(Kind::StructValue(patch)) })
    {
        match serde_json::from_value(serde_json::Value::clone(&patch)) {
            Ok(patched) => spec = patched,
            Err(error) => problems.push(invalid(Stage::Compile, patch_path(), error)),
        }
    }
    let defaults = &run.site.workspace;
    spec.storage_class_name = spec.storage_class_name.or_else(|| defaults.storage_class.clone());
    let default_modes =
        || defaults.access_modes.clone().unwrap_or_else(|| vec![DEFAULT_MODE.to_owned()]);
    let modes = spec.access_modes.get_or_insert_with(default_modes);
    let results = [
        (paths::workspace().field("size"), validate::storage_size(&workspace.size)),
        (patch_path().field("accessModes"), validate::access_modes(modes)),
        (
            patch_path().field("storageClassName"),
            validate::storage_class(spec.storage_class_name.as_deref().unwrap_or_default()),
        ),
    ];
    problems.extend(
        results
            .into_iter()
            .filter_map(|(path, result)| Some(invalid(Stage::Compile, path, result.err()?))),
    );
    spec.resources = Some(storage(workspace.size.clone()));
    if problems.is_empty() {
        problems.extend(check_claim(&run.site.limit_ranges, &spec).into_iter().map(|refusal| {
            let problem = limit_range::problem(refusal, paths::workspace().field("size"));
            Problem { stage: Some(Stage::Argo), ..problem }
        }));
    }
    problems.extend(run.backend.workspace_problems(workspace, defaults));
    let mut problems: Vec<Problem> =
        problems.into_iter().map(|problem| run.backend.outcome(problem, false)).collect();
    let metadata =
        ObjectMeta { name: Some(run.backend.workspace_name(run.pipeline)), ..Default::default() };
    let claim = PersistentVolumeClaim { metadata, spec: Some(spec), ..Default::default() };
    problems.extend(super::policy::check_workspace(run, &claim));
    Some(TaskClaim {
        task: None,
        field: paths::workspace(),
        claim,
        unresolved: Default::default(),
        problems,
        is_skipped: false,
    })
}
