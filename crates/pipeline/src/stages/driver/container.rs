//! What the driver makes of a task's image, resources and variables.

use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Resolved, Severity, Values};
use kfpod_stock::Feature;
use kfpod_stock::pod::WORKSPACE_PATH;
use kfpod_types::FieldPath;

use super::StockValues;
use crate::compose::{Composer, Filled, State};
use crate::stages::Workflow;
use crate::walk::Bound;
use crate::{Cause, Problem, Stage, StockCause};

/// An image or a resource. The string value of the first input in it replaces the whole text.
pub(crate) fn value(c: &mut Composer, workflow: &Workflow, text: &str, path: &FieldPath) -> Filled {
    let field = path.fields().last().unwrap_or_default();
    let is_accelerator = path.fields().any(|field| field == "accelerator");
    let first_input = placeholder::expressions(text)
        .find_map(|expression| Some((expression, placeholder::input_name(expression)?)));
    let Some((expression, name)) = first_input else {
        return without_inputs(c, text, path);
    };
    let (task, release, input) =
        (c.task, workflow.release, name.trim_start_matches("pipelinechannel--").escape_debug());
    let origin = task.origin_of_input(name);
    let fail = |stage, cause: Cause, message: String| {
        Problem::failure(stage, cause, path.clone(), message)
    };
    let read_as_empty = |value: &str| {
        let (cause, read) = (
            StockCause::InputReadAsEmpty,
            format!("KFP reads the input {input}{value} as an empty string"),
        );
        match field {
            _ if is_accelerator => Problem::loss(
                cause,
                path.clone(),
                format!("{read}, so the task gets no accelerator"),
            ),
            "image" => fail(Stage::Pod, cause.into(), format!("{read}, which is no image")),
            _ => fail(Stage::Driver, cause.into(), format!("{read}, which is no quantity")),
        }
    };
    let problem = match task.own_input(name) {
        _ if !release.has(Feature::ResourceStrings) => {
            let message = format!(
                "KFP {release} fills in no input in an image, so the image cannot be pulled"
            );
            fail(Stage::Pod, StockCause::UnsupportedField.into(), message)
                .due_to(release, Feature::ResourceStrings)
        }
        Err(reason) => fail(Stage::Driver, Code::BadReference.into(), reason),
        // Resolving the task's inputs has failed on it already.
        Ok(_) if task.has_invalid_input(name) => {
            return Filled { text: text.to_owned(), state: State::Invalid, origin };
        }
        Ok(_) if task.inputs.parameters.get(name).is_some_and(|bound| bound.is_left_out) => fail(
            Stage::Driver,
            StockCause::InputLeftOut.into(),
            format!(
                "{field} takes only a value that the task passes to {input}, and not its default or None"
            ),
        ),
        Ok(Resolved::Null) => fail(
            Stage::Driver,
            Code::NullValue.into(),
            format!("the input {input} is None, which leaves {field} empty"),
        ),
        Ok(Resolved::Value(value)) if !value.is_string() => read_as_empty(&format!(" = {value}")),
        Ok(Resolved::Unknown(_)) if task.input_is_never_text(name) => {
            read_as_empty(", whatever its value,")
        }
        Ok(value) => {
            c.used(value);
            task.inputs.parameters.get(name).inspect(|bound| c.meet(&bound.flaw));
            let mut state = State::Known;
            if text.len() > expression.len() + "{{}}".len() {
                let message = format!(
                    "KFP replaces the whole of {field} by the input {input}, and loses the text around it"
                );
                c.report(
                    Problem::loss(StockCause::InputReplacesText, path.clone(), message)
                        .with_origin(origin.clone()),
                );
            }
            if let Resolved::Unknown(unknown) = value {
                let message = format!(
                    "{field} depends on {}, which is known only at run time",
                    unknown.source
                );
                c.report(Problem::new(Severity::Note, Code::Unresolved, path.clone(), message));
                state = State::HasStandIn;
            }
            return Filled { text: value.to_text().unwrap_or_default(), state, origin };
        }
    };
    c.report(problem.with_origin(origin.clone()));
    Filled { text: text.to_owned(), state: State::Invalid, origin }
}

fn without_inputs(c: &mut Composer, text: &str, path: &FieldPath) -> Filled {
    let reported = c.problems.len();
    let filled = variable_text(c, text, &|| path.clone());
    // Text with braces is no quantity and no image.
    let stage = if path.fields().last() == Some("image") { Stage::Pod } else { Stage::Driver };
    for problem in &mut c.problems[reported..] {
        (problem.severity, problem.stage) = (Severity::Error, Some(stage));
    }
    filled
}

/// A variable's name or value, in which only Argo fills in anything.
pub(crate) fn variable_text(c: &mut Composer, text: &str, path: &dyn Fn() -> FieldPath) -> Filled {
    let mut state = State::Known;
    let text = placeholder::fill(text, Reader::Plain, |expression| {
        let problem = match placeholder::leaked_channel(expression) {
            Some(leak) => Problem::loss(Code::LeakedChannel, path(), format!("the value {leak}")),
            None if expression.starts_with('$') => {
                let message = format!(
                    "KFP fills in no placeholder here, so {{{{{expression}}}}} stays as text"
                );
                Problem::loss(Code::UnfilledPlaceholder, path(), message)
            }
            None => {
                let value = StockValues(c).placeholder(expression).ok()??;
                if state == State::Known {
                    state = State::HasStandIn;
                }
                return value.to_text();
            }
        };
        if state != State::Invalid {
            c.report(problem);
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
    if let (Some((name, bound)), None) = (input, workflow.workspace(task.pipeline)) {
        let message = "this value makes KFP mount the workspace, and the run has none, so the pod never starts";
        let problem = Problem::failure(
            Stage::Pod,
            StockCause::InvalidWorkspace,
            task.call.argument_field(name),
            message,
        );
        c.report(problem.with_origin(
            bound.origin.as_deref().filter(|_| !task.call.passes_constant(name)).cloned(),
        ));
    }
    input.is_some() || task.inputs.artifacts.values().any(|artifact| artifact.is_in_workspace)
}
