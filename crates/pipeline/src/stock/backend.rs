//! Leads each question of the walk and of the composer to the stage that answers it.

use crate::WorkspaceDefaults;
use kfpod_driver::k8s_openapi::api::core::v1::{Container, PersistentVolumeClaim, PodTemplateSpec};
use kfpod_driver::placeholder::Reader;
use kfpod_driver::{Options, Resolved, Values};
use kfpod_spec::{Spec, paths};
use kfpod_stock::Feature;
use kfpod_stock::pod::WORKSPACE_VOLUME;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::pipeline_deployment_config::ImporterSpec;
use kfpod_types::ml_pipelines::{ParameterIteratorSpec, PipelineTaskSpec, WorkspaceConfig};
use kfpod_types::{FieldPath, KubernetesExecutorConfig};
use serde_json::Value;

use super::driver::{StockValues, cel, claims, config, container, inputs, macros, outputs};
use super::{Workflow, compiler, importer, launcher, pod, with_stage};
use crate::compose::container::ContainerLayer;
use crate::compose::passthrough::Receiver;
use crate::compose::{Composer, Filled, PodBackend};
use crate::violation::Unsupported;
use crate::walk::{
    Artifact, Backend, Bindings, Bound, Call, Deferred, Log, Route, Scope, Semantics, Task,
};
use crate::{Layer, Origin, Problem};

impl<'p> Backend<'p> for Workflow<'p> {
    fn semantics(&self) -> Semantics {
        let limits_parallelism = self.release.has(Feature::LoopParallelism);
        Semantics { passes_text: true, omits_followers: true, limits_parallelism }
    }

    fn outcome(&self, problem: Problem, is_skipped: bool) -> Problem {
        Problem { release: Some(self.release), ..with_stage(problem, is_skipped) }
    }

    fn spec_of(&self, component: &'p str) -> &'p str {
        self.shared_specs.get(component).unwrap_or(&component)
    }

    fn root_inputs(&self, call: &Call<'p>, given: &mut Bindings<'p>) {
        inputs::of_root(self.release, self.pipeline, call, given);
        macros::fill(self.release, call, given);
    }

    fn reference(&self, log: &mut Log, call: &Call<'p>, name: &str, bound: Bound) -> Bound {
        inputs::reference(log, call, name, bound)
    }

    fn artifact(
        &self,
        log: &mut Log,
        call: &Call<'p>,
        name: &str,
        is_from_dag: bool,
        artifact: &mut Artifact,
    ) {
        inputs::artifact(self.release, log, call, name, is_from_dag, artifact);
    }

    fn input(
        &self,
        log: &mut Log,
        call: &Call<'p>,
        input: (&str, &ParameterSpec),
        passed: Option<&Bound>,
        bound: &mut Bound,
    ) {
        inputs::input(self.release, log, call, input, passed, bound);
    }

    fn inputs(&self, call: &Call<'p>, given: &mut Bindings<'p>) {
        inputs::omitted_artifacts(call, given);
    }

    fn unfilled(
        &self,
        call: &Call<'p>,
        expression: &str,
        constant: Option<&str>,
        is_argument: bool,
        path: &FieldPath,
    ) -> Option<Problem> {
        inputs::unfilled(self, call, expression, constant, is_argument, path)
    }

    fn condition(
        &self,
        text: &str,
        input: &dyn Fn(&str) -> Option<Value>,
        path: FieldPath,
    ) -> Option<Problem> {
        cel::check(self.release, text, input, path)
    }

    fn iterations(
        &self,
        log: &mut Log,
        call: &Call<'p>,
        iterator: &ParameterIteratorSpec,
        passed: &mut Bindings<'p>,
    ) {
        inputs::iterations(log, call, iterator, passed);
    }

    fn import(
        &self,
        log: &mut Log,
        scope: &Scope<'p>,
        call: &Call<'p>,
        executor: (&str, &ImporterSpec),
        inputs: &Bindings,
        outputs: &mut Bindings,
    ) {
        importer::import(self, log, scope, call, executor, inputs, outputs);
    }

    fn outputs(&self, call: &Call<'p>, spec: &PipelineTaskSpec, ended: &mut Bindings<'p>) {
        outputs::of_task(self, call, spec, ended);
    }

    fn dag_output(
        &self,
        call: &Call<'p>,
        scope: &Scope<'p>,
        producers: &[(&str, &str)],
        is_artifact: bool,
    ) -> (Deferred, Route) {
        outputs::of_dag(self, call, scope, producers, is_artifact)
    }

    fn collected(
        &self,
        call: &Call<'p>,
        iterations: &[Bindings<'p>],
        count: Option<usize>,
        collected: &mut Bindings<'p>,
    ) {
        outputs::of_loop(call, iterations, count, collected);
    }
}

impl<'p> PodBackend<'p> for Workflow<'p> {
    fn config(&self, task: &Task) -> KubernetesExecutorConfig {
        config::read(self, task)
    }

    fn metadata_executor<'a>(&'a self, task: &'a Task) -> Option<&'a str> {
        Workflow::metadata_executor(self, task)
    }

    fn placeholder(&self, c: &Composer, expression: &str) -> Result<Option<Resolved>, String> {
        StockValues(c, self).placeholder(expression)
    }

    fn fill_value(&self, c: &mut Composer, text: &str, path: &FieldPath) -> Option<Filled> {
        Some(container::value(c, self, text, path))
    }

    fn fill_variable(
        &self,
        c: &mut Composer,
        _: Reader,
        text: &str,
        path: &dyn Fn() -> FieldPath,
    ) -> Option<Filled> {
        Some(container::without_inputs(c, self, text, path, None))
    }

    fn unread_resource(&self, path: FieldPath) -> Option<Problem> {
        let (release, feature) = (self.release, Feature::ResourceStrings);
        (!release.has(feature))
            .then(|| Problem::loss(Unsupported::ResourceString, path).due_to(release, feature))
    }

    /// KFP runs its launcher, and gives it the task's command as arguments.
    fn set_command(
        &self,
        c: &mut Composer,
        main: &mut Container,
        task_config: &Value,
    ) -> Vec<(FieldPath, Origin)> {
        launcher::set_command(c, self, main, task_config);
        let written = if c.task.container.command.is_empty() { "args" } else { "command" };
        let origin = Origin::new(Layer::Container, paths::container(c.task.label).field(written));
        vec![(FieldPath::default().field("args"), origin)]
    }

    fn merge(
        &self,
        c: &mut Composer,
        layer: ContainerLayer,
        config: KubernetesExecutorConfig,
        receiver: Receiver,
        defaults: &Options,
    ) -> PodTemplateSpec {
        pod::merge(c, self, layer, config, receiver, defaults)
    }

    fn finish_claim(&self, c: &mut Composer, claim: &mut PersistentVolumeClaim) {
        claims::create(c, self, claim);
    }

    fn workspace(&self, _: &'p Spec) -> Option<&'p WorkspaceConfig> {
        Workflow::workspace(self)
    }

    fn workspace_name(&self, _: &Spec) -> String {
        format!("{}-{WORKSPACE_VOLUME}", self.name)
    }

    fn workspace_problems(
        &self,
        workspace: &WorkspaceConfig,
        defaults: &WorkspaceDefaults,
    ) -> Vec<Problem> {
        compiler::workspace::check(self.release, workspace, defaults)
    }

    fn mounts_workspace(&self, c: &mut Composer) -> bool {
        container::mounts_workspace(c, self)
    }
}
