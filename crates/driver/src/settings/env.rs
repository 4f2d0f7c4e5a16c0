//! Environment variables from secrets, config maps and the pod's own fields.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    ConfigMapKeySelector, Container, EnvVar, EnvVarSource, ObjectFieldSelector, SecretKeySelector,
};
use kfpod_types::kfp_kubernetes::{ConfigMapAsEnv, FieldPathAsEnv, SecretAsEnv};

use super::Setting;
use crate::report::{At, Report, quote};
use crate::resolver::{Name, Resolver};
use crate::{Code, validate};

#[allow(deprecated)]
pub(super) fn resolve(
    r: &mut Resolver,
    secrets: &[SecretAsEnv],
    config_maps: &[ConfigMapAsEnv],
    fields: &[FieldPathAsEnv],
) -> Vec<Setting<EnvVar>> {
    let mut variables = Vec::new();

    let at = At::Top("secretAsEnv");
    for (index, SecretAsEnv { secret_name, key_to_env, optional, secret_name_parameter }) in
        secrets.iter().enumerate()
    {
        let name = Name::of_secret(secret_name, secret_name_parameter);
        let keys =
            key_to_env.iter().map(|entry| (entry.secret_key.as_str(), entry.env_var.as_str()));
        variables.extend(from_object(r, at.index(index), &name, "secretKey", keys, |name, key| {
            EnvVarSource {
                secret_key_ref: Some(SecretKeySelector { name, key, optional: *optional }),
                ..Default::default()
            }
        }));
    }

    let at = At::Top("configMapAsEnv");
    for (index, config_map) in config_maps.iter().enumerate() {
        let ConfigMapAsEnv { config_map_name, key_to_env, optional, config_map_name_parameter } =
            config_map;
        let name = Name::of_config_map(config_map_name, config_map_name_parameter);
        let keys =
            key_to_env.iter().map(|entry| (entry.config_map_key.as_str(), entry.env_var.as_str()));
        variables.extend(from_object(
            r,
            at.index(index),
            &name,
            "configMapKey",
            keys,
            |name, key| EnvVarSource {
                config_map_key_ref: Some(ConfigMapKeySelector { name, key, optional: *optional }),
                ..Default::default()
            },
        ));
    }

    let at = At::Top("fieldPathAsEnv");
    for (index, FieldPathAsEnv { name, field_path }) in fields.iter().enumerate() {
        let at = at.index(index);
        variables.extend(r.whole(|r| {
            let field_path = r.valid(at.field("fieldPath"), field_path, validate::field_path);
            let field_ref = Some(ObjectFieldSelector { field_path, ..Default::default() });
            variable(r, at.field("name"), name, EnvVarSource { field_ref, ..Default::default() })
        }));
    }
    variables
}

/// The variables that one secret or config map gives. `keys` are pairs of a key and a variable's name.
fn from_object<'k>(
    r: &mut Resolver,
    at: At,
    name: &Name,
    key_field: &'static str,
    keys: impl ExactSizeIterator<Item = (&'k str, &'k str)>,
    source: impl Fn(String, String) -> EnvVarSource,
) -> Vec<Setting<EnvVar>> {
    if keys.len() == 0 {
        r.doubt(at, "keyToEnv is empty, so no variable is set");
    }
    let object = r.whole(|r| r.name(at, name, validate::object_name));
    let at = at.field("keyToEnv");
    let variables = keys.enumerate().filter_map(|(index, (key, variable_name))| {
        let at = at.index(index);
        let variable = r.whole(|r| {
            let key = r.valid(at.field(key_field), key, validate::data_key);
            variable(
                r,
                at.field("envVar"),
                variable_name,
                source(object.clone().unwrap_or_default(), key),
            )
        });
        variable.filter(|_| object.is_some())
    });
    variables.collect()
}

fn variable(r: &mut Resolver, at: At, name: &str, source: EnvVarSource) -> Setting<EnvVar> {
    let name = r.valid(at, name, validate::variable_name);
    Setting {
        field: at.path(),
        value: EnvVar { name, value_from: Some(source), ..Default::default() },
    }
}

pub(super) fn merge(
    variables: Vec<Setting<EnvVar>>,
    container: &mut Container,
    report: &mut Report,
) {
    if variables.is_empty() {
        return;
    }
    let env = container.env.get_or_insert_default();
    let own = env.len();
    for Setting { field, value } in distinct(variables, report) {
        let mut present =
            env[..own].iter_mut().filter(|present| present.name == value.name).peekable();
        if present.peek().is_none() {
            env.push(value);
            continue;
        }
        for present in present.filter(|present| !is_same(present, &value)) {
            report.warn(
                Code::Replaced,
                At::Path(&field),
                format!("replaces the pod's variable {}", quote(&value.name)),
            );
            *present = value.clone();
        }
    }
}

/// Keeps the first variable of each name. A later one that differs is an error.
pub(super) fn distinct(
    variables: Vec<Setting<EnvVar>>,
    report: &mut Report,
) -> Vec<Setting<EnvVar>> {
    let mut first_of = BTreeMap::new();
    let is_first: Vec<bool> = variables
        .iter()
        .map(|variable| {
            let first: &Setting<EnvVar> = first_of.entry(&variable.value.name).or_insert(variable);
            if !is_same(&first.value, &variable.value) {
                let message = format!(
                    "the variable {} is also set by {}; keep one",
                    quote(&first.value.name),
                    first.field
                );
                report.error(Code::DuplicateVariable, At::Path(&variable.field), message);
            }
            std::ptr::eq(first, variable)
        })
        .collect();
    variables
        .into_iter()
        .zip(is_first)
        .filter_map(|(variable, is_first)| is_first.then_some(variable))
        .collect()
}

/// Equality that looks past the defaults which the API server fills in.
fn is_same(a: &EnvVar, b: &EnvVar) -> bool {
    let plain = |variable: &EnvVar| {
        let mut variable = variable.clone();
        if let Some(source) = &mut variable.value_from {
            source.field_ref.iter_mut().for_each(|field| field.api_version = None);
            source
                .secret_key_ref
                .iter_mut()
                .for_each(|key| key.optional = key.optional.filter(|&optional| optional));
            source
                .config_map_key_ref
                .iter_mut()
                .for_each(|key| key.optional = key.optional.filter(|&optional| optional));
        }
        variable
    };
    a == b || plain(a) == plain(b)
}
