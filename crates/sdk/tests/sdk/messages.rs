//! KFP's messages in and out, and the body of a run.

use kfpod_sdk::{Argument, Arguments, Editor, Pipeline, PlatformSpec, Site, mark_fixable};
use serde_json::json;

use crate::support::{SINGLE, always, attach, configured, documents, pipeline};

#[test]
fn messages_come_back_equal() {
    let editor = configured("{activeDeadlineSeconds: 60, podMetadata: {labels: {tier: '012'}}}");
    let (spec, platforms) = editor.to_messages().unwrap();
    let read = Pipeline::from_messages(&spec, &platforms).unwrap();
    let edited = Editor::from_messages(&spec, &platforms).unwrap();
    for copy in [&read, edited.pipeline()] {
        assert_eq!(copy.configs(), editor.pipeline().configs());
        assert_eq!(copy.executors(), editor.pipeline().executors());
        assert_eq!(copy.to_messages().unwrap(), (spec.clone(), platforms.clone()));
    }
}

#[test]
fn messages_can_be_changed() {
    let (spec, platforms) = Editor::from_bytes(SINGLE).unwrap().to_messages().unwrap();
    assert_eq!(platforms, PlatformSpec::default());
    let mut editor = Editor::from_messages(&spec, &platforms).unwrap();
    attach(&mut editor, &[], always());
    assert_eq!(
        editor.to_messages().unwrap(),
        configured("{imagePullPolicy: Always}").to_messages().unwrap()
    );
    assert!(Editor::from_messages(&Default::default(), &platforms).is_err());
}

#[test]
fn a_run_wraps_the_specs_only_if_there_are_two() {
    let body = |editor: &Editor| editor.run_body("nightly", &Arguments::default()).unwrap();
    let spec = &documents(SINGLE.as_bytes())[0];
    assert_eq!(
        body(&Editor::from_bytes(SINGLE).unwrap()),
        json!({"display_name": "nightly", "pipeline_spec": spec, "runtime_config": {"parameters": {}}})
    );
    let editor = configured("{imagePullPolicy: Always, newerField: 1}");
    let platforms = &documents(editor.as_bytes())[1];
    assert_eq!(
        body(&editor)["pipeline_spec"],
        json!({"pipeline_spec": spec, "platform_spec": platforms})
    );
}

#[test]
fn a_run_has_its_inputs_in_their_declared_types() {
    let editor = pipeline("a: {componentRef: {name: pod}}", "");
    let mut arguments = Arguments::default();
    arguments.set_input("secret", Argument::text("1.10"));
    arguments.set_input("list", Argument::text("[1, 2]"));
    let body = editor.run_body("nightly", &arguments).unwrap();
    assert_eq!(body["runtime_config"]["parameters"], json!({"secret": "1.10", "list": [1, 2]}));
    let read = Pipeline::read(body.to_string().as_bytes()).unwrap();
    assert_eq!(read.run_body("nightly", &Arguments::default()).unwrap(), body);

    arguments.set_input("list", Argument::text("3"));
    let error = editor.run_body("nightly", &arguments).unwrap_err().to_string();
    assert!(error.contains("expected a JSON list"), "{error}");
}

#[test]
fn a_finding_in_messages_is_marked_as_fixable() {
    let editor = configured(
        "{secretAsEnv: [{secretName: lake, optional: false, keyToEnv: [{secretKey: a, envVar: A}]}]}",
    );
    let (spec, platforms) = editor.to_messages().unwrap();
    let pipeline = Pipeline::from_messages(&spec, &platforms).unwrap();
    let (arguments, site) = (Arguments::default(), Site::default().on("2.14.4".parse().unwrap()));
    let mut findings = kfpod_check::check_site(&pipeline, &arguments, &site, None).unwrap();
    mark_fixable(&pipeline, &arguments, &site, None, &mut findings);
    let fixable =
        findings.iter().filter(|finding| finding.is_fixable).map(|finding| finding.name());
    assert_eq!(Vec::from_iter(fixable), ["unsupported-field"]);
}
