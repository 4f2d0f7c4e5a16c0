//! Follows a pipeline's values through its DAGs, down to every task that runs a container.

mod bind;
pub(crate) mod condition;
mod outputs;
mod run_values;
mod scope;
mod task;

use std::cell::RefCell;
use std::rc::Rc;

use kfpod_driver::{Code, Resolved, Severity};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::component_inputs_spec::ParameterSpec;
use kfpod_types::ml_pipelines::component_spec::Implementation;
use kfpod_types::ml_pipelines::parameter_iterator_spec::items_spec::Kind as Items;
use kfpod_types::ml_pipelines::pipeline_deployment_config::executor_spec::Spec as Executor;
use kfpod_types::ml_pipelines::pipeline_task_spec::Iterator;
use kfpod_types::ml_pipelines::{ComponentSpec, DagSpec, ParameterIteratorSpec, PipelineTaskSpec};
use kfpod_types::prost::Message;
use serde_json::Value;

pub(crate) use run_values::{WORKSPACE_PATH, run_value};
use scope::{Bindings, Bound, Ended, Scope};
pub use task::{Action, Task};

use crate::arguments::Typed;
use crate::{Arguments, Cause, Open, Pipeline, Problem, Problems, paths};

/// How many calls of a component loops and shared DAGs may multiply into.
const MAX_CALLS: usize = 100_000;

/// The tasks of one run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Walk<'p> {
    /// Each iteration of each task that has a container, after those that it needs. Tasks that the
    /// arguments rule out are here too, once each.
    pub tasks: Vec<Task<'p>>,
    /// Faults in the wiring of what can run.
    pub problems: Vec<Problem>,
    /// Faults in the wiring of what the arguments rule out.
    pub ruled_out_problems: Vec<Problem>,
}

impl Pipeline {
    /// Resolves every task's inputs. It fails only on a bad argument, or past a limit.
    pub fn walk(&self, arguments: &Arguments) -> Result<Walk<'_>, Problems> {
        let walk = Walk { tasks: Vec::new(), problems: Vec::new(), ruled_out_problems: Vec::new() };
        let mut walker = Walker {
            pipeline: self,
            arguments: arguments.typed(self)?,
            walk,
            calls: 0,
            budget: Budget::default(),
        };
        let root = Call {
            // A root that is no DAG is the pipeline's only task.
            path: if matches!(self.root.implementation, Some(Implementation::Dag(_))) {
                String::new()
            } else {
                "root".to_owned()
            },
            name: "root",
            dag: None,
            spec: None,
            component_name: None,
            component: &self.root,
            is_ruled_out: false,
            is_parallel: false,
        };
        let inputs = walker.root_inputs(&root);
        let scope = Rc::new(Scope { inputs: inputs.clone(), ..Default::default() });
        walker.run(&scope, &root, inputs);
        if walker.calls > MAX_CALLS {
            return Err(too_large(format!(
                "its loops and inner pipelines multiply past the limit of {MAX_CALLS} task runs"
            )));
        }
        walker.budget.check().map(|()| walker.walk)
    }
}

fn too_large(message: String) -> Problems {
    Problems(vec![Problem::new(Severity::Error, Cause::TooLarge, FieldPath::default(), message)])
}

/// Bounds the text that placeholders and loops can multiply into.
#[derive(Debug, Default)]
pub(crate) struct Budget(usize);

impl Budget {
    const BYTES: usize = 256 << 20;
    /// What a JSON value or a word of a command takes beside its text.
    const BYTES_OF_A_VALUE: usize = 100;

    /// False once the limit is passed.
    pub(crate) fn spend(&mut self, bytes: usize) -> bool {
        self.0 = self.0.saturating_add(bytes);
        self.0 <= Self::BYTES
    }

    /// Pays for a copy of `value`.
    fn spend_on(&mut self, value: &Value) {
        self.spend(Self::BYTES_OF_A_VALUE + value.as_str().map_or(0, str::len));
        value.as_array().into_iter().flatten().for_each(|item| self.spend_on(item));
        for (key, item) in value.as_object().into_iter().flatten() {
            self.spend(Self::BYTES_OF_A_VALUE + key.len());
            self.spend_on(item);
        }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.0 > Self::BYTES
    }

    pub(crate) fn check(&self) -> Result<(), Problems> {
        if self.is_spent() {
            return Err(too_large(format!(
                "its values and commands multiply past the limit of {} MiB",
                Self::BYTES >> 20
            )));
        }
        Ok(())
    }
}

