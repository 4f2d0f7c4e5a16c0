//! The backend that does just what the pipeline's author meant.

mod command;
mod pod;

use kfpod_driver::k8s_openapi::api::core::v1::{Container, PodTemplateSpec};
use kfpod_driver::placeholder::Reader;
use kfpod_driver::{Options, Resolved, Severity, Values};
use kfpod_spec::{Spec, paths};
use kfpod_stock::pod::{WORKSPACE_PATH, WORKSPACE_VOLUME};
use kfpod_types::ml_pipelines::WorkspaceConfig;
use kfpod_types::{FieldPath, KubernetesExecutorConfig};
use serde_json::Value;

use crate::compose::container::ContainerLayer;
use crate::compose::passthrough::Receiver;
use crate::compose::{Composer, Filled, PodBackend};
use crate::violation::RunTime;
use crate::walk::{Backend, Semantics, Task};
use crate::{Layer, Origin, Problem, Violation, names};

pub(crate) struct Intended;

impl<'p> Backend<'p> for Intended {
    fn semantics(&self) -> Semantics {
        Semantics { passes_text: false, omits_followers: false, limits_parallelism: true }
    }

    fn outcome(&self, problem: Problem, _: bool) -> Problem {
        // The SDK means such a loop, although KFP's own backend has none.
        let is_meant = problem.violation == Violation::ArtifactLoop;
        let severity = if is_meant { Severity::Note } else { problem.severity };
        Problem { severity, stage: None, ..problem }
    }
}

impl<'p> PodBackend<'p> for Intended {
    fn config(&self, task: &Task) -> KubernetesExecutorConfig {
        task.config().cloned().unwrap_or_default()
    }

    fn metadata_executor<'a>(&'a self, task: &'a Task) -> Option<&'a str> {
        Some(task.label)
    }

    fn placeholder(&self, c: &Composer, expression: &str) -> Result<Option<Resolved>, String> {
        c.placeholder(expression)
    }

    fn fill_value(&self, c: &mut Composer, text: &str, path: &FieldPath) -> Option<Filled> {
        c.fill(Reader::Plain, text, || path.clone())
    }

    fn fill_variable(
        &self,
        c: &mut Composer,
        reader: Reader,
        text: &str,
        path: &dyn Fn() -> FieldPath,
    ) -> Option<Filled> {
        c.fill(reader, text, path)
    }

    fn resource_left_out(&self, c: &mut Composer, path: FieldPath) {
        c.report(Problem::note(RunTime::Amount, path));
    }

    fn set_command(
        &self,
        c: &mut Composer,
        main: &mut Container,
        task_config: &Value,
    ) -> Vec<(FieldPath, Origin)> {
        command::set(c, main, task_config);
        let origin =
            |field| Origin::new(Layer::Container, paths::container(c.task.label).field(field));
        ["command", "args"].map(|field| (FieldPath::default().field(field), origin(field))).into()
    }

    fn merge(
        &self,
        c: &mut Composer,
        layer: ContainerLayer,
        config: KubernetesExecutorConfig,
        receiver: Receiver,
        defaults: &Options,
    ) -> PodTemplateSpec {
        pod::merge(c, layer, config, receiver, defaults)
    }

    fn finish_pod(&self, c: &mut Composer, template: &mut PodTemplateSpec) {
        pod::remove_backend_containers(c, template);
    }

    fn workspace(&self, pipeline: &'p Spec) -> Option<&'p WorkspaceConfig> {
        pipeline.workspace()
    }

    fn workspace_name(&self, pipeline: &Spec) -> String {
        names::label(pipeline.name(), WORKSPACE_VOLUME)
    }

    fn mounts_workspace(&self, c: &mut Composer) -> bool {
        c.run.pipeline.workspace().is_some()
            && (c.task.has_workspace_input() || c.task.names_workspace())
    }
}

impl Task<'_> {
    /// Whether an input points into the workspace.
    fn has_workspace_input(&self) -> bool {
        let points_there =
            |value: &Resolved| value.to_text().is_some_and(|text| text.contains(WORKSPACE_PATH));
        self.inputs.parameters.values().any(|bound| points_there(&bound.value))
            || self.inputs.artifacts.values().any(|artifact| artifact.is_in_workspace)
    }

    fn names_workspace(&self) -> bool {
        let variables = self.container.env.iter().map(|variable| &variable.value);
        let mut written =
            self.container.command.iter().chain(&self.container.args).chain(variables);
        written.any(|text| text.contains("{{$.workspace_path}}"))
    }
}
