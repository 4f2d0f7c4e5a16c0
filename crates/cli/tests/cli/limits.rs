//! Input past each limit, under a memory cap, and output that cannot be written.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::support::Outcome;

const POD: &str = include_str!("../../../../examples/apply/pod.yaml");
const TRAIN: &str = include_str!("../../../../examples/train/pipeline.yaml");

const TOO_MANY_SEPARATORS: &str = "more than the limit of 2000000 lines and separators";
const TOO_MANY_FIELDS: &str = "more than the limit of 2000000 fields";
const TOO_MANY_RUNS: &str = "multiply past the limit of 200000 task runs";
const TOO_MUCH_TEXT: &str = "multiply past the limit of 512 MiB";

/// Runs a script, in a directory with `files`, where no process can allocate over 1 GiB.
fn shell(files: &[(&str, &[u8])], script: &str) -> Outcome {
    let directory = TempDir::new().unwrap();
    for (name, content) in files {
        fs::write(directory.path().join(name), content).unwrap();
    }
    let script = format!("ulimit -d 1048576 || exit; kfpod() {{ \"$KFPOD\" \"$@\"; }}; {script}");
    let output = Command::new("sh")
        .args(["-c", &script])
        .env("KFPOD", env!("CARGO_BIN_EXE_kfpod"))
        // The cap counts each thread's stack, and so would depend on the number of cores.
        .env("RAYON_NUM_THREADS", "2")
        .current_dir(&directory)
        .output()
        .unwrap();
    // These pipelines are too bare for a real release, which `render` warns of.
    let stderr = String::from_utf8(output.stderr).unwrap();
    let stderr = stderr
        .split_inclusive('\n')
        .filter(|line| !line.contains(": on KFP 2.18.0 this "))
        .collect();
    Outcome {
        names_newest: false,
        status: output.status.code().unwrap_or(-1),
        stdout: output.stdout,
        stderr,
    }
}

/// `render` and `check` both exit with `status` and name the limit.
#[track_caller]
fn assert_refused(pipeline: impl AsRef<[u8]>, status: i32, limit: &str) {
    let files = [("pipeline", pipeline.as_ref())];
    shell(&files, "kfpod render pipeline").assert_refuses(status, limit);
    let check = shell(&files, "kfpod check pipeline 2>&1");
    let said = String::from_utf8(check.stdout).unwrap();
    assert!(check.status == status && said.contains(limit), "{}: {said}", check.status);
}

fn apply(name: &str, config: impl AsRef<[u8]>, pod: &str) -> Outcome {
    let files = [(name, config.as_ref()), ("pod.yaml", pod.as_bytes())];
    shell(&files, &format!("kfpod apply {name} <pod.yaml"))
}

/// A pipeline whose root calls `level-0`. Each DAG has the tasks that `tasks` makes of a call to
/// the next, and the last level is a container.
fn nested(dags: usize, tasks: impl Fn(Value) -> Value) -> Value {
    let call = |level: usize| json!({"componentRef": {"name": format!("level-{level}")}});
    let mut components: Map<String, Value> = (0..dags)
        .map(|level| (format!("level-{level}"), json!({"dag": {"tasks": tasks(call(level + 1))}})))
        .collect();
    components.insert(format!("level-{dags}"), json!({"executorLabel": "main"}));
    json!({
        "pipelineInfo": {"name": "large"},
        "root": {"dag": {"tasks": {"a": call(0)}}},
        "components": components,
        "deploymentSpec": {"executors": {"main": {"container": {"image": "busybox"}}}},
    })
}

fn looped(mut task: Value, items: usize) -> Value {
    let raw = json!(vec![0; items]).to_string();
    task["parameterIterator"] = json!({"itemInput": "item", "items": {"raw": raw}});
    task
}

/// One task, whose input `x` has this value and whose container has this argument.
fn with_input(x: Value, argument: &str) -> Value {
    let mut pipeline = nested(0, |call| call);
    pipeline["root"]["dag"]["tasks"]["a"]["inputs"] =
        json!({"parameters": {"x": {"runtimeValue": {"constant": x}}}});
    pipeline["components"]["level-0"]["inputDefinitions"] = json!({"parameters": {"x": {}}});
    pipeline["deploymentSpec"]["executors"]["main"]["container"]["args"] = json!([argument]);
    pipeline
}

fn with_config(pipeline: Value, config: Value) -> String {
    let platform = json!({"deploymentSpec": {"executors": {"main": config}}});
    json!({"pipelineSpec": pipeline, "platformSpec": {"platforms": {"kubernetes": platform}}})
        .to_string()
}

