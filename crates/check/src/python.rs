//! From a field of the compiled file back to the Python that wrote it.

use kfpod_driver::Code;
use kfpod_pipeline::Problem;
use kfpod_policy::annotation;
use kfpod_types::{FieldPath, Segment};

use crate::help::Help;

/// The fix for a value, for the rules that have no more particular one: change it where it is written.
pub(crate) fn fix(problem: &Problem) -> Help {
    Help::Call(change(&problem.path, problem.origin.as_ref()))
}

/// The same for a value that has this kind of fault.
pub(crate) fn fix_for(code: Code, problem: &Problem) -> Help {
    let source = source_of(&problem.path);
    let is_variable = problem.short_path().fields().next() == Some("env");
    Help::Call(match code {
        Code::LeakedChannel | Code::UnfilledPlaceholder if is_variable => {
            "pass the value as an argument of the component, not with `task.set_env_variable()`"
                .to_owned()
        }
        Code::LeakedChannel => format!(
            "give {source} a literal or, where it takes one, an input or an output that holds the whole text"
        ),
        Code::UnfilledPlaceholder => format!(
            "KFP fills in no placeholder in {source}: write a literal, or pass a pipeline input where the call takes one"
        ),
        Code::JsonText => {
            format!("pass a dict to {source}, and declare an input that holds it as `dict`")
        }
        Code::DuplicateVariable => format!("give the variable another name in {source}"),
        _ => return fix(problem),
    })
}

/// An input's name as its author wrote it, without the prefix that the SDK adds to forward it.
pub(crate) fn input_name(name: &str) -> &str {
    name.trim_start_matches("pipelinechannel--")
}

/// Says to change the value at `path`, or at `origin` if it comes from a default.
pub(crate) fn change(path: &FieldPath, origin: Option<&FieldPath>) -> String {
    let source = source_of(path);
    match origin.filter(|origin| is_input(origin)).and_then(last_key) {
        Some(input) => format!("change the default of the input `{input}`, which goes to {source}"),
        None if source.starts_with('`') && !source.contains(" of ") => {
            format!("change the value given to {source}")
        }
        None => format!("change {source}"),
    }
}

/// Whether the path is in the declaration of an input.
pub(crate) fn is_input(path: &FieldPath) -> bool {
    path.fields().any(|field| field == "inputDefinitions")
}

pub(crate) fn is_in_annotation(path: &FieldPath) -> bool {
    path.segments().windows(2).any(|pair| {
        matches!(pair, [Segment::Field(map), Segment::Key(key)] if map == "annotations" && [annotation::KEY, annotation::EXTRAS_KEY].contains(&key.as_str()))
    })
}

/// If a value written at `origin` is one that a run can replace, the words that say so.
pub(crate) fn default_of_the_run(origin: &FieldPath) -> Option<String> {
    let input =
        last_key(origin).filter(|_| origin.fields().take(2).eq(["root", "inputDefinitions"]))?;
    Some(format!("when the input `{input}` has its default"))
}

/// The call, and where it is known its argument, that writes a field:
/// `` `mount_path` of `kubernetes.mount_pvc()` ``.
pub(crate) fn source_of(path: &FieldPath) -> String {
    let fields: Vec<&str> = path.fields().collect();
    let (function, argument) = match fields.as_slice() {
        ["platforms", "deploymentSpec", "executors", setting, rest @ ..] => {
            match of_setting(setting, rest) {
                Some((function, argument)) => (format!("kubernetes.{function}"), argument),
                None => return format!("the config's `{}`", setting.escape_debug()),
            }
        }
        ["platforms", "pipelineConfig", "workspace", "size"] => {
            ("dsl.WorkspaceConfig".to_owned(), Some("size"))
        }
        ["platforms", "pipelineConfig", "workspace", ..] => {
            ("dsl.WorkspaceConfig".to_owned(), None)
        }
        ["platforms", "pipelineConfig", rest @ ..] => {
            return rest.first().map_or_else(
                || "`dsl.PipelineConfig()`".to_owned(),
                |field| {
                    format!(
                        "the `dsl.PipelineConfig()` option that writes `{}`",
                        field.escape_debug()
                    )
                },
            );
        }
        ["deploymentSpec", "executors", "importer", field, ..] => {
            let argument = match *field {
                "metadata" => "metadata",
                "downloadToWorkspace" => "download_to_workspace",
                _ => "artifact_uri",
            };
            ("dsl.importer".to_owned(), Some(argument))
        }
        [.., "retryPolicy", "policy"] => ("task.set_retry".to_owned(), Some("policy")),
        [.., "cachingOptions", "cacheKey"] => {
            ("task.set_caching_options".to_owned(), Some("cache_key"))
        }
        [.., "iteratorPolicy"] => ("dsl.ParallelFor".to_owned(), Some("parallelism")),
        [.., "literals"] => {
            return format!("`Literal` as the type of `{}`", last_key(path).unwrap_or_default());
        }
        [.., "taskConfigPassthroughs" | "parameterType"] => {
            return "`dsl.TaskConfig` and `task_config_passthroughs`".to_owned();
        }
        [.., "singlePlatformSpecs"] => {
            return "a `pipeline_config` on an inner pipeline".to_owned();
        }
        ["deploymentSpec", "executors", "container", rest @ ..] => match of_container(rest) {
            Ok(method) => (format!("task.{method}"), None),
            Err(what) => return format!("the component's {what}"),
        },
        [.., "parameterIterator" | "artifactIterator"] | [.., "parameterIterator", "items"] => {
            ("dsl.ParallelFor".to_owned(), Some("items"))
        }
        [.., "triggerPolicy", "condition"] => ("dsl.If".to_owned(), Some("condition")),
        _ => {
            return last_key(path).map_or_else(
                || "the task".to_owned(),
                |name| format!("the task's argument `{name}`"),
            );
        }
    };
    argument.map_or_else(
        || format!("`{function}()`"),
        |argument| format!("`{argument}` of `{function}()`"),
    )
}

