//! What can make a small request take much memory, beside what a pipeline's walk counts.

use kfpod_pipeline::WorkLimit;
use memchr::memchr2_iter;
use serde_json::Value;

/// What a byte of a binary config or of its values becomes in a pod, with the copies on the way.
const PER_SETTING_BYTE: usize = 50;
/// An allowance for the copies of a task and of its config that an edit holds.
const PER_EDITED_TASK: usize = 4 << 10;

/// Whether an encoded request may hold an archive or a YAML alias, which reading would expand. A
/// wrong yes only makes the call wait among the large ones.
pub(crate) fn may_expand(request: &[u8]) -> bool {
    let (mut anchors, mut aliases) = ([false; 256], [false; 256]);
    let of_aliases = memchr2_iter(b'&', b'*', request);
    for at in of_aliases.chain(memchr2_iter(b'P', 0x1f, request)) {
        let names = match request[at] {
            b'&' => &mut anchors,
            b'*' => &mut aliases,
            b'P' if request[at..].starts_with(b"PK\x03\x04") => return true,
            0x1f if request[at..].starts_with(b"\x1f\x8b") => return true,
            _ => continue,
        };
        // An alias and its anchor have the same first letter.
        if let Some(&first) = request.get(at + 1).filter(|first| !first.is_ascii_whitespace()) {
            names[usize::from(first)] = true;
        }
    }
    anchors.into_iter().zip(aliases).any(|(anchor, alias)| anchor && alias)
}

/// Whether `limit` has room to copy settings of `bytes` into every pod of the manifest, and into every
/// term of a pod's required node affinity.
pub(crate) fn allows_apply(limit: &WorkLimit, bytes: usize, manifest: &Value) -> bool {
    let copies = copies(manifest);
    copies <= 1 || limit.allows(copies.saturating_mul(bytes).saturating_mul(PER_SETTING_BYTE))
}

/// Whether `limit` has room to edit this many tasks, and to give each settings of `bytes`.
pub(crate) fn allows_edit(limit: &WorkLimit, bytes: usize, tasks: usize) -> bool {
    let per_task = bytes.saturating_mul(PER_SETTING_BYTE).saturating_add(PER_EDITED_TASK);
    limit.allows(tasks.saturating_mul(per_task))
}

fn copies(value: &Value) -> usize {
    let of_field = |(key, value): (&String, &Value)| match key.as_str() {
        "containers" => 1,
        "nodeSelectorTerms" => value.as_array().map_or(0, Vec::len),
        _ => copies(value),
    };
    match value {
        Value::Array(items) => items.iter().map(copies).sum(),
        Value::Object(fields) => fields.iter().map(of_field).sum(),
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn archives_and_aliases_may_expand_and_shell_commands_do_not() {
        for request in [&b"\n\x09PK\x03\x04"[..], b"\n\x09\x1f\x8b\x08", b"[&big [1], *big]"] {
            assert!(may_expand(request), "{request:?}");
        }
        assert!(!may_expand(b"pip install kfp 2>&1 && ls *.py & from kfp.dsl import *\n"));
    }
}
