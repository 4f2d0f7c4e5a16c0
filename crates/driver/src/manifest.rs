//! Applies settings to Kubernetes manifests that are held as JSON.

use k8s_openapi::api::core::v1::{PodSpec, PodTemplateSpec};
use kfpod_k8s::manifest::{PodTemplates, Template, apply_difference, find_templates};
use kfpod_k8s::validate;
use kfpod_types::FieldPath;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::field::At;
use crate::report::Report;
use crate::{Code, Diagnostic, Options, Refusal, Settings};

/// A stream of documents as one manifest: the only document, or else a `List` of them.
pub fn manifest_of(documents: Vec<Value>) -> Value {
    <[Value; 1]>::try_from(documents).map_or_else(
        |items| {
            Value::from_iter([
                ("apiVersion", Value::from("v1")),
                ("kind", "List".into()),
                ("items", items.into()),
            ])
        },
        |[document]| document,
    )
}

/// Lets `edit` change a pod that is held as JSON. Only what it changes is written, so unknown
/// fields and spellings survive. After an error the JSON is as it was.
pub fn edit_pod<T, E: From<Refusal>>(
    json: &mut Value,
    edit: impl FnOnce(&mut PodTemplateSpec) -> Result<T, E>,
) -> Result<T, E> {
    let mut edited = Edited::read(json)?;
    let result = edit(&mut edited.pod)?;
    edited.write(json);
    Ok(result)
}

/// The part of [`edit_pod`] that is not generic, so that no caller compiles a pod's serde code again.
struct Edited {
    before: PodTemplateSpec,
    pod: PodTemplateSpec,
}

impl Edited {
    fn read(json: &Value) -> Result<Self, Refusal> {
        let mut report = Report::default();
        let pod = read(json, &FieldPath::default(), &mut report);
        report.finish()?;
        let pod: PodTemplateSpec = pod.unwrap_or_default();
        Ok(Self { before: pod.clone(), pod })
    }

    fn write(self, json: &mut Value) {
        if self.pod != self.before {
            let [before, after] =
                [&self.before, &self.pod].map(|pod| serde_json::to_value(pod).unwrap_or_default());
            apply_difference(json, &before, after);
        }
    }
}

impl Settings {
    /// Like [`Settings::apply`], for every pod template in a manifest.
    ///
    /// The manifest is a PodSpec, a Pod, anything that holds pod templates, or a `List` or an array
    /// of those. Only what the settings change is written, so unknown fields and spellings survive.
    /// An object with a container outside any template, such as an Argo Workflow, gets a warning.
    pub fn apply_json(
        mut self,
        manifest: &mut Value,
        options: &Options,
    ) -> Result<Vec<Diagnostic>, Refusal> {
        let mut report = self.take_report();
        let PodTemplates { templates, unreachable } = find_templates(manifest);
        for (owner, path) in &unreachable {
            let message =
                format!("is left unchanged: {owner} has this container outside a pod template");
            report.warn(Code::InvalidPod, At::Path(path), message);
        }
        if templates.is_empty() {
            let message = "holds no pod: give a PodSpec, a Pod, or a workload such as a Job, with its containers";
            report.error(Code::InvalidPod, At::Path(&FieldPath::default()), message);
        }
        let several = templates.len() > 1;
        let copies = std::iter::repeat_n(self, templates.len());
        let mut changes = Vec::with_capacity(templates.len());
        for (template, settings) in templates.into_iter().zip(copies) {
            let reported = report.diagnostics.len();
            let change = settings.merge_json(&template, options, &mut report);
            for diagnostic in report.diagnostics[reported..].iter_mut().filter(|_| several) {
                diagnostic.message += &format!(" (in {})", template.owner);
            }
            changes.extend(change.map(|change| (template.value, change)));
        }
        let diagnostics = report.finish()?;
        for (value, [before, after]) in changes {
            apply_difference(value, &before, after);
        }
        Ok(diagnostics)
    }

    /// The template's pod before and after, if it can be read.
    fn merge_json(
        self,
        template: &Template,
        options: &Options,
        report: &mut Report,
    ) -> Option<[Value; 2]> {
        if self.has_deadline() && template.runs_for_ever {
            let message = "a workload whose pods restart for ever cannot have a deadline: remove it, or use a Job";
            report.error(Code::InvalidValue, At::Top("activeDeadlineSeconds"), message);
        }
        let at = At::Path(&template.path);
        let (pod, spec_at) = if template.is_bare_spec {
            let spec = read::<PodSpec>(template.value, &template.path, report);
            (spec.map(|spec| PodTemplateSpec { spec: Some(spec), metadata: None }), at)
        } else {
            (read(template.value, &template.path, report), at.field("spec"))
        };
        let mut pod = pod?;

        let to_json = |pod: &PodTemplateSpec| {
            let json = if template.is_bare_spec {
                serde_json::to_value(&pod.spec)
            } else {
                serde_json::to_value(pod)
            };
            json.unwrap_or_default()
        };
        let before = to_json(&pod);
        self.merge(&mut pod, options, report, spec_at);
        if template.is_bare_spec && pod.metadata.is_some() {
            report.warn(
                Code::Ineffective,
                At::Top("podMetadata"),
                "is left out: a bare PodSpec has no metadata",
            );
        }
        let after = to_json(&pod);
        for test in &template.label_tests {
            let passes = |pod: &Value| {
                validate::label_matches(test, pod["metadata"]["labels"][&test.key].as_str())
            };
            if passes(&before) && !passes(&after) {
                let message =
                    "is the workload's to set, or goes against its selector; choose another label";
                report.error(
                    Code::InvalidValue,
                    At::Top("podMetadata").field("labels").key(&test.key),
                    message,
                );
            }
        }
        Some([before, after])
    }
}

fn read<T: DeserializeOwned>(json: &Value, path: &FieldPath, report: &mut Report) -> Option<T> {
    let error = match serde_path_to_error::deserialize(json) {
        Ok(pod) => return Some(pod),
        Err(error) => error,
    };
    let path = error.path().iter().fold(path.clone(), |path, segment| match segment {
        Segment::Seq { index } => path.index(*index),
        Segment::Map { key } => path.field(key.clone()),
        _ => path,
    });
    let cause = error.inner().to_string();
    let help = if cause.ends_with("expected a string") { "; put it in quotes" } else { "" };
    report.error(Code::InvalidPod, At::Path(&path), cause + help);
    None
}
