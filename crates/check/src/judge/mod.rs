//! Judges a pipeline against a stock backend. Each module looks at one part of a task.

mod claims;
mod config;
mod container;
mod findings;
mod merge;
mod release;
mod scheduling;
mod stock_values;
mod webhook;
mod wiring;

use kfpod_driver::k8s_openapi::api::core::v1::PodSpec;
use kfpod_driver::{Code, Diagnostic, Settings, Severity};
use kfpod_pipeline::{Action, Arguments, Pipeline, Problems, Task};
use kfpod_types::{FieldPath, KubernetesExecutorConfig};

use findings::{Findings, Subject};
use stock_values::StockValues;

use crate::{Backend, Finding, Gap};

/// Finds everything in one pass, in the order of the file.
///
/// No argument is needed: what depends on a missing one gets a note. The error is a bad argument,
/// or a pipeline that is past a limit.
pub fn check(
    pipeline: &Pipeline,
    arguments: &Arguments,
    backend: Backend,
) -> Result<Vec<Finding>, Problems> {
    let walk = pipeline.walk(arguments)?;
    let mut findings = Findings::new(pipeline);
    wiring::judge(&walk, &mut findings);
    release::judge_pipeline(pipeline, &walk, backend, &mut findings);
    let claims = claims::judge_created(pipeline, &walk, backend, &mut findings);

    for task in walk.tasks.iter().filter(|task| task.action() == Action::RunPod) {
        let base = container::judge(task, backend, &mut findings);
        let Some((field, whole)) = task.config() else {
            merge::judge_variables(&Pod::without_config(task, base), &mut findings);
            continue;
        };
        let (config, gaps) = applied(whole, backend);
        release::judge_gaps(task, &field, &gaps, backend, &mut findings);
        let resolve = |config: &KubernetesExecutorConfig| {
            Settings::resolve(config.clone(), &StockValues(task))
        };
        let mut pod = Pod { task, base, settings: resolve(&config), config };
        let diagnostics = pod.settings.diagnostics().to_vec();
        if let Some(own) = task.pod_config().filter(|_| task.has_passthroughs()) {
            (pod.config, _) = applied(&own, backend);
            pod.settings = resolve(&pod.config);
        }
        config::judge(&pod, &diagnostics, backend, &mut findings);
        merge::judge(&pod, &claims, &mut findings);
        claims::judge_mounts(&pod, &claims, &mut findings);
        scheduling::judge(&pod, &mut findings);
        webhook::judge(&pod, &mut findings);
    }
    Ok(findings.finish())
}

fn applied(
    config: &KubernetesExecutorConfig,
    backend: Backend,
) -> (KubernetesExecutorConfig, Vec<Gap>) {
    let mut config = config.clone();
    let gaps = backend.respell(&mut config);
    (config, gaps)
}

/// A task's pod in its two halves, before stock KFP merges them.
struct Pod<'a, 'p> {
    task: &'a Task<'p>,
    base: PodSpec,
    /// What the backend applies to this pod.
    config: KubernetesExecutorConfig,
    settings: Settings,
}

impl<'a, 'p> Pod<'a, 'p> {
    fn without_config(task: &'a Task<'p>, base: PodSpec) -> Self {
        let config = KubernetesExecutorConfig::default();
        Self { task, base, settings: Settings::resolve(config.clone(), task), config }
    }

    /// A field of the config. A parameter is shown by what it holds.
    fn subject(&self, path: &FieldPath) -> Subject {
        self.subject_within(path, &FieldPath::default())
    }

    fn subject_within(&self, path: &FieldPath, within: &FieldPath) -> Subject {
        let (path, origin) = self.task.locate_setting(path, within);
        Subject { task: Some(self.task.path().to_owned()), path, origin }
    }

    fn diagnostics_under(&self, path: &FieldPath) -> impl Iterator<Item = &Diagnostic> {
        self.settings
            .diagnostics()
            .iter()
            .filter(|diagnostic| diagnostic.path.segments().starts_with(path.segments()))
    }

    /// Whether something under `path` is known only at run time.
    fn is_open(&self, path: &FieldPath) -> bool {
        self.diagnostics_under(path).any(|diagnostic| diagnostic.code == Code::Unresolved)
    }

    /// Whether the settings hold all that is written under a field of the config, as it will be.
    fn is_certain(&self, field: &'static str) -> bool {
        let path = FieldPath::default().field(field);
        !self.is_open(&path)
            && !self
                .diagnostics_under(&path)
                .any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

fn subject_of(task: &Task, path: FieldPath) -> Subject {
    Subject { task: Some(task.path().to_owned()), path, origin: None }
}
