//! Where each field of a rendering has its value from.

use kfpod_driver::placeholder;
use kfpod_types::FieldPath;

use super::Rendering;
use crate::compose::origin_in;
use crate::walk::Task;
use crate::{Layer, Origin, paths};

impl Rendering {
    /// The origin of a field of the object with this index in the `List`, where the claims come first.
    /// It needs [`RenderOptions::with_origins`](super::RenderOptions::with_origins).
    pub fn origin(&self, object: usize, field: &FieldPath) -> Option<Origin> {
        self.origins.get(object).map(|origins| origin_in(origins, field))
    }
}

/// Adds the inputs that the run was given to the origins of a task's pod.
pub(super) fn with_given_inputs(
    task: &Task,
    mut origins: Vec<(FieldPath, Origin)>,
) -> Vec<(FieldPath, Origin)> {
    let config = paths::config(task.label);
    for (_, origin) in origins.iter_mut().filter(|(_, origin)| origin.value.is_none()) {
        let bound = match origin.layer {
            Layer::Container => {
                let node = task.pipeline.source.find(&origin.path);
                let text = node
                    .and_then(|node| node.get("value").unwrap_or(node).as_text())
                    .unwrap_or_default();
                let name = placeholder::expressions(text).find_map(placeholder::input_name);
                name.and_then(|name| task.inputs.parameters.get(name).cloned())
            }
            Layer::Config => {
                let item: FieldPath = origin
                    .path
                    .segments()
                    .iter()
                    .skip(config.segments().len())
                    .take(2)
                    .cloned()
                    .collect();
                let parameter = task
                    .config_parameters()
                    .iter()
                    .find(|(path, _)| path.segments().starts_with(item.segments()));
                parameter.and_then(|(_, spec)| task.scope.bound(spec))
            }
            _ => None,
        };
        origin.given_for = bound.and_then(|bound| bound.given_for).map(|name| name.to_string());
    }
    origins
}
