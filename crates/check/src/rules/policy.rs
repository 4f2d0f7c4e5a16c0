use kfpod_driver::Severity;
use kfpod_pipeline::Problem;
use kfpod_policy::{InputField, Kind, Violation};

use crate::python;
use crate::rule::{Definition, Detect, Explanation};

pub(super) static RULE: Definition = Definition {
    name: "policy",
    severity: Severity::Error,
    summary: "A pod breaks a rule of the site policy that `--policy` names.",
    why: "The finding is called `policy/NAME` after that rule, has the rule's severity, and shows the rule's line. The\n\
          webhook denies the pod on an error. A value that is known only at run time gets a note. The example is for a\n\
          rule with `forbid: {secrets: [prod-*]}`.",
    backend: None,
    bad: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "prod-lake", {"token": "TOKEN"})
"#,
    good: r#"
@dsl.pipeline
def pipeline():
    kubernetes.use_secret_as_env(train(), "dev-lake", {"token": "TOKEN"})
"#,
    detect: Detect::Violation,
};

pub(super) fn explain(violation: &Violation, problem: &Problem) -> Explanation {
    let InputField::Policy(field) = &violation.source else {
        return super::denied_by_webhook::of_extras(violation);
    };
    let help = match (violation.kind, field.fields().last().unwrap_or_default()) {
        (Kind::Unchecked | Kind::LeftOut, _) => {
            "to check it now, give the namespace with `-n`, or a value with `-p` or `--task-output`"
        }
        (Kind::ClaimedException, _) => {
            "remove the label unless the operator agreed to it; an exception by namespace is one that no author can claim"
        }
        (_, "storageClasses") => {
            "name a storage class that the rule allows, or ask the operator for an exception"
        }
        _ if problem.task.is_none() && problem.path.fields().any(|field| field == "workspace") => {
            "change the workspace's `pvcSpecPatch`, or ask the operator for an exception"
        }
        _ if problem.task.is_none() => {
            "no pipeline can change this pod, so the policy has to: give it the value in a rule for this role"
        }
        (Kind::Setting, _) => {
            "change the task's own setting so that it agrees with the policy's, or ask the operator for an exception"
        }
        (_, "labels") => "call `kubernetes.add_pod_label()` on the task",
        (_, "annotations") => "call `kubernetes.add_pod_annotation()` on the task",
        (_, "limits") => {
            "call `set_memory_limit()`, `set_cpu_limit()` or `set_accelerator_limit()` on the task, or `kfpod.set_resource()` for another resource"
        }
        (_, "requests") => {
            "call `set_memory_request()` or `set_cpu_request()` on the task, or `kfpod.set_resource()` for another resource"
        }
        (_, "deadline") => "call `kubernetes.set_timeout()` on the task",
        _ => return RULE.says(&violation.message, python::fix(problem)),
    };
    RULE.says(&violation.message, help)
}
