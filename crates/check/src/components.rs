//! Has each distinct Python component analysed once, and hands its faults to the rules.

use foldhash::HashMap;
use kfpod_component::{Analysis, Component, FaultKind, Place};
use kfpod_driver::Severity;
use kfpod_pipeline::{Pipeline, Release, Stage};
use kfpod_spec::{TaskOutline, paths};

use crate::finding::Finding;
use crate::in_source::Source;
use crate::location::Location;
use crate::rule::Explanation;
use crate::rules::{
    component_artifact_attribute, component_environment, component_install,
    component_missing_module, component_not_checked, component_output, component_syntax,
    component_unbound_variable, component_undefined_name,
};

/// Tasks that have the same fault in the same component share a finding.
pub(crate) fn findings(pipeline: &Pipeline, releases: &[Release]) -> Vec<Finding> {
    let mut analyses = HashMap::<Component, (usize, Analysis)>::default();
    let (mut found, mut positions) = (Vec::<Finding>::new(), HashMap::default());
    // Composing a run refuses a pipeline with too many calls.
    for task in pipeline.outline().unwrap_or_default() {
        let container = task.container;
        let Some(component) = Component::of(&container.image, &container.command, &container.args)
        else {
            continue;
        };
        let next = analyses.len();
        let (id, analysis) =
            analyses.entry(component).or_insert_with(|| (next, component.analyze()));
        let set =
            if analysis.variables.is_empty() { Vec::new() } else { variables(pipeline, &task) };
        let faults =
            analysis.faults.iter().map(|it| (explain(&it.kind), it.place.clone(), it.is_certain));
        let misspelt = analysis.variables.iter().filter_map(|read| {
            let explanation = component_environment::explain(&read.name, read.misspells(&set)?);
            Some((explanation, Place::Source(read.span.clone()), false))
        });
        let mut source = None;
        for (Explanation { rule, message, help }, place, is_certain) in faults.chain(misspelt) {
            let position = *positions.entry((*id, message.clone())).or_insert(found.len());
            if position == found.len() {
                let field = |name| paths::container(task.executor).field(name);
                let (location, in_function) = match place {
                    Place::Image => (Location::of(pipeline, field("image")), None),
                    Place::Install => (Location::of(pipeline, field("command").index(2)), None),
                    Place::Source(span) => {
                        let source = source.get_or_insert_with(|| {
                            let path = field("command").index(container.command.len() - 1);
                            Source::new(pipeline, path, component.source().unwrap_or_default())
                        });
                        (source.location(&span), source.in_function(&span))
                    }
                };
                let severity = if is_certain { Severity::Error } else { Severity::Warning };
                found.push(Finding {
                    task: Some(task.path.clone()),
                    stage: (rule.0.name != component_not_checked::RULE.name)
                        .then_some(Stage::Component),
                    fails_on: if is_certain { releases.to_vec() } else { Vec::new() },
                    in_function,
                    ..Finding::new(rule, severity, (message, help.text().to_owned()), location)
                });
            }
            if found[position].tasks.last() != Some(&task.path) {
                found[position].tasks.push(task.path.clone());
            }
        }
    }
    found
}

/// The names of the environment variables that a task sets.
fn variables<'p>(pipeline: &'p Pipeline, task: &TaskOutline<'p>) -> Vec<&'p str> {
    let mut names: Vec<&str> = task.container.env.iter().map(|it| it.name.as_str()).collect();
    if let Some(config) = pipeline.configs().get(task.executor) {
        let secrets = config.secret_as_env.iter().flat_map(|it| &it.key_to_env);
        let config_maps = config.config_map_as_env.iter().flat_map(|it| &it.key_to_env);
        names.extend(secrets.map(|it| it.env_var.as_str()));
        names.extend(config_maps.map(|it| it.env_var.as_str()));
        names.extend(config.field_path_as_env.iter().map(|it| it.name.as_str()));
    }
    names
}

fn explain(kind: &FaultKind) -> Explanation {
    match kind {
        FaultKind::UndefinedName { name, is_in_signature, is_module } => {
            component_undefined_name::undefined(name, *is_in_signature, *is_module)
        }
        FaultKind::AuthoringName { name } => component_undefined_name::authoring(name),
        FaultKind::UnboundLocal { name, is_bound_on_some_paths } => {
            component_unbound_variable::explain(name, *is_bound_on_some_paths)
        }
        FaultKind::RelativeImport => component_missing_module::relative(),
        FaultKind::MissingModule { module, python, package } => {
            component_missing_module::missing(module, *python, *package)
        }
        FaultKind::OtherPythonsModule { module, python } => {
            component_missing_module::of_other_python(module, *python)
        }
        FaultKind::Syntax { reason } => component_syntax::unparsed(reason),
        FaultKind::NewerAnnotation { python, since } => {
            component_syntax::annotation(*python, *since)
        }
        FaultKind::UnknownAttribute { class, name, known } => {
            component_artifact_attribute::explain(class, name, known)
        }
        FaultKind::Install(fault) => component_install::explain(fault),
        FaultKind::Output(fault) => component_output::explain(fault),
        FaultKind::TooLong => component_not_checked::too_long(),
        FaultKind::TooDeep => component_not_checked::too_deep(),
    }
}
