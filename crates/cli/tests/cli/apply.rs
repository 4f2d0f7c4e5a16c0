//! `kfpod apply`. What each setting does to a pod is tested in the driver.

use serde_json::{Value, json};

use crate::convert::PULL_ALWAYS;
use crate::support::Sandbox;

const POD: &str = "\
kind: Pod
apiVersion: v1
spec:
  future: \"no\"
  containers:
  - name: side
    image: proxy
  - name: main
    image: python
";
const SERVICE: &str = "apiVersion: v1\nkind: Service\n";
const PARAMETERS: &str = "
imagePullSecret:
- secretNameParameter: {componentInputParameter: secret}
- secretNameParameter: {taskOutputParameter: {producerTask: login, outputParameterKey: Output}}
";

fn with_config(config: &str) -> Sandbox {
    Sandbox::new().file("config", config).file("pod.yaml", POD)
}

fn pull_always() -> Sandbox {
    with_config("imagePullPolicy: Always")
}

fn changed_pod() -> String {
    format!("{POD}    imagePullPolicy: Always\n")
}

#[test]
fn a_config_in_any_encoding_changes_only_what_it_sets() {
    for (extension, config) in PULL_ALWAYS {
        let named = format!("config.{extension}");
        let sandbox = with_config(config).file(&named, config);
        for name in [&named, "config", "-"] {
            let outcome = sandbox.pipe(&format!("apply {name} pod.yaml"), config);
            assert_eq!(outcome.text(), changed_pod());
        }
    }
}

#[test]
fn the_pod_can_be_standard_input() {
    for arguments in ["apply config", "apply config -"] {
        assert_eq!(pull_always().pipe(arguments, POD).text(), changed_pod());
    }
}

#[test]
fn a_stream_keeps_its_other_documents() {
    let stream = format!("{POD}---\n{SERVICE}---\n{POD}");
    let expected = format!("{0}---\n{SERVICE}---\n{0}", changed_pod());
    assert_eq!(pull_always().pipe("apply config", &stream).text(), expected);

    let list = pull_always().pipe("apply config -o json", &stream).json();
    assert_eq!(list["kind"], "List");
    assert_eq!(list["items"][2]["spec"]["containers"][1]["imagePullPolicy"], "Always");
    pull_always().pipe("apply config -o patch", stream).assert_refuses(2, "takes one pod");
}

#[test]
fn a_pod_spec_and_a_list_of_workloads_keep_their_shape() {
    let list = |spec: &Value| {
        let job = json!({"spec": {"template": {"spec": spec}}});
        let cron =
            json!({"apiVersion": "batch/v1", "kind": "CronJob", "spec": {"jobTemplate": job}});
        json!({"apiVersion": "v1", "kind": "List", "items": [{"kind": "Service"}, cron]})
    };
    let before = json!({"containers": [{"name": "a"}]});
    let after = json!({"containers": [{"name": "a", "imagePullPolicy": "Always"}]});
    for (before, after) in [(list(&before), list(&after)), (before, after)] {
        assert_eq!(pull_always().pipe("apply config -o json", before.to_string()).json(), after);
    }
}

#[test]
fn a_patch_holds_the_change_to_the_chosen_container() {
    for (flag, name) in [("", "main"), ("--container side", "side")] {
        let patch = pull_always().run(&format!("apply config pod.yaml -o patch {flag}")).json();
        assert_eq!(patch, json!({"containers": [{"name": name, "imagePullPolicy": "Always"}]}));
    }
}

