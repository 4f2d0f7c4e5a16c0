use kfpod_driver::Severity;
use kfpod_pipeline::{Cause, Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
    name: "unsupported-field",
    severity: Severity::Error,
    summary: "The backend refuses a file or a config that has a field it does not know.",
    why: "A new SDK writes new fields even for old calls: a literal name goes to `secretNameParameter` too, and `optional:\n\
          false` is always there. Only 2.4.1 and 2.5.0 skip such fields in a config.",
    backend: Some("2.3.0"),
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "lake", {"token": "TOKEN"})
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "lake", {"token": "TOKEN"})

# Then run: kfpod set pipeline.yaml --backend 2.3.0 --in-place
"#,
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    problem.stage.and(avoid_field(problem))
}

/// How to do without a field that the release lacks.
pub(super) fn avoid_field(problem: &Problem) -> Option<String> {
    const DOWNGRADE: &str =
        "run `kfpod set --in-place` on the compiled file, with the same `--backend`";
    let Cause::Stock(cause) = problem.cause else { return None };
    Some(match (cause, problem.fixed_in, problem.path.fields().last()) {
        (StockCause::UnknownField, ..) => "no function of the SDK writes it: correct its spelling or remove it".to_owned(),
        (StockCause::NewerSpelling, ..) => DOWNGRADE.to_owned(),
        (StockCause::UnsupportedField, None, Some("enabledSharedMemory")) => r#"use `kubernetes.empty_dir_mount(task, "shm", "/dev/shm", medium="Memory")`"#.to_owned(),
        (StockCause::UnsupportedField, None, Some("podAffinity")) => "no release applies it: hand it to the webhook with `kfpod set --via-webhook`, or remove it".to_owned(),
        (StockCause::UnsupportedField, _, Some(field)) if field.ends_with("NameParameter") => format!("give {} a literal, and {DOWNGRADE}", python::source_of(&problem.path)),
        (StockCause::UnsupportedField, ..) => format!("do without {}", python::source_of(&problem.path)),
        _ => return None,
    })
}
