//! `kfpod.toml` and `[tool.kfpod]`.

use crate::support::{Sandbox, looping};

const PLAIN: &str = "image: a, command: [run]";
const MOUNT: &str =
    "secretAsVolume: [{secretNameParameter: {componentInputParameter: secret}, mountPath: /s}]";

/// `flows/bad.yaml` has an error in both iterations, and `flows/lossy.yaml` a warning.
fn project(settings: &str) -> Sandbox {
    Sandbox::new()
        .file("kfpod.toml", settings)
        .file(
            "flows/bad.yaml",
            looping(PLAIN, "secretAsVolume: [{secretName: a.b, mountPath: /s}]"),
        )
        .file("flows/lossy.yaml", looping(PLAIN, "podAffinity: [{topologyKey: zone}]"))
        .file("flows/good.yaml", looping(PLAIN, MOUNT))
}

fn summary(sandbox: &Sandbox, arguments: &str) -> String {
    let outcome = sandbox.run(&format!("check {arguments}"));
    String::from_utf8(outcome.stdout).unwrap().lines().last().unwrap_or(&outcome.stderr).to_owned()
}

#[test]
fn the_nearest_file_counts_and_its_paths_are_relative_to_it() {
    let sandbox = project("backend = '2.15.0'\npolicy = 'site/policy.yaml'\nnamespace = 'prod'\nparams = 'site/values.yaml'")
        .file("site/policy.yaml", "rules: [{name: a, match: {namespaces: [prod]}, forbid: {secrets: [shared]}}]")
        .file("site/values.yaml", "secret: shared\nof_another_pipeline: 1")
        .file("flows/pyproject.toml", "[tool.other]\nbroken = ")
        .file("other/pyproject.toml", "[tool.kfpod]\nbackend = 'kubeflow-1.10.2'")
        .in_folder("flows");
    assert_eq!(
        summary(&sandbox, "good.yaml"),
        "Checked 1 pipeline: 1 error, 0 warnings, 0 notes (KFP 2.15.0)."
    );
    for (flags, release) in [
        ("-p secret=own", "2.15.0"),
        ("-n test --backend 2.16.0", "2.16.0"),
        ("--no-config", "2.18.0"),
        ("--config ../other/pyproject.toml", "2.5.0"),
    ] {
        let summary = summary(&sandbox, &format!("good.yaml {flags}"));
        assert!(summary.contains(" 0 errors") && summary.contains(release), "{flags}: {summary}");
    }
    assert_eq!(sandbox.run("needs good.yaml --format json").json()["objects"][0]["name"], "shared");
}

#[test]
fn a_flag_beats_what_the_file_says_of_a_rule() {
    let sandbox =
        project("allow = ['invalid-volume-name']\ndeny-warnings = true\n[params]\nsecret = 'fine'");
    let status = |arguments: &str| sandbox.run(&format!("check flows/{arguments}")).status;
    assert_eq!(["bad.yaml", "bad.yaml --deny invalid-volume-name"].map(status), [0, 1]);
    assert_eq!(
        ["lossy.yaml", "lossy.yaml --deny-warnings=false", "lossy.yaml --allow ignored-setting"]
            .map(status),
        [1, 0, 0]
    );
}

#[test]
fn an_excluded_file_is_checked_only_if_it_is_named_as_a_pipeline() {
    for glob in ["bad.yaml", "flows/b*", "**/bad.yaml", "./flows/**/bad.yaml"] {
        let sandbox = project(&format!("exclude = ['{glob}']"));
        let status = |arguments: &str| sandbox.run(&format!("check {arguments}")).status;
        assert_eq!(
            [".", "--only-pipelines flows/bad.yaml", "flows/bad.yaml"].map(status),
            [0, 0, 1],
            "{glob}"
        );
    }
    assert!(
        project("exclude = ['flows/']").run("check .").text().starts_with("Excluded 3 files.\n")
    );
}

#[test]
fn ignored_findings_are_counted_and_an_entry_that_matches_nothing_is_a_note() {
    let entry =
        |keys: &str| project(&format!("[[ignore]]\n{keys}\nreason = 'old'")).in_folder("flows");
    for (keys, arguments, expected) in [
        ("files = ['flows/bad.yaml']", ".", "0 errors, 1 warning, 0 notes, 1 ignored"),
        (
            "rules = ['invalid-volume-name']\ntasks = ['train']",
            ".",
            "0 errors, 1 warning, 0 notes, 1 ignored",
        ),
        ("tasks = ['for-loop-1[0]']", "bad.yaml", "1 error, 0 warnings, 0 notes ("),
        ("files = ['bad.yaml']\nrules = ['ignored-setting']", ".", "1 error, 1 warning, 1 note ("),
        ("files = ['gone.yaml']", "good.yaml", "0 errors, 0 warnings, 1 note ("),
        ("files = ['bad.yaml']", "good.yaml", "0 errors, 0 warnings, 0 notes ("),
    ] {
        let summary = summary(&entry(keys), arguments);
        assert!(summary.contains(expected), "{keys}: {summary}");
    }
    let report = entry("tasks = ['none']").run("check good.yaml --format json").json();
    assert_eq!(
        [&report["findings"][0]["rule"], &report["findings"][0]["file"]],
        ["unused-ignore", "../kfpod.toml"]
    );
}

