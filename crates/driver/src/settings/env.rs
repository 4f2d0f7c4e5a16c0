//! Environment variables from secrets, config maps and the pod's own fields.

use k8s_openapi::api::core::v1::{
    ConfigMapKeySelector, EnvVar, EnvVarSource, ObjectFieldSelector, PodSpec, SecretKeySelector,
};
use kfpod_k8s::validate::{self, quote};
use kfpod_types::FieldPath;
use kfpod_types::kfp_kubernetes::{ConfigMapAsEnv, FieldPathAsEnv, SecretAsEnv};

use super::{CONTAINERS, Setting, remove_repeats, repeats};
use crate::Code;
use crate::field::{At, Field};
use crate::report::Report;
use crate::resolver::{Name, Resolver};

#[allow(deprecated)]
pub(super) fn resolve(
    r: &mut Resolver,
    secrets: Vec<SecretAsEnv>,
    config_maps: Vec<ConfigMapAsEnv>,
    fields: Vec<FieldPathAsEnv>,
) -> Vec<Setting<EnvVar>> {
    let mut variables = Vec::new();

    for (index, secret) in secrets.into_iter().enumerate() {
        let SecretAsEnv { secret_name, key_to_env, optional, secret_name_parameter } = secret;
        let name = Name::of_secret(secret_name, secret_name_parameter);
        let keys = key_to_env.into_iter().map(|entry| (entry.secret_key, entry.env_var));
        let source = |name, key| EnvVarSource {
            secret_key_ref: Some(SecretKeySelector { name, key, optional }),
            ..Default::default()
        };
        from_object(
            r,
            Field::item("secretAsEnv", index),
            name,
            "secretKey",
            keys,
            source,
            &mut variables,
        );
    }

    for (index, config_map) in config_maps.into_iter().enumerate() {
        let ConfigMapAsEnv { config_map_name, key_to_env, optional, config_map_name_parameter } =
            config_map;
        let name = Name::of_config_map(config_map_name, config_map_name_parameter);
        let keys = key_to_env.into_iter().map(|entry| (entry.config_map_key, entry.env_var));
        let source = |name, key| EnvVarSource {
            config_map_key_ref: Some(ConfigMapKeySelector { name, key, optional }),
            ..Default::default()
        };
        from_object(
            r,
            Field::item("configMapAsEnv", index),
            name,
            "configMapKey",
            keys,
            source,
            &mut variables,
        );
    }

    for (index, FieldPathAsEnv { name, field_path }) in fields.into_iter().enumerate() {
        let field = Field::item("fieldPathAsEnv", index);
        let at = At::Setting(&field);
        variables.extend(r.setting(|r| {
            let field_path = r.valid(at.field("fieldPath"), field_path, validate::field_path);
            let field_ref = Some(ObjectFieldSelector { field_path, ..Default::default() });
            variable(r, field, name, EnvVarSource { field_ref, ..Default::default() })
        }));
    }
    variables
}

/// Adds the variables of one secret or config map. `keys` are pairs of a key and a variable's name.
fn from_object(
    r: &mut Resolver,
    item: Field,
    name: Name,
    key_field: &'static str,
    keys: impl ExactSizeIterator<Item = (String, String)>,
    source: impl Fn(String, String) -> EnvVarSource,
    variables: &mut Vec<Setting<EnvVar>>,
) {
    let at = At::Setting(&item);
    if keys.len() == 0 {
        r.warn_ineffective(at, "keyToEnv is empty, so no variable is set");
    }
    let object = r.setting(|r| r.name(at, name, validate::object_name));
    let is_named = object.is_some();
    let objects = std::iter::repeat_n(object.unwrap_or_default(), keys.len());

    for (index, ((key, name), object)) in keys.zip(objects).enumerate() {
        let field = Field { entry: Some(("keyToEnv", index)), ..item };
        let at = At::Setting(&field);
        let variable = r.setting(|r| {
            let key = r.valid(at.field(key_field), key, validate::data_key);
            variable(r, field, name, source(object, key))
        });
        variables.extend(variable.filter(|_| is_named));
    }
}

fn variable(r: &mut Resolver, field: Field, name: String, source: EnvVarSource) -> Setting<EnvVar> {
    let name =
        r.valid(At::Setting(&field).field(name_field(&field)), name, validate::variable_name);
    Setting { field, value: EnvVar { name, value_from: Some(source), ..Default::default() } }
}

fn name_field(variable: &Field) -> &'static str {
    if matches!(variable.entry, Some(("keyToEnv", _))) { "envVar" } else { "name" }
}

impl Setting<EnvVar> {
    /// The config's field that holds the variable's name.
    pub fn name_path(&self) -> FieldPath {
        self.field.path().field(name_field(&self.field))
    }
}

pub(super) fn merge(
    mut variables: Vec<Setting<EnvVar>>,
    spec: &mut PodSpec,
    main: usize,
    report: &mut Report,
) {
    if variables.is_empty() {
        return;
    }
    keep_distinct(&mut variables, report);
    let env = spec.containers[main].env.get_or_insert_default();
    let (own, container) = (env.len(), CONTAINERS.index(main));
    let to = container.field("env");
    env.reserve_exact(variables.len());
    for Setting { field, value } in variables {
        let at = At::Setting(&field);
        let mut present = env[..own]
            .iter_mut()
            .enumerate()
            .filter(|(_, present)| present.name == value.name)
            .peekable();
        if present.peek().is_none() {
            report.trace(to.index(env.len()), at);
            env.push(value);
            continue;
        }
        for (index, present) in present.filter(|(_, present)| !is_same(present, &value)) {
            let message = format!("replaces the pod's variable {}", quote(&value.name));
            report.warn(Code::Replaced, at.field(name_field(&field)), message);
            report.trace(to.index(index), at);
            *present = value.clone();
        }
    }
}

/// Keeps the first variable of each name. A later one that differs is an error.
pub(super) fn keep_distinct(variables: &mut Vec<Setting<EnvVar>>, report: &mut Report) {
    let repeats = repeats(variables.iter().map(|variable| &variable.value.name));
    for &(index, first) in &repeats {
        if !is_same(&variables[first].value, &variables[index].value) {
            let (name, other) = (quote(&variables[first].value.name), variables[first].name_path());
            let message = format!("the variable {name} is also set by {other}; keep one");
            report.error(Code::DuplicateVariable, At::Path(&variables[index].name_path()), message);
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
