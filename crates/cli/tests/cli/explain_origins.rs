//! `kfpod render --explain`.

use kfpod_document::{Node, Text};

use crate::support::{Sandbox, looping};

#[test]
fn each_field_names_its_origin_and_the_yaml_is_the_same() {
    let container = r#"image: "train:{{$.inputs.parameters['tag']}}", command: [sh, "a:\n  b: c # d\n\n", "\n- x:", " lead\nkey:", "end:", ""]"#;
    let config = "imagePullSecret: [{secretNameParameter: {componentInputParameter: secret}}], podMetadata: {annotations: {note: \"a\\nb\"}},
        emptyDirMounts: [{volumeName: e, mountPath: /e}]";
    let sandbox = Sandbox::new()
        .file("p.yaml", looping(container, config))
        .file("site.yaml", "rules:\n- name: gpu-pool\n  extras:\n    runtimeClassName: nvidia");
    let flags = "p.yaml -p tag=1 --policy site.yaml --default-run-as-user 7";
    let read = |text: &str| {
        Text::decode(text.as_bytes())
            .unwrap()
            .documents()
            .unwrap()
            .iter()
            .map(Node::to_json)
            .collect::<Vec<_>>()
    };
    for backend in ["", "--backend 2.17.0"] {
        let render = |explain: &str| {
            String::from_utf8(sandbox.run(&format!("render {flags} {backend} {explain}")).stdout)
                .unwrap()
        };
        let explained = render("--explain");
        assert_eq!(read(&explained), read(&render("")));
        for line in [
            "runtimeClassName: nvidia  # site.yaml:4, rule gpu-pool",
            "- name: lake  # p.yaml:12, input secret from its default at p.yaml:4",
            "runAsUser: 7  # the operator's default",
            "mountPath: /e  # p.yaml:13",
            if backend.is_empty() {
                "restartPolicy: Never  # KFP 2.18.0"
            } else {
                "name: wait  # KFP 2.17.0"
            },
            if backend.is_empty() {
                "image: train:1  # p.yaml:10, input tag from -p"
            } else {
                "  # p.yaml:10, input tag from -p"
            },
        ] {
            assert!(explained.contains(&format!("{line}\n")), "{line}\n{explained}");
        }
    }
    sandbox.run("render p.yaml --explain -o json").assert_refuses(2, "only -o yaml");
}

#[test]
fn a_word_of_the_command_names_its_input_and_the_launcher_is_kfps() {
    let container = r#"image: a, command: [run], args: ["{{$.inputs.parameters['tag']}}"]"#;
    let sandbox = Sandbox::new().file("p.yaml", looping(container, ""));
    for (flags, line) in [
        ("", "- v1  # p.yaml:10, input tag from -p\n"),
        ("--backend 2.17.0", "- v1  # p.yaml:10, input tag from -p\n"),
        ("--backend 2.17.0", "- /kfp-launcher/launch  # KFP 2.17.0\n"),
    ] {
        let explained = sandbox.run(&format!("render p.yaml -p tag=v1 --explain {flags}")).text();
        assert!(explained.contains(line), "{line}{explained}");
    }
}
