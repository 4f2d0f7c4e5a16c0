//! Environment variables from secrets, config maps and the pod's own fields.

use k8s_openapi::api::core::v1::{
    ConfigMapKeySelector, Container, EnvVar, EnvVarSource, ObjectFieldSelector, SecretKeySelector,
};
use kfpod_types::kfp_kubernetes::{ConfigMapAsEnv, FieldPathAsEnv, SecretAsEnv};

use super::{Setting, remove_repeats, repeats};
use crate::field::At;
use crate::report::{Report, quote};
use crate::resolver::{Name, Resolver};
use crate::{Code, validate};

#[allow(deprecated)]
pub(super) fn resolve(
    r: &mut Resolver,
    secrets: Vec<SecretAsEnv>,
    config_maps: Vec<ConfigMapAsEnv>,
    fields: Vec<FieldPathAsEnv>,
) -> Vec<Setting<EnvVar>> {
    let mut variables = Vec::new();

    let at = At::Top("secretAsEnv");
    for (index, secret) in secrets.into_iter().enumerate() {
        let SecretAsEnv { secret_name, key_to_env, optional, secret_name_parameter } = secret;
        let name = Name::of_secret(secret_name, secret_name_parameter);
        let keys = key_to_env.into_iter().map(|entry| (entry.secret_key, entry.env_var));
        let source = |name, key| EnvVarSource {
            secret_key_ref: Some(SecretKeySelector { name, key, optional }),
            ..Default::default()
        };
        from_object(r, at.index(index), name, "secretKey", keys, source, &mut variables);
    }

    let at = At::Top("configMapAsEnv");
    for (index, config_map) in config_maps.into_iter().enumerate() {
        let ConfigMapAsEnv { config_map_name, key_to_env, optional, config_map_name_parameter } =
            config_map;
        let name = Name::of_config_map(config_map_name, config_map_name_parameter);
        let keys = key_to_env.into_iter().map(|entry| (entry.config_map_key, entry.env_var));
        let source = |name, key| EnvVarSource {
            config_map_key_ref: Some(ConfigMapKeySelector { name, key, optional }),
            ..Default::default()
        };
        from_object(r, at.index(index), name, "configMapKey", keys, source, &mut variables);
    }

    let at = At::Top("fieldPathAsEnv");
    for (index, FieldPathAsEnv { name, field_path }) in fields.into_iter().enumerate() {
        let at = at.index(index);
        variables.extend(r.whole(|r| {
            let field_path = r.valid(at.field("fieldPath"), field_path, validate::field_path);
            let field_ref = Some(ObjectFieldSelector { field_path, ..Default::default() });
            variable(r, at.field("name"), name, EnvVarSource { field_ref, ..Default::default() })
        }));
    }
    variables
}

/// Adds the variables of one secret or config map. `keys` are pairs of a key and a variable's name.
fn from_object(
    r: &mut Resolver,
    at: At,
    name: Name,
    key_field: &'static str,
    keys: impl ExactSizeIterator<Item = (String, String)>,
    source: impl Fn(String, String) -> EnvVarSource,
    variables: &mut Vec<Setting<EnvVar>>,
) {
    if keys.len() == 0 {
        r.doubt(at, "keyToEnv is empty, so no variable is set");
    }
    let object = r.whole(|r| r.name(at, name, validate::object_name));
    let is_named = object.is_some();
    let objects = std::iter::repeat_n(object.unwrap_or_default(), keys.len());
    let at = at.field("keyToEnv");
    for (index, ((key, name), object)) in keys.zip(objects).enumerate() {
        let at = at.index(index);
        let variable = r.whole(|r| {
            let key = r.valid(at.field(key_field), key, validate::data_key);
            variable(r, at.field("envVar"), name, source(object, key))
        });
        variables.extend(variable.filter(|_| is_named));
    }
}

fn variable(r: &mut Resolver, at: At, name: String, source: EnvVarSource) -> Setting<EnvVar> {
    let name = r.valid(at, name, validate::variable_name);
    Setting {
        field: at.keep(),
        value: EnvVar { name, value_from: Some(source), ..Default::default() },
    }
}

pub(super) fn merge(
    mut variables: Vec<Setting<EnvVar>>,
    container: &mut Container,
    report: &mut Report,
) {
    if variables.is_empty() {
        return;
    }
    keep_distinct(&mut variables, report);
    let env = container.env.get_or_insert_default();
    let own = env.len();
    env.reserve_exact(variables.len());
    for Setting { field, value } in variables {
        let mut present =
            env[..own].iter_mut().filter(|present| present.name == value.name).peekable();
        if present.peek().is_none() {
            env.push(value);
            continue;
        }
        for present in present.filter(|present| !is_same(present, &value)) {
            let message = format!("replaces the pod's variable {}", quote(&value.name));
            report.warn(Code::Replaced, At::Kept(&field), message);
            *present = value.clone();
        }
    }
}

/// Keeps the first variable of each name. A later one that differs is an error.
pub(super) fn keep_distinct(variables: &mut Vec<Setting<EnvVar>>, report: &mut Report) {
    let repeats = repeats(variables.iter().map(|variable| &variable.value.name));
    for &(index, first) in &repeats {
        if !is_same(&variables[first].value, &variables[index].value) {
            let Setting { field, value } = &variables[first];
            let message =
                format!("the variable {} is also set by {field}; keep one", quote(&value.name));
            report.error(Code::DuplicateVariable, At::Kept(&variables[index].field), message);
        }
    }
    remove_repeats(variables, &repeats);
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
