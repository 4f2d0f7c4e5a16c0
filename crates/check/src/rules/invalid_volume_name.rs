use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_pipeline::violation::Backing;

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "invalid-volume-name",
    severity: Severity::Error,
    summary: "A secret, config map or claim has a name that no volume can have.",
    why: "KFP names a volume after its object. An object's name may have dots and 253 characters, but a volume's has no\n\
          dots and at most 63. `CreatePVC` puts 36 characters before a suffix, which leaves 27.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_volume(train(), "db.creds", "/creds")
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_volume(train(), "db-creds", "/creds")
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(
    kind: Backing,
    name: &str,
    suffix: Option<&str>,
    problem: &Problem,
) -> Explanation {
    let fault = match name.len() {
        length @ 64.. => format!("has {length} characters, and a volume's name has at most 63"),
        _ => "has a dot, which a volume's name cannot have".to_owned(),
    };
    let or_move = "; or hand a literal name to kfpod's webhook with `kfpod set --via-webhook`";
    let (object, or_move) = match kind {
        Backing::Secret => ("secret", or_move),
        Backing::ConfigMap => ("config map", or_move),
        _ => ("claim", ""),
    };
    let message = match suffix {
        Some(suffix) => format!(
            "KFP names the volume after the claim, whose name, a 36-character id and {suffix:?}, {fault}"
        ),
        None => format!("KFP names the volume after the {object}, but {name:?} {fault}"),
    };
    if problem.origin.as_ref().and_then(python::last_key).as_deref() == Some("pvc_name_suffix") {
        return RULE.says(
            message,
            "give `pvc_name_suffix` of `kubernetes.CreatePVC()` at most 27 characters, and no dot",
        );
    }
    let change = python::change(&problem.path, problem.origin.as_ref());
    RULE.says(message, format!("rename the {object}, and {change}{or_move}"))
}