#[test]
fn a_patch_with_argo_syntax_is_warned_of() {
    let config = r#"initContainers: [{name: a, image: b, args: ["{{$.inputs.parameters['x']}}"]}]"#;
    let run = |flags| with_config(config).run(&format!("apply config pod.yaml {flags}"));
    run("-o patch -p x=a{{workflow.name}}b")
        .assert_warns(r#"warning: the patch holds "{{workflow.name}}"; Argo reads {{…}}"#);
    assert_eq!(run("-o patch -p x=}}{{").json()["initContainers"][0]["args"], json!(["}}{{"]));
    assert!(run("-p x={{workflow.name}}").text().contains("{{workflow.name}}"));
}

#[test]
fn what_is_left_out_is_warned_of() {
    let outcome = with_config("podMetadata: {labels: {a: b}}\ntoleration: []")
        .run("apply config pod.yaml -o patch");
    outcome.assert_warns("warning: a podSpecPatch cannot hold pod metadata");
    outcome.assert_warns("config:2:1: toleration: unknown field; did you mean tolerations?");
}

#[test]
fn values_come_from_files_and_flags_beat_them() {
    let sandbox = with_config(PARAMETERS)
        .file("inputs", "secret: a")
        .file("outputs", r#"{"login": {"Output": "b"}}"#);
    let secrets = |flags| {
        let files = "--params inputs --task-outputs outputs";
        let patch = sandbox.run(&format!("apply config pod.yaml -o patch {flags} {files}")).json();
        patch["imagePullSecrets"].clone()
    };
    assert_eq!(secrets(""), json!([{"name": "a"}, {"name": "b"}]));
    assert_eq!(
        secrets("-p secret=012 --task-output login.Output=d"),
        json!([{"name": "012"}, {"name": "d"}])
    );
}

#[test]
fn a_missing_value_is_reported_with_its_flag() {
    let outcome = with_config(PARAMETERS).run("apply config pod.yaml");
    outcome.assert_refuses(1, "add -p secret=VALUE");
    outcome.assert_refuses(1, "add --task-output login.Output=VALUE");
}

#[test]
fn the_operators_defaults_beat_the_config() {
    let outcome = with_config("securityContext: {runAsUser: 5}").run(
        "apply config pod.yaml -o json --default-run-as-user=7 --default-run-as-group=8 \
         --default-run-as-non-root=true --default-host-users=false",
    );
    outcome.assert_warns("securityContext.runAsUser");
    let spec = &serde_json::from_slice::<Value>(&outcome.stdout).unwrap()["spec"];
    let context = &spec["containers"][1]["securityContext"];
    assert_eq!(
        json!([context["runAsUser"], context["runAsGroup"], context["runAsNonRoot"]]),
        json!([7, 8, true])
    );
    assert_eq!(spec["hostUsers"], false);
}

#[test]
fn a_faulty_config_exits_1_with_every_place_field_and_value() {
    let outcome = with_config("imagePullPolicy: Often\ntolerations:\n- {key: a, effect: Bad}")
        .run("apply config pod.yaml");
    outcome.assert_refuses(1, "error: config:1:18: imagePullPolicy: \"Often\"");
    outcome.assert_refuses(1, "error: config:3:20: tolerations[0].effect: \"Bad\"");
}

#[test]
fn a_faulty_pod_exits_1_with_its_place() {
    let stream = format!("{SERVICE}---\n{POD}");
    pull_always().pipe("apply config --container x", stream).assert_refuses(1, "<stdin>:8:3: ");
    pull_always().pipe("apply config", SERVICE).assert_refuses(1, "holds no pod");
}

#[test]
fn one_run_shows_the_faults_of_every_file() {
    let sandbox = with_config("tolerations: 3").file("inputs", "[a]");
    let outcome = sandbox.pipe("apply config --params inputs", "a: b: c");
    for place in ["config:1:14: ", "<stdin>:1:5: ", "inputs:1:1: "] {
        outcome.assert_refuses(2, place);
    }
}

#[test]
fn unreadable_input_and_wrong_usage_exit_2() {
    for (arguments, message) in [
        ("", "<CONFIG>"),
        ("config absent", "error: absent: "),
        ("- -", "can be read only once"),
        ("config pod.yaml -p secret", "expected a name, '=' and a value"),
        ("config pod.yaml --task-output a=b", "expected TASK.KEY"),
        ("config pod.yaml --default-run-as-user=-1", "'-1'"),
    ] {
        pull_always().run(&format!("apply {arguments}")).assert_refuses(2, message);
    }
}

#[test]
fn control_characters_in_messages_stay_text() {
    let config = r#"{"\u001b[2J": 1, "imagePullSecret": [
        {"secretNameParameter": {"componentInputParameter": "a\n::error::b"}}]}"#;
    let outcome = with_config(config).run("apply config pod.yaml");
    outcome.assert_refuses(1, r"\u{1b}[2J: unknown field");
    outcome.assert_refuses(1, r"-p a\n::error::b=VALUE");
    assert_eq!(outcome.stderr.matches(char::is_control).collect::<String>(), "\n\n");
}

#[test]
fn a_label_that_the_workload_rules_out_is_refused() {
    let template = "template: {spec: {containers: [{name: main}]}}";
    let selector = "selector: {matchExpressions: [{key: canary, operator: DoesNotExist}]}";
    for (workload, label) in [
        (format!("{{kind: Job, spec: {{{template}}}}}"), "job-name"),
        (format!("{{kind: Deployment, spec: {{{selector}, {template}}}}}"), "canary"),
    ] {
        let sandbox = Sandbox::new().file("workload.yaml", workload);
        let labelled = |key: &str| {
            sandbox.pipe("apply - workload.yaml", format!("podMetadata: {{labels: {{{key}: x}}}}"))
        };
        labelled(label).assert_refuses(1, "choose another label");
        assert!(labelled("team").text().contains("team: x"));
    }
}

#[test]
fn a_name_that_yaml_reads_as_a_number_gets_a_hint() {
    let sandbox = Sandbox::new()
        .file(
            "config.yaml",
            "imagePullSecret: [{secretNameParameter: {componentInputParameter: secret}}]",
        )
        .file("params.yaml", "secret: 012");
    let outcome =
        sandbox.pipe("apply config.yaml --params params.yaml", "containers: [{name: main}]");
    outcome.assert_refuses(1, "put it in quotes");
}

#[test]
fn a_user_namespace_cannot_go_with_the_nodes_network() {
    let sandbox = Sandbox::new()
        .file("config.yaml", "")
        .file("pod.yaml", "{hostNetwork: true, containers: [{name: main}]}");
    sandbox
        .run("apply config.yaml pod.yaml --default-host-users=false")
        .assert_refuses(1, "hostNetwork");
}
