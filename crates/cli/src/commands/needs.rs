//! `kfpod needs`.

use crate::arguments::newest_unless_stated;
use std::path::PathBuf;

use clap::Args;
use kfpod_check::abbreviated;
use kfpod_document::printable;
use kfpod_pipeline::NeededObject;
use kfpod_workspace::{Error, PipelineFile};
use serde_json::{Map, Value, json};

use crate::arguments::{SiteFlags, ValueFlags};
use crate::messages::Stderr;
use crate::output::{self, Format};

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod needs pipeline.yaml -p secret=lake-prod")]
pub(crate) struct Needs {
    /// The compiled pipeline, or FILE.py[:NAME], FILE.ipynb or -m MODULE to compile
    pipeline: PathBuf,

    /// How to print the answer
    #[arg(long, default_value = "human")]
    format: Format,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    site: SiteFlags,
}

impl Needs {
    pub(crate) fn run(self) -> Result<(), Error> {
        let (project, site) = self.site.resolve()?;
        let needs = self.format.answer(to_json(&Default::default()), || {
            let file = PipelineFile::read(&self.pipeline, &Stderr)?;
            let run = file
                .compose(&self.values.resolve(&project)?.arguments, &newest_unless_stated(&site))?;
            run.needs().map_err(|error| file.refuse(error))
        })?;
        match self.format {
            Format::Human => output::print(to_text(&needs)),
            Format::Json => output::print_json(&to_json(&needs)),
        }
    }
}

fn to_json(needs: &kfpod_pipeline::Needs) -> Value {
    let object = |NeededObject { kind, name, keys, is_optional, tasks, .. }: &NeededObject| json!({"kind": kind.name(), "name": name, "keys": keys, "optional": is_optional, "tasks": tasks});
    json!({
        "objects": needs.objects.iter().map(object).collect::<Value>(),
        "images": Vec::from_iter(needs.images.keys()),
        "peak": needs.peaks.iter().map(|(resource, peak)| (resource.clone(), json!(peak.amount))).collect::<Map<_, _>>(),
        "unknown": needs.unknown,
    })
}

fn to_text(needs: &kfpod_pipeline::Needs) -> String {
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
