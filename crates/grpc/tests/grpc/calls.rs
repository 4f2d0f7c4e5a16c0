//! What each call answers.

use kfpod_grpc::v1;
use serde_json::json;

use crate::support::{FAULTY, Server, TRAIN, apply, check, file, input, json, render, specs};

#[tokio::test]
async fn apply_uses_the_values_the_defaults_and_the_container() {
    let server = Server::start();
    let mut request = apply(
        "imagePullSecret:
        - secretNameParameter: {componentInputParameter: login}
        - secretNameParameter: {taskOutputParameter: {producerTask: make, outputParameterKey: name}}\nimagePullPolicy: Never",
    );
    request.pod = "containers: [{name: main}, {name: side}]".into();
    request.container = "side".into();
    request.defaults = Some(v1::Defaults {
        run_as_user: Some(1000),
        host_users: Some(false),
        ..Default::default()
    });
    let outputs = prost_types::Struct { fields: [("name".into(), "made".into())].into() };
    request.values = input("login", "given");
    request.values.as_mut().unwrap().task_outputs.insert("make".into(), outputs);

    let pod = json(&server.client().await.apply(request).await.unwrap().into_inner().pod_json);
    assert_eq!(pod["imagePullSecrets"], json!([{"name": "given"}, {"name": "made"}]));
    assert_eq!(pod["hostUsers"], false);
    assert_eq!(pod["containers"][0], json!({"name": "main"}));
    assert_eq!(pod["containers"][1]["imagePullPolicy"], "Never");
    assert_eq!(pod["containers"][1]["securityContext"]["runAsUser"], 1000);
}

#[tokio::test]
async fn render_gives_the_same_pod_for_a_file_and_for_specs() {
    let server = Server::start();
    let mut lists = Vec::new();
    for source in [file(TRAIN), specs(TRAIN)] {
        let request = v1::RenderRequest {
            values: input("epochs", 3.0),
            namespace: "team".into(),
            ..render(source)
        };
        let response = server.client().await.render(request).await.unwrap().into_inner();
        assert_eq!(response.diagnostics, []);
        lists.push(json(&response.list_json));
    }
    assert_eq!(lists[0], lists[1]);
    let pod = &lists[0]["items"][0];
    assert_eq!(pod["metadata"]["namespace"], "team");
    assert_eq!(pod["spec"]["containers"][0]["command"][2], "3");
}

#[tokio::test]
async fn check_finds_the_same_in_specs_but_has_lines_only_for_a_file() {
    let server = Server::start();
    let mut client = server.client().await;
    let mut of_file = client.check(check(file(FAULTY))).await.unwrap().into_inner();
    let [finding] = of_file.findings.as_mut_slice() else { panic!("{of_file:?}") };
    assert_eq!((&*finding.rule, finding.severity()), ("invalid-volume-name", v1::Severity::Error));
    for location in [finding.location.as_mut().unwrap(), finding.origin.as_mut().unwrap()] {
        assert!(location.line > 0 && location.column > 0, "{location:?}");
        (location.line, location.column) = (0, 0);
    }
    assert_eq!(client.check(check(specs(FAULTY))).await.unwrap().into_inner(), of_file);
}

#[tokio::test]
async fn check_uses_the_values_and_the_backend() {
    let server = Server::start();
    let mut client = server.client().await;
    let repaired = v1::CheckRequest { values: input("db_secret", "db"), ..check(file(FAULTY)) };
    assert_eq!(client.check(repaired).await.unwrap().into_inner().findings, []);
    let newest = v1::CheckRequest { backend: "2.17.0,2.18.0".into(), ..check(file(TRAIN)) };
    assert_eq!(client.check(newest).await.unwrap().into_inner().findings, []);
    let unstated = client.check(check(file(TRAIN))).await.unwrap().into_inner();
    assert_eq!(unstated.backends.len(), 6);
    assert_eq!(unstated.findings[0].backends, ["2.5.0"]);
    let old = v1::CheckRequest { backend: "2.5.0".into(), ..check(file(TRAIN)) };
    assert_ne!(client.check(old).await.unwrap().into_inner().findings, []);
}

#[tokio::test]
async fn render_gives_the_pod_of_a_backend() {
    let server = Server::start();
    let request = v1::RenderRequest { backend: "2.17.0".into(), ..render(file(TRAIN)) };
    let response = server.client().await.render(request).await.unwrap().into_inner();
    let spec = &json(&response.list_json)["items"][0]["spec"];
    assert_eq!(spec["initContainers"][1]["name"], "kfp-launcher");
}

#[tokio::test]
async fn render_and_check_take_a_policy_and_refuse_a_broken_one() {
    let server = Server::start();
    let mut client = server.client().await;
    let policy = b"rules:\n- {name: a, extras: {schedulerName: volcano}}\n- {name: b, match: {namespaces: [team]}, max: {memory: 1Gi}}";
    let request = v1::RenderRequest { policy: policy.to_vec(), ..render(file(TRAIN)) };
    let list = json(&client.render(request).await.unwrap().into_inner().list_json);
    assert_eq!(list["items"][0]["spec"]["schedulerName"], "volcano");

    let request = v1::CheckRequest {
        policy: policy.to_vec(),
        namespace: "team".into(),
        backend: "2.18.0".into(),
        ..check(specs(TRAIN))
    };
    let findings = client.check(request).await.unwrap().into_inner().findings;
    let found = findings
        .iter()
        .map(|finding| (finding.rule.as_str(), finding.origin.as_ref().unwrap().line));
    assert_eq!(found.collect::<Vec<_>>(), [("policy/b", 3)]);

    let request = v1::CheckRequest { policy: b"rule: []".to_vec(), ..check(file(TRAIN)) };
    assert!(client.check(request).await.unwrap_err().message().contains("did you mean rules?"));
}
