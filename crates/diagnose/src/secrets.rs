//! Masks what a run's own names mark as secret, beside the credentials that are known by their form.

use std::collections::BTreeSet;

use kfpod_document::mask_credentials;
use serde_json::Value;

use crate::objects::Workflow;

const MASK: &str = "********";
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
        "api_key",
        "access_key",
        "secret_key",
        "private_key",
        "client_secret",
    ];
    let lower = name.to_ascii_lowercase().replace('-', "_");
    ENDS.iter().any(|end| lower.ends_with(end)) || name.ends_with("SECRET")
}

/// Visits each variable's value, parameter's value, constant and default that has a secret's name.
fn each_secret(json: &mut Value, visit: &mut dyn FnMut(&mut String)) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| each_secret(item, visit)),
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

/// Masks JSON Web Tokens, and the value in `Bearer VALUE`, `password=VALUE` and `"token": "VALUE"`.
fn mask_labelled(text: &str) -> String {
    let is_separator = |next: char| next.is_whitespace() || "=:\"'&?,;(){}[]\\".contains(next);
    let (mut masked, mut label, mut between) =
        (String::with_capacity(text.len()), "", String::new());
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let is_assigned = matches!(&*between, "=" | "=\"" | "='" | "\": \"" | "\":\"" | "': '");
        let is_secret = word.len() >= SHORTEST
            && ((is_assigned && is_secret_name(label))
                || (label == "Bearer" && between == " ")
                || (word.starts_with("eyJ") && word.matches('.').count() >= 2));
        masked.push_str(if is_secret { MASK } else { word });
        masked.push_str(&piece[word.len()..]);
        if !word.is_empty() {
            label = word;
            between.clear();
        }
        between.push_str(&piece[word.len()..]);
    }
    masked
}
