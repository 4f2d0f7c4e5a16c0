//! A task's command. The driver hands it to KFP's launcher, which fills it in and starts it.

use std::borrow::Cow;

use kfpod_document::codec;
use kfpod_driver::k8s_openapi::api::core::v1::Container;
use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Resolved};
use kfpod_stock::{Feature, Release, pod};
use kfpod_types::FieldPath;
use serde_json::Value;

use super::{Workflow, sizes};
use crate::compose::Composer;
use crate::compose::executor_input::executor_input;
use crate::walk::Bound;
use crate::{Problem, Stage, StockCause, paths};

/// Gives `main` the launcher's arguments as its command, and the task's command as its arguments.
pub(crate) fn set_command(
    c: &mut Composer,
    workflow: &Workflow,
    main: &mut Container,
    task_config: &Value,
) {
    let (task, release, is_wanted) = (c.task, workflow.release, !c.run.options.without_commands);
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
    const CAUSE: &str = "the container has no command, and KFP never uses the image's entrypoint";
    let (cause, path) = (StockCause::NoCommand, paths::container(c.task.label));
    let problem = match first {
        _ if !c.task.container.command.is_empty() => return,
        None => Problem::failure(Stage::Launcher, cause, path, CAUSE),
        Some(flag) if flag.starts_with('-') => Problem::failure(
            Stage::Launcher,
            cause,
            path,
            format!("{CAUSE}: it tries to run {flag:?}"),
        ),
        Some(word) => {
            Problem::failure(Stage::Launcher, cause, path, format!("{CAUSE}: it runs {word:?}"))
                .only_when("the image has no such program")
        }
    };
    c.report(problem);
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
        let message = format!(
            "KFP evaluates IfPresent only for parameters, so the artifact {name:?} counts as absent"
        );
        c.report(Problem::loss(StockCause::CommandPlaceholder, path(), message));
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
        let message =
            "KFP takes only plain strings inside an IfPresent, and no Concat or other IfPresent";
        c.report(Problem::failure(Stage::Driver, StockCause::CommandPlaceholder, path(), message));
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
        let problem = Problem::loss(
            StockCause::CommandPlaceholder,
            path(),
            format!(
                "KFP {release} does not evaluate this {kind}, so the container gets its JSON text"
            ),
        );
        let is_mended = kind == "IfPresent"
            && !word.contains("$.outputs")
            && !word.contains("\"Concat\"")
            && !word.contains("$.inputs.artifacts");
        c.report(if is_mended {
            problem.due_to(release, Feature::DriverFillsCommand)
        } else {
            problem
        });
    }
    let task = c.task;
    for expression in placeholder::expressions(word) {
        let stays = |reason: &str| {
            format!("{{{{{expression}}}}} reaches the container as text, since {reason}")
        };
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
                task.inputs.artifacts.values().for_each(|artifact| c.meet(&artifact.flaw));
                continue;
            }
            Some((_, Some(bound))) if bound.is_invalid => continue,
            Some((name, Some(bound))) if bound.is_left_out && is_for_driver => {
                let lacks = if bound.value == Resolved::Null {
                    "has no value"
                } else {
                    "takes only a value that the task passes, and not the default,"
                };
                let message =
                    format!("the placeholder for the input {name:?} {lacks} on KFP {release}");
                Problem::failure(
                    Stage::Driver,
                    StockCause::InputLeftOut,
                    task.call.argument_field(name),
                    message,
                )
            }
            Some((name, Some(bound))) if bound.value == Resolved::Null && structure.is_none() => {
                Problem::loss(
                    StockCause::InputLeftOut,
                    task.call.argument_field(name),
                    stays(&format!("the input {name:?} has no value")),
                )
            }
            Some((name, Some(bound))) => {
                check_input(c, release, name, bound, false);
                continue;
            }
            Some((name, None)) if is_for_driver => Problem::failure(
                Stage::Driver,
                Code::BadReference,
                path(),
                format!("the task has no input {name:?}"),
            ),
            Some((name, None)) => Problem::loss(
                Code::UnfilledPlaceholder,
                path(),
                stays(&format!("the task has no input {name:?}")),
            ),
            None => match placeholder::leaked_channel(expression) {
                Some(leak) => {
                    Problem::loss(Code::LeakedChannel, path(), format!("the value {leak}"))
                }
                None if !expression.starts_with("$.") || structure.is_some() => continue,
                None => match unfilled_file(c, expression) {
                    Some(reason) => Problem::loss(Code::UnfilledPlaceholder, path(), stays(reason)),
                    None => continue,
                },
            },
        };
        c.report(problem);
    }
}

/// Why the launcher leaves a placeholder as it is, unless it is for a file that it knows.
fn unfilled_file(c: &mut Composer, expression: &str) -> Option<&'static str> {
    const UNKNOWN: &str = "KFP does not fill it in there";
    let Some((group, (name, attribute))) =
        expression.split_once("['").and_then(|(group, rest)| Some((group, rest.split_once("']")?)))
    else {
        return Some(UNKNOWN);
    };
    let (task, outputs) = (c.task, c.task.call.component.output_definitions.as_ref());
    let exists = match (group, attribute) {
        ("$.inputs.artifacts", ".uri" | ".path") => {
            task.inputs.artifacts.get(name).inspect(|artifact| c.meet(&artifact.flaw)).is_some()
        }
        ("$.outputs.artifacts", ".uri" | ".path") => {
            outputs.is_some_and(|outputs| outputs.artifacts.contains_key(name))
        }
        ("$.outputs.parameters", ".output_file") => {
            outputs.is_some_and(|outputs| outputs.parameters.contains_key(name))
        }
        _ => return Some(UNKNOWN),
    };
    (!exists).then_some("the task has no such artifact or output")
}

/// An input whose value reaches the container, as a part of `{{$}}` or by a placeholder of its own.
fn check_input(c: &mut Composer, release: Release, name: &str, bound: &Bound, is_in_json: bool) {
    c.meet(&bound.flaw);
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
        let input = input.trim_start_matches("pipelinechannel--");
        let message = format!(
            "KFP puts {input:?} into this f-string without escaping its quotes or line ends, so the component cannot read its inputs"
        );
        c.report(Problem::failure(
            Stage::Launcher,
            StockCause::FormatString,
            path.clone(),
            message,
        ));
    } else if !release.has(feature) {
        let message = format!(
            "KFP {release} fills in placeholders in random order, so in some runs this f-string keeps its placeholder"
        );
        c.report(
            Problem::loss(StockCause::FormatString, path.clone(), message).due_to(release, feature),
        );
    }
}
