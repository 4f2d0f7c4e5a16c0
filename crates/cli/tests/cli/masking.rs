//! No report and no message shows a credential.

use crate::support::{Sandbox, looping};

#[test]
fn a_token_is_masked_wherever_it_is_reported_and_kept_in_data() {
    let secret = "Zq7".repeat(12);
    let token = format!("ghp_{secret}");
    let plain = "image: a, command: [run]";
    let with_env =
        |start| looping(&format!("{plain}, env: [{{name: TOKEN, value: \"{start}{token}\"}}]"), "");
    let sandbox = Sandbox::new()
        .file("plain.yaml", looping(plain, ""))
        .file("env.yaml", with_env(""))
        .file("escape.yaml", with_env(r"first\n"))
        .file(
            "name.yaml",
            looping(plain, &format!("secretAsVolume: [{{secretName: {token}, mountPath: /s}}]")),
        )
        .file(
            "number.yaml",
            looping(plain, "")
                .replace("tag: {parameterType: STRING}", "tag: {parameterType: NUMBER_INTEGER}"),
        );
    for (command, status) in [
        ("diff plain.yaml env.yaml", 1),
        ("diff plain.yaml env.yaml --format json", 1),
        ("check escape.yaml --deny-warnings", 1),
        ("check name.yaml", 1),
        ("needs name.yaml --format json", 1),
        (&format!("check number.yaml -p tag={token} --format sarif"), 2),
        (&format!("check plain.yaml --backend {token}"), 2),
    ] {
        let outcome = sandbox.run(command);
        let shown = String::from_utf8(outcome.stdout).unwrap() + &outcome.stderr;
        assert_eq!(outcome.status, status, "{command}: {shown}");
        assert!(shown.contains("****") && !shown.contains(&secret[12..]), "{command}: {shown}");
    }
    assert!(sandbox.run("render env.yaml -p tag=a").text().contains(&token));
}
