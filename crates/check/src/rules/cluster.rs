//! Rules that need a cluster to ask. The cluster crate reports them.

use kfpod_driver::Severity;

use super::{About, Rule};

pub(super) const CLUSTER: &[Rule] = &[
    Rule::REFUSED_BY_CLUSTER,
    Rule::MISSING_OBJECT,
    Rule::MISSING_PULL_SECRET,
    Rule::CLUSTER_NOT_ASKED,
];

#[doc(hidden)]
impl Rule {
    /// A dry run of the pod is refused.
    pub const REFUSED_BY_CLUSTER: Self = Self(&About {
        name: "refused-by-cluster",
        severity: Severity::Error,
        summary: "With `--cluster`: the namespace refuses a dry run of the task's pod.",
        why: "Pod Security, a quota, a limit range or a webhook turns the pod away. A quota is judged by what is\n\
              in use at the time of the check.",
        bad: r#"task.set_cpu_limit("64")  # where a limit range allows 16"#,
        good: r#"task.set_cpu_limit("16")"#,
    });

    /// An object or a key that the task needs does not exist.
    pub const MISSING_OBJECT: Self = Self(&About {
        name: "missing-object",
        severity: Severity::Error,
        summary: "With `--cluster`: a secret, config map, key, claim, storage class or claim template does not exist.",
        why: "The pod is admitted, and then waits for ever. Optional objects, and claims that the pipeline makes,\n\
              are not looked for.",
        bad: r#"kubernetes.use_secret_as_env(task, "lake-logn", {"token": "TOKEN"})"#,
        good: r#"kubernetes.use_secret_as_env(task, "lake-login", {"token": "TOKEN"})"#,
    });

    /// A pull secret does not exist.
    pub const MISSING_PULL_SECRET: Self = Self(&About {
        name: "missing-pull-secret",
        severity: Severity::Warning,
        summary: "With `--cluster`: a pull secret does not exist.",
        why: "The kubelet pulls without it, which works only for an image that needs no credentials.",
        bad: r#"kubernetes.set_image_pull_secrets(task, "regcred")  # one secret for each letter"#,
        good: r#"kubernetes.set_image_pull_secrets(task, ["regcred"])"#,
    });

    /// The cluster would not, or could not, answer.
    pub const CLUSTER_NOT_ASKED: Self = Self(&About {
        name: "cluster-not-asked",
        severity: Severity::Note,
        summary: "With `--cluster`: something could not be looked up or tried.",
        why: "Your account may not read the object or create pods, which says nothing of the run's own account. Or\n\
              a quota wants a resource whose value is known only at run time.",
        bad: "# kfpod check pipeline.yaml --cluster --context viewer",
        good: "# kfpod check pipeline.yaml --cluster --context developer",
    });
}
