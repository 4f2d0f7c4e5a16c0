//! Masks what a run's own names mark as secret, beside the credentials that are known by their form.

use std::collections::BTreeSet;
use std::ops::Range;

use kfpod_document::mask_credentials;
use serde_json::Value;

use crate::objects::Workflow;

pub(crate) const MASK: &str = "********";
/// A shorter value would also match unrelated text, so it is masked only where its name stands.
const SHORTEST: usize = 6;

/// The values of a run's variables and parameters that have names such as `DB_PASSWORD`.
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn of(workflow: &Workflow) -> Self {
        let tasks = workflow.spec.templates.iter().flat_map(|own| &own.dag.tasks);
        let arguments = tasks.map(|task| &task.arguments).chain([&workflow.spec.arguments]);
        let texts = arguments.flat_map(|own| &own.parameters).map(|own| &own.value);
        let mut values = BTreeSet::new();
        for mut json in
            texts.chain(workflow.metadata.annotations.values()).filter_map(|text| embedded(text))
        {
            each_secret(&mut json, &mut |value| {
                if value.len() >= SHORTEST && !value.contains("{{") {
                    // A log shows a value as it is, or in Python's or Go's JSON.
                    let quoted = Value::from(value.as_str()).to_string();
                    let escaped = quoted[1..quoted.len() - 1].to_owned();
                    let by_go = escaped
                        .replace('&', "\\u0026")
                        .replace('<', "\\u003c")
                        .replace('>', "\\u003e");
                    values.extend([value.clone(), escaped, by_go]);
                }
            });
        }
        let mut values = Vec::from_iter(values);
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        let known = mask_credentials(text).into_owned();
        mask_labelled(&self.0.iter().fold(known, |text, value| text.replace(value, MASK)))
    }

    /// Masks every string, also in the JSON that a string holds.
    pub(crate) fn mask_json(&self, json: &mut Value) {
        each_secret(json, &mut |value| *value = MASK.to_owned());
        self.mask_strings(json);
    }

    fn mask_strings(&self, json: &mut Value) {
        match json {
            Value::String(text) => match embedded(text) {
                Some(mut inner) => {
                    self.mask_json(&mut inner);
                    *text = inner.to_string();
                }
                None => *text = self.mask(text),
            },
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask_strings(item)),
            Value::Object(map) => map.values_mut().for_each(|item| self.mask_strings(item)),
            _ => {}
        }
    }
}

fn embedded(text: &str) -> Option<Value> {
    text.starts_with('{').then(|| serde_json::from_str(text).ok())?
}

/// `secret`, `secret_name` and `secretKey` are not, since they name a Kubernetes Secret or a key of one.
fn is_secret_name(name: &str) -> bool {
    const ENDS: [&str; 10] = [
        "password",
        "passwd",
        "passphrase",
        "token",
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "clientsecret",
        "apisecret",
    ];
    let letters = name.to_ascii_lowercase().replace(['-', '_'], "");
    (ENDS.iter().any(|end| letters.ends_with(end)) && name != "secretKey")
        || name.ends_with("SECRET")
}

/// Visits the value of each variable, parameter and command-line option that has a secret's name.
fn each_secret(json: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    match json {
        Value::Array(items) => {
            let mut follows_option = false;
            for item in items {
                match item {
                    Value::String(text) if follows_option && !text.starts_with('-') => visit(text),
                    _ => each_secret(item, visit),
                }
                follows_option = item.as_str().is_some_and(is_secret_option);
            }
        }
        Value::Object(map) => {
            let is_variable = map.get("name").and_then(Value::as_str).is_some_and(is_secret_name);
            for (key, value) in map {
                if is_secret_name(key) || (is_variable && key == "value") {
                    for pointer in ["", "/defaultValue", "/runtimeValue/constant"] {
                        if let Some(Value::String(text)) = value.pointer_mut(pointer) {
                            visit(text);
                        }
                    }
                }
                each_secret(value, visit);
            }
        }
        _ => {}
    }
}

fn is_secret_option(word: &str) -> bool {
    word.starts_with("--") && !word.contains('=') && is_secret_name(word)
}

fn is_separator(next: char) -> bool {
    next.is_whitespace() || "=:\"'&?,;(){}[]\\".contains(next)
}

fn first_word(text: &str) -> &str {
    text.split(is_separator).next().unwrap_or(text)
}

/// Masks JSON Web Tokens, and each value that follows a secret's name.
fn mask_labelled(text: &str) -> String {
    let (mut masked, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(|next| !is_separator(next)) {
        let word = first_word(&rest[start..]);
        let is_token = word.starts_with("eyJ") && word.matches('.').count() >= 2;
        masked.extend([&rest[..start], if is_token { MASK } else { word }]);
        rest = &rest[start + word.len()..];
        if let Some(value) = secret_after(word, rest).filter(|value| value.len() >= SHORTEST) {
            masked.extend([&rest[..value.start], MASK]);
            rest = &rest[value.end..];
        }
    }
    masked + rest
}

/// The bytes of VALUE in the `rest` of `Bearer VALUE`, `--token VALUE`, `token=VALUE`, `token = "VALUE"`
/// or `"token": "VALUE"`. After a colon or a spaced `=`, a word without quotes is prose or code.
fn secret_after(name: &str, rest: &str) -> Option<Range<usize>> {
    let is_spaced = rest.starts_with(' ') && (name == "Bearer" || is_secret_option(name));
    let value = if is_spaced {
        &rest[1..]
    } else {
        let after_name = rest.trim_start_matches(['\\', '"', '\'', ']', ' ']);
        after_name.strip_prefix(['=', ':']).filter(|_| is_secret_name(name))?
    };
    let quoted = value.trim_start_matches([' ', '\\']);
    let (from, secret) = match quoted.strip_prefix(['"', '\'']) {
        Some(inner) => {
            let closed = inner.split_once(&quoted[..1]).filter(|(text, _)| !text.contains('\n'));
            (inner, closed.map_or(first_word(inner), |(text, _)| text.trim_end_matches('\\')))
        }
        None if is_spaced || rest.starts_with('=') => (value, first_word(value)),
        None => return None,
    };
    let start = rest.len() - from.len();
    Some(start..start + secret.len())
}
