use kfpod_driver::Severity;

use crate::answer::{Answer, Lookup, Refusal};
use crate::rule::{Definition, Detect};

pub(super) static RULE: Definition = Definition {
    name: "cluster-not-asked",
    severity: Severity::Warning,
    summary: "With `--cluster`: something could not be looked up or tried.",
    why: "Your account may not read the object or create pods, which says nothing of the run's own account. Or a quota\n\
          wants a resource whose value is known only at run time. With `--deny-warnings`, such a check does not pass.",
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
        Answer::Refused { dry_run, refusal: Refusal::NotPermitted } => {
            let kind = if dry_run.is_claim() { "claim" } else { "pod" };
            (
                format!(
                    "no {kind} was tried: you may not create {kind}s in the namespace {namespace}"
                ),
                format!("a dry run needs the permission to create {kind}s"),
            )
        }
        Answer::Unread(unread) => (unread.to_string(), unread.help()),
        Answer::Refused { dry_run, refusal: Refusal::Other(reason) }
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
