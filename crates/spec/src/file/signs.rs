//! Tells a damaged pipeline from a file that never was one.

use kfpod_document::{Node, Text};

/// The first line of what the SDK compiles.
const HEADER: &str = "# PIPELINE DEFINITION";

/// Goes by structure where the file has one, since a schema or a manual can hold the same words.
pub(super) fn in_file(bytes: &[u8]) -> bool {
    match Text::decode(bytes).and_then(|text| Ok((text.documents()?, text))) {
        Ok((documents, text)) => text.as_str().starts_with(HEADER) || documents.iter().any(in_tree),
        Err(_) => in_bytes(bytes),
    }
}

/// Whether a document has a part of a pipeline spec, at its top or in one of the usual wrappers.
pub(super) fn in_tree(node: &Node) -> bool {
    let is_component = |node: &Node| node.field("executorLabel").or(node.get("dag")).is_some();
    let mut components = node.get("components").and_then(Node::entries).into_iter().flatten();
    let has_root = node.get("root").is_some();
    node.get("root").is_some_and(is_component)
        || (has_root
            && ["components", "deploymentSpec", "pipelineInfo"]
                .iter()
                .any(|field| node.field(field).is_some()))
        || components.any(|(name, component)| name.starts_with("comp-") || is_component(component))
        || node.field("deploymentSpec").is_some_and(|spec| spec.get("executors").is_some())
        || ["spec", "pipelineSpec"].iter().filter_map(|field| node.field(field)).any(in_tree)
}

/// Whether bytes that cannot be parsed have a pipeline's words, in whatever encoding.
pub(super) fn in_bytes(bytes: &[u8]) -> bool {
    /// What only the SDK and KFP's API write.
    const PHRASES: [&str; 6] = [
        "components:comp-",
        "componentref:name:comp-",
        "executorlabel:exec-",
        "pipelineversionreference:",
        "pipelineversions:[",
        "recurringruns:[",
    ];
    /// Other files, such as Helm templates, can have any one of these keys.
    const KEYS: [&str; 7] = [
        "componentref:",
        "executorlabel:",
        "taskinfo:",
        "pipelineinfo:",
        "inputdefinitions:",
        "dag:tasks:",
        "deploymentspec:executors:",
    ];
    /// The key `executors` of a `Struct`, in binary protobuf.
    const EXECUTORS: &[u8; 11] = b"\x0a\x09executors";
    // Without zeros, UTF-16 and UTF-32 read as ASCII. Without spaces, quotes and braces, JSON reads
    // as YAML. Without underscores and case, both spellings of a key are one.
    let letters = bytes.iter().filter(|byte| byte.is_ascii_graphic() && !b"\"{_".contains(byte));
    let letters: String = letters.map(|&byte| char::from(byte)).collect();
    let (has_header, letters) =
        (letters.contains("#PIPELINEDEFINITION"), letters.to_ascii_lowercase());
    has_header
        || PHRASES.iter().any(|phrase| letters.contains(phrase))
        || KEYS.iter().filter(|key| letters.contains(*key)).count() > 1
        || bytes.array_windows().any(|part| part == EXECUTORS)
}
