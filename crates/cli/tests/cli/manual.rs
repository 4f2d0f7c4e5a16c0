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
        .chain(["README.md", "CONTRIBUTING.md", "SECURITY.md"].map(|name| root().join(name)))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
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

/// A line `...` stands for any lines, and `...` at the end of a line for the rest of it.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        Some((line, rest)) => {
            let is_shown = |whole: &&str| {
                line.strip_suffix("...").map_or(whole == line, |start| whole.starts_with(start))
            };
            printed.first().is_some_and(is_shown) && matches(rest, &printed[1..])
        }
    }
}

#[test]
fn an_ellipsis_hides_lines_but_no_difference() {
    assert!(matches(&["a", "...", "d"], &["a", "b", "c", "d"]));
    assert!(!matches(&["a", "...", "c"], &["a", "b", "c", "d"]));
    assert!(matches(&["a..."], &["ab"]) && !matches(&["a..."], &["ba"]));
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

/// Runs the transcripts of the pages that do, or do not, name a Python file in one. Returns the
/// number of commands.
fn follow_pages(with_python: bool) -> usize {
    let (mut commands, mut stale) = (0, String::new());
    for (path, page) in pages() {
        let names_python =
            |(language, text): (&str, &str)| language == "console" && text.contains(".py");
        if blocks(&page).any(names_python) != with_python {
            continue;
        }
        let folder = TempDir::new().unwrap();
        for (language, block) in blocks(&page) {
            // A block that starts with `# NAME` is a file for the commands that follow.
            let name = block.lines().next().and_then(|line| line.strip_prefix("# "));
            if let Some(name) = name.filter(|name| name.contains('.') && !name.contains(' ')) {
                let file = folder.path().join(name);
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, block).unwrap();
            }
            for (command, shown, shown_status) in
                (language == "console").then(|| steps(block)).into_iter().flatten()
            {
                let (status, printed) = shell(&folder, command);
                let [shown, lines] =
                    [shown, &printed].map(|text| text.trim_end().lines().collect::<Vec<_>>());
                if !matches(&shown, &lines) || status != shown_status {
                    stale += &format!(
                        "{}: `{command}` exits with {status}, and prints\n{printed}\n",
                        path.display()
                    );
                }
                commands += 1;
            }
        }
    }
    assert!(stale.is_empty(), "{stale}Show any exit status but 0 with `$ echo $?`.");
    commands
}

#[test]
fn every_transcript_is_what_its_commands_print_and_return() {
    assert!(follow_pages(false) >= 25);
}

#[test]
#[ignore = "needs the KFP SDK: `make test-python` runs it"]
fn every_transcript_with_python_is_what_its_commands_print_and_return() {
    assert!(follow_pages(true) >= 5);
}

#[test]
fn the_readmes_first_command_runs_and_its_python_is_the_examples() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let arguments = readme.lines().find_map(|line| line.strip_prefix("cargo run -q -- ")).unwrap();
    let (status, printed) = shell(&TempDir::new().unwrap(), &format!("kfpod {arguments}"));
    assert!(status == 0 && printed.contains("0 errors"), "{printed}");
    let source = fs::read_to_string(root().join("examples/faulty/outside_import.py")).unwrap();
    assert!(
        source.contains(
            blocks(&readme).filter(|(language, _)| *language == "python").last().unwrap().1
        )
    );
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
    assert!(helps.len() > 10);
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
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|character: char| !character.is_alphanumeric() && character != '-', "")
    };
    for (path, page) in pages() {
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(file.exists(), "{}: {link}", path.display());
            let has_heading = || {
                let text = fs::read_to_string(&file).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(heading.is_empty() || has_heading(), "{}: {link}", path.display());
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
