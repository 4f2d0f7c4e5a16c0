//! Runs one case.

use kfpod_document::{Text, codec};
use kfpod_driver::{Diagnostic, Options, Parameters, Resolved, Settings, Unknown, Values};
use kfpod_types::KubernetesExecutorConfig;
use serde_json::Value;

/// Makes a test of each `name: case;`.
macro_rules! cases {
    ($($name:ident: $case:expr;)*) => { $(#[test] fn $name() { $case; })* };
}
pub(crate) use cases;

pub(crate) fn yaml(text: &str) -> Value {
    let documents = Text::decode(text.as_bytes()).unwrap().documents().unwrap();
    documents.first().map_or(Value::Null, |document| document.to_json())
}

/// A config, to be applied to a pod with one container, `main`.
pub(crate) fn config(text: &str) -> Case {
    let decoded = codec::decode(text.as_bytes(), None).unwrap();
    assert_eq!(decoded.unknown_fields, []);
    Case {
        config: decoded.message,
        manifest: yaml("{kind: Pod, spec: {containers: [{name: main}]}}"),
        values: Given(Parameters::default()),
        options: Options::default(),
        diagnostics: Vec::new(),
    }
}

/// Values in which the input `later` is known only at run time.
struct Given(Parameters);

impl Values for Given {
    fn input(&self, name: &str) -> Result<Resolved, String> {
        match name {
            "later" => Ok(Resolved::Unknown(Unknown::new("input later", "stand-in"))),
            _ => self.0.input(name),
        }
    }

    fn task_output(&self, task: &str, key: &str) -> Result<Resolved, String> {
        self.0.task_output(task, key)
    }
}

#[must_use = "a case asserts nothing until it states an outcome"]
pub(crate) struct Case {
    config: KubernetesExecutorConfig,
    manifest: Value,
    values: Given,
    options: Options,
    diagnostics: Vec<(&'static str, &'static str)>,
}

impl Case {
    pub(crate) fn manifest(self, text: &str) -> Self {
        Self { manifest: yaml(text), ..self }
    }

    /// Sets fields of the pod's spec.
    pub(crate) fn spec(mut self, fields: &str) -> Self {
        set(&mut self.manifest["spec"], fields);
        self
    }

    /// Sets fields of the pod's first container.
    pub(crate) fn main(mut self, fields: &str) -> Self {
        set(&mut self.manifest["spec"]["containers"][0], fields);
        self
    }

    pub(crate) fn input(mut self, name: &str, value: &str) -> Self {
        self.values.0.set_input(name, yaml(value));
        self
    }

    pub(crate) fn output(mut self, task: &str, key: &str, value: &str) -> Self {
        self.values.0.set_task_output(task, key, yaml(value));
        self
    }

    pub(crate) fn options(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }

    /// Expects the next diagnostic: `severity Code path`, with `value` in its message.
    pub(crate) fn says(mut self, head: &'static str, value: &'static str) -> Self {
        self.diagnostics.push((head, value));
        self
    }

    /// Expects this whole manifest, and that a second run leaves it as it is.
    pub(crate) fn gives(self, manifest: &str) {
        self.gives_json(&yaml(manifest));
    }

    /// Expects these fields of the spec and of the first container, and no other change.
    pub(crate) fn sets(self, spec: &str, main: &str) {
        let mut expected = self.manifest.clone();
        set(&mut expected["spec"], spec);
        set(&mut expected["spec"]["containers"][0], main);
        self.gives_json(&expected);
    }

    pub(crate) fn changes_nothing(self) {
        self.gives_json(&self.manifest);
    }

    pub(crate) fn fails(self) {
        let mut manifest = self.manifest.clone();
        let refusal = self.settings().apply_json(&mut manifest, &self.options).unwrap_err();
        self.assert_diagnostics(&refusal.diagnostics);
        assert_eq!(manifest, self.manifest);
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings::resolve(self.config.clone(), &self.values)
    }

    fn gives_json(&self, expected: &Value) {
        let mut manifest = self.manifest.clone();
        self.assert_diagnostics(&self.settings().apply_json(&mut manifest, &self.options).unwrap());
        assert!(manifest == *expected, "got      {manifest}\nexpected {expected}");
        self.settings().apply_json(&mut manifest, &self.options).unwrap();
        assert!(manifest == *expected, "a second run gave {manifest}");
    }

    fn assert_diagnostics(&self, diagnostics: &[Diagnostic]) {
        let head = |said: &Diagnostic| {
            format!("{} {:?} {}", said.severity, said.code, said.path.clone().join(&said.within))
        };
        let heads: Vec<String> = diagnostics.iter().map(|said| head(said).trim().into()).collect();
        assert_eq!(heads, self.diagnostics.iter().map(|(head, _)| *head).collect::<Vec<_>>());
        for (said, (_, value)) in diagnostics.iter().zip(&self.diagnostics) {
            assert!(said.message.contains(value), "{value} is not in: {said}");
        }
    }
}

fn set(object: &mut Value, fields: &str) {
    let Value::Object(fields) = yaml(&format!("{{{fields}}}")) else { panic!("{fields}") };
    object.as_object_mut().unwrap().extend(fields);
}
