//! `render --explain`: YAML with each field's origin as a comment.

use kfpod_document::{printable, to_yaml};
use kfpod_pipeline::{Layer, Origin, Origins, Site, TASK_ANNOTATION, UNRESOLVED_ANNOTATION};
use kfpod_types::{FieldPath, Segment};
use kfpod_workspace::{FilePosition, PipelineFile, RunValues, ValueOrigin};
use serde_json::Value;

pub(crate) struct Explainer<'a> {
    pub(crate) file: &'a PipelineFile,
    pub(crate) site: &'a Site,
    pub(crate) values: &'a RunValues,
}

impl Explainer<'_> {
    pub(crate) fn yaml(&self, object: &Value, origins: &Origins) -> String {
        let mut values = Vec::new();
        leaves(object, FieldPath::default(), &mut values);
        let (yaml, mut commented) = (to_yaml(object), String::new());
        let mut lines = yaml.split_terminator('\n');
        for (field, value) in values {
            // Each value starts on a line of its own, after those that only open a map or a list.
            for line in lines.by_ref() {
                commented += line;
                if line.ends_with(':') || line.trim_start_matches([' ', '-']).is_empty() {
                    commented.push('\n');
                    continue;
                }
                let comment = self.comment(&field, &origins.get(&field));
                commented += &comment
                    .map_or("\n".to_owned(), |comment| format!("  # {}\n", printable(&comment)));
                let block = value
                    .as_str()
                    .filter(|text| text.contains('\n') && !line.ends_with(['"', '\'']));
                let body = lines
                    .by_ref()
                    .take(block.map_or(0, |text| text.split_terminator('\n').count()));
                body.for_each(|line| commented.extend([line, "\n"]));
                break;
            }
        }
        commented.extend(lines.flat_map(|line| [line, "\n"]));
        commented
    }

    fn comment(&self, field: &FieldPath, origin: &Origin) -> Option<String> {
        let is_kfpods = match field.segments() {
            [_] => return None,
            [_, Segment::Field(name)] => {
                field.fields().next() == Some("metadata") && (name == "name" || name == "namespace")
            }
            [_, _, Segment::Key(key)] => {
                [TASK_ANNOTATION, UNRESOLVED_ANNOTATION].contains(&key.as_str())
                    || key == kfpod_policy::RECORD_KEY
            }
            _ => false,
        };
        Some(match (origin.layer, &origin.in_policy, &self.site.policy) {
            _ if is_kfpods => "kfpod".to_owned(),
            (Layer::Backend, ..) => format!("KFP {}", self.site.backend().unwrap_or_default()),
            (Layer::Defaults, ..) => "the operator's default".to_owned(),
            (_, Some(setting), Some(policy)) => {
                let [_, Segment::Index(index), ..] = setting.segments() else { return None };
                let place = FilePosition::new(policy.name(), policy.text(), policy.locate(setting));
                format!("{}, rule {}", line_of(&place), policy.written_rules().nth(*index)?.name)
            }
            (layer, ..) => {
                let through = if layer == Layer::Annotation { ", through the webhook" } else { "" };
                let stand_in = if origin.has_stand_in {
                    ", with a stand-in for a value of the run"
                } else {
                    ""
                };
                format!(
                    "{}{}{through}{stand_in}",
                    line_of(&self.file.position(&origin.path)),
                    self.value(origin)
                )
            }
        })
    }

    fn value(&self, origin: &Origin) -> String {
        if let Some(input) = &origin.given_for {
            let given_by = match self.values.origin(input, &self.file.pipeline) {
                ValueOrigin::Text => "-p".to_owned(),
                ValueOrigin::File(file) => format!("--params {}", file.display()),
                ValueOrigin::Run => "the run's parameters".to_owned(),
                ValueOrigin::Project => "the project's params".to_owned(),
            };
            return format!(", input {input} from {given_by}");
        }
        let Some(value) = &origin.value else { return String::new() };
        let place = line_of(&self.file.position(value));
        match value.segments() {
            [.., Segment::Key(input), Segment::Field(field)] if field == "defaultValue" => {
                format!(", input {input} from its default at {place}")
            }
            _ => format!(", value from {place}"),
        }
    }
}

fn line_of(FilePosition { file, position }: &FilePosition) -> String {
    position.map_or_else(|| file.to_string(), |(line, _)| format!("{file}:{line}"))
}

/// The scalars and the empty lists and maps, in the order of the text.
fn leaves<'v>(value: &'v Value, path: FieldPath, found: &mut Vec<(FieldPath, &'v Value)>) {
    let is_map = path.fields().last().is_some_and(|field| {
        ["labels", "annotations", "nodeSelector", "limits", "requests"].contains(&field)
    });
    match value {
        Value::Array(items) if !items.is_empty() => {
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| leaves(item, path.clone().index(index), found));
        }
        Value::Object(fields) if !fields.is_empty() => {
            for (key, value) in fields {
                leaves(
                    value,
                    if is_map { path.clone().key(key) } else { path.clone().field(key.clone()) },
                    found,
                );
            }
        }
        _ => found.push((path, value)),
    }
}