/// One call of a component.
#[derive(Clone, Debug)]
pub(crate) struct Call<'p> {
    pub(crate) path: String,
    pub(crate) name: &'p str,
    /// The component whose DAG holds the task.
    pub(crate) dag: Option<&'p str>,
    /// The root is called by no task.
    pub(crate) spec: Option<&'p PipelineTaskSpec>,
    pub(crate) component_name: Option<&'p str>,
    pub(crate) component: &'p ComponentSpec,
    pub(crate) is_ruled_out: bool,
    pub(crate) is_parallel: bool,
}

impl<'p> Call<'p> {
    pub(crate) fn field(&self) -> FieldPath {
        if self.spec.is_some() { paths::task(self.dag, self.name) } else { paths::component(None) }
    }

    pub(crate) fn input(&self, name: &str) -> Option<&'p ParameterSpec> {
        self.component.input_definitions.as_ref()?.parameters.get(name)
    }

    pub(crate) fn argument(&self, name: &str) -> Option<&'p kfpod_types::InputParameterSpec> {
        self.spec?.inputs.as_ref()?.parameters.get(name)
    }

    fn passes_constant(&self, name: &str) -> bool {
        self.argument(name).is_some_and(|spec| spec.as_constant().is_some())
    }
}

struct Walker<'p> {
    pipeline: &'p Pipeline,
    arguments: Typed,
    walk: Walk<'p>,
    calls: usize,
    budget: Budget,
}

impl<'p> Walker<'p> {
    fn report(&mut self, call: &Call, problem: Problem) {
        let problems = if call.is_ruled_out {
            &mut self.walk.ruled_out_problems
        } else {
            &mut self.walk.problems
        };
        if self.budget.spend(size_of::<Problem>() + 1000) {
            problems.push(if call.path.is_empty() { problem } else { problem.of_task(&call.path) });
        }
    }

    fn is_over_limit(&self) -> bool {
        self.calls > MAX_CALLS || self.budget.is_spent()
    }

