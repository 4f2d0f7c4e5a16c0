//! Fields that the server's schema lacks.

use kfpod_grpc::v1;
use prost::Message;
use prost::encoding::bytes;
use tonic::client::Grpc;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::{Request, Status};
use tonic_prost::ProstCodec;

use crate::support::{
    POD, Server, TRAIN, check, documents, file, json, render, specs, valid_apply,
};

/// Any of the requests, with its first field already encoded.
#[derive(Message)]
struct Encoded {
    #[prost(bytes = "vec", tag = "1")]
    first: Vec<u8>,
    #[prost(string, tag = "2")]
    pod: String,
}

async fn call<R: Message + Default + 'static>(
    method: &str,
    first: Vec<u8>,
    pod: &str,
) -> Result<R, Status> {
    let server = Server::start();
    let mut client = Grpc::new(server.channel().await);
    client.ready().await.unwrap();
    let path = PathAndQuery::try_from(format!("/kfpod.v1.PodService/{method}")).unwrap();
    let request = Request::new(Encoded { first, pod: pod.into() });
    Ok(client.unary(request, path, ProstCodec::default()).await?.into_inner())
}

fn field(number: u32, content: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut encoded = Vec::new();
    bytes::encode(number, &content.into(), &mut encoded);
    encoded
}

#[track_caller]
fn assert_warns(diagnostics: &[v1::Diagnostic], expected: &[(&str, &str)]) {
    assert_eq!(diagnostics.len(), expected.len(), "{diagnostics:?}");
    for (diagnostic, (field, name)) in diagnostics.iter().zip(expected) {
        assert_eq!(diagnostic.severity(), v1::Severity::Warning);
        assert!(diagnostic.field.starts_with(field), "{diagnostic:?}");
        assert!(
            format!("{} {}", diagnostic.field, diagnostic.message).contains(name),
            "{diagnostic:?}"
        );
    }
}

#[tokio::test]
async fn a_new_config_field_is_a_warning_and_the_rest_applies() {
    let config = [valid_apply().config.unwrap().encode_to_vec(), field(900, "new")].concat();
    let response: v1::ApplyResponse = call("Apply", config, POD).await.unwrap();
    assert_warns(&response.diagnostics, &[("config", "900")]);
    assert_eq!(json(&response.pod_json)["containers"][0]["imagePullPolicy"], "Always");
}

#[tokio::test]
async fn a_nested_new_field_is_named_by_its_path() {
    let toleration = [field(1, "gpu"), field(2, "Exists"), field(900, "new")].concat();
    let response: v1::ApplyResponse = call("Apply", field(12, toleration), POD).await.unwrap();
    assert_warns(&response.diagnostics, &[("config.tolerations[0]", "900")]);
}

#[tokio::test]
async fn new_fields_of_both_specs_are_warnings() {
    let v1::Specs { pipeline_spec, platform_spec } = documents(TRAIN);
    let spec = [pipeline_spec.unwrap().encode_to_vec(), field(900, "new")].concat();
    let platforms = [platform_spec.unwrap().encode_to_vec(), field(901, "new")].concat();
    let pipeline = field(2, [field(1, spec), field(2, platforms)].concat());
    let expected = [("pipeline", "900"), ("pipeline", "901")];
    let rendered: v1::RenderResponse = call("Render", pipeline.clone(), "").await.unwrap();
    assert_warns(&rendered.diagnostics, &expected);
    let checked: v1::CheckResponse = call("Check", pipeline, "").await.unwrap();
    assert_warns(&checked.diagnostics, &expected);
}

#[tokio::test]
async fn a_new_config_field_in_a_pipeline_is_reported_once() {
    let server = Server::start();
    let mut client = server.client().await;
    let newer = TRAIN.replace("imagePullPolicy: Always", "hologram: Always");
    for source in [file(&newer), specs(&newer)] {
        let rendered = client.render(render(source.clone())).await.unwrap().into_inner();
        assert_warns(&rendered.diagnostics, &[("pipeline.platforms", "hologram")]);
        let checked = client
            .check(v1::CheckRequest { backend: "2.18.0".into(), ..check(source) })
            .await
            .unwrap()
            .into_inner();
        assert_eq!(checked.findings.len() + checked.diagnostics.len(), 1, "{checked:?}");
        assert!(format!("{checked:?}").contains("hologram"), "{checked:?}");
    }
}

#[tokio::test]
async fn a_config_that_is_not_protobuf_is_an_invalid_argument() {
    let status = call::<v1::ApplyResponse>("Apply", vec![0xff], POD).await.unwrap_err();
    assert_eq!(crate::rejections::fields(&status), ["request"]);
}
