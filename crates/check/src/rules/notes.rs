//! Rules whose findings are no faults.

super::rules! { NOTES, Note:
    RUN_TIME_VALUE {
        name: "run-time-value",
        summary: "A setting could not be judged, because its value is known only at run time.",
        why: "The value is a task's output, a required input, or a fact of the run. Give an example with `-p` or\n\
              `--task-output` to have it judged.",
        bad: r#"def pipeline(secret: str):"#,
        good: r#"def pipeline(secret: str = "lake-login"):"#,
    }
    ALTERNATIVE_AFFINITY_TERMS {
        name: "alternative-affinity-terms",
        summary: "A task has several required affinity terms, and a node needs to match only one.",
        why: "Each call adds an alternative. Tests that must all hold go in one call.",
        bad: "kubernetes.add_node_affinity(task, [in_zone_a])\nkubernetes.add_node_affinity(task, [has_gpu])",
        good: "kubernetes.add_node_affinity(task, [in_zone_a, has_gpu])",
    }
}