/// The name that the user gave the input or argument at `path`.
pub(crate) fn last_key(path: &FieldPath) -> Option<String> {
    let segments = path.segments();
    let name = segments.windows(2).rev().find_map(|pair| match pair {
        [Segment::Field(field), Segment::Key(name)]
            if field == "parameters" || field == "artifacts" =>
        {
            Some(name)
        }
        _ => None,
    });
    name.map(|name| input_name(name).escape_debug().to_string())
}

fn of_container(fields: &[&str]) -> Result<&'static str, &'static str> {
    Ok(match fields {
        ["env", ..] => "set_env_variable",
        ["resources", "accelerator", "resourceType" | "type"] => "set_accelerator_type",
        ["resources", "accelerator", ..] => "set_accelerator_limit",
        ["resources", "resourceCpuLimit" | "cpuLimit"] => "set_cpu_limit",
        ["resources", "resourceCpuRequest" | "cpuRequest"] => "set_cpu_request",
        ["resources", "resourceMemoryLimit" | "memoryLimit"] => "set_memory_limit",
        ["resources", "resourceMemoryRequest" | "memoryRequest"] => "set_memory_request",
        ["image"] => return Err("image"),
        _ => return Err("command"),
    })
}

fn of_setting(setting: &str, rest: &[&str]) -> Option<(&'static str, Option<&'static str>)> {
    let field = rest.first().copied().unwrap_or_default();
    let function = match (setting, field) {
        ("secretAsVolume", _) => "use_secret_as_volume",
        ("secretAsEnv", "keyToEnv") => {
            return Some(("use_secret_as_env", Some("secret_key_to_env")));
        }
        ("secretAsEnv", _) => "use_secret_as_env",
        ("configMapAsVolume", _) => "use_config_map_as_volume",
        ("configMapAsEnv", "keyToEnv") => {
            return Some(("use_config_map_as_env", Some("config_map_key_to_env")));
        }
        ("configMapAsEnv", _) => "use_config_map_as_env",
        ("fieldPathAsEnv", "name") => return Some(("use_field_path_as_env", Some("env_name"))),
        ("fieldPathAsEnv", _) => "use_field_path_as_env",
        ("pvcMount", _) => "mount_pvc",
        ("genericEphemeralVolume", _) => "add_ephemeral_volume",
        ("emptyDirMounts", _) => "empty_dir_mount",
        ("imagePullPolicy", _) => return Some(("set_image_pull_policy", Some("policy"))),
        ("imagePullSecret", _) => return Some(("set_image_pull_secrets", Some("secret_names"))),
        ("activeDeadlineSeconds", _) => return Some(("set_timeout", Some("seconds"))),
        ("podMetadata", "annotations") => "add_pod_annotation",
        ("podMetadata", _) => "add_pod_label",
        ("nodeSelector", "nodeSelectorJson") => "add_node_selector_json",
        ("nodeSelector", _) => "add_node_selector",
        ("tolerations", "tolerationJson") => "add_toleration_json",
        ("tolerations", _) => "add_toleration",
        ("nodeAffinity", "nodeAffinityJson") => "add_node_affinity_json",
        ("nodeAffinity", _) => "add_node_affinity",
        ("securityContext", _) => "set_security_context",
        ("initContainers", _) => "add_init_container",
        ("podResourceClaims", "resourceClaimJson") => "add_resource_claim_json",
        ("podResourceClaims", _) => "add_resource_claim",
        _ => return None,
    };
    Some((function, argument_of(field)))
}

fn argument_of(field: &str) -> Option<&'static str> {
    const ARGUMENTS: [&str; 26] = [
        "access_modes",
        "args",
        "command",
        "config_map_name",
        "effect",
        "env",
        "field_path",
        "image",
        "key",
        "match_expressions",
        "match_fields",
        "medium",
        "mount_path",
        "name",
        "operator",
        "pvc_name",
        "restart_policy",
        "run_as_group",
        "run_as_user",
        "secret_name",
        "size",
        "size_limit",
        "storage_class_name",
        "sub_path",
        "toleration_seconds",
        "value",
    ];
    let field = match field {
        "constant" | "componentInputParameter" | "taskOutputParameter" => "pvcName",
        "volumeName" => return Some("volume_name"),
        "volumeMounts" => return Some("volume_mounts"),
        "weight" => return Some("weight"),
        other => other.trim_end_matches("Parameter"),
    };
    ARGUMENTS.into_iter().find(|argument| argument.replace('_', "").eq_ignore_ascii_case(field))
}
