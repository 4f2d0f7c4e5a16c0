//! Writes the settings of a new project.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use kfpod_pipeline::Site;
use serde_json::{Value, json};

use super::{PYPROJECT, Project, SETTINGS};
use crate::message::Error;

const LIMIT_RANGES: &str = "limit-ranges.json";

/// The working folder, which has no settings yet.
pub struct NewProject(());

impl NewProject {
    /// Fails if the folder has settings, which a new file would replace or hide.
    pub fn here() -> Result<Self, Error> {
        let pyproject = Path::new(PYPROJECT);
        if fs::symlink_metadata(SETTINGS).is_ok() {
            Err(Error::unusable(format_args!("{SETTINGS} exists; edit it, or remove it first")))
        } else if pyproject.is_file() && Project::read(pyproject)?.is_some() {
            Err(Error::unusable(format_args!(
                "{PYPROJECT} has the table [tool.kfpod], which a {SETTINGS} would hide; edit that table"
            )))
        } else {
            Ok(Self(()))
        }
    }

    /// Writes down the site, but for its policy, and returns the names of the files. It writes all
    /// of them or none, and replaces no file.
    pub fn write(self, site: &Site) -> Result<Vec<&'static str>, Error> {
        let mut files = vec![(SETTINGS, settings(site))];
        if !site.limit_ranges.is_empty() {
            let list = json!({"apiVersion": "v1", "kind": "List", "items": site.limit_ranges});
            files.push((LIMIT_RANGES, format!("{list:#}\n")));
        }
        let mut created = Vec::new();
        for (name, text) in files {
            let outcome = fs::File::create_new(name).and_then(|mut file| {
                created.push(name);
                file.write_all(text.as_bytes())
            });
            if let Err(error) = outcome {
                created.iter().for_each(|name| _ = fs::remove_file(name));
                return Err(Error::unusable(match error.kind() {
                    io::ErrorKind::AlreadyExists => format!("{name} exists; move it away first"),
                    _ => format!("cannot write {name}: {error}"),
                }));
            }
        }
        Ok(created)
    }
}

/// A key that the site has no value for is a comment with an example. The values are names, numbers
/// and lists of names, which TOML and JSON write alike.
fn settings(site: &Site) -> String {
    let line = |key: &str, value: Value, example: &str| match value {
        Value::Null => format!("# {key} = {example}\n"),
        value => format!("{key} = {value}\n"),
    };
    let Site { defaults, workspace, .. } = site;
    let limit_range = (!site.limit_ranges.is_empty()).then_some(LIMIT_RANGES);
    [
        "# Where this project's pipelines run. A flag beats the key of the same name.\n\n",
        "# The release of KFP, or a distribution: `kfpod explain backends` lists them.\n",
        "# Without one, `kfpod check` covers every release in use.\n",
        &line("backend", json!(site.backend().map(|own| own.name())), "\"kubeflow-1.10\""),
        "\n# The namespace and the service account of a run.\n",
        &line("namespace", json!(site.namespace), "\"team\""),
        &line("service-account", json!(site.service_account), "\"default-editor\""),
        "\n# The namespace's LimitRanges, as `kubectl get limitranges -o json` prints them.\n",
        &line("limit-range", json!(limit_range), &format!("\"{LIMIT_RANGES}\"")),
        "\n# The site policy.\n",
        &line("policy", Value::Null, "\"policy.yaml\""),
        "\n# What the operator has set in KFP's API server.\n",
        &line("default-run-as-user", json!(defaults.run_as_user), "1000"),
        &line("default-run-as-group", json!(defaults.run_as_group), "1000"),
        &line("default-run-as-non-root", json!(defaults.run_as_non_root), "true"),
        &line("default-host-users", json!(defaults.host_users), "false"),
        &line("workspace.access-modes", json!(workspace.access_modes), "[\"ReadWriteMany\"]"),
        &line("workspace.storage-class", json!(workspace.storage_class), "\"standard\""),
    ]
    .concat()
}
