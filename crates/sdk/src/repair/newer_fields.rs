//! The SDK writes fields that an older release refuses, even for settings that the release has. They
//! go, or move to the fields that every release reads.

use std::borrow::Cow;

use kfpod_stock::{Feature, Loss};

use super::draft::Draft;

pub(super) fn repair(draft: &mut Draft) {
    for task in 0..draft.tasks.len() {
        let (Some(label), Some(config)) = (draft.tasks[task].executor, draft.config(task)) else {
            continue;
        };
        let (mut config, mut fields) = (config.clone(), Vec::new());
        let has_metadata =
            config.pod_metadata.as_ref().is_some_and(|own| *own != Default::default());
        for release in &draft.releases {
            let mut written = config.clone();
            let changed = release.downgrade_without_loss(&mut written);
            let is_skipped = release.has(Feature::SkipsUnknownConfigFields) && !has_metadata;
            if changed.iter().any(|field| !is_skipped || field.loss != Loss::Nothing) {
                fields.extend(changed.iter().map(|field| field.path.to_string()));
                config = written;
            }
        }
        if !fields.is_empty() {
            draft.configs.insert(label, Cow::Owned(config));
            draft.report(
                task,
                format!(
                    "{} is left out, since an older release lacks it and it changes nothing",
                    fields.join(", ")
                ),
            );
        }
    }
}
