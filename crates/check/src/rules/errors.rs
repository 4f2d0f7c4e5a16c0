//! Rules whose findings make a task fail.

super::rules! { ERRORS, Error:
    INVALID_SETTING {
        name: "invalid-setting",
        summary: "KFP's driver or the API server refuses a value.",
        why: "The SDK passes most strings through unread. The task fails when its turn comes, which can be hours\n\
              into the run. Argo's variables, such as `{{workflow.uid}}`, are filled in before a value is judged.",
        bad: r#"kubernetes.add_pod_label(task, "owner", "vision team")"#,
        good: r#"kubernetes.add_pod_label(task, "owner", "vision-team")"#,
    }
    INVALID_RESOURCES {
        name: "invalid-resources",
        summary: "A request, a limit or an accelerator is refused.",
        why: "A request cannot be above its limit. An accelerator needs a name with a domain, and a whole count.\n\
              KFP reads only string inputs into a resource: a number arrives as an empty string.",
        bad: r#"task.set_accelerator_type("NVIDIA_TESLA_T4")"#,
        good: r#"task.set_accelerator_type("nvidia.com/gpu")"#,
    }
    INVALID_VOLUME_NAME {
        name: "invalid-volume-name",
        summary: "A secret, config map or claim has a name that no volume can have.",
        why: "KFP names a volume after its object. An object's name may have dots and 253 characters, but a\n\
              volume's has no dots and at most 63. `CreatePVC` puts 36 characters before a suffix, which leaves 27.",
        bad: r#"kubernetes.use_secret_as_volume(task, "db.creds", "/creds")"#,
        good: r#"kubernetes.use_secret_as_volume(task, "db-creds", "/creds")"#,
    }
    NAME_COLLISION {
        name: "name-collision",
        summary: "Two things of one name merge into something that the API server refuses.",
        why: "KFP merges a task's settings into its own pod by name. A secret and a config map of one name become\n\
              one volume with two sources, and a variable that is set in two ways gets both. KFP's own containers\n\
              and volumes, such as `wait` and `s3-scratch`, take part too.",
        bad: r#"kubernetes.use_secret_as_volume(task, "app", "/secret")
kubernetes.use_config_map_as_volume(task, "app", "/config")"#,
        good: r#"kubernetes.use_secret_as_volume(task, "app-secret", "/secret")
kubernetes.use_config_map_as_volume(task, "app", "/config")"#,
    }
    BAD_REFERENCE {
        name: "bad-reference",
        summary: "A task names an input, an output or a volume that does not exist.",
        why: "A task sees only the inputs of the DAG that encloses it. The SDK does not forward a loop item's field\n\
              to a setting, or a resource's input into a loop. An inner pipeline gets its arguments in every case.",
        bad: r#"with dsl.ParallelFor(sites) as site:
    kubernetes.mount_pvc(train(), site.disk, "/data")"#,
        good: r#"@dsl.pipeline
def train_on(disk: str):
    kubernetes.mount_pvc(train(), disk, "/data")

with dsl.ParallelFor(sites) as site:
    train_on(disk=site.disk)"#,
    }
    NONE_REFUSED {
        name: "none-refused",
        summary: "None reaches a place where the backend refuses it.",
        why: "A claim always needs a name. Before 2.15.0, no setting takes None. And the SDK makes an optional input\n\
              a required one inside a loop, a condition or an exit handler, so a run that leaves it out fails there.",
        bad: r#"def pipeline(tolerations: Optional[list] = None):
    with dsl.ParallelFor([1, 2]):
        kubernetes.add_toleration_json(train(), tolerations)"#,
        good: r#"def pipeline(tolerations: list = []):
    with dsl.ParallelFor([1, 2]):
        kubernetes.add_toleration_json(train(), tolerations)"#,
    }
    UNSUPPORTED_FIELD {
        name: "unsupported-field",
        summary: "The backend refuses a config that has a field it does not know.",
        why: "A new SDK writes new fields even for old calls: a literal name goes to `secretNameParameter` too, and\n\
              `optional: false` is always there. Only 2.4.1 and 2.5.0 skip such fields.",
        bad: r#"kubernetes.use_secret_as_env(task, "lake", {"token": "TOKEN"})  # for KFP 2.3.0"#,
        good: "# Keep the call, and rewrite the compiled file for that release:\n\
               #   kfpod set pipeline.yaml --backend 2.3.0 --in-place",
    }
    INVALID_CLAIM {
        name: "invalid-claim",
        summary: "The claim of a `CreatePVC` task or of the workspace cannot be made.",
        why: "The claim needs a valid name, a size above zero and known access modes. It takes a name or a suffix,\n\
              and not both.",
        bad: r#"kubernetes.CreatePVC(pvc_name="data", access_modes=["RWO"], size="5GB")"#,
        good: r#"kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteOnce"], size="5Gi")"#,
    }
    ARTIFACT_LOOP {
        name: "artifact-loop",
        summary: "A loop runs over a list of artifacts.",
        why: "The SDK compiles such a loop, but KFP's own backend refuses it.",
        bad: "with dsl.ParallelFor(split.outputs[\"shards\"]) as shard:\n    train(data=shard)",
        good: "with dsl.ParallelFor(split.outputs[\"shard_uris\"]) as uri:\n    train(data=dsl.importer(uri, dsl.Dataset).output)",
    }
    DENIED_BY_WEBHOOK {
        name: "denied-by-webhook",
        summary: "kfpod's webhook refuses the config in a task's `kfpod/config` annotation.",
        why: "The annotation holds a binary config in base64. It has to obey the driver's rules, and can refer to no\n\
              value of the run but the workflow's name, uid and namespace. What the operator allows is not judged.",
        bad: r#"kubernetes.add_pod_annotation(task, "kfpod/config", "podAffinity: []")"#,
        good: "# Let kfpod write the annotation:\n\
               #   kfpod set pipeline.yaml affinity.yaml --via-webhook --in-place",
    }
}
