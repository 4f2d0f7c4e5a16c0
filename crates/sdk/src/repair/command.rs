//! KFP gives a container `Concat`, and often `IfPresent`, as JSON text. The first is only a join, and
//! the second can be decided in the file when its input is there in every run or in none.

use kfpod_spec::Word;
use kfpod_stock::Feature;
use kfpod_types::ml_pipelines::task_inputs_spec::input_artifact_spec::Kind as Artifact;

use super::draft::{Draft, TaskId};
use super::texts::words;

pub(super) fn repair(draft: &mut Draft) {
    for task in 0..draft.tasks.len() {
        let (Some(label), Some(container)) = (draft.own_executor(task), draft.container(task))
        else {
            continue;
        };
        if words(container).all(|word| !Word::is_structured(word)) {
            continue;
        }
        let rewritten = |words: &[String]| {
            words.iter().flat_map(|word| rewrite(draft, task, word)).collect::<Vec<_>>()
        };
        let (command, args) = (rewritten(&container.command), rewritten(&container.args));
        if (&command, &args) != (&container.command, &container.args)
            && let Some(container) = draft.containers.get_mut(label).map(|own| own.to_mut())
        {
            (container.command, container.args) = (command, args);
            draft.report(task, "its command has plain words in the place of Concat and IfPresent");
        }
    }
}

fn rewrite(draft: &Draft, task: TaskId, text: &str) -> Vec<String> {
    let word = Word::read(text);
    let is_evaluated = match &word {
        Word::IfPresent { input, then, otherwise } => {
            let is_flat = then.iter().chain(otherwise).all(|word| matches!(word, Word::Text(_)));
            let is_parameter = draft.input(draft.tasks[task].callee, input).is_some();
            is_flat
                && is_parameter
                && !text.contains("$.outputs")
                && !draft.lacks(Feature::DriverFillsCommand)
        }
        _ => false,
    };
    let words = word.expand(&mut |input| is_present(draft, task, input)).filter(|_| !is_evaluated);
    words.unwrap_or_else(|| vec![text.to_owned()])
}

/// `None` if runs can differ.
fn is_present(draft: &Draft, id: TaskId, name: &str) -> Option<bool> {
    let task = &draft.tasks[id];
    if let Some(artifact) = task.spec.inputs.as_ref().and_then(|inputs| inputs.artifacts.get(name))
    {
        return matches!(artifact.kind, Some(Artifact::TaskOutputArtifact(_))).then_some(true);
    }
    let has_default =
        draft.input(task.callee, name).is_some_and(|input| input.default_value.is_some());
    match task.argument(name) {
        None => Some(has_default),
        Some(value) => (value.parameter_expression_selector.is_empty()
            && !draft.may_be_none(task.dag, value))
        .then_some(true),
    }
}