#[test]
fn an_endless_file() {
    for command in ["render /dev/zero", "check - </dev/zero", "apply /dev/zero </dev/null"] {
        let outcome = shell(&[], &format!("kfpod {command} >/dev/null"));
        outcome.assert_refuses(2, "is larger than the limit of 64 MiB");
    }
}

#[test]
fn an_archive_that_unpacks_to_too_much() {
    let archive = shell(&[], "head -c 67108865 /dev/zero | gzip -1").bytes();
    assert_refused(archive, 2, "unpacks past the limit of 64 MiB");
}

#[test]
fn too_many_values_in_yaml() {
    assert_refused("-\n".repeat(2_000_002), 2, TOO_MANY_SEPARATORS);
    // Each line of this holds fifty lists.
    assert_refused(format!("{}a\n", "- ".repeat(50)).repeat(40_000), 2, TOO_MANY_SEPARATORS);
}

#[test]
fn too_many_values_in_json() {
    assert_refused(format!("[{}[]]", "[],".repeat(1_000_001)), 2, TOO_MANY_SEPARATORS);
}

#[test]
fn too_many_values_in_binary() {
    // An empty message in field 2.
    let fields = b"\x12\x00".repeat(2_000_001);
    assert_refused(&fields, 2, TOO_MANY_FIELDS);
    apply("config.binpb", &fields, POD).assert_refuses(2, TOO_MANY_FIELDS);
}

#[test]
fn too_many_values_in_text_format() {
    apply("config.txtpb", "pvc_mount{}".repeat(2_000_001), POD).assert_refuses(2, TOO_MANY_FIELDS);
}

#[test]
fn deep_nesting() {
    let limit = "nest past the limit of 100 levels";
    assert_refused("- ".repeat(100_000), 2, limit);
    assert_refused("[".repeat(100_000) + &"]".repeat(100_000), 2, limit);
    apply("config.txtpb", "a {".repeat(100_000), POD).assert_refuses(2, limit);
}

#[test]
fn aliases_of_aliases() {
    let level = |n: usize| format!("k{0}: &a{0} [{1}]\n", n + 1, format!("*a{n},").repeat(9));
    let levels: String = (0..20).map(level).collect();
    assert_refused(format!("k0: &a0 x\n{levels}"), 2, "aliases expand past the limit of 64 MiB");
}

#[test]
fn deep_dags() {
    let pipeline = nested(1000, |call| json!({"a": call}));
    assert_refused(pipeline.to_string(), 1, "DAGs nest past the limit of 64 levels");
}

#[test]
fn nested_loops() {
    let pipeline = nested(4, |call| json!({"a": looped(call, 1000)}));
    assert_refused(pipeline.to_string(), 1, TOO_MANY_RUNS);
}

#[test]
fn shared_dags() {
    let pipeline = nested(40, |call| json!({"a": call, "b": call}));
    assert_refused(pipeline.to_string(), 1, TOO_MANY_RUNS);
}

#[test]
fn text_multiplied_by_placeholders() {
    let placeholders = "{{$.inputs.parameters['x']}}".repeat(10_000);
    let mut pipeline = with_input("x".repeat(1 << 20).into(), &placeholders);
    // `check` writes out no command.
    shell(&[("pipeline", pipeline.to_string().as_bytes())], "kfpod render pipeline")
        .assert_refuses(1, TOO_MUCH_TEXT);
    pipeline["root"]["dag"]["tasks"]["a"]["inputs"]["parameters"]["y"] =
        json!({"runtimeValue": {"constant": placeholders}});
    assert_refused(pipeline.to_string(), 1, TOO_MUCH_TEXT);
}

#[test]
fn lists_multiplied_by_a_loop() {
    let zeros = json!(vec![0; 20_000]);
    let mut constant = with_input(json!([zeros, "{{x}}"]), "");
    let mut items = nested(0, |call| call);
    items["root"]["dag"]["tasks"]["a"]["parameterIterator"] =
        json!({"itemInput": "item", "items": {"raw": json!([zeros]).to_string()}});
    let mut arguments = nested(0, |call| call);
    arguments["deploymentSpec"]["executors"]["main"]["container"]["args"] = vec![""; 20_000].into();
    for pipeline in [&mut constant, &mut items, &mut arguments] {
        let task = looped(json!({"componentRef": {"name": "body"}}), 1000);
        let root = json!({"dag": {"tasks": {"loop": task}}});
        pipeline["components"]["body"] = std::mem::replace(&mut pipeline["root"], root);
        assert_refused(pipeline.to_string(), 1, TOO_MUCH_TEXT);
    }
}

