//! Finds a cause in the author's pipeline.

use kfpod_component::Component;
use kfpod_spec::{Spec, paths};
use kfpod_types::FieldPath;

use crate::cause::{Cause, CauseKind};
use crate::log::Frame;
use crate::secrets::MASK;

impl Cause {
    /// The field of the pipeline that the cause is about. For an exception it is the component's
    /// command, and the number says how many lines below the function's `def` it was raised.
    pub fn field_in(&self, pipeline: &Spec) -> Option<(FieldPath, Option<usize>)> {
        let task = self.tasks.first()?.without_iterations();
        let outline = pipeline.outline().ok()?;
        let task = outline.iter().find(|own| own.path == task)?;
        let (label, own) = (task.executor, task.container);
        let (container, component) =
            (paths::container(label), Component::of(&own.image, &own.command, &own.args));
        let below = self.frame.as_ref().and_then(|frame| lines_below_def(frame, component?));
        Some(match (below, self.cause) {
            (Some(_), _) => (container.field("command"), below),
            (None, CauseKind::Image) => (container.field("image"), None),
            (None, _) => (paths::executor(label), None),
        })
    }

    /// The line of a Python text that raised the exception, from 1, found without the SDK. `None`
    /// unless exactly one line in a function of that name has the traceback's code.
    pub fn line_in(&self, python: &str) -> Option<usize> {
        let Frame { function: Some(function), code: Some(code), .. } = self.frame.as_ref()? else {
            return None;
        };
        let (mut found, mut def_indent) = (Vec::new(), None);
        for (index, line) in python.lines().enumerate() {
            let written = line.trim();
            let indent = line.len() - line.trim_start().len();
            // A signature can close, and a comment can stand, as far left as the `def`.
            let is_outside = !written.is_empty() && !written.starts_with([')', '#']);
            def_indent = def_indent.filter(|own| indent > *own || !is_outside);
            def_indent = def_indent.or(is_def_of(function, written).then_some(indent));
            if def_indent.is_some() && is_code_of(code, written) {
                found.push(index + 1);
            }
        }
        <[usize; 1]>::try_from(found).ok().map(|[line]| line)
    }
}

fn is_def_of(function: &str, line: &str) -> bool {
    line.strip_prefix("async ").unwrap_or(line).starts_with(&format!("def {function}("))
}

/// Whether a traceback's code is this line. A masked credential matches anything.
fn is_code_of(code: &str, written: &str) -> bool {
    written.starts_with(code.split(MASK).next().unwrap_or(code))
}

/// `None` if the frame is outside the function, or the code there is not what ran.
fn lines_below_def(frame: &Frame, component: Component) -> Option<usize> {
    let source = component.source()?;
    let start = source.lines().position(|line| is_def_of(component.function(), line))?;
    let index = frame.line.checked_sub(1)?;
    let written = source.lines().nth(index)?.trim();
    let is_same = |code: &String| is_code_of(code, written);
    index.checked_sub(start).filter(|_| frame.code.as_ref().is_none_or(is_same))
}
