//! A mistake in the file is an error with its place.

use kfpod_document::codec::{self, Encoding};
use kfpod_policy::SitePolicy;

use crate::policy;

#[track_caller]
fn faults(text: &str) -> Vec<(String, String)> {
    let faults = SitePolicy::read("site.yaml", text.as_bytes()).unwrap_err().0.into_iter();
    faults
        .map(|fault| (fault.span.map_or("", |span| &text[span]).to_owned(), fault.message))
        .collect()
}

#[test]
fn nothing_switches_a_rule_off_in_silence() {
    for (rule, place, message) in [
        ("forbids: {images: [a]}", "forbids", "did you mean forbid?"),
        ("forbid: {secrets: ['prod-[0-9]']}", "'prod-[0-9]'", "no such name holds '['"),
        ("forbid: {secrets: ['a, b']}", "'a, b'", "each is an item of its own"),
        ("forbid: {secrets: [Prod]}", "Prod", "no such name holds 'P'"),
        ("forbid: {hostPaths: [etc]}", "etc", "start it with '/'"),
        ("allow: {hostPaths: []}", "hostPaths", "to allow nothing, forbid ['*']"),
        ("match: {images: []}, require: {deadline: true}", "images", "count as not given"),
        ("match: {roles: [tasks]}, require: {deadline: true}", "tasks", "matches no role"),
        ("allow: {secrets: null, images: ['*']}", "secrets", "is null"),
        ("except: {namespaces: ~}, require: {deadline: true}", "namespaces", "is null"),
        ("match: {labels: {team: }}, require: {deadline: true}", "team", "has no value"),
        (
            "match: {resources: [gpu]}, require: {deadline: true}",
            "gpu",
            "not a Kubernetes resource",
        ),
        ("match: {namespaces: ['a.*']}, require: {deadline: true}", "'a.*'", "holds '.'"),
        ("forbid: {images: ['https://ghcr.io/*']}", "'https://ghcr.io/*'", "without a scheme"),
        ("except: {namespaces: ['*']}, require: {deadline: true}", "except", "every pod"),
        ("match: {roles: [driver]}, forbid: {secrets: [a]}", "name", "is for no task"),
        ("max: {gpu: 1}", "1", "is not a Kubernetes resource"),
        ("max: {memory: 5GB}", "5GB", "is not a quantity"),
        ("require: {limits: [ram]}", "ram", "is not a Kubernetes resource"),
        ("require: {deadline: true}, severity: warn", "warn", "one of error, warning"),
        ("set: {imagePullPolicy: Sometimes}", "Sometimes", "is not one of"),
        ("extras: {fsGroup: -1}", "-1", "is not between"),
        (
            "extras: {mounts: [{mountPath: /a, hostPath: {path: /a/../b}}]}",
            "/a/../b",
            "must not hold '..'",
        ),
        ("extras: {resources: {requests: {rdma/ib: 1}}}", "1", "needs an equal limit"),
    ] {
        let found = faults(&policy(&[rule]));
        assert!(
            matches!(&found[..], [(at, said)] if at == place && said.contains(message)),
            "{rule}: {found:?}"
        );
    }
    for (text, message) in [
        ("", "is empty"),
        ("# rules: []\n", "is empty"),
        ("rules:\n", "has no value"),
        ("rules:\n- name: a\n  require: {deadline: true}\n  forbid:\n", "has no value"),
        ("rules: [{name: a, message: b}]", "does nothing"),
        ("rules: [{max: {cpu: 1}}]", "needs a name"),
        ("rules: [{name: a, max: {cpu: 1}}, {name: a, max: {cpu: 2}}]", "also called \"a\""),
        (
            "rules: [{name: a, set: {imagePullSecret: [{secretNameParameter: {componentInputParameter: x}}]}}]",
            "no value of a run",
        ),
        (
            "rules: [{name: a, extras: {mounts: [{mountPath: /a}]}}]",
            "needs one of nfs, csi and hostPath",
        ),
    ] {
        let found = faults(text);
        assert!(matches!(&found[..], [(_, said)] if said.contains(message)), "{text}: {found:?}");
    }
}

#[test]
fn every_encoding_gives_the_same_policy() {
    let text = include_bytes!("../../../../examples/site-policy.yaml");
    let expected = SitePolicy::read("site.yaml", text).unwrap();
    assert_eq!(expected.written_rules().len(), 7);
    for encoding in [Encoding::Binary, Encoding::Json, Encoding::Text] {
        let bytes = codec::convert(text, "SitePolicy", None, encoding).unwrap().message;
        assert_eq!(SitePolicy::read("site", &bytes).unwrap(), expected, "{encoding:?}");
    }
}

#[test]
fn a_live_pods_task_is_read_from_argos_node() {
    for (node, task) in [
        ("run(0).root(0).train(0).executor(1)", Some("train")),
        ("run.root.train-driver(0)", Some("train")),
        (
            "run.root.for-loop-2.iteration-iterations(3:3).iteration-item.train.executor",
            Some("for-loop-2[3]/train"),
        ),
        ("run.root.spark-driver.executor", Some("spark-driver")),
        ("run.root.for-loop-2.iteration-driver", Some("for-loop-2")),
        ("run.root-driver", None),
    ] {
        let json = serde_json::json!({"metadata": {"annotations": {"workflows.argoproj.io/node-name": node}}});
        assert_eq!(kfpod_policy::LivePod { json: &json, namespace: None }.task().as_deref(), task);
    }
}
