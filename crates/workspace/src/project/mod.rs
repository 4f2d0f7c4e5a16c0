//! The project's settings: `kfpod.toml`, or `[tool.kfpod]` in `pyproject.toml`.

mod globs;
mod ignore;
mod new;
mod params;
mod settings;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, iter, slice};

use kfpod_check::Report;
use kfpod_document::{Fault, NO_BREAK_SPACE, Text};
use kfpod_spec::TaskPath;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use self::globs::FileGlobs;
use self::ignore::Ignores;
pub use self::new::NewProject;
pub(crate) use self::params::Params;
use self::settings::Include;
pub(crate) use self::settings::Settings;
use crate::input::Input;
use crate::message::Error;
use crate::paths::absolute;

const SETTINGS: &str = "kfpod.toml";
const PYPROJECT: &str = "pyproject.toml";
/// The parser's tree takes many times the size of the text.
const MAX_BYTES: usize = 4 << 20;

/// A project's settings. The default is a project that has none.
#[derive(Default)]
pub struct Project {
    pub(crate) settings: Settings,
    pub(crate) params: Option<Params>,
    includes: FileGlobs,
    excludes: FileGlobs,
    ignores: Ignores,
    /// What messages call the file, and its text.
    file: (String, Text),
    /// The file's folder, in full.
    folder: PathBuf,
    /// The same folder, as the user would name it.
    root: PathBuf,
}

impl Project {
    /// The settings in this file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let missing =
            || Error::unusable(format_args!("{} has no table [tool.kfpod]", path.display()));
        Self::read(path)?.ok_or_else(missing)
    }

    /// The nearest settings, from the working folder up.
    pub fn discover() -> Result<Self, Error> {
        let depth = env::current_dir().map_or(0, |start| start.ancestors().count());
        // By `..`, so that messages name the files as the user would.
        let folders = (0..depth).map(|steps| iter::repeat_n("..", steps).collect::<PathBuf>());
        let files = folders.flat_map(|folder| [SETTINGS, PYPROJECT].map(|name| folder.join(name)));
        let nearest =
            files.filter(|path| path.is_file()).find_map(|path| Self::read(&path).transpose());
        nearest.unwrap_or_else(|| Ok(Self::default()))
    }

    /// `None` for a `pyproject.toml` that says nothing of kfpod.
    fn read(path: &Path) -> Result<Option<Self>, Error> {
        let input = Input::read(path)?;
        let text = Text::decode(&input.bytes).map_err(|fault| input.refuse(fault))?;
        let project = Self::parse(path, text.as_str())
            .map_err(|fault| Error::in_file(&input.name, Some(&text), fault.into()))?;
        Ok(project.map(|project| Self { file: (input.name, text), ..project }))
    }

    fn parse(path: &Path, text: &str) -> Result<Option<Self>, Fault> {
        let (folder, is_pyproject) = (path.parent().unwrap_or(path), path.ends_with(PYPROJECT));
        // A fault in it is then none of kfpod's business.
        if is_pyproject && !text.contains("kfpod") {
            return Ok(None);
        }
        if text.len() > MAX_BYTES {
            let help = "keep large values in a file of their own, as in params = \"values.json\"";
            let limit = MAX_BYTES >> 20;
            return Err(Fault::new(format!("is larger than the limit of {limit} MiB; {help}")));
        }
        let whole = DeTable::parse(text).map_err(|error| fault_in(text, &error))?;
        let whole = Spanned::new(whole.span(), DeValue::Table(whole.into_inner()));
        let keys: &[&str] = if is_pyproject { &["tool", "kfpod"] } else { &[] };
        let Some(table) = keys.iter().try_fold(&whole, |table, key| table.get_ref().get(*key))
        else {
            return Ok(None);
        };
        let mut settings = Settings::deserialize(ValueDeserializer::from(table.clone()))
            .map_err(|error| fault_in(text, &error))?;
        settings.policy = settings.policy.map(|policy| folder.join(policy));
        settings.limit_range = settings.limit_range.map(|file| folder.join(file));
        let params = table.get_ref().get("params").map(|value| Params::read(value, text, folder));
        let excludes = FileGlobs::new(iter::once(&*settings.exclude));
        let includes =
            FileGlobs::new(settings.include.iter().map(|entry| slice::from_ref(&entry.glob)));
        Ok(Some(Self {
            includes: includes.map_err(|error| Fault::new(error.to_string()))?,
            root: Path::new(".").join(folder),
            params: params.transpose()?,
            excludes: excludes.map_err(|error| Fault::new(error.to_string()))?,
            ignores: Ignores::new(std::mem::take(&mut settings.ignore))?,
            folder: absolute(folder),
            settings,
            ..Self::default()
        }))
    }

    /// The namespace of its runs.
    pub fn namespace(&self) -> Option<&str> {
        self.settings.namespace.as_deref()
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// The entries of `include` that name the file.
    pub(crate) fn includes(&self, file: &Path) -> Vec<&Include> {
        let entries = self.includes.matching(&self.folder, &absolute(file));
        entries.into_iter().filter_map(|number| self.settings.include.get(number)).collect()
    }

    pub(crate) fn excludes(&self, file: &Path) -> bool {
        !self.settings.exclude.is_empty()
            && !self.excludes.matching(&self.folder, &absolute(file)).is_empty()
    }

    pub(crate) fn has_ignores(&self) -> bool {
        !self.ignores.is_empty()
    }

    /// Drops the ignored findings from the report of one file, which has these `tasks`. It returns the
    /// entries that matched.
    pub(crate) fn ignore(&self, report: &mut Report, tasks: &[TaskPath]) -> BTreeSet<usize> {
        if self.has_ignores() {
            self.ignores.apply(&self.folder, report, tasks)
        } else {
            BTreeSet::new()
        }
    }

    /// Notes each entry that could have matched in the `checked` files, and is not among the `used`.
    pub(crate) fn note_unused_ignores(
        &self,
        report: &mut Report,
        used: &BTreeSet<usize>,
        checked: &[&Path],
    ) {
        for entry in self.ignores.unused(&self.folder, used, checked) {
            report.add_unused_ignore(&self.file.0, &self.file.1, entry);
        }
    }
}

fn fault_in(text: &str, error: &toml::de::Error) -> Fault {
    let at = error.span().and_then(|span| text.get(span.start..)).unwrap_or_default();
    // The parser takes it for the start of a word, and it cannot be seen.
    let message = if at.starts_with('\u{a0}') { NO_BREAK_SPACE } else { error.message().trim() };
    Fault::new(message).at(error.span())
}
