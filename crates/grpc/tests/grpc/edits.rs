//! `Set` and `Fix`.

use kfpod_grpc::v1;
use kfpod_grpc::v1::pipeline::Source;
use tonic::Code;

use crate::rejections::fields;
use crate::support::*;

fn set(source: Source, config: &str) -> v1::SetRequest {
    v1::SetRequest {
        pipeline: pipeline(source),
        config: Some(message(config)),
        ..Default::default()
    }
}

#[tokio::test]
async fn set_gives_the_form_that_came_in_and_changes_nothing_the_second_time() {
    let server = Server::start();
    let mut client = server.client().await;
    let bare = v1::Specs { platform_spec: None, ..documents(STEP) };
    for source in [file(STEP), specs(STEP), Source::Specs(bare)] {
        let request = set(source.clone(), "imagePullSecret: [{secretName: registry}]");
        let first = client.set(request.clone()).await.unwrap().into_inner();
        assert_eq!((&*first.changes[0].task, first.changes[0].changed), ("train", true));
        let result = first.pipeline.clone().unwrap().source.unwrap();
        assert_eq!(std::mem::discriminant(&result), std::mem::discriminant(&source));
        let list = json(&client.render(render(result)).await.unwrap().get_ref().list_json);
        assert_eq!(list["items"][0]["spec"]["imagePullSecrets"][0]["name"], "registry");

        let again = v1::SetRequest { pipeline: first.pipeline.clone(), ..request };
        let second = client.set(again).await.unwrap().into_inner();
        assert_eq!((second.changes[0].changed, second.pipeline), (false, first.pipeline));
    }
}

#[tokio::test]
async fn set_names_the_part_of_the_request_at_fault() {
    let server = Server::start();
    let valid = || set(file(STEP), "imagePullPolicy: Always");
    let cases = [
        (set(file(STEP), "imagePullPolicy: Often"), "config.imagePullPolicy"),
        (v1::SetRequest { config: None, ..valid() }, "config"),
        (v1::SetRequest { pipeline: None, ..valid() }, "pipeline"),
        (v1::SetRequest { tasks: vec!["absent".into()], ..valid() }, "tasks"),
        (v1::SetRequest { via_webhook: true, site: on("2.2.0"), ..valid() }, "site.backends"),
    ];
    for (request, field) in cases {
        assert_eq!(fields(&server.client().await.set(request).await.unwrap_err()), [field]);
    }
}

#[tokio::test]
async fn set_refuses_settings_that_multiply_past_the_limit() {
    let tasks: String =
        (0..500).map(|n| format!("t{n}: {{componentRef: {{name: comp-train}}}}, ")).collect();
    let many = STEP.replace("tasks: {", &format!("tasks: {{{tasks}"));
    let config = format!("podMetadata: {{annotations: {{note: {}}}}}", "x".repeat(100_000));
    let server = Server::start();
    let status = server.client().await.set(set(file(&many), &config)).await.unwrap_err();
    assert_eq!(status.code(), Code::OutOfRange);
}

#[tokio::test]
async fn fix_repairs_what_an_old_release_fails_on() {
    let server = Server::start();
    let mut client = server.client().await;
    for source in [file(STEP), specs(STEP)] {
        let before = v1::CheckRequest { site: on("2.2.0"), ..check(source.clone()) };
        assert_eq!(client.check(before).await.unwrap().get_ref().fails_on, ["2.2.0"]);
        let request =
            v1::FixRequest { pipeline: pipeline(source), site: on("2.2.0"), values: None };
        let fixed = client.fix(request.clone()).await.unwrap().into_inner();
        assert_eq!(fixed.repairs[0].task, "train");
        assert_eq!(fixed.remaining.unwrap().fails_on, [""; 0]);
        let again = v1::FixRequest { pipeline: fixed.pipeline, ..request };
        assert_eq!(client.fix(again).await.unwrap().get_ref().repairs, []);
    }
}

#[tokio::test]
async fn specs_that_need_no_repair_come_back_equal() {
    let request =
        v1::FixRequest { pipeline: pipeline(specs(TRAIN)), site: on("2.18.0"), values: None };
    let server = Server::start();
    let fixed = server.client().await.fix(request.clone()).await.unwrap().into_inner();
    assert_eq!((fixed.repairs, fixed.pipeline), (Vec::new(), request.pipeline));
}
