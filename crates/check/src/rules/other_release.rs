use kfpod_driver::Severity;

use crate::answer::Answer;
use crate::release_names::named;
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "other-release",
    severity: Severity::Warning,
    summary: "With `--cluster`: the cluster runs another release of KFP than the stated one.",
    why: "The findings are for the stated release, so they may not hold on this cluster. Before an upgrade that is what you\n\
          want, and `--allow other-release` leaves the warning out.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train()

# With kfpod.toml: backend = "2.16.1"
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train()

# With kfpod.toml: backend = "2.17.0"
"#,
    detect: Detect::Answer(explain),
};

fn explain(answer: &Answer, _: &str) -> Option<(String, String)> {
    let Answer::OtherRelease { stated, found } = answer else { return None };
    Some((
        format!("this check is for {}, and the cluster runs {}", named(stated), named(&[*found])),
        format!(
            "state {} as `backend` in the settings or with `--backend`; to check for an upgrade, add `--allow other-release`",
            found.name()
        ),
    ))
}
