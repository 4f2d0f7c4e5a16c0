//! Finds a cause in the author's pipeline.

use kfpod_spec::{Spec, paths};
use kfpod_types::FieldPath;
use serde_json::Value;

use crate::cause::{Cause, CauseKind};
use crate::log::Frame;

impl Cause {
    /// The field of the pipeline that the cause is about. For an exception it is the component's
    /// command, and the number says how many lines below the function's `def` it was raised.
    pub fn field_in(&self, pipeline: &Spec) -> Option<(FieldPath, Option<usize>)> {
        let task = self.tasks.first()?.without_iterations();
        let outline = pipeline.outline().ok()?;
        let label = outline.iter().find(|own| own.path == task)?.executor;
        let container = paths::container(label);
        let below = self
            .frame
            .as_ref()
            .and_then(|frame| lines_below_def(frame, &pipeline.find(&container)?.to_json()));
        Some(match (below, self.cause) {
            (Some(_), _) => (container.field("command"), below),
            (None, CauseKind::Image) => (container.field("image"), None),
            (None, _) => (paths::executor(label), None),
        })
    }
}

/// `None` if the frame is outside the function, or the code there is not what ran.
fn lines_below_def(frame: &Frame, container: &Value) -> Option<usize> {
    let words =
        |key: &str| container[key].as_array().into_iter().flatten().filter_map(Value::as_str);
    let function = words("args").skip_while(|word| *word != "--function_to_execute").nth(1)?;
    let def = format!("def {function}(");
    let is_def = |line: &str| line.strip_prefix("async ").unwrap_or(line).starts_with(&def);
    let (source, start) =
        words("command").find_map(|word| Some((word, word.lines().position(is_def)?)))?;
    let index = frame.line.checked_sub(1)?;
    let written = source.lines().nth(index)?.trim();
    // A masked credential matches anything.
    let is_same =
        |code: &String| written.starts_with(code.split("********").next().unwrap_or(code));
    index.checked_sub(start).filter(|_| frame.code.as_ref().is_none_or(is_same))
}
