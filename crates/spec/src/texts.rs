//! The text in a part of a pipeline's file.

use kfpod_document::Node;
use kfpod_types::FieldPath;

use crate::Spec;
use crate::measure::JsonSize;

/// The fields whose keys are names, and not fields.
const MAPS: [&str; 9] = [
    "components",
    "executors",
    "platforms",
    "tasks",
    "parameters",
    "artifacts",
    "labels",
    "annotations",
    "metadata",
];

impl Spec {
    /// Each string and each key in the pipeline for which `test` gives something, with its field.
    pub fn find_texts<T>(&self, test: impl Fn(&str) -> Option<T>) -> Vec<(FieldPath, T)> {
        let parts = [FieldPath::default(), FieldPath::default().field("platforms")];
        parts.iter().flat_map(|part| self.find_scalars(part, |_, text| test(text))).collect()
    }

    /// The same at and under one field. `test` gets the node of a value, and none for a key.
    pub fn find_scalars<T>(
        &self,
        path: &FieldPath,
        test: impl Fn(Option<&Node>, &str) -> Option<T>,
    ) -> Vec<(FieldPath, T)> {
        let mut search = Search { start: path, steps: Vec::new(), test, found: Vec::new() };
        self.file.find(path).inspect(|node| search.node(node));
        search.found
    }

    /// Whether any text at or under the field holds `{{`.
    pub fn has_placeholder(&self, path: &FieldPath) -> bool {
        self.measures.of(path, || self.file.find(path)).has_placeholder
    }

    /// How large the value of a field is as the JSON that Go writes.
    pub fn json_size(&self, path: &FieldPath) -> JsonSize {
        self.measures.of(path, || self.file.find(path)).size
    }
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

struct Search<'a, F, T> {
    start: &'a FieldPath,
    /// A path is built only for what is found.
    steps: Vec<Step<'a>>,
    test: F,
    found: Vec<(FieldPath, T)>,
}

impl<'a, T, F: Fn(Option<&Node>, &str) -> Option<T>> Search<'a, F, T> {
    fn node(&mut self, node: &'a Node) {
        node.as_text().inspect(|text| self.text(Some(node), text));
        for (index, item) in node.as_list().unwrap_or_default().iter().enumerate() {
            self.steps.push(Step::Index(index));
            self.node(item);
            self.steps.pop();
        }
        for (key, value) in node.entries().into_iter().flatten() {
            self.steps.push(Step::Key(key));
            self.text(None, key);
            self.node(value);
            self.steps.pop();
        }
    }

    fn text(&mut self, node: Option<&Node>, text: &str) {
        let Some(found) = (self.test)(node, text) else { return };
        let path = self.steps.iter().fold(self.start.clone(), |path, step| match step {
            Step::Index(index) => path.index(*index),
            Step::Key(key) => match path.segments().last() {
                Some(kfpod_types::Segment::Field(map)) if MAPS.contains(&map.as_ref()) => {
                    path.key(*key)
                }
                _ => path.field((*key).to_owned()),
            },
        });
        self.found.push((path, found));
    }
}
