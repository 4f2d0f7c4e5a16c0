//! `INVALID_ARGUMENT` and its field violations.

use kfpod_grpc::v1;
use tonic::codegen::http::HeaderMap;
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::support::{Server, TRAIN, apply, check, file, input, render, specs, valid_apply};

#[track_caller]
pub(crate) fn fields(status: &Status) -> Vec<String> {
    assert_eq!(status.code(), Code::InvalidArgument, "{status:?}");
    let violations = status.get_details_bad_request().unwrap().field_violations;
    assert!(violations.iter().all(|violation| !violation.description.is_empty()));
    violations.into_iter().map(|violation| violation.field).collect()
}

#[tokio::test]
async fn apply_names_every_bad_setting() {
    let server = Server::start();
    let request = apply("{imagePullPolicy: Often, tolerations: [{key: a, operator: Near}]}");
    let mut fields = fields(&server.client().await.apply(request).await.unwrap_err());
    fields.sort();
    assert_eq!(fields, ["config.imagePullPolicy", "config.tolerations[0].operator"]);
}

#[tokio::test]
async fn apply_names_the_part_of_the_request_at_fault() {
    let server = Server::start();
    let pod = |pod: &str| v1::ApplyRequest { pod: pod.into(), ..valid_apply() };
    let defaults = Some(v1::Defaults { run_as_user: Some(-1), ..Default::default() });
    let mut named = Vec::new();
    for request in [
        pod(""),
        pod("containers: ["),
        pod("containers: 3"),
        v1::ApplyRequest { container: "absent".into(), ..valid_apply() },
        v1::ApplyRequest { defaults, ..valid_apply() },
    ] {
        named.extend(fields(&server.client().await.apply(request).await.unwrap_err()));
    }
    assert_eq!(named, ["pod", "pod", "pod.containers", "pod.containers", "defaults.runAsUser"]);
}

#[tokio::test]
async fn render_names_the_part_of_the_request_at_fault() {
    let server = Server::start();
    let valid = || render(file(TRAIN));
    let mut named = Vec::new();
    for request in [
        v1::RenderRequest::default(),
        render(file("a: [")),
        v1::RenderRequest { tasks: vec!["absent".into()], ..valid() },
        v1::RenderRequest { namespace: "Not A Name".into(), ..valid() },
        v1::RenderRequest { values: input("epochs", "many"), ..valid() },
        render(specs(&TRAIN.replace("Policy: Always", "Policy: Often"))),
    ] {
        named.extend(fields(&server.client().await.render(request).await.unwrap_err()));
    }
    let policy = r#"pipeline.platforms["kubernetes"].deploymentSpec.executors["exec-train"].imagePullPolicy"#;
    assert_eq!(named, ["pipeline", "pipeline", "tasks", "namespace", "values", policy]);
}

#[tokio::test]
async fn check_names_the_part_of_the_request_at_fault() {
    let server = Server::start();
    let mut named = Vec::new();
    for request in [
        v1::CheckRequest::default(),
        v1::CheckRequest { backend: "newest-ish".into(), ..check(file(TRAIN)) },
        v1::CheckRequest { values: input("absent", "a"), ..check(file(TRAIN)) },
    ] {
        named.extend(fields(&server.client().await.check(request).await.unwrap_err()));
    }
    assert_eq!(named, ["pipeline", "backend", "values"]);
}

#[tokio::test]
async fn a_thousand_errors_fit_in_the_trailers_that_clients_accept() {
    let server = Server::start();
    // Each byte of the long one takes three in the status message.
    for operator in ["Near".to_owned(), "語".repeat(200)] {
        let mut request = apply(&format!("tolerations: [{{key: a, operator: {operator}}}]"));
        let tolerations = &mut request.config.as_mut().unwrap().tolerations;
        tolerations.resize(1000, tolerations[0].clone());
        let status = server.client().await.apply(request).await.unwrap_err();
        let fields = fields(&status);
        assert_eq!(fields[0], "config.tolerations[0].operator");
        let counts = format!("1000 errors, of which the details list {};", fields.len());
        assert!(status.message().starts_with(&counts), "{}", status.message());

        let mut trailers = HeaderMap::new();
        status.add_header(&mut trailers).unwrap();
        // HTTP/2 counts 32 bytes more for each.
        let size: usize =
            trailers.iter().map(|(name, value)| name.as_str().len() + value.len() + 32).sum();
        assert!(size < 8192, "{size}");
    }
}