#[test]
fn a_large_constant_in_a_loop_is_held_once() {
    let mut pipeline = with_input(json!(vec![0; 100_000]), "");
    let root = json!({"dag": {"tasks": {"loop": looped(json!({"componentRef": {"name": "body"}}), 1000)}}});
    pipeline["components"]["body"] = std::mem::replace(&mut pipeline["root"], root);
    let script = "kfpod render pipeline | grep -c '^kind: Pod'";
    assert_eq!(shell(&[("pipeline", pipeline.to_string().as_bytes())], script).text(), "1000\n");
}

#[test]
fn a_value_multiplied_by_a_condition() {
    let mut pipeline = with_input("x".repeat(1 << 20).into(), "");
    let condition = ["inputs.parameter_values['x'] != ''"; 1000].join(" && ");
    pipeline["root"]["dag"]["tasks"]["a"]["triggerPolicy"] = json!({"condition": condition});
    assert_refused(pipeline.to_string(), 1, TOO_MUCH_TEXT);
}

#[test]
fn a_large_config_for_the_webhook() {
    // Three empty `pvcMount`s in base64.
    let annotations = json!({"kfpod/config": "GgAaABoA".repeat(1 << 20)});
    let config =
        json!({"podMetadata": {"annotations": annotations, "labels": {"kfpod/config": "true"}}});
    assert_refused(with_config(nested(0, |call| call), config), 1, "limit of 256 KiB");
}

#[test]
fn a_value_multiplied_by_a_config() {
    let annotations = json!({"a": "{{$.inputs.parameters['x']}}".repeat(10_000)});
    let config = json!({"podMetadata": {"annotations": annotations}});
    let pipeline = with_config(with_input("x".repeat(1 << 20).into(), ""), config);
    // `check` follows stock KFP, which fills in no placeholder there.
    shell(&[("pipeline", pipeline.as_bytes())], "kfpod render pipeline")
        .assert_refuses(1, "values pass the limit of 4 MiB");
}

#[test]
fn a_large_value_in_a_config() {
    let name = json!({"runtimeValue": {"constant": "x".repeat(4 << 20)}});
    let config = json!({"secretAsVolume": [{"secretNameParameter": name, "mountPath": "/a"}]});
    assert_refused(with_config(nested(0, |call| call), config), 1, "pass the limit of 4 MiB");
}

#[test]
fn repeated_faults_of_one_field_are_cut_short_and_hide_no_other_kind() {
    let text = "{{$.unknown}}".repeat(10_000) + "{{channel:x}}";
    let config = json!({"podMetadata": {"annotations": {"a": text}}});
    let outcome = apply("config.json", config.to_string(), POD);
    outcome.assert_refuses(1, "holds the token {{channel:x}}");
    assert_eq!(outcome.stderr.matches("has no value here").count(), 20);
}

