//! Where each field of a rendering has its value from.

use std::collections::HashMap;

use kfpod_driver::placeholder;
use kfpod_spec::paths;
use kfpod_types::{FieldPath, Segment};

use crate::walk::{Bound, Task};
use crate::{Layer, Origin, TaskPod};

/// Where each field of a rendered object has its value from.
#[derive(Clone, Debug, Default)]
pub struct Origins(HashMap<Vec<Segment>, Origin>);

impl Origins {
    /// The origin of a field, such as `spec.tolerations[0].key`.
    pub fn get(&self, field: &FieldPath) -> Origin {
        let steps = field.segments();
        let nearest = (0..=steps.len()).rev().find_map(|length| self.0.get(&steps[..length]));
        nearest.cloned().unwrap_or_else(|| Origin::new(Layer::Backend, FieldPath::default()))
    }

    pub(super) fn of_claim(field: FieldPath) -> Self {
        Self([(vec![Segment::Field("spec".into())], Origin::new(Layer::Container, field))].into())
    }

    /// Of two origins for one field the later stays, which the later layer wrote.
    pub(super) fn of_pod(task: &Task, pod: &TaskPod, has_launcher: bool) -> Self {
        let origins = in_detail(task, pod, has_launcher).into_iter();
        Self(origins.map(|(field, origin)| (field.segments().to_vec(), origin)).collect())
    }
}

/// The origins of a task's pod, with each word of its command, and the inputs that the run was given.
fn in_detail(task: &Task, pod: &TaskPod, has_launcher: bool) -> Vec<(FieldPath, Origin)> {
    let mut origins = pod.origins.clone();
    origins.extend(words(task, pod, has_launcher));
    for (_, origin) in origins.iter_mut().filter(|(_, origin)| origin.value.is_none()) {
        if let Some(bound) = value_in(task, origin) {
            origin.value = bound.origin.as_deref().cloned();
            origin.given_for = bound.given_for.map(|name| name.to_string());
        }
    }
    origins
}

/// A list in which `IfPresent` has added or dropped words keeps the origin of the whole list.
fn words(task: &Task, pod: &TaskPod, has_launcher: bool) -> Vec<(FieldPath, Origin)> {
    let Some((main_field, main)) = pod.main() else { return Vec::new() };
    let written = |field: &'static str, words: &[String]| -> Option<Vec<FieldPath>> {
        let path = |index| paths::container(task.label).field(field).index(index);
        let is_fixed = words.iter().all(|word| !word.contains("\"IfPresent\""));
        is_fixed.then(|| (0..words.len()).map(path).collect())
    };
    let (command, args) =
        (written("command", &task.container.command), written("args", &task.container.args));
    let lists = if has_launcher {
        vec![(
            "args",
            &main.args,
            command.zip(args).map(|(command, args)| [command, args].concat()),
        )]
    } else {
        vec![("command", &main.command, command), ("args", &main.args, args)]
    };
    let mut origins = Vec::new();
    for (field, made, written) in lists {
        let written = written.filter(|written| Some(written.len()) == made.as_ref().map(Vec::len));
        origins.extend(written.into_iter().flatten().enumerate().map(|(index, path)| {
            (main_field.clone().field(field).index(index), Origin::new(Layer::Container, path))
        }));
    }
    origins
}

/// The first value that a setting takes from an input or an output.
fn value_in(task: &Task, origin: &Origin) -> Option<Bound> {
    match origin.layer {
        Layer::Container => {
            let node = task.pipeline.find(&origin.path)?;
            let text = node.get("value").unwrap_or(node).as_text()?;
            let name = placeholder::expressions(text).find_map(placeholder::input_name)?;
            task.inputs.parameters.get(name).cloned()
        }
        Layer::Config => {
            let in_config =
                origin.path.segments().iter().skip(paths::config(task.label).segments().len());
            let item: FieldPath = in_config.take(2).cloned().collect();
            let mut parameters = task.config_parameters().iter();
            let (_, spec) =
                parameters.find(|(path, _)| path.segments().starts_with(item.segments()))?;
            // A literal that the SDK also writes as a constant has no other place.
            task.scope.bound(spec).filter(|bound| bound.given_for.is_some())
        }
        _ => None,
    }
}
