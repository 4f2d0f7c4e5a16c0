//! The project's settings: `kfpod.toml`, or `[tool.kfpod]` in `pyproject.toml`.

mod globs;
mod ignore;

use std::env;
use std::path::{self, Path, PathBuf};

use clap::Args;
use kfpod_document::{Fault, NO_BREAK_SPACE, Text};
use kfpod_stock::Release;
use serde::Deserialize;
use serde::de::{Deserializer, Error};
use toml::Spanned;

use self::globs::FileGlobs;
use self::ignore::Ignore;
use crate::arguments::{self, ValueFlags};
use crate::input::Input;
use crate::messages::{Stop, unusable};
use crate::rule_name::RuleName;

#[derive(Args)]
#[command(next_help_heading = "The project's settings, which a flag beats")]
pub(crate) struct ProjectFlags {
    /// The settings [default: the nearest kfpod.toml, or pyproject.toml with [tool.kfpod], from the working folder up]
    #[arg(long = "config", value_name = "FILE")]
    settings_file: Option<PathBuf>,

    /// Read no settings
    #[arg(long, conflicts_with = "settings_file")]
    no_config: bool,
}

#[derive(Default)]
pub(crate) struct Project {
    pub(crate) settings: Settings,
    /// What messages call the file, and its text.
    file: (String, Text),
    /// The file's folder, in full.
    folder: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Settings {
    #[serde(deserialize_with = "backend")]
    pub(crate) backend: Option<Release>,
    pub(crate) policy: Option<PathBuf>,
    #[serde(deserialize_with = "namespace")]
    namespace: Option<String>,
    pub(crate) allow: Vec<RuleName>,
    pub(crate) deny: Vec<RuleName>,
    pub(crate) deny_warnings: bool,
    params: Option<Params>,
    exclude: FileGlobs,
    ignore: Vec<Spanned<Ignore>>,
}

/// Values for the inputs of whichever pipeline has them.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a file's path, or a table of values")]
pub(crate) enum Params {
    File(PathBuf),
    Table(serde_json::Map<String, serde_json::Value>),
}

fn backend<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Release>, D::Error> {
    let text = String::deserialize(deserializer)
        .map_err(|_| D::Error::custom("expected a release in quotes, such as \"2.15.0\""))?;
    arguments::backend(&text).map(Some).map_err(D::Error::custom)
}

fn namespace<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    arguments::namespace(&String::deserialize(deserializer)?).map(Some).map_err(D::Error::custom)
}

/// The flags that a project's settings stand in for.
pub(crate) struct Flags<'a> {
    pub(crate) backend: &'a mut Option<Release>,
    pub(crate) policy: &'a mut Option<PathBuf>,
    pub(crate) namespace: &'a mut Option<String>,
    pub(crate) values: Option<&'a mut ValueFlags>,
}

impl ProjectFlags {
    /// Reads the settings, and gives each of the flags that is not set its value from them.
    pub(crate) fn fill(
        &self,
        Flags { backend, policy, namespace, values }: Flags,
    ) -> Result<Project, Stop> {
        let project = self.find()?.unwrap_or_default();
        *backend = backend.or(project.settings.backend);
        *policy = policy.take().or_else(|| project.settings.policy.clone());
        *namespace = namespace.take().or_else(|| project.settings.namespace.clone());
        values
            .into_iter()
            .for_each(|values| values.of_project.clone_from(&project.settings.params));
        Ok(project)
    }

    fn find(&self) -> Result<Option<Project>, Stop> {
        if let Some(path) = &self.settings_file {
            let missing = || unusable(format_args!("{} has no table [tool.kfpod]", path.display()));
            return Project::read(path)?.ok_or_else(missing).map(Some);
        }
        let Some(start) = env::current_dir().ok().filter(|_| !self.no_config) else {
            return Ok(None);
        };
        // By `..`, so that messages name the files as the user would.
        let folders = (0..start.ancestors().count())
            .map(|steps| std::iter::repeat_n("..", steps).collect::<PathBuf>());
        let files =
            folders.flat_map(|folder| ["kfpod.toml", PYPROJECT].map(|name| folder.join(name)));
        files
            .filter(|path| path.is_file())
            .find_map(|path| Project::read(&path).transpose())
            .transpose()
    }
}

const PYPROJECT: &str = "pyproject.toml";

impl Project {
    /// `None` for a `pyproject.toml` that says nothing of kfpod.
    fn read(path: &Path) -> Result<Option<Self>, Stop> {
        #[derive(Deserialize)]
        struct Pyproject {
            tool: Option<Tools>,
        }
        #[derive(Deserialize)]
        struct Tools {
            kfpod: Option<Settings>,
        }
        let (input, is_pyproject) = (Input::read(path)?, path.ends_with(PYPROJECT));
        let settings = Text::decode(&input.bytes).and_then(|text| {
            let settings = match text.as_str() {
                // A fault in it is then none of kfpod's business.
                other if is_pyproject && !other.contains("kfpod") => Ok(None),
                own if is_pyproject => toml::from_str(own).map(|file: Pyproject| file.tool?.kfpod),
                own => toml::from_str(own).map(Some),
            };
            Ok((settings.map_err(|error| fault_in(text.as_str(), &error))?, text))
        });
        let (Some(mut settings), text) = settings.map_err(|fault| input.refuse(fault))? else {
            return Ok(None);
        };
        for entry in &settings.ignore {
            entry
                .get_ref()
                .validate()
                .map_err(|message| input.refuse(Fault::new(message).at(entry.span())))?;
        }
        let folder = path.parent().unwrap_or(path);
        settings.policy = settings.policy.map(|policy| folder.join(policy));
        if let Some(Params::File(file)) = &mut settings.params {
            *file = folder.join(&file);
        }
        Ok(Some(Self { settings, folder: absolute(folder), file: (input.name, text) }))
    }

    pub(crate) fn excludes(&self, file: &Path) -> bool {
        !self.settings.exclude.is_empty() && self.settings.exclude.contains(&self.relative(file))
    }

    /// From the folder of the settings, with `/` between its parts.
    fn relative(&self, file: &Path) -> String {
        let file = absolute(file);
        file.strip_prefix(&self.folder)
            .unwrap_or(&file)
            .to_string_lossy()
            .replace(path::MAIN_SEPARATOR, "/")
    }
}

fn fault_in(text: &str, error: &toml::de::Error) -> Fault {
    let at = error.span().and_then(|span| text.get(span.start..)).unwrap_or_default();
    // The parser takes it for the start of a word, and it cannot be seen.
    let message = if at.starts_with('\u{a0}') { NO_BREAK_SPACE } else { error.message().trim() };
    Fault::new(message).at(error.span())
}

/// A link to a file keeps its own name.
fn absolute(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    match (path.parent().and_then(|folder| folder.canonicalize().ok()), path.file_name()) {
        (Some(folder), Some(name)) if !path.is_dir() => folder.join(name),
        _ => path.canonicalize().unwrap_or(path),
    }
}
