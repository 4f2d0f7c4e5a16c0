//! The site in each call, and `Diff` and `Needs`.

use kfpod_grpc::v1;

use crate::rejections::fields;
use crate::support::*;

const ONE_CPU: &str = "{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {cpu: '1'}}]}}";

#[tokio::test]
async fn render_and_check_use_the_site() {
    let server = Server::start();
    let mut client = server.client().await;
    let site = v1::Site {
        namespace: "team".into(),
        service_account: "runner".into(),
        defaults: Some(v1::Defaults { run_as_user: Some(1000), ..Default::default() }),
        ..on("2.18.0").unwrap()
    };
    let request = v1::RenderRequest { site: Some(site.clone()), ..render(file(STEP)) };
    let list = client.render(request).await.unwrap().into_inner().list_json;
    let pod = &json(&list)["items"][0];
    assert_eq!(pod["metadata"]["namespace"], "team");
    assert_eq!(pod["spec"]["serviceAccountName"], "runner");
    assert!(list.contains(r#""runAsUser":1000"#), "{list}");

    let site = Some(v1::Site { limit_ranges: ONE_CPU.into(), ..site });
    let checked =
        client.check(v1::CheckRequest { site, ..check(file(STEP)) }).await.unwrap().into_inner();
    assert!(checked.findings.iter().any(|finding| finding.rule == "limit-range"), "{checked:?}");
    assert_eq!(checked.fails_on, ["2.18.0"]);
}

#[tokio::test]
async fn a_fault_of_the_site_is_named() {
    let server = Server::start();
    let none = v1::Site::default;
    let workspace =
        v1::WorkspaceDefaults { access_modes: vec!["All".into()], ..Default::default() };
    let defaults = v1::Defaults { run_as_user: Some(-1), ..Default::default() };
    let cases = [
        (on("newest-ish").unwrap(), "site.backends"),
        (v1::Site { namespace: "No Name".into(), ..none() }, "site.namespace"),
        (v1::Site { service_account: "No Name".into(), ..none() }, "site.serviceAccount"),
        (v1::Site { limit_ranges: "kind: Pod".into(), ..none() }, "site.limitRanges"),
        (v1::Site { limit_ranges: ONE_CPU.replace("max", "Max"), ..none() }, "site.limitRanges"),
        (v1::Site { workspace: Some(workspace), ..none() }, "site.workspace.accessModes"),
        (v1::Site { defaults: Some(defaults), ..none() }, "site.defaults.runAsUser"),
    ];
    for (site, field) in cases {
        let request = v1::CheckRequest { site: Some(site), ..check(file(STEP)) };
        assert_eq!(fields(&server.client().await.check(request).await.unwrap_err()), [field]);
    }
    let twice =
        v1::CheckRequest { backend: "2.5.0".into(), site: on("2.18.0"), ..check(file(STEP)) };
    assert_eq!(fields(&server.client().await.check(twice).await.unwrap_err()), ["backend"]);
}

#[tokio::test]
async fn needs_lists_objects_images_and_peaks() {
    let request = v1::NeedsRequest { pipeline: pipeline(file(STEP)), ..Default::default() };
    let server = Server::start();
    let needs = server.client().await.needs(request).await.unwrap().into_inner();
    let lake = needs.objects.iter().find(|object| object.name == "lake").unwrap();
    assert_eq!((&*lake.kind, &*lake.keys[0], &*lake.tasks[0]), ("Secret", "token", "train"));
    assert_eq!(
        needs.images,
        [v1::NeededImage { name: "trainer:1".into(), tasks: vec!["train".into()] }]
    );
    assert_eq!(needs.peaks.iter().find(|peak| peak.resource == "cpu").unwrap().amount, "2");
}

#[tokio::test]
async fn diff_compares_pipelines_and_sites() {
    let server = Server::start();
    let mut client = server.client().await;
    let same = || v1::DiffRequest { pipeline: pipeline(file(STEP)), ..Default::default() };
    let to = |text: &str| v1::DiffRequest { to_pipeline: pipeline(file(text)), ..same() };
    let diff = client.diff(to(&STEP.replace("trainer:1", "trainer:2"))).await.unwrap().into_inner();
    let image = v1::FieldDiff {
        path: "spec.containers[main].image".into(),
        old_json: r#""trainer:1""#.into(),
        new_json: r#""trainer:2""#.into(),
    };
    assert_eq!(
        (diff.tasks[0].change(), &diff.tasks[0].fields),
        (v1::TaskChange::Changed, &vec![image])
    );
    assert_eq!(client.diff(to(STEP)).await.unwrap().get_ref().tasks, []);

    let older =
        client.diff(v1::DiffRequest { to_site: on("2.2.0"), ..same() }).await.unwrap().into_inner();
    assert_eq!((older.old_fails, older.new_fails), (false, true));
    assert_ne!(older.tasks[0].new_error, "");

    assert_eq!(fields(&client.diff(same()).await.unwrap_err()), ["toPipeline"]);
    assert!(fields(&client.diff(to("[")).await.unwrap_err())[0].starts_with("toPipeline"));
    let unknown = v1::DiffRequest { values: input("absent", "a"), ..to(STEP) };
    assert_eq!(fields(&client.diff(unknown).await.unwrap_err()), ["values"]);
}
