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
        ("[[ignore]]\nreason = 'all'", "would ignore everything"),
        ("[[ignore]]\nfile = ['a']\nreason = 'b'", "unknown field `file`"),
    ] {
        project(settings).run("render flows/good.yaml").assert_refuses(2, message);
    }
}
