use kfpod_driver::Severity;
use kfpod_pipeline::{Problem, StockCause};

use super::{Definition, Detect};
use crate::python;

pub(super) const RULE: Definition = Definition {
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
    detect: Detect::Problem(help),
};

fn help(problem: &Problem) -> Option<String> {
    (problem.cause == StockCause::VolumeName.into()).then_some(())?;
    if problem.origin.as_ref().and_then(python::last_key).as_deref() == Some("pvc_name_suffix") {
        return Some(
            "give `pvc_name_suffix` of `kubernetes.CreatePVC()` at most 27 characters, and no dot"
                .to_owned(),
        );
    }
    let or_move = "; or hand a literal name to kfpod's webhook with `kfpod set --via-webhook`";
    let (object, or_move) = match problem.short_path().fields().next() {
        Some("secretAsVolume") => ("secret", or_move),
        Some("configMapAsVolume") => ("config map", or_move),
        _ => ("claim", ""),
    };
    Some(format!("rename the {object}, and {}{or_move}", python::fix(problem)))
}
