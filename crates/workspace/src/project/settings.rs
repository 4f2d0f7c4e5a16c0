//! The keys of a project's settings. A wrong value is refused here, where its place is known.

use std::path::PathBuf;

use kfpod_k8s::validate::{self, Violation};
use kfpod_stock::Release;
use serde::Deserialize;
use serde::de::{Deserializer, Error as _, IgnoredAny};
use toml::Spanned;

use super::globs::FileGlob;
use super::ignore::Ignore;
use crate::rule_name::RuleName;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Settings {
    #[serde(deserialize_with = "backend")]
    pub(crate) backend: Vec<Release>,
    pub(crate) policy: Option<PathBuf>,
    #[serde(deserialize_with = "namespace")]
    pub(crate) namespace: Option<String>,
    #[serde(deserialize_with = "id")]
    pub(crate) default_run_as_user: Option<i64>,
    #[serde(deserialize_with = "id")]
    pub(crate) default_run_as_group: Option<i64>,
    pub(crate) default_run_as_non_root: Option<bool>,
    pub(crate) default_host_users: Option<bool>,
    pub(crate) workspace: Workspace,
    #[serde(deserialize_with = "object_name")]
    pub(crate) service_account: Option<String>,
    pub(crate) limit_range: Option<PathBuf>,
    pub(crate) allow: Vec<RuleName>,
    pub(crate) deny: Vec<RuleName>,
    pub(crate) deny_warnings: bool,
    /// `Params` reads it, from the text as it was typed.
    #[serde(rename = "params")]
    _params: IgnoredAny,
    pub(crate) include: Vec<Include>,
    pub(super) exclude: Vec<FileGlob>,
    pub(super) ignore: Vec<Spanned<Ignore>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Workspace {
    #[serde(deserialize_with = "access_modes")]
    pub(crate) access_modes: Option<Vec<String>>,
    #[serde(deserialize_with = "object_name")]
    pub(crate) storage_class: Option<String>,
}

/// A glob of files, or `GLOB:NAME` for one pipeline of Python files.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Include {
    pub(crate) written: String,
    pub(super) glob: FileGlob,
    pub(crate) name: Option<String>,
}

impl TryFrom<String> for Include {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let (glob, name) = written
            .rsplit_once(':')
            .map_or((&*written, None), |(glob, name)| (glob, Some(name.to_owned())));
        Ok(Self { glob: glob.to_owned().try_into()?, name, written })
    }
}

fn backend<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Release>, D::Error> {
    const EXPECTED: &str = "expected a release in quotes, such as \"2.15.0\", or a list of them";
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Names {
        One(String),
        Several(Vec<String>),
    }
    let names = match Names::deserialize(deserializer) {
        Ok(Names::One(names)) => names,
        Ok(Names::Several(names)) if !names.is_empty() => names.join(","),
        _ => return Err(D::Error::custom(EXPECTED)),
    };
    names.split(',').map(|name| name.parse().map_err(D::Error::custom)).collect()
}

fn checked<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
    check: impl Fn(&T) -> Result<(), Violation>,
) -> Result<Option<T>, D::Error> {
    let value = T::deserialize(deserializer)?;
    check(&value).map(|()| Some(value)).map_err(D::Error::custom)
}

fn namespace<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    checked(deserializer, |name: &String| validate::dns_label(name))
}

fn object_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    checked(deserializer, |name: &String| validate::object_name(name))
}

fn id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<i64>, D::Error> {
    checked(deserializer, |id: &i64| validate::id(*id))
}

fn access_modes<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    checked(deserializer, |modes: &Vec<String>| validate::access_modes(modes))
}
