//! The `pip install` commands that run before a component.

use pep508_rs::{Requirement, VerbatimUrl};

use crate::fault::{Fault, FaultKind, InstallFault, Place};
use crate::packages;
use crate::runtime::{Modules, has_word, is_standard};

/// pip's options that take a value and bring no package.
const WITH_VALUE: &str = "-i --index-url --extra-index-url --trusted-host -f --find-links -c --constraint \
    --no-binary --only-binary --proxy --timeout --retries --cert --client-cert --cache-dir --upgrade-strategy \
    --progress-bar --root-user-action --use-feature --use-deprecated -C --config-settings";
const FLAGS: &str = "--quiet -q --no-warn-script-location --no-deps -U --upgrade --pre --user --no-cache-dir \
    --force-reinstall --no-index --prefer-binary --break-system-packages --no-build-isolation";
/// Standard modules for which a package of the same name installs.
const BACKPORTS: &str = "argparse asyncio configparser dataclasses datetime importlib ipaddress pathlib \
    statistics typing uuid contextvars enum wsgiref zoneinfo";

struct Package {
    /// Normalized, and then as `name[extra]` for each extra.
    names: Vec<String>,
    has_dependencies: bool,
    has_marker: bool,
}

#[derive(Default)]
pub(crate) struct Install {
    /// Without the kfp and the `typing-extensions` that the SDK adds under `--no-deps`.
    packages: Vec<Package>,
    kfp: Option<String>,
    /// A URL, a path or an option may install anything.
    has_unknown: bool,
    invalid: Vec<(InstallFault, bool)>,
}

impl Install {
    pub(crate) fn read(script: &str) -> Self {
        let mut install = Self::default();
        for line in script.split_inclusive('\n').filter(|line| line.contains("-m pip install")) {
            let Some(words) = shlex::split(line) else {
                install.has_unknown = true;
                continue;
            };
            // The script goes on to the next line, whatever came of this one.
            let is_fatal = words.last().is_some_and(|word| word == "$@");
            for command in words.split(|word| word == "&&") {
                if let Some(at) = command.windows(2).position(|pair| pair == ["pip", "install"]) {
                    install.add_command(&command[at + 2..], is_fatal);
                }
            }
        }
        install.has_unknown |= !script.is_empty() && !script.contains("-m pip install");
        install
    }

    fn add_command(&mut self, arguments: &[String], is_fatal: bool) {
        let has_dependencies = !arguments.iter().any(|word| word == "--no-deps");
        let (mut words, mut letters) = (arguments.iter(), 0);
        let mut invalid = Vec::new();
        while let Some(word) = words.next() {
            letters += usize::from(word.chars().count() == 1);
            if word.starts_with('-') {
                let option = word.split(['=', ' ']).next().unwrap_or_default();
                let is_known = has_word(WITH_VALUE, option);
                self.has_unknown |= !is_known && !has_word(FLAGS, option);
                if has_word(WITH_VALUE, word)
                    || has_word("-r --requirement -e --editable -t --target", word)
                {
                    words.next();
                }
            } else if is_location(word) {
                self.has_unknown = true;
            } else if let Some(requirement) = requirement(without_marker(word)) {
                let name = requirement.name.to_string();
                if name == "kfp" {
                    let version = word.split_once("==").map(|(_, version)| version.trim());
                    self.kfp = Some(version.unwrap_or_default().to_owned());
                }
                if has_dependencies || !has_word("kfp typing-extensions", &name) {
                    let extras = requirement.extras.iter().map(|extra| format!("{name}[{extra}]"));
                    let names = std::iter::once(name.clone()).chain(extras).collect();
                    let has_marker = word.contains(';');
                    self.packages.push(Package { names, has_dependencies, has_marker });
                }
            } else {
                self.has_unknown = true;
                // pip before 24.1 takes a version in any form, as in `torch>=2.*`.
                if !has_legacy_version(without_marker(word)) {
                    invalid.push(InstallFault::InvalidRequirement { text: word.clone() });
                }
            }
        }
        if letters >= 3 {
            self.invalid.push((InstallFault::SplitString, is_fatal && !invalid.is_empty()));
        } else {
            self.invalid.extend(invalid.into_iter().map(|fault| (fault, is_fatal)));
        }
    }