#[test]
fn a_mistake_is_exit_2_with_its_line() {
    for (settings, message) in [
        (
            "\ndeny_warnings = true",
            "kfpod.toml:2:1: unknown field `deny_warnings`, expected one of",
        ),
        ("backend = 2.15", "kfpod.toml:1:11: expected a release in quotes"),
        ("backend =\u{a0}'2.15.0'", "1:10: this is a no-break space"),
        ("allow = ['nonsense']", "no rule has that name"),
        ("[[ignore]]\nfiles = ['a']", "missing field `reason`"),
        (
            "[[ignore]]\nfiles = []\nrules = ['policy']\nreason = 'b'",
            "an empty list matches nothing",
        ),
        ("exclude = ['']", "the glob \"\" names no file"),
        ("exclude = ['{a,b']", "is no glob"),
        ("params = 3", "1:10: expected a file's path, or a table"),
        (&format!("[params]\nids = [{}]", "1,".repeat(3 << 20)), "larger than the limit of 4 MiB"),
        ("[[ignore]]\nreason = 'all'", "would ignore everything"),
        ("[[ignore]]\nfile = ['a']\nreason = 'b'", "unknown field `file`"),
    ] {
        project(settings).run("render flows/good.yaml").assert_refuses(2, message);
    }
}

const ECHO: &str = "image: a, command: [\"{{$.inputs.parameters['tag']}}\"]";

#[test]
fn a_string_input_gets_a_number_or_a_date_as_it_was_typed() {
    for typed in
        ["1.10", "3.0", "1e3", "1_000", "0x1F", "+7", "inf", "2026-01-31", "2026-01-31 07:30:00Z"]
    {
        let sandbox =
            project(&format!("[params]\ntag = {typed}")).file("p.yaml", looping(ECHO, ""));
        let pods = sandbox.run("render p.yaml -o json").json();
        assert_eq!(pods["items"][0]["spec"]["containers"][0]["command"][0], typed);
    }
}

#[test]
fn explain_names_what_gave_a_value() {
    let pipeline = looping(ECHO, "");
    let spec = pipeline.split("\n---").next().unwrap().replace('\n', "\n  ");
    let sandbox = project("[params]\ntag = 'a'")
        .file(
            "run.yaml",
            format!("runtimeConfig: {{parameterValues: {{tag: b}}}}\npipelineSpec:\n  {spec}"),
        )
        .file("p.yaml", pipeline)
        .file("other.yaml", "secret: c")
        .file("tag.yaml", "tag: d");
    for (arguments, origin) in [
        ("p.yaml", "the project's params"),
        ("run.yaml", "the run's parameters"),
        ("run.yaml --params other.yaml", "the run's parameters"),
        ("run.yaml --params tag.yaml", "--params tag.yaml"),
        ("run.yaml --params tag.yaml -p tag=e", "-p"),
    ] {
        let pods = sandbox.run(&format!("render {arguments} --explain")).text();
        assert!(pods.contains(&format!("input tag from {origin}\n")), "{arguments}: {pods}");
    }
}

#[test]
fn a_release_above_the_newest_is_checked_as_the_newest() {
    for (settings, flags) in [("", "--backend 3.0.0"), ("backend = '3.0'", "")] {
        let outcome = project(settings).run(&format!("check flows/good.yaml {flags}"));
        outcome.assert_warns("warning: KFP 3.0.0 is not known, and is taken to behave like 2.");
    }
}

#[test]
fn a_ci_report_names_files_from_the_root_of_the_checkout() {
    let sandbox = project("").file(".git/HEAD", "").in_folder("flows");
    for named in ["bad.yaml", "../flows/./bad.yaml", &sandbox.path_of("flows/bad.yaml")] {
        for (format, path) in [
            ("gitlab", r#""path": "flows/bad.yaml""#),
            ("sarif", r#""uri": "flows/bad.yaml""#),
            ("github", "file=flows/bad.yaml,"),
        ] {
            let report = sandbox.run(&format!("check {named} --format {format}")).stdout;
            assert!(String::from_utf8(report).unwrap().contains(path), "{named} as {format}");
        }
    }
}

#[test]
fn a_named_file_is_checked_even_if_a_folder_has_it_too() {
    let sandbox = Sandbox::new()
        .file("good.yaml", looping("image: a, command: [a]", ""))
        .file("bad.yaml", looping("image: a, command: [a]", "imagePullPolicy: Sometimes"))
        .file("kfpod.toml", "exclude = ['bad.yaml']");
    assert_eq!(sandbox.run("check .").status, 0);
    assert_eq!(sandbox.run("check . bad.yaml").status, 1);
}