    /// Runs a component with its complete inputs, and returns its outputs.
    fn run(
        &mut self,
        scope: &Rc<Scope<'p>>,
        call: &Call<'p>,
        inputs: Bindings<'p>,
    ) -> Bindings<'p> {
        self.calls += 1;
        self.budget.spend(call.path.len() + 100 * inputs.parameters.len());
        let mut outputs = match &call.component.implementation {
            Some(Implementation::Dag(dag)) => self.run_dag(call, dag, inputs),
            Some(Implementation::ExecutorLabel(label)) => {
                self.run_executor(scope, call, label, inputs)
            }
            None => Bindings::default(),
        };
        self.take_given(call, &mut outputs);
        outputs
    }

    fn take_given(&mut self, call: &Call, outputs: &mut Bindings) {
        self.budget.spend((call.path.len() + 200) * outputs.parameters.len());
        for (key, output) in &mut outputs.parameters {
            if let Some(given) =
                self.arguments.output(&call.path, key).filter(|_| !call.is_ruled_out)
            {
                *output = given.clone().into();
            }
        }
    }

    fn run_executor(
        &mut self,
        scope: &Rc<Scope<'p>>,
        call: &Call<'p>,
        label: &'p str,
        inputs: Bindings<'p>,
    ) -> Bindings<'p> {
        let mut outputs = outputs::declared(call);
        match self.pipeline.executors.get(label).and_then(|executor| executor.spec.as_ref()) {
            Some(Executor::Container(container)) => {
                // Whoever uses the task does work in proportion to these. A pod takes many times the
                // memory of the config that describes it.
                let config_bytes = self.pipeline.configs.get(label).map_or(0, Message::encoded_len);
                self.budget.spend(container.encoded_len() + 10 * config_bytes);
                let words = container.command.len() + container.args.len() + container.env.len();
                self.budget.spend(words * Budget::BYTES_OF_A_VALUE);
                let mut task = Task {
                    pipeline: self.pipeline,
                    scope: scope.clone(),
                    call: call.clone(),
                    inputs,
                    label,
                    container,
                    claim_name: None,
                };
                if task.action() == Action::CreateClaim {
                    outputs.parameters.insert("name", outputs::claim_name(call, &task.inputs));
                    self.take_given(call, &mut outputs);
                    task.claim_name = outputs.parameters.get("name").map(|name| name.value.clone());
                }
                self.walk.tasks.push(task);
            }
            Some(Executor::Importer(importer)) => {
                outputs.artifacts.values_mut().for_each(|at| *at = importer.download_to_workspace)
            }
            _ => {}
        }
        outputs
    }

    fn run_dag(&mut self, call: &Call<'p>, dag: &'p DagSpec, inputs: Bindings<'p>) -> Bindings<'p> {
        let scope = Rc::new(Scope { dag: call.component_name, inputs, ..Default::default() });
        let pipeline = self.pipeline;
        for name in
            pipeline.task_order.get(&call.component_name.map(str::to_owned)).into_iter().flatten()
        {
            let Some(spec) = dag.tasks.get(name) else { continue };
            let component_name =
                spec.component_ref.as_ref().map(|component| component.name.as_str());
            let Some(component) = pipeline.component(component_name) else { continue };
            if self.is_over_limit() {
                return Bindings::default();
            }
            let path =
                if call.path.is_empty() { name.clone() } else { format!("{}/{name}", call.path) };
            let task = Call {
                path,
                name,
                dag: call.component_name,
                spec: Some(spec),
                component_name,
                component,
                ..*call
            };
            let ended = self.run_task(&scope, task, spec);
            scope.ended.borrow_mut().insert(name, ended);
        }
        self.dag_outputs(call, dag, &scope)
    }

    fn run_task(
        &mut self,
        scope: &Rc<Scope<'p>>,
        mut call: Call<'p>,
        spec: &'p PipelineTaskSpec,
    ) -> Ended<'p> {
        let mut passed = self.passed(scope, &call);
        let is_skipped = !call.is_ruled_out && self.condition(&call, spec, &passed) == Some(false);
        if is_skipped {
            rule_out(&mut call, &mut passed);
        }
        let outputs = match &spec.iterator {
            None => {
                let inputs = self.complete(&call, passed);
                self.run(scope, &call, inputs)
            }
            Some(Iterator::ParameterIterator(iterator)) => {
                self.run_loop(scope, call, iterator, passed)
            }
            Some(Iterator::ArtifactIterator(iterator)) => {
                let path = call.field().field("artifactIterator");
                self.report(
                    &call,
                    Problem::new(
                        Severity::Note,
                        Cause::ArtifactLoop,
                        path,
                        "the loop runs over artifacts",
                    ),
                );
                let list = iterator
                    .items
                    .as_ref()
                    .and_then(|items| passed.artifacts.get(items.input_artifact.as_str()));
                passed.artifacts.insert(&iterator.item_input, list == Some(&true));
                self.run_iteration(scope, &call, "*", true, passed);
                outputs::declared(&call)
            }
        };
        Ended { outputs, is_skipped }
    }

    fn condition(
        &mut self,
        call: &Call<'p>,
        spec: &PipelineTaskSpec,
        passed: &Bindings,
    ) -> Option<bool> {
        let condition = spec
            .trigger_policy
            .as_ref()
            .map(|policy| policy.condition.trim())
            .filter(|text| !text.is_empty())?;
        // Reading a condition takes far longer than copying it.
        self.budget.spend(10 * condition.len());
        let (missing, budget) = (RefCell::new(None), RefCell::new(&mut self.budget));
        let input = |name: &str| match passed.parameters.get(name).map(|bound| &bound.value) {
            Some(Resolved::Value(value)) if !budget.borrow().is_spent() => {
                budget.borrow_mut().spend_on(value);
                Some(Value::clone(value))
            }
            None if call.input(name).is_none() => missing.replace(Some(name.to_owned())).and(None),
            _ => None,
        };
        let answer = condition::evaluate(condition, &input);
        let path = || call.field().field("triggerPolicy").field("condition");
        if let Some(name) = missing.take() {
            self.report(
                call,
                Problem::error(
                    Code::BadReference,
                    path(),
                    format!("the task has no input {name:?}"),
                ),
            );
        }
        answer.unwrap_or_else(|rest| {
            let rest: String = rest.chars().take(40).collect();
            let message =
                format!("cannot be evaluated from {rest:?} on, so the branch is taken to run");
            self.report(
                call,
                Problem::new(Severity::Warning, Cause::UnreadCondition, path(), message),
            );
            None
        })
    }

    fn run_loop(
        &mut self,
        scope: &Rc<Scope<'p>>,
        mut call: Call<'p>,
        iterator: &'p ParameterIteratorSpec,
        mut passed: Bindings<'p>,
    ) -> Bindings<'p> {
        let Bound { value: items, origin } = self.items(&call, iterator, &passed);
        let known = if let Resolved::Value(list) = &items {
            list.as_array().filter(|_| !call.is_ruled_out)
        } else {
            None
        };
        let mut iterations = Vec::new();
        for (index, item) in known.into_iter().flatten().enumerate() {
            if self.is_over_limit() {
                break;
            }
            self.budget.spend_on(item);
            let mut inputs = passed.clone();
            inputs.parameters.insert(
                &iterator.item_input,
                Bound { value: item.clone().into(), origin: origin.clone() },
            );
            iterations.push(self.run_iteration(
                scope,
                &call,
                &index.to_string(),
                known.is_some_and(|items| items.len() > 1),
                inputs,
            ));
        }
        let mut outputs = if known.is_some() {
            outputs::collected(&call, &iterations)
        } else {
            outputs::declared(&call)
        };
        self.take_given(&call, &mut outputs);
        if iterations.is_empty() {
            if known.is_some() {
                rule_out(&mut call, &mut passed);
            }
            let item = match &items {
                Resolved::Unknown(list) => Open::combine([list], "unresolved-item"),
                _ => ruled_out_value(&iterator.item_input),
            };
            passed.parameters.insert(&iterator.item_input, item.into());
            self.run_iteration(scope, &call, "*", true, passed);
        }
        outputs
    }

    fn run_iteration(
        &mut self,
        scope: &Rc<Scope<'p>>,
        call: &Call<'p>,
        index: &str,
        has_others: bool,
        passed: Bindings<'p>,
    ) -> Bindings<'p> {
        let is_serial = call
            .spec
            .and_then(|spec| spec.iterator_policy)
            .is_some_and(|policy| policy.parallelism_limit == 1);
        let is_parallel = call.is_parallel || (has_others && !is_serial);
        let call = Call { path: format!("{}[{index}]", call.path), is_parallel, ..*call };
        let inputs = self.complete(&call, passed);
        self.run(scope, &call, inputs)
    }

    /// A list, or a value that is not known.
    fn items(
        &mut self,
        call: &Call<'p>,
        iterator: &ParameterIteratorSpec,
        passed: &Bindings,
    ) -> Bound {
        let path = call.field().field("parameterIterator").field("items");
        let source = match iterator.items.as_ref().and_then(|items| items.kind.as_ref()) {
            Some(Items::Raw(text)) => Ok(Bound {
                value: Value::from(text.as_str()).into(),
                origin: Some(Rc::new(path.clone().field("raw"))),
            }),
            Some(Items::InputParameter(name)) => passed
                .parameters
                .get(name.as_str())
                .cloned()
                .ok_or_else(|| (Code::BadReference, format!("the task has no input {name:?}"))),
            None => Err((Code::BadReference, "names no list".to_owned())),
        };
        let list = source.and_then(|Bound { value, origin }| {
            let list = match &value {
                Resolved::Value(list) if list.is_array() => Some(value.clone()),
                Resolved::Value(text) => text
                    .as_str()
                    .filter(|text| self.budget.spend(text.len()))
                    .and_then(|text| serde_json::from_str(text).ok())
                    .filter(Value::is_array)
                    .map(Resolved::from),
                Resolved::Null => Some(Value::Array(Vec::new()).into()),
                Resolved::Unknown(_) => Some(value.clone()),
            };
            let shown = || value.to_text().unwrap_or_default().chars().take(80).collect::<String>();
            list.map(|value| Bound { value, origin }).ok_or_else(|| {
                (Code::WrongType, format!("expected a list to loop over, found {:?}", shown()))
            })
        });
        list.unwrap_or_else(|(code, reason)| {
            self.report(call, Problem::error(code, path, reason));
            Open::Other("a broken list".to_owned()).unknown().into()
        })
    }
}

/// The values that come into a branch which does not run say nothing about those with which it does.
fn rule_out(call: &mut Call, passed: &mut Bindings) {
    call.is_ruled_out = true;
    for (name, bound) in
        passed.parameters.iter_mut().filter(|(name, _)| !call.passes_constant(name))
    {
        *bound = ruled_out_value(name).into();
    }
}

fn ruled_out_value(name: &str) -> Resolved {
    Open::Other(format!("{name} in a branch that does not run")).unknown()
}
