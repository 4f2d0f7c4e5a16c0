//! Builds small pipelines as YAML, and checks them.

use kfpod_check::{Backend, Finding, Format, Report, findings};
use kfpod_driver::k8s_openapi::api::core::v1::LimitRange;
use kfpod_pipeline::{Arguments, Pipeline, Site, SitePolicy};

/// A pipeline whose root runs `train`. Each part is one line of YAML. The components `make` (a
/// `CreatePVC`), `other` (with the output `out`) and `body` (a DAG that runs `train`) are there to be called.
#[derive(Clone, Default)]
pub(crate) struct Case {
    inputs: String,
    tasks: Option<String>,
    arguments: String,
    container: String,
    config: String,
    backend: Backend,
    policy: Option<SitePolicy>,
    limit_ranges: Vec<LimitRange>,
    edits: Vec<(String, String)>,
}

pub(crate) const TRAIN: &str = "train: {taskInfo: {name: train}, componentRef: {name: train}}";
pub(crate) const OTHER: &str = "other: {taskInfo: {name: other}, componentRef: {name: other}}";
pub(crate) const FROM_X: &str = "{componentInputParameter: x}";

pub(crate) fn config(config: &str) -> Case {
    Case { config: config.to_owned(), ..Default::default() }
}

pub(crate) fn container(fields: &str) -> Case {
    Case::default().container(fields)
}

/// Mounts the secret that a parameter names.
pub(crate) fn secret(parameter: &str) -> Case {
    config(&format!("secretAsVolume: [{{mountPath: /s, secretNameParameter: {parameter}}}]"))
}

/// Runs `body` with each of `items` as its `x`.
pub(crate) fn for_each(items: &str) -> String {
    format!(
        "loop: {{taskInfo: {{name: loop}}, componentRef: {{name: body}}, parameterIterator: {{itemInput: x, items: {{raw: '{items}'}}}}}}"
    )
}

pub(crate) fn create_claim(mode: &str, size: &str) -> String {
    let constant = |value: &str| format!("{{runtimeValue: {{constant: {value}}}}}");
    let (name, modes, size) = (constant("data"), constant(&format!("[{mode}]")), constant(size));
    format!(
        "make: {{taskInfo: {{name: make}}, cachingOptions: {{enableCache: true}}, componentRef: {{name: make}}, inputs: {{parameters: {{\n        pvc_name: {name},\n        access_modes: {modes},\n        size: {size}}}}}}}"
    )
}

impl Case {
    /// Declares the pipeline's input `x`.
    pub(crate) fn x(self, declaration: &str) -> Self {
        Self { inputs: format!("x: {{{declaration}}}"), ..self }
    }

    /// Passes `x` on to the root's `train`.
    pub(crate) fn passing_x(self) -> Self {
        Self { arguments: format!("x: {FROM_X}"), ..self }
    }

    /// Gives the input of `body` another type than `STRING`.
    pub(crate) fn body_takes(self, kind: &str) -> Self {
        let body =
            |kind| format!("body: {{inputDefinitions: {{parameters: {{x: {{parameterType: {kind}");
        self.with(&body("STRING"), &body(kind))
    }

    pub(crate) fn tasks(self, tasks: &[&str]) -> Self {
        Self { tasks: Some(tasks.join("\n      ")), ..self }
    }

    pub(crate) fn container(self, fields: &str) -> Self {
        Self { container: fields.to_owned(), ..self }
    }

    pub(crate) fn on(self, backend: &str) -> Self {
        Self { backend: backend.parse().unwrap(), ..self }
    }

    pub(crate) fn under(self, policy: &str) -> Self {
        Self { policy: Some(SitePolicy::read("site.yaml", policy.as_bytes()).unwrap()), ..self }
    }

    /// In a namespace with this LimitRange, as JSON.
    pub(crate) fn within(self, limit_range: &str) -> Self {
        Self { limit_ranges: vec![serde_json::from_str(limit_range).unwrap()], ..self }
    }

    /// Replaces a piece of the finished text.
    pub(crate) fn with(mut self, old: &str, new: &str) -> Self {
        self.edits.push((old.to_owned(), new.to_owned()));
        self
    }

    pub(crate) fn yaml(&self) -> String {
        self.edits.iter().fold(self.unedited(), |text, (old, new)| {
            assert!(text.contains(old), "{old:?} is not in:\n{text}");
            text.replace(old, new)
        })
    }

    fn unedited(&self) -> String {
        let Self { inputs, arguments, container, config, .. } = self;
        let train = format!(
            "train: {{taskInfo: {{name: train}}, componentRef: {{name: train}}, inputs: {{parameters: {{{arguments}}}}}}}"
        );
        let tasks = self.tasks.as_ref().unwrap_or(&train);
        format!(
            "\
root:
  inputDefinitions:
    parameters:
      {inputs}
  dag:
    tasks:
      {tasks}
components: {{train: {{executorLabel: train, inputDefinitions: {{parameters: {{x: {{isOptional: true, parameterType: STRING}}}}}}}}, make: {{executorLabel: make}},
  other: {{executorLabel: other, outputDefinitions: {{parameters: {{out: {{parameterType: STRING}}}}}}}}, body: {{inputDefinitions: {{parameters: {{x: {{parameterType: STRING}}}}}}, dag: {{tasks: {{{TRAIN}}}}}}}}}
schemaVersion: 2.1.0
pipelineInfo: {{name: case}}
deploymentSpec:
  executors:
    make: {{container: {{image: argostub/createpvc}}}}
    other: {{container: {{image: busybox, command: [date]}}}}
    train:
      container:
        image: trainer
        command: [train]
        {container}
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        train:
          {}
",
            if config.is_empty() { "{}".to_owned() } else { config.replace('\n', "\n          ") }
        )
    }

    pub(crate) fn pipeline(&self) -> Pipeline {
        Pipeline::read(self.yaml().as_bytes()).unwrap()
    }

    pub(crate) fn findings(&self) -> Vec<Finding> {
        let site = Site {
            backends: vec![self.backend],
            policy: self.policy.clone(),
            limit_ranges: self.limit_ranges.clone(),
            ..Site::default()
        };
        findings(&self.pipeline().compose(&Arguments::default(), site).unwrap())
    }

    pub(crate) fn rules(&self) -> Vec<&'static str> {
        self.findings().iter().map(|finding| finding.rule.name()).collect()
    }

    pub(crate) fn write(&self, file: &str, format: Format) -> String {
        Report::of_pipelines(file, 1, self.findings()).write(format)
    }
}
