//! A task's command. The driver hands it to KFP's launcher, which fills it in and starts it.

use std::borrow::Cow;

use kfpod_document::codec;
use kfpod_driver::k8s_openapi::api::core::v1::Container;
use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Resolved};
use kfpod_spec::paths;
use kfpod_stock::{Feature, Release, pod};
use kfpod_types::FieldPath;
use serde_json::Value;

use super::{Workflow, sizes};
use crate::compose::Composer;
use crate::compose::executor_input::executor_input;
use crate::violation::{ChangedValue, MissingValue, Placeholder};
use crate::walk::Bound;
use crate::{Problem, Stage, Violation, When};

/// Gives `main` the launcher's arguments as its command, and the task's command as its arguments.
pub(crate) fn set_command(
    c: &mut Composer,
    workflow: &Workflow,
    main: &mut Container,
    task_config: &Value,
) {
    let (task, release, is_wanted) = (c.task, workflow.release, c.run.with_commands);
    let mut words = Vec::new();
    for (field, written) in [("command", &task.container.command), ("args", &task.container.args)] {
        for (index, word) in written.iter().enumerate() {
            let path = || paths::container(task.label).field(field).index(index);
            let is_for_driver =
                release.has(Feature::DriverFillsCommand) && !word.contains("$.outputs");
            for word in if is_for_driver { if_present(c, word, &path) } else { vec![word.into()] } {
                check_word(c, release, &word, is_for_driver, &path);
                words.push(if is_for_driver && is_wanted {
                    with_inputs(c, &word).into()
                } else {
                    word
                });
            }
        }
    }
    sizes::check_inputs(task, release).into_iter().for_each(|problem| c.report(problem));
    check_program(c, words.first().map(AsRef::as_ref));
    if is_wanted {
        let (input, component) = (
            executor_input(c, task_config).to_string(),
            codec::to_json(task.call.component).unwrap_or_default().to_string(),
        );
        c.budget.spend_on_filling(&input);
        let flags = [
            "--pipeline_name",
            task.pipeline.name(),
            "--run_id",
            pod::ID_STAND_IN,
            "--executor_input",
            &input,
            "--component_spec",
            &component,
            "--",
        ];
        main.command = Some(flags.map(str::to_owned).into());
        main.args = Some(words.into_iter().map(Cow::into_owned).collect());
    }
}

/// The launcher takes the place of the image's entrypoint, and runs the first word that it gets.
fn check_program(c: &mut Composer, first: Option<&str>) {
    if c.task.container.command.is_empty() {
        let violation = Violation::NoCommand(first.map(str::to_owned));
        let problem = Problem::failure(Stage::Launcher, violation, paths::container(c.task.label));
        let may_exist = first.is_some_and(|word| !word.starts_with('-'));
        c.report(if may_exist { problem.only_when(When::ProgramIsMissing) } else { problem });
    }
}

/// The words that the driver makes of an `IfPresent`. Any other word stays one.
fn if_present<'w>(
    c: &mut Composer,
    word: &'w str,
    path: &dyn Fn() -> FieldPath,
) -> Vec<Cow<'w, str>> {
    let choice = word
        .trim_start()
        .starts_with(r#"{"IfPresent":"#)
        .then(|| serde_json::from_str::<Value>(word).ok())
        .flatten();
    let Some(choice) = choice.as_ref().map(|word| &word["IfPresent"]) else {
        return vec![word.into()];
    };
    let name = choice["InputName"].as_str().unwrap_or_default();
    if c.task.inputs.artifacts.contains_key(name) {
        c.report(Problem::loss(ChangedValue::IfPresentArtifact(name.to_owned()), path()));
    }
    let is_present = c
        .task
        .inputs
        .parameters
        .get(name)
        .is_some_and(|bound| !bound.is_left_out && bound.value != Resolved::Null);
    let branch = &choice[if is_present { "Then" } else { "Else" }];
    let items = branch.as_array().map_or(std::slice::from_ref(branch), Vec::as_slice);
    let words = items
        .iter()
        .filter(|item| !item.is_null())
        .map(|item| Some(item.as_str()?.to_owned().into()));
    words.collect::<Option<_>>().unwrap_or_else(|| {
        c.report(Problem::failure(Stage::Driver, ChangedValue::IfPresentNested, path()));
        Vec::new()
    })
}

fn with_inputs(c: &mut Composer, word: &str) -> String {
    let filled = placeholder::fill(word, Reader::Plain, |expression| {
        let value = c.task.own_input(placeholder::input_name(expression)?).ok()?;
        c.used(value);
        value.to_text().filter(|text| c.budget.spend_on_filling(text))
    });
    filled.into_owned()
}