#[test]
fn the_list_of_faults_stops_before_it_fills_the_memory() {
    let task = format!(r#"{{"dependentTasks": [{}[]]}}"#, "[],".repeat(10_000));
    let pipeline =
        format!(r#"{{"root": {{"dag": {{"tasks": {{"{}": {task}}}}}}}}}"#, "k".repeat(100_000));
    let outcome = shell(&[("pipeline", pipeline.as_bytes())], "kfpod render pipeline");
    outcome.assert_refuses(1, "any after this one are not listed");
    assert!(outcome.stderr.len() < 2 << 20);
}

#[test]
fn too_many_items_in_a_config() {
    let limit = "more than the limit of 1000 items";
    let config = json!({"tolerations": vec![json!({"operator": "Exists"}); 1001]});
    apply("config.json", config.to_string(), POD).assert_refuses(1, limit);
    assert_refused(with_config(nested(0, |call| call), config), 1, limit);
}

#[test]
fn affinities_multiplied_by_the_pods_own() {
    let terms = |key: &str| -> Value {
        let test = |n| json!({"key": format!("{key}-{n}"), "operator": "Exists"});
        (0..500).map(|n| json!({"matchExpressions": [test(n)]})).collect()
    };
    let long_test = json!({"key": "own", "operator": "In", "values": vec!["a"; 100_000]});
    for own in [terms("own"), json!([{"matchExpressions": [long_test]}])] {
        let required = json!({"nodeSelectorTerms": own});
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": {
            "containers": [{"name": "main"}],
            "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}},
        }});
        apply("config.json", json!({"nodeAffinity": terms("added")}).to_string(), &pod.to_string())
            .assert_refuses(1, "pass the limit of 100000 tests");
    }
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[tokio::test]
async fn the_webhook_refuses_a_large_review_and_answers_the_next() {
    let directory = TempDir::new().unwrap();
    let pair = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    fs::write(directory.path().join("tls.crt"), pair.cert.pem()).unwrap();
    fs::write(directory.path().join("tls.key"), pair.signing_key.serialize_pem()).unwrap();
    let mut webhook = Command::new(env!("CARGO_BIN_EXE_kfpod"))
        .args(["webhook", "--listen=127.0.0.1:0", "--tls-cert=tls.crt", "--tls-key=tls.key"])
        .current_dir(&directory)
        .stderr(Stdio::piped())
        .spawn()
        .map(KilledOnDrop)
        .unwrap();
    let mut log = BufReader::new(webhook.0.stderr.take().unwrap()).lines();
    let listening: Value = serde_json::from_str(&log.next().unwrap().unwrap()).unwrap();
    let url = format!("https://{}", listening["address"].as_str().unwrap());
    let mut config = kube::Config::new(url.parse().unwrap());
    config.root_cert = Some(vec![pair.cert.der().to_vec()]);
    let post = async |bytes: usize| {
        let review = json!({
            "apiVersion": "admission.k8s.io/v1",
            "kind": "AdmissionReview",
            "request": {"uid": "1"},
        });
        let mut body = review.to_string().into_bytes();
        body.resize(bytes, b' ');
        let mut request = kube::core::Request::new("/mutate").create(&Default::default(), body)?;
        *request.uri_mut() = "/mutate".parse()?;
        let answer: Value = kube::Client::try_from(config.clone())?.request(request).await?;
        Ok::<_, Box<dyn std::error::Error>>(answer)
    };
    let refusal = post((8 << 20) + 1).await.unwrap_err().to_string();
    assert!(refusal.contains("length limit exceeded"), "{refusal}");
    assert_eq!(post(8 << 20).await.unwrap()["response"]["uid"], "1");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    // The result is larger than a pipe's buffer, so the reader is gone before it is all written.
    let pipeline = with_input("x".repeat(2 << 20).into(), "{{$.inputs.parameters['x']}}");
    let script = "{ kfpod render pipeline -o json; echo $? >status; } | head -c 1; cat status";
    assert_eq!(shell(&[("pipeline", pipeline.to_string().as_bytes())], script).text(), "{0\n");
}

#[test]
fn a_full_disk_is_an_error() {
    for command in ["render pipeline -p secret=lake", "check pipeline", "completions bash"] {
        shell(&[("pipeline", TRAIN.as_bytes())], &format!("kfpod {command} >/dev/full"))
            .assert_refuses(2, "cannot write the result: No space left on device");
    }
}

#[test]
fn a_write_that_fails_midway_leaves_the_old_file_and_no_other() {
    let files = [("config", &b"imagePullPolicy: Never"[..]), ("pipeline", TRAIN.as_bytes())];
    let set = "trap '' XFSZ; ulimit -f 1; kfpod set pipeline config --override --in-place";
    let outcome = shell(&files, &format!("({set}); echo $?; ls -A; cat pipeline"));
    outcome.assert_warns("pipeline: cannot be replaced: File too large");
    assert_eq!(String::from_utf8(outcome.stdout).unwrap(), format!("2\nconfig\npipeline\n{TRAIN}"));
}

#[test]
fn a_signal_during_a_write_leaves_the_old_file_and_no_other() {
    let files = [("config", &b"imagePullPolicy: Never"[..]), ("pipeline", TRAIN.as_bytes())];
    let set = "ulimit -c 0; ulimit -f 1; kfpod set pipeline config --override --in-place";
    let outcome = shell(&files, &format!("({set}); kill -l $?; ls -A; cat pipeline"));
    assert_eq!(
        String::from_utf8(outcome.stdout).unwrap(),
        format!("XFSZ\nconfig\npipeline\n{TRAIN}")
    );
}

#[test]
fn a_large_file_in_a_folder_is_skipped_only_if_it_is_no_pipeline() {
    let files = [("data.json", &b"[1, 2"[..]), ("pipeline.yaml", TRAIN.as_bytes())];
    let grown =
        |file| shell(&files, &format!("truncate -s 65M {file}; kfpod check --backend 2.18.0 ."));
    assert!(grown("data.json").text().starts_with("Skipped 1 file"));
    grown("pipeline.yaml").assert_refuses(2, "pipeline.yaml: is larger than the limit of 64 MiB");
}

#[test]
fn an_endless_list_of_nodes() {
    let files = [("pipeline", TRAIN.as_bytes())];
    shell(&files, "kfpod place pipeline --nodes /dev/zero")
        .assert_refuses(2, "the limit of 500 MiB");
    shell(
        &files,
        "{ echo '[0'; yes ,0 | head -n 4000000; echo ']'; } | kfpod place pipeline --nodes -",
    )
    .assert_refuses(2, "the limit of 4000000 keys and values");
}
