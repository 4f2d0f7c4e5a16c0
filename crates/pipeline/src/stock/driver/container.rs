//! What the driver makes of a task's image, resources and variables.

use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Resolved, Values};
use kfpod_stock::Feature;
use kfpod_stock::pod::WORKSPACE_PATH;
use kfpod_types::FieldPath;

use super::StockValues;
use crate::compose::{Composer, Filled, State};
use crate::stock::Workflow;
use crate::violation::{InvalidFile, MissingValue, NoneRefused, Placeholder, RunTime, Unsupported};
use crate::walk::Bound;
use crate::{Problem, Stage, Unresolved, Violation};

/// An image or a resource. The string value of the first input in it replaces the whole text.
pub(crate) fn value(c: &mut Composer, workflow: &Workflow, text: &str, path: &FieldPath) -> Filled {
    // The driver parses a quantity, and only the kubelet an image.
    let stage = if path.fields().last() == Some("image") { Stage::Pod } else { Stage::Driver };
    let first_input = placeholder::expressions(text)
        .find_map(|expression| Some((expression, placeholder::input_name(expression)?)));
    let Some((expression, name)) = first_input else {
        return without_inputs(c, workflow, text, &|| path.clone(), Some(stage));
    };
    let (task, release, origin) = (c.task, workflow.release, c.task.origin_of_input(name));
    let read_as_empty = |value| {
        let is_accelerator = path.fields().any(|field| field == "accelerator");
        let violation = Violation::InputReadAsEmpty(name.to_owned(), value);
        Problem::at((!is_accelerator).then_some(stage), violation, path.clone())
    };
    let problem = match task.own_input(name) {
        _ if !release.has(Feature::ResourceStrings) => {
            Problem::failure(Stage::Pod, Unsupported::ImageFromInput, path.clone())
                .due_to(release, Feature::ResourceStrings)
        }
        Err(reason) => Problem::error(Code::BadReference, path.clone(), reason),
        // Resolving the task's inputs has failed on it already.
        Ok(_) if task.has_invalid_input(name) => {
            return Filled { text: text.to_owned(), state: State::Invalid, origin };
        }
        Ok(_) if task.inputs.parameters.get(name).is_some_and(|bound| bound.is_left_out) => {
            Problem::failure(
                Stage::Driver,
                MissingValue::NotPassedToField(name.to_owned()),
                path.clone(),
            )
        }
        Ok(Resolved::Null) => {
            Problem::failure(Stage::Driver, NoneRefused::Field(name.to_owned()), path.clone())
        }
        Ok(Resolved::Value(value)) if !value.is_string() => read_as_empty(Some((**value).clone())),
        Ok(Resolved::Unknown(_)) if task.input_is_never_text(name) => read_as_empty(None),
        Ok(value) => {
            c.used(value);
            task.inputs.parameters.get(name).inspect(|bound| c.report_deferred(&bound.deferred));
            let mut state = State::Known;
            if text.len() > expression.len() + "{{}}".len() {
                let problem =
                    Problem::loss(Placeholder::ReplacesText(name.to_owned()), path.clone());
                c.report(problem.with_origin(origin.clone()));
            }
            if let Resolved::Unknown(unknown) = value {
                state = State::HasStandIn;
                if !Unresolved::is_invalid(unknown) {
                    let field = path.fields().last().unwrap_or_default().to_owned();
                    c.report(Problem::note(
                        RunTime::Setting(field, unknown.source.clone()),
                        path.clone(),
                    ));
                }
            }
            return Filled { text: value.to_text().unwrap_or_default(), state, origin };
        }
    };
    c.report(problem.with_origin(origin.clone()));
    Filled { text: text.to_owned(), state: State::Invalid, origin }
}

/// A text in which only Argo fills in anything. One with braces left in it is refused at `stage`.
pub(crate) fn without_inputs(
    c: &mut Composer,
    workflow: &Workflow,
    text: &str,
    path: &dyn Fn() -> FieldPath,
    stage: Option<Stage>,
) -> Filled {
    let mut state = State::Known;
    let text = placeholder::fill(text, Reader::Plain, |expression| {
        let unfilled = match placeholder::leaked_channel(expression) {
            Some(_) => Placeholder::Leaked(expression.to_owned()),
            None if expression.starts_with('$') => Placeholder::InField(expression.to_owned()),
            None => {
                let value = StockValues(c, workflow).placeholder(expression).ok()??;
                if state == State::Known {
                    state = State::HasStandIn;
                }
                return value.to_text();
            }
        };
        if state != State::Invalid {
            c.report(Problem::at(stage, unfilled, path()));
        }
        state = State::Invalid;
        None
    });
    Filled { text: text.into_owned(), state, origin: None }
}

/// The driver mounts the workspace where a string that the task is passed holds its path.
pub(crate) fn mounts_workspace(c: &mut Composer, workflow: &Workflow) -> bool {
    let holds_path = |bound: &Bound| match &bound.value {
        Resolved::Value(value) => value.as_str().is_some_and(|text| text.contains(WORKSPACE_PATH)),
        Resolved::Unknown(unknown) => unknown.stand_in.contains(WORKSPACE_PATH),
        Resolved::Null => false,
    };
    if !workflow.release.has(Feature::WorkspaceMount) {
        return false;
    }
    let task = c.task;
    let input =
        task.inputs.parameters.iter().find(|(_, bound)| !bound.is_left_out && holds_path(bound));
    if let (Some((name, bound)), None) = (input, workflow.workspace()) {
        let problem = Problem::failure(
            Stage::Pod,
            InvalidFile::MountWithoutWorkspace,
            task.call.argument_field(name),
        );
        c.report(problem.with_origin(
            bound.origin.as_deref().filter(|_| !task.call.passes_constant(name)).cloned(),
        ));
    }
    input.is_some() || task.inputs.artifacts.values().any(|artifact| artifact.is_in_workspace)
}
