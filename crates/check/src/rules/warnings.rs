//! Rules whose findings lose a setting, or keep it from working.

super::rules! { WARNINGS, Warning:
    IGNORED_SETTING {
        name: "ignored-setting",
        summary: "The backend leaves a setting out, and says nothing.",
        why: "No release applies pod affinity or shared memory, and an older one skips what came after it. KFP also\n\
              drops a negative deadline, and a selector or an affinity that is not an object.",
        bad: r#"kubernetes.add_node_selector_json(task, '{"disk": "ssd"}')"#,
        good: r#"kubernetes.add_node_selector_json(task, {"disk": "ssd"})"#,
    }
    IGNORED_KEY {
        name: "ignored-key",
        summary: "KFP drops a key of a JSON-valued setting.",
        why: "The value is read with Kubernetes' own camelCase names. A misspelt key is dropped, and so are the\n\
              snake_case keys that the Python client's `to_dict()` writes.",
        bad: r#"def pipeline(spot: dict = {"key": "spot", "effect": "NoExecute", "toleration_seconds": 60}):"#,
        good: r#"def pipeline(spot: dict = {"key": "spot", "effect": "NoExecute", "tolerationSeconds": 60}):"#,
    }
    DUPLICATE_MOUNT {
        name: "duplicate-mount",
        summary: "Two volumes are mounted at one path.",
        why: "Only the last one is seen. KFP and Argo have mounts of their own, such as `/kfp-launcher`, and a task\n\
              that hides the launcher cannot start.",
        bad: r#"kubernetes.use_secret_as_volume(task, "login", "/etc/lake")
kubernetes.use_config_map_as_volume(task, "settings", "/etc/lake")"#,
        good: r#"kubernetes.use_secret_as_volume(task, "login", "/etc/lake/login")
kubernetes.use_config_map_as_volume(task, "settings", "/etc/lake/settings")"#,
    }
    SHADOWED_NAME {
        name: "shadowed-name",
        summary: "Two variables, volumes or init containers of one name and kind become one.",
        why: "The pod is admitted, but the last one overwrites the other. That other can be KFP's own, such as the\n\
              init container `kfp-launcher`.",
        bad: r#"kubernetes.use_secret_as_env(task, "east", {"token": "TOKEN"})
kubernetes.use_secret_as_env(task, "west", {"token": "TOKEN"})"#,
        good: r#"kubernetes.use_secret_as_env(task, "east", {"token": "EAST_TOKEN"})
kubernetes.use_secret_as_env(task, "west", {"token": "WEST_TOKEN"})"#,
    }
    DROPPED_ACCELERATOR {
        name: "dropped-accelerator",
        summary: "The task asks for an accelerator and runs without one.",
        why: "KFP needs both a type and a count, and reads a count from a numeric input as none.",
        bad: "def pipeline(gpus: int = 2):\n    train().set_accelerator_type(\"nvidia.com/gpu\").set_accelerator_limit(gpus)",
        good: "def pipeline(gpus: str = \"2\"):\n    train().set_accelerator_type(\"nvidia.com/gpu\").set_accelerator_limit(gpus)",
    }
    SHARED_POD_METADATA {
        name: "shared-pod-metadata",
        summary: "Tasks have different labels or annotations, on a backend before 2.14.0.",
        why: "Those releases give every task's pod the metadata of the first task.",
        bad: r#"kubernetes.add_pod_label(prepare, "stage", "prepare")
kubernetes.add_pod_label(train, "stage", "train")"#,
        good: r#"for task in (prepare, train):
    kubernetes.add_pod_label(task, "team", "vision")"#,
    }
    LEAKED_CHANNEL {
        name: "leaked-channel",
        summary: "An f-string left a `{{channel:…}}` token in a setting.",
        why: "The SDK replaces such tokens in a component's arguments, but not in settings or variables. The pod\n\
              gets the token as text. Where the API server refuses that text, the finding is `invalid-setting`.",
        bad: r#"task.set_env_variable("BUCKET", f"s3://{team}-data")"#,
        good: r#"task = train(bucket=f"s3://{team}-data")"#,
    }
    UNFILLED_PLACEHOLDER {
        name: "unfilled-placeholder",
        summary: "KFP does not fill in a placeholder where it stands, or replaces too much.",
        why: "Placeholders stay as text in variables and in a config's strings. In an image or a resource, an input\n\
              replaces the whole string, and not just its placeholder.",
        bad: r#"task.set_container_image(f"registry.example/train:{tag}")"#,
        good: "task.set_container_image(image)  # an input that holds the whole reference",
    }
    SUPERSEDED_SETTING {
        name: "superseded-setting",
        summary: "Another field of the config takes a setting's place.",
        why: "A `…_json` or `…_parameter` field replaces its literal twin. The two are not merged.",
        bad: r#"kubernetes.add_node_selector(task, "disk", "ssd")
kubernetes.add_node_selector_json(task, {"pool": "a100"})"#,
        good: r#"kubernetes.add_node_selector_json(task, {"disk": "ssd", "pool": "a100"})"#,
    }
    INEFFECTIVE_SETTING {
        name: "ineffective-setting",
        summary: "The pod is admitted, but a setting in it cannot work.",
        why: "The API server does not check everything: an emptyDir's medium, a pull secret's name, the number after\n\
              `Gt`. The pod then hangs, or runs without what was asked for.",
        bad: r#"kubernetes.empty_dir_mount(task, "cache", "/cache", medium="memory")"#,
        good: r#"kubernetes.empty_dir_mount(task, "cache", "/cache", medium="Memory")"#,
    }
    MEMORY_VOLUME_OVER_LIMIT {
        name: "memory-volume-over-limit",
        summary: "A memory-backed volume is larger than the container's memory limit.",
        why: "Files in the volume count towards that limit, so the container is killed before the volume is full.",
        bad: r#"task.set_memory_limit("4Gi")
kubernetes.empty_dir_mount(task, "shm", "/dev/shm", medium="Memory", size_limit="8Gi")"#,
        good: r#"task.set_memory_limit("12Gi")
kubernetes.empty_dir_mount(task, "shm", "/dev/shm", medium="Memory", size_limit="8Gi")"#,
    }
    CONTRADICTORY_SCHEDULING {
        name: "contradictory-scheduling",
        summary: "No node can match both the node selector and the required affinity.",
        why: "A node has to match both, so the pod stays Pending for ever.",
        bad: r#"kubernetes.add_node_selector(task, "pool", "t4")
kubernetes.add_node_affinity(task, [{"key": "pool", "operator": "In", "values": ["a100"]}])"#,
        good: r#"kubernetes.add_node_affinity(task, [{"key": "pool", "operator": "In", "values": ["a100", "t4"]}])"#,
    }
    SHARED_READ_WRITE_ONCE {
        name: "shared-read-write-once",
        summary: "Parallel iterations mount a claim that only one node can have.",
        why: "An iteration that lands on another node waits until the volume is free. The rule knows the access\n\
              modes of the claims that the pipeline makes.",
        bad: r#"claim = kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteOnce"], size="5Gi")
with dsl.ParallelFor(shards):
    kubernetes.mount_pvc(train(), claim.outputs["name"], "/data")"#,
        good: r#"claim = kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteMany"], size="5Gi")"#,
    }
    UNKNOWN_EXECUTOR {
        name: "unknown-executor",
        summary: "A config is for an executor that runs no pod.",
        why: "Configs are matched to tasks by executor label. One whose label no task has, as after a rename in an\n\
              edited file, applies to nothing. A `CreatePVC` task takes no settings either.",
        bad: r#"claim = kubernetes.CreatePVC(pvc_name="data", access_modes=["ReadWriteOnce"], size="5Gi")
kubernetes.add_pod_label(claim, "team", "vision")"#,
        good: r#"kubernetes.add_pod_label(train(), "team", "vision")"#,
    }
}