fn check_word(
    c: &mut Composer,
    release: Release,
    word: &str,
    is_for_driver: bool,
    path: &dyn Fn() -> FieldPath,
) {
    let structure = word.strip_prefix("{\"").and_then(|rest| {
        ["Concat", "IfPresent"]
            .into_iter()
            .find(|kind| rest.strip_prefix(kind).is_some_and(|rest| rest.starts_with("\":")))
    });
    if let Some(kind) = structure {
        let problem = Problem::loss(ChangedValue::NotEvaluated(kind), path());
        let is_fixed = kind == "IfPresent"
            && !word.contains("$.outputs")
            && !word.contains("\"Concat\"")
            && !word.contains("$.inputs.artifacts");
        c.report(if is_fixed {
            problem.due_to(release, Feature::DriverFillsCommand)
        } else {
            problem
        });
    }
    let task = c.task;
    for expression in placeholder::expressions(word) {
        let text = || expression.to_owned();
        let problem = match placeholder::input_name(expression)
            .map(|name| (name, task.inputs.parameters.get(name)))
        {
            None if expression == "$" => {
                let declared = task
                    .inputs
                    .parameters
                    .iter()
                    .filter(|(name, _)| task.call.input(name).is_some());
                declared.for_each(|(name, bound)| check_input(c, release, name, bound, true));
                task.inputs
                    .artifacts
                    .values()
                    .for_each(|artifact| c.report_deferred(&artifact.deferred));
                continue;
            }
            Some((_, Some(bound))) if bound.is_invalid => continue,
            Some((name, Some(bound)))
                if bound.is_left_out
                    && is_for_driver
                    && (bound.value == Resolved::Null
                        || release.has(Feature::CommandLosesDefaults)) =>
            {
                let missing = MissingValue::NotPassedToCommand(
                    name.to_owned(),
                    bound.value != Resolved::Null,
                );
                let feature =
                    (bound.value != Resolved::Null).then_some(Feature::CommandLosesDefaults);
                Problem::failure(Stage::Driver, missing, task.call.argument_field(name))
                    .due_to(release, feature)
            }
            Some((name, Some(bound))) if bound.value == Resolved::Null && structure.is_none() => {
                let missing = MissingValue::NoneInCommand(name.to_owned(), text());
                Problem::loss(missing, task.call.argument_field(name))
            }
            Some((name, Some(bound))) => {
                check_input(c, release, name, bound, false);
                continue;
            }
            Some((name, None)) if is_for_driver => Problem::error(
                Code::BadReference,
                path(),
                format!("the task has no input {name:?}"),
            ),
            Some((name, None)) => {
                Problem::loss(Placeholder::NoSuchInput(text(), name.to_owned()), path())
            }
            None if placeholder::leaked_channel(expression).is_some() => {
                Problem::loss(Placeholder::Leaked(text()), path())
            }
            None if !expression.starts_with("$.") || structure.is_some() => continue,
            None => match unfilled_file(c, expression) {
                Some(unfilled) => Problem::loss(unfilled, path()),
                None => continue,
            },
        };
        c.report(problem);
    }
}

/// Why the launcher leaves a placeholder as it is, unless it is for a file that it knows.
fn unfilled_file(c: &mut Composer, expression: &str) -> Option<Placeholder> {
    let unknown = || Placeholder::InCommand(expression.to_owned());
    let Some((group, (name, attribute))) =
        expression.split_once("['").and_then(|(group, rest)| Some((group, rest.split_once("']")?)))
    else {
        return Some(unknown());
    };
    let (task, outputs) = (c.task, c.task.call.component.output_definitions.as_ref());
    let exists = match (group, attribute) {
        ("$.inputs.artifacts", ".uri" | ".path") => task
            .inputs
            .artifacts
            .get(name)
            .inspect(|artifact| c.report_deferred(&artifact.deferred))
            .is_some(),
        ("$.outputs.artifacts", ".uri" | ".path") => {
            outputs.is_some_and(|outputs| outputs.artifacts.contains_key(name))
        }
        ("$.outputs.parameters", ".output_file") => {
            outputs.is_some_and(|outputs| outputs.parameters.contains_key(name))
        }
        _ => return Some(unknown()),
    };
    (!exists).then(|| Placeholder::NoSuchFile(expression.to_owned()))
}

/// An input whose value reaches the container, as a part of `{{$}}` or by a placeholder of its own.
fn check_input(c: &mut Composer, release: Release, name: &str, bound: &Bound, is_in_json: bool) {
    c.report_deferred(&bound.deferred);
    let task = c.task;
    let Some(path) = bound
        .origin
        .as_deref()
        .filter(|_| task.call.passes_constant(name) && !bound.formatted_from.is_empty())
    else {
        return;
    };
    // The launcher fills an f-string in after it has written the JSON that holds it.
    let breaks_json = |input: &&String| match task.own_input(input) {
        Ok(value @ Resolved::Value(_)) => value.to_text().is_some_and(|text| {
            text.contains(|character: char| character == '"' || character < ' ')
        }),
        _ => false,
    };
    let feature =
        if is_in_json { Feature::FormatStringsInPython } else { Feature::DriverFillsCommand };
    if let Some(input) = bound.formatted_from.iter().find(breaks_json).filter(|_| is_in_json) {
        let changed = ChangedValue::FormatStringUnescaped(input.clone());
        c.report(Problem::failure(Stage::Launcher, changed, path.clone()));
    } else if !release.has(feature) {
        c.report(
            Problem::loss(ChangedValue::FormatStringOrder, path.clone()).due_to(release, feature),
        );
    }
}
