use kfpod_driver::Severity;

use crate::answer::{Answer, Lookup};
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "cluster-not-asked",
    severity: Severity::Note,
    summary: "With `--cluster`: something could not be looked up or tried.",
    why: "Your account may not read the object or create pods, which says nothing of the run's own account. Or a quota\n\
          wants a resource whose value is known only at run time.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    train()

# With an account that may only read: kfpod check pipeline.yaml --cluster --context viewer
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    train()

# With an account that may create pods: kfpod check pipeline.yaml --cluster --context developer
"#,
    detect: Detect::Answer(explain),
};

fn explain(answer: &Answer, namespace: &str) -> Option<(String, String)> {
    Some(match answer {
        // RBAC and admission both answer "Forbidden", and only the words tell them apart.
        Answer::Refused { reason, .. } if reason.contains("cannot create resource") => (
            format!("no pod was tried: you may not create pods in the namespace {namespace}"),
            "a dry run needs the permission to create pods".to_owned(),
        ),
        Answer::Refused { dry_run, reason }
            if dry_run.has_unknown_values && reason.contains("must specify") =>
        {
            (
                format!("a pod with unknown values is refused, perhaps for lack of them: {reason}"),
                "give the values that are known only at run time with `-p` or `--task-output`"
                    .to_owned(),
            )
        }
        Answer::Object { reference, lookup: Lookup::Forbidden } => {
            let (kind, holder) =
                (reference.kind, super::missing_object::holder(reference.kind, namespace));
            (
                format!(
                    "you may not read the {kind} {:?}, so it is not known whether {holder} has it",
                    reference.name
                ),
                format!("ask for the permission to get that {kind}"),
            )
        }
        _ => return None,
    })
}
