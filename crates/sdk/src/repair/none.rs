//! None cannot go into a DAG. So it is no longer passed where nothing reads it, or where the value is
//! None in every run.

use kfpod_spec::parameters_of;
use kfpod_stock::Feature;
use kfpod_types::{InputParameterSpec, KubernetesExecutorConfig};

use super::draft::{Component, Draft, TaskId};
use super::reads::Read;
use super::texts::mentions;

pub(super) fn repair(draft: &mut Draft) {
    for task in 0..draft.tasks.len() {
        if draft.calls_dag(task) {
            drop_unread(draft, task);
            drop_omitted(draft, task);
        }
    }
}

fn drop_unread(draft: &mut Draft, id: TaskId) {
    let task = &draft.tasks[id];
    let is_refused = |name: &str| {
        draft.lacks(Feature::NoneForOmittedInputs)
            || !draft.input(task.callee, name).is_some_and(|input| input.is_optional)
    };
    let unread = task.arguments().filter(|(name, value)| {
        draft.may_be_none(task.dag, value)
            && is_refused(name)
            && draft.is_only_caller(id)
            && !draft.needs_argument(id, name)
            && draft.reads(task.callee, name).is_empty()
    });
    for name in Vec::from_iter(unread.map(|(name, _)| name.clone())) {
        remove(draft, id, &name);
        draft.report(
            id,
            format!("it no longer takes {name:?}, which may be None and which nothing in it reads"),
        );
    }
}

/// Removes an argument, and the declaration of the input that it went to.
pub(super) fn remove(draft: &mut Draft, task: TaskId, name: &str) {
    draft.remove_argument(task, name);
    draft.inputs_mut(draft.tasks[task].callee).remove(name);
}

fn drop_omitted(draft: &mut Draft, task: TaskId) {
    let dag = draft.tasks[task].callee;
    let is_omitted = |name: &str| {
        draft.callers(dag).iter().all(|&caller| {
            draft.tasks[caller].argument(name).is_none()
                && draft.tasks[caller].spec.item_input() != Some(name)
        })
    };
    let declared = draft.inputs(dag).into_iter().flat_map(|inputs| &inputs.parameters);
    let always_none = declared.filter(|(name, input)| {
        input.is_optional
            && input.default_value.is_none()
            && draft.callers(dag).first() == Some(&task)
            && is_omitted(name)
    });
    for name in Vec::from_iter(always_none.map(|(name, _)| name.clone())) {
        for read in draft.reads(dag, &name) {
            let (reader, fails) = match read {
                Read::Argument(reader, _) => {
                    (reader, draft.calls_dag(reader) || draft.lacks(Feature::InnerDefaults))
                }
                Read::Setting(reader) => (reader, draft.lacks(Feature::NoneSkipsSetting)),
            };
            if fails && can_drop(draft, &read, &name) {
                drop_read(draft, &read, &name);
                draft.report(
                    reader,
                    format!("it no longer takes {name:?}, which is None in every run"),
                );
            }
        }
    }
}

/// Whether the reader gets the same without the input as with None.
fn can_drop(draft: &Draft, read: &Read, input: &str) -> bool {
    match read {
        Read::Setting(task) => {
            // What `drop_settings` leaves, such as a claim's name, cannot be None.
            let is_dropped = |config: &KubernetesExecutorConfig| {
                let mut rest = config.clone();
                drop_settings(&mut rest, input);
                parameters_of(&rest).iter().all(|(_, value)| value.as_input() != Some(input))
            };
            draft.own_executor(*task).is_some()
                && draft
                    .config(*task)
                    .is_some_and(|config| is_dropped(config) && !mentions(config, input))
        }
        Read::Argument(id, name) => {
            let task = &draft.tasks[*id];
            let is_whole = task
                .argument(name)
                .is_some_and(|value| value.parameter_expression_selector.is_empty());
            let is_optional = draft.input(task.callee, name).is_some_and(|input| input.is_optional);
            let is_dropped_inside =
                || draft.reads(task.callee, name).iter().all(|read| can_drop(draft, read, name));
            match (is_whole, draft.calls_dag(*id)) {
                (false, _) => false,
                (true, false) => is_optional && !mentions(&*task.spec, name),
                (true, true) if draft.needs_argument(*id, name) => false,
                (true, true) => {
                    can_omit(draft, *id, name) || (draft.is_only_caller(*id) && is_dropped_inside())
                }
            }
        }
    }
}

/// An iteration's driver would turn the None of an omitted input into text, or refuse it.
fn can_omit(draft: &Draft, task: TaskId, name: &str) -> bool {
    let task = &draft.tasks[task];
    task.spec.iterator.is_none()
        && draft.input(task.callee, name).is_some_and(|input| input.is_optional)
}

fn drop_read(draft: &mut Draft, read: &Read, input: &str) {
    match read {
        Read::Setting(task) => {
            let config = draft.tasks[*task].executor.and_then(|label| draft.configs.get_mut(label));
            config.into_iter().for_each(|config| drop_settings(config.to_mut(), input));
        }
        Read::Argument(task, name) if draft.calls_dag(*task) && !can_omit(draft, *task, name) => {
            let dag: Component = draft.tasks[*task].callee;
            draft.reads(dag, name).iter().for_each(|read| drop_read(draft, read, name));
            remove(draft, *task, name);
        }
        Read::Argument(task, name) => draft.remove_argument(*task, name),
    }
}

fn drop_settings(config: &mut KubernetesExecutorConfig, input: &str) {
    let stays = |value: &Option<InputParameterSpec>| {
        value.as_ref().and_then(InputParameterSpec::as_input) != Some(input)
    };
    config.secret_as_volume.retain(|own| stays(&own.secret_name_parameter));
    config.secret_as_env.retain(|own| stays(&own.secret_name_parameter));
    config.image_pull_secret.retain(|own| stays(&own.secret_name_parameter));
    config.config_map_as_volume.retain(|own| stays(&own.config_map_name_parameter));
    config.config_map_as_env.retain(|own| stays(&own.config_map_name_parameter));
    config.tolerations.retain(|own| stays(&own.toleration_json));
    config.node_affinity.retain(|own| stays(&own.node_affinity_json));
    config.pod_resource_claims.retain(|own| stays(&own.resource_claim_json));
    config.node_selector.take_if(|own| !stays(&own.node_selector_json));
}
