//! The layer of a task's container spec: its image, variables, resources and workspace.

use kfpod_driver::k8s_openapi::api::core::v1::{
    Container, EnvVar, PersistentVolumeClaimVolumeSource, Volume, VolumeMount,
};
use kfpod_driver::placeholder::Reader;
use kfpod_driver::{Code, MAIN};
use kfpod_k8s::validate;
use kfpod_spec::paths;
use kfpod_stock::pod::{WORKSPACE_PATH, WORKSPACE_VOLUME};
use kfpod_types::FieldPath;

use super::passthrough::{Group, Receiver};
use super::{Composer, Filled, Origin, State, resources};
use crate::{Problem, Stage, Unresolved};

/// What the container spec gives one [`Receiver`].
pub(crate) struct ContainerLayer {
    /// It has no variables and no mounts.
    pub(crate) main: Container,
    /// By their paths in `main`.
    pub(crate) origins: Vec<(FieldPath, Origin)>,
    pub(crate) variables: Vec<(EnvVar, Origin)>,
    pub(crate) workspace: Option<(Volume, VolumeMount)>,
}

pub(super) fn layer(c: &mut Composer, receiver: Receiver) -> ContainerLayer {
    let task = c.task;
    let mut main = Container { name: MAIN.to_owned(), ..Default::default() };
    let mut origins = Vec::new();
    let variables = if task.gives(receiver, Group::Env) { variables(c) } else { Vec::new() };
    if task.gives(receiver, Group::Resources) {
        main.resources = resources::resources(c, &mut origins);
    }
    if receiver == Receiver::Pod {
        let image = image(c);
        let field = FieldPath::default().field("image");
        origins.push((field.clone(), image.traced_to(paths::container(task.label).join(&field))));
        main.image = Some(image.text);
    }
    let uses_workspace = c.run.backend.mounts_workspace(c);
    let workspace =
        (uses_workspace && task.gives(receiver, Group::KubernetesVolumes)).then(|| workspace(c));
    ContainerLayer { main, origins, variables, workspace }
}

fn workspace(c: &Composer) -> (Volume, VolumeMount) {
    let name = WORKSPACE_VOLUME.to_owned();
    let claim_name = c.run.backend.workspace_name(c.run.pipeline);
    let persistent_volume_claim =
        Some(PersistentVolumeClaimVolumeSource { claim_name, ..Default::default() });
    let mount = VolumeMount {
        name: name.clone(),
        mount_path: WORKSPACE_PATH.to_owned(),
        ..Default::default()
    };
    (Volume { name, persistent_volume_claim, ..Default::default() }, mount)
}

fn image(c: &mut Composer) -> Filled {
    let (path, written) = (paths::container(c.task.label).field("image"), &c.task.container.image);
    let Some(image) = c.run.backend.fill_value(c, written, &path) else {
        let message = "an input in the image is None, and a task needs an image";
        c.report(Problem::error(Code::NullValue, path, message));
        let text = Unresolved::Other("image".to_owned()).unknown().to_text().unwrap_or_default();
        return Filled { text, state: State::Invalid, origin: None };
    };
    if let (Err(violation), State::Known | State::HasStandIn) =
        (validate::image(&image.text), image.state)
    {
        c.invalid(Stage::Pod, path, image.origin.clone(), violation);
    }
    image
}

fn variables(c: &mut Composer) -> Vec<(EnvVar, Origin)> {
    let (label, written) = (c.task.label, &c.task.container.env);
    let mut variables = Vec::new();
    for (index, variable) in written.iter().enumerate() {
        let field = paths::container(label).field("env").index(index);
        c.budget.spend(size_of::<EnvVar>() + variable.name.len() + variable.value.len());
        let [name, value] =
            [("name", &variable.name, Reader::Plain), ("value", &variable.value, Reader::Kubelet)]
                .map(|(part, text, reader)| {
                    c.run.backend.fill_variable(c, reader, text, &|| field.clone().field(part))
                });
        let (Some(name), Some(value)) = (name, value) else { continue };
        if let Err(violation) = validate::variable_name(&name.text) {
            c.invalid(Stage::Pod, field.clone().field("name"), name.origin, violation);
        }
        let origin = value.traced_to(field);
        variables.push((
            EnvVar { name: name.text, value: Some(value.text), ..Default::default() },
            origin,
        ));
    }
    variables
}
