//! The README, the pages under docs/ and `--help` say what the binary does.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use crate::support::Sandbox;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> Vec<(PathBuf, String)> {
    let docs = walkdir::WalkDir::new(root().join("docs"))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    docs.filter(|path| path.is_file())
        .chain([root().join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect()
}

/// Runs a line in a shell that has `kfpod` on its path and a copy of the examples. Returns its exit
/// status, and both its outputs.
fn shell(folder: &TempDir, line: &str) -> (i32, String) {
    let binaries = Path::new(env!("CARGO_BIN_EXE_kfpod")).parent().unwrap();
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; test -d examples || cp -R \"$EXAMPLES\" .; {line}")])
        .current_dir(folder)
        .env("EXAMPLES", root().join("examples"))
        .env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()))
        .env("KUBECONFIG", folder.path().join("no-kubeconfig"))
        .env("NO_COLOR", "1")
        .output()
        .expect("these tests need sh");
    (
        output.status.code().expect("a signal ended the shell"),
        String::from_utf8(output.stdout).unwrap(),
    )
}

/// A line `...` stands for any lines.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

#[test]
fn an_ellipsis_hides_lines_but_no_difference() {
    assert!(matches(&["a", "...", "d"], &["a", "b", "c", "d"]));
    assert!(!matches(&["a", "...", "c"], &["a", "b", "c", "d"]));
}

/// Each command of a transcript, with its output and its exit status. The status is 0 unless
/// `$ echo $?` follows and shows another.
fn steps(transcript: &str) -> Vec<(&str, &str, i32)> {
    let mut steps: Vec<(&str, &str, i32)> = Vec::new();
    for step in transcript.strip_prefix("$ ").expect(transcript).split("\n$ ") {
        match step.split_once('\n').unwrap_or((step, "")) {
            ("echo $?", status) => steps.last_mut().unwrap().2 = status.trim().parse().unwrap(),
            (command, shown) => steps.push((command, shown, 0)),
        }
    }
    steps
}

#[test]
fn every_transcript_is_what_its_commands_print_and_return() {
    let mut commands = 0;
    for (path, page) in pages() {
        let folder = TempDir::new().unwrap();
        // A block of YAML that starts with `# NAME` is a file for the page's commands.
        for (name, file) in blocks(&page, "yaml")
            .iter()
            .filter_map(|block| block.strip_prefix("# ")?.split_once('\n'))
        {
            fs::write(folder.path().join(name), file).unwrap();
        }
        for block in blocks(&page, "console") {
            for (command, shown, shown_status) in steps(block) {
                let (status, printed) = shell(&folder, command);
                let [shown, lines] =
                    [shown, &printed].map(|text| text.trim_end().lines().collect::<Vec<_>>());
                assert!(
                    matches(&shown, &lines),
                    "{}: `{command}` prints\n{printed}",
                    path.display()
                );
                assert_eq!(
                    status,
                    shown_status,
                    "{}: the exit status of `{command}`; show any but 0 with `$ echo $?`",
                    path.display()
                );
                commands += 1;
            }
        }
    }
    assert!(commands >= 12, "only {commands} commands were found");
}

#[test]
fn the_readmes_first_commands_run_and_its_python_is_the_examples() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let commands: Vec<&str> =
        readme.lines().filter_map(|line| line.strip_prefix("cargo run -q -- ")).collect();
    assert_eq!(commands.len(), 2);
    for arguments in commands {
        let (status, printed) = shell(&TempDir::new().unwrap(), &format!("kfpod {arguments}"));
        assert!(status == 0 && printed.contains("name: lake-prod"), "{printed}");
    }
    let source = fs::read_to_string(root().join("examples/train/pipeline.py")).unwrap();
    assert!(source.contains(blocks(&readme, "python")[0]));
}

fn helps() -> Vec<(String, String)> {
    let overview = Sandbox::new().run("--help").text();
    let rows = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands =
        rows.filter_map(|row| row.split_whitespace().next()).filter(|command| *command != "help");
    commands
        .map(|command| {
            (command.to_owned(), Sandbox::new().run(&format!("{command} --help")).text())
        })
        .collect()
}

#[test]
fn every_command_has_an_example_and_every_flag_shown_with_one_exists() {
    let (helps, pages) = (helps(), pages());
    assert_eq!(helps.len(), 13);
    for (command, help) in &helps {
        let (flags, example) =
            help.split_once("Example:").unwrap_or_else(|| panic!("{command} has no example"));
        let call = format!("kfpod {command} ");
        assert!(example.contains(&call), "{example}");
        for text in pages.iter().map(|(_, page)| page.as_str()).chain([example]) {
            for arguments in text
                .split(&call)
                .skip(1)
                .filter_map(|rest| rest.split(['\n', '`', '|', '&']).next())
            {
                for flag in arguments.split([' ', '=']).filter(|word| word.starts_with("--")) {
                    assert!(
                        flags.split([' ', '\n', '[']).any(|word| word == flag),
                        "{call}has no {flag}"
                    );
                }
            }
        }
    }
}

#[test]
fn every_relative_link_leads_to_a_file() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
    }
}

#[test]
fn completions_offer_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = Sandbox::new().run(&format!("completions {shell}")).text();
        assert!(script.contains("render") && script.contains("via-webhook"), "{shell}");
    }
}