    /// The minor version of kfp 2.
    pub(crate) fn kfp_version(&self) -> Option<u32> {
        self.kfp.as_ref()?.strip_prefix("2.")?.split('.').next()?.parse().ok()
    }

    pub(crate) fn modules(&self) -> Option<Modules> {
        let listed = self.packages.iter().flat_map(|package| {
            package.names.iter().map(|name| (name.as_str(), package.has_dependencies))
        });
        let mut names = packages::modules(listed).filter(|_| !self.has_unknown)?;
        names.extend(self.kfp.as_ref().map(|_| "kfp"));
        Some(Modules { names, is_exact: self.packages.is_empty() })
    }

    pub(crate) fn faults(&self, python: Option<u8>) -> Vec<Fault> {
        let mut found = self.invalid.clone();
        for package in self.packages.iter().filter(|package| !package.has_marker) {
            let Some(name) = package.names.first().cloned() else { continue };
            let fault = if name == "sklearn" {
                InstallFault::Sklearn
            } else if is_standard(&name) && !has_word(BACKPORTS, &name) {
                InstallFault::StandardModule { name }
            } else if !package.has_dependencies && packages::has_dependencies(&name) {
                InstallFault::WithoutDependencies { package: name }
            } else {
                continue;
            };
            found.push((fault, false));
        }
        let at = |place: Place| {
            move |(fault, is_certain)| Fault {
                kind: FaultKind::Install(fault),
                place: place.clone(),
                is_certain,
            }
        };
        let of_kfp = python.and_then(|python| self.kfp_fault(python)).map(at(Place::Image));
        found.into_iter().map(at(Place::Install)).chain(of_kfp).collect()
    }

    fn kfp_fault(&self, python: u8) -> Option<(InstallFault, bool)> {
        let Some(kfp) = self.kfp.clone() else {
            let modules = self.modules().filter(|modules| !modules.names.contains("kfp"))?;
            return Some((InstallFault::NoKfp, modules.is_exact));
        };
        let minor = self.kfp_version()?;
        let (oldest, newest) = match minor {
            0..=4 => (7, Some(11)),
            5..=7 => (7, Some(12)),
            8 | 9 => (8, Some(12)),
            _ => (9, (kfp == "2.10.0").then_some(12)),
        };
        if python < oldest || newest.is_some_and(|newest| python > newest) {
            return Some((InstallFault::UnsupportedPython { kfp, python, oldest, newest }, true));
        }
        let has_setuptools = self.modules().is_none_or(|it| it.names.contains("distutils"));
        (minor <= 6 && python == 12 && !has_setuptools)
            .then_some((InstallFault::NeedsDistutils { kfp }, false))
    }
}

/// pip refuses a name or an extra that ends in punctuation, and pep508_rs 0.9 panics on one.
fn requirement(text: &str) -> Option<Requirement<VerbatimUrl>> {
    const PUNCTUATION: [char; 3] = ['.', '-', '_'];
    let is_in_name = |next: char| next.is_ascii_alphanumeric() || PUNCTUATION.contains(&next);
    let before_version = text.split(['<', '>', '=', '!', '~', '@', '(']).next()?;
    if before_version.split(|next| !is_in_name(next)).any(|name| name.ends_with(PUNCTUATION)) {
        return None;
    }
    text.parse().ok()
}

fn without_marker(word: &str) -> &str {
    word.split(';').next().unwrap_or(word)
}

/// A URL, a path, or text that is filled in later.
fn is_location(word: &str) -> bool {
    let word = without_marker(word).trim();
    let name = word.split('[').next().unwrap_or(word);
    word.starts_with('.')
        || word.contains(['/', '$'])
        || word.contains("{{")
        || [".whl", ".zip", ".tar.gz", ".tgz", ".tar", ".tar.bz2"]
            .iter()
            .any(|it| name.ends_with(it))
}

fn has_legacy_version(word: &str) -> bool {
    let Some(at) = word.find(['<', '>', '=', '!', '~']) else { return false };
    let is_clause = |clause: &str| {
        let operators = ["==", ">=", "<=", "!=", "~=", "<", ">"];
        let version = operators.iter().find_map(|operator| clause.trim().strip_prefix(operator));
        version.map(str::trim).is_some_and(|it| !it.is_empty() && !it.contains([' ', '=']))
    };
    requirement(&word[..at]).is_some() && word[at..].split(',').all(is_clause)
}
