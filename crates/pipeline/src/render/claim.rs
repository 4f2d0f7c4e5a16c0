//! The claims of `CreatePVC` tasks and of the workspace.

use std::collections::BTreeMap;

use kfpod_driver::k8s_openapi::api::core::v1::{
    PersistentVolumeClaim, PersistentVolumeClaimSpec, TypedLocalObjectReference,
    VolumeResourceRequirements,
};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_driver::k8s_openapi::serde::de::DeserializeOwned;
use kfpod_driver::validate::{self, Violation};
use kfpod_driver::{Code, Resolved};
use kfpod_types::FieldPath;
use kfpod_types::prost_types::{self, value::Kind};

use super::notes::Notes;
use crate::walk::Budget;
use crate::{Action, Pipeline, Problem, Task, names, paths};

const DEFAULT_MODE: &str = "ReadWriteOnce";

impl Task<'_> {
    /// The claim that it makes, if it is a `CreatePVC` task, and that claim's faults.
    pub fn claim(&self) -> Option<(PersistentVolumeClaim, Vec<Problem>)> {
        let mut budget = Budget::default();
        let mut notes = Notes::new(self, &mut budget);
        (self.action() == Action::CreateClaim)
            .then(|| created(&mut notes))
            .map(|claim| (claim, notes.problems))
    }
}

pub(super) fn created(notes: &mut Notes) -> PersistentVolumeClaim {
    let name = name(notes);
    let modes = input(notes, "access_modes", "a list of strings", |modes: &Vec<String>| {
        validate::access_modes(modes)
    });
    let size = input(notes, "size", "a string", |size: &String| validate::storage_size(size));
    // The input's default is the empty class, which is not the same as giving none.
    let class = notes.task.call.argument("storage_class_name").and_then(|_| {
        input(notes, "storage_class_name", "a string", |class: &String| {
            validate::storage_class(class)
        })
    });
    let annotations = input(
        notes,
        "annotations",
        "an object of strings",
        |annotations: &BTreeMap<String, String>| {
            annotations.keys().try_for_each(|key| validate::annotation_key(key))
        },
    );
    let data_source = input(
        notes,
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
    let spec = PersistentVolumeClaimSpec {
        access_modes: Some(modes.unwrap_or_else(|| vec![DEFAULT_MODE.to_owned()])),
        // One byte is a valid size that nobody would mean.
        resources: Some(storage(size.unwrap_or_else(|| "1".to_owned()))),
        storage_class_name: class,
        volume_name: input(notes, "volume_name", "a string", |_: &String| Ok(()))
            .filter(|name| !name.is_empty()),
        data_source,
        ..Default::default()
    };
    let metadata = ObjectMeta { name: Some(name), annotations, ..Default::default() };
    PersistentVolumeClaim { metadata, spec: Some(spec), ..Default::default() }
}

fn name(notes: &mut Notes) -> String {
    let task = notes.task;
    let known = |input| {
        task.own_input(input)
            .ok()
            .filter(|value| matches!(value, Resolved::Value(text) if text.as_str() != Some("")))
    };
    if known("pvc_name").is_some() && known("pvc_name_suffix").is_some() {
        let message = "pvc_name and pvc_name_suffix are both given; keep one";
        notes.report(Problem::error(Code::InvalidValue, field(task, "pvc_name_suffix"), message));
    }
    task.claim_name.iter().for_each(|name| notes.used(name));
    let name = task.claim_name.as_ref().and_then(Resolved::to_text).unwrap_or_default();
    let written_in =
        ["pvc_name", "pvc_name_suffix"].into_iter().find(|input| known(input).is_some());
    match (validate::object_name(&name), written_in) {
        (Err(violation), Some(input)) => {
            notes.invalid(field(task, input), task.origin_of_input(input), &violation)
        }
        (Err(_), None) => return names::label("unresolved", &name),
        (Ok(()), _) => {}
    }
    name
}

fn field(task: &Task, input: &str) -> FieldPath {
    paths::argument(task.call.dag, task.call.name, input)
}

/// One of the task's inputs, if it is known and valid.
fn input<T: DeserializeOwned>(
    notes: &mut Notes,
    name: &str,
    expected: &str,
    rule: fn(&T) -> Result<(), Violation>,
) -> Option<T> {
    let task = notes.task;
    let value = task.own_input(name).ok().inspect(|value| notes.used(value));
    let Some(Resolved::Value(value)) = value else { return None };
    let (code, message) = match T::deserialize(&**value).map(|read| rule(&read).map(|()| read)) {
        Ok(Ok(read)) => return Some(read),
        Ok(Err(violation)) => (Code::InvalidValue, violation.to_string()),
        Err(_) => (Code::WrongType, format!("expected {expected}, found {value}")),
    };
    notes.report(Problem {
        origin: task.origin_of_input(name),
        ..Problem::error(code, field(task, name), message)
    });
    None
}

fn storage(size: String) -> VolumeResourceRequirements {
    VolumeResourceRequirements {
        requests: Some([("storage".to_owned(), Quantity(size))].into()),
        ..Default::default()
    }
}

pub(super) fn workspace_name(pipeline: &Pipeline) -> String {
    names::label(pipeline.name(), "kfp-workspace")
}

impl Pipeline {
    /// The claim of the run's workspace, if it has one, and that claim's faults.
    #[doc(hidden)]
    pub fn workspace_claim(&self) -> Option<(PersistentVolumeClaim, Vec<Problem>)> {
        let workspace = self.workspace.as_ref()?;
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
                Err(error) => problems.push(Problem::error(Code::WrongType, patch_path(), error)),
            }
        }
        let modes = spec.access_modes.get_or_insert_with(|| vec![DEFAULT_MODE.to_owned()]);
        let verdicts = [
            (paths::workspace().field("size"), validate::storage_size(&workspace.size)),
            (patch_path().field("accessModes"), validate::access_modes(modes)),
            (
                patch_path().field("storageClassName"),
                validate::storage_class(spec.storage_class_name.as_deref().unwrap_or_default()),
            ),
        ];
        problems.extend(verdicts.into_iter().filter_map(|(path, verdict)| {
            Some(Problem::error(Code::InvalidValue, path, verdict.err()?))
        }));
        spec.resources = Some(storage(workspace.size.clone()));
        let metadata = ObjectMeta { name: Some(workspace_name(self)), ..Default::default() };
        Some((PersistentVolumeClaim { metadata, spec: Some(spec), ..Default::default() }, problems))
    }
}
