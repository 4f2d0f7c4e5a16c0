//! What a run needs, for people and as JSON.

use std::fmt;

use kfpod_document::{mask_credentials, printable, serialize_masked};
use kfpod_spec::abbreviated;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{NeededObject, Needs};

/// What `kfpod needs` prints.
impl fmt::Display for Needs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&mask_credentials(&to_text(self)))
    }
}

/// The document of `kfpod needs --format json`.
impl Serialize for Needs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_masked(&to_json(self), serializer)
    }
}

fn to_json(needs: &Needs) -> Value {
    let object = |NeededObject { kind, name, keys, is_optional, tasks }: &NeededObject| {
        let kind = kind.name();
        json!({"kind": kind, "name": name, "keys": keys, "optional": is_optional, "tasks": tasks})
    };
    json!({
        "objects": needs.objects.iter().map(object).collect::<Value>(),
        "images": Vec::from_iter(needs.images.keys()),
        "peak": needs.peaks.iter().map(|(resource, peak)| (resource.clone(), json!(peak.amount))).collect::<Map<_, _>>(),
        "unknown": needs.unknown,
    })
}

fn to_text(needs: &Needs) -> String {
    let objects = needs.objects.iter().map(
        |NeededObject { kind, name, keys, is_optional, tasks, .. }| {
            let noun = if keys.len() == 1 { "key" } else { "keys" };
            let keys = (!keys.is_empty())
                .then(|| format!(", with the {noun} {}", Vec::from_iter(keys.clone()).join(", ")));
            let optional = if *is_optional { " (optional)" } else { "" };
            (format!("{kind} {name}{}{optional}", keys.unwrap_or_default()), abbreviated(tasks))
        },
    );
    let images = needs.images.iter().map(|(image, tasks)| (image.clone(), abbreviated(tasks)));
    let peaks = needs
        .peaks
        .iter()
        .map(|(resource, peak)| (format!("{resource}: {}", peak.amount), abbreviated(&peak.tasks)));
    let sections: [(&str, Vec<(String, String)>); 4] = [
        ("Objects that must exist", objects.collect()),
        ("Images", images.collect()),
        ("The most that tasks request at one time", peaks.collect()),
        (
            "Unknown before the run",
            needs.unknown.iter().map(|text| (text.clone(), String::new())).collect(),
        ),
    ];
    let section = |(heading, rows): &(&str, Vec<(String, String)>)| {
        let width = rows.iter().map(|(what, _)| what.len()).max().unwrap_or(0).min(60);
        let lines = rows
            .iter()
            .map(|(what, tasks)| printable(format!("  {what:<width$}  {tasks}").trim_end()) + "\n");
        format!(
            "{heading}:{}\n{}",
            if rows.is_empty() { " none" } else { "" },
            lines.collect::<String>()
        )
    };
    sections.iter().map(section).collect()
}
