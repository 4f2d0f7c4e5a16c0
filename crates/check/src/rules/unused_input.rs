use std::cell::RefCell;
use std::collections::BTreeSet;

use kfpod_driver::Severity;
use kfpod_driver::placeholder::{expressions, leaked_channel};
use kfpod_pipeline::Pipeline;
use kfpod_spec::paths;

use crate::rule::{Definition, Detect, Hit};

pub(super) static RULE: Definition = Definition {
    name: "unused-input",
    severity: Severity::Note,
    summary: "Nothing uses an input of the pipeline.",
    why: "Whoever starts a run can set it, and nothing changes. Often a task was meant to get it, and runs with its own default.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline(data: str = "2024"):
    train()
"#,
    good: r#"
@dsl.pipeline
def pipeline(data: str = "2024"):
    train(data=data)
"#,
    detect: Detect::Once(find),
};

fn find(pipeline: &Pipeline) -> Vec<Hit> {
    let inputs = pipeline.root().input_definitions.iter().flat_map(|it| it.parameters.keys());
    let unused: RefCell<BTreeSet<&str>> =
        RefCell::new(inputs.map(String::as_str).filter(|_| pipeline.dag(None).is_some()).collect());
    let parts = [paths::component(None).field("dag"), paths::kubernetes(), paths::executors()];
    for part in parts {
        let is_in_container = part == paths::executors();
        if unused.borrow().is_empty() {
            break;
        }
        pipeline.find_scalars(&part, |value, text| {
            let mut unused = unused.borrow_mut();
            value?;
            // A container's own inputs and code may have the same name.
            if is_in_container && !expressions(text).any(|own| leaked_channel(own).is_some()) {
                return None;
            }
            unused.remove(text);
            // A placeholder, a condition or a leaked channel has the name among other text.
            if text.contains(['{', '[']) {
                for word in text.split(|c: char| !c.is_alphanumeric() && c != '_') {
                    unused.remove(word);
                }
            }
            None::<()>
        });
    }
    let hits = unused.into_inner().into_iter().map(|name| Hit {
        path: paths::input(None, name),
        origin: None,
        message: format!("nothing uses the input `{name}`"),
        help: "pass it to the task that needs it, or remove it".into(),
    });
    hits.collect()
}
