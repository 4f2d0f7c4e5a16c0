//! What `match` saw before the policy, kept in an annotation for a second pass.
//!
//! A rule can set a label, a resource or an image that another rule matches on. A webhook can be called twice
//! for one pod, and must then choose the same rules. Anyone can write the annotation, so it counts
//! only if applying the policy to the pod that it describes gives the values that the pod has.

use std::collections::{BTreeMap, BTreeSet};

use kfpod_driver::MAIN;
use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::{amounts, main_index, main_of};

/// The annotation that a pod gets when the policy has changed something that a rule matches on.
pub const KEY: &str = "kfpod/before-policy";

const LABELS: &str = "labels";
const IMAGES: &str = "images";

/// The values under `labels`, `images`, `limits` and `requests`. `None` is a key that was absent.
#[derive(Debug)]
pub(crate) struct Record(BTreeMap<String, BTreeMap<String, Option<String>>>);

impl Record {
    /// All that a selector can see and a rule can change.
    pub(crate) fn of(pod: &PodTemplateSpec) -> Self {
        let labels = pod.metadata.iter().flat_map(|metadata| metadata.labels.iter().flatten());
        let labels = labels.map(|(key, value)| (key.clone(), Some(value.clone())));
        let images = [(MAIN.to_owned(), image_of(pod).map(str::to_owned))].into();
        let mut record =
            BTreeMap::from([(LABELS.to_owned(), labels.collect()), (IMAGES.to_owned(), images)]);
        for list in amounts::LISTS {
            let own =
                main_of(pod).and_then(|(_, main)| amounts::of(main, list)).into_iter().flatten();
            record.insert(
                list.to_owned(),
                own.map(|(name, amount)| (name.clone(), Some(amount.0.clone()))).collect(),
            );
        }
        Self(record)
    }

    /// Removes the annotation, and returns what it held if that can be read.
    pub(crate) fn take(pod: &mut PodTemplateSpec) -> Option<Self> {
        let text = pod.metadata.as_mut()?.annotations.as_mut()?.remove(KEY)?;
        serde_json::from_str(&text).ok().map(Self)
    }

    /// Gives the pod the annotation, with the values of `self` that the pod no longer has.
    pub(crate) fn write_changes(&self, pod: &mut PodTemplateSpec) {
        let now = Self::of(pod);
        let changed = |list: &str| {
            now.keys(list)
                .filter(|key| now.get(list, key) != self.get(list, key))
                .collect::<BTreeSet<_>>()
        };
        // The API server copies a new limit to the requests, so a resource is kept in both lists.
        let resources = &changed(amounts::LIMITS) | &changed(amounts::REQUESTS);
        let lists = [
            (LABELS, changed(LABELS)),
            (IMAGES, changed(IMAGES)),
            (amounts::LIMITS, resources.clone()),
            (amounts::REQUESTS, resources),
        ];
        let lists = lists.into_iter().filter(|(_, keys)| !keys.is_empty());
        let changes: BTreeMap<&str, BTreeMap<&str, Option<&str>>> = lists
            .map(|(list, keys)| {
                (list, keys.into_iter().map(|key| (key, self.get(list, key))).collect())
            })
            .collect();
        let annotations = pod.metadata.get_or_insert_default().annotations.get_or_insert_default();
        annotations.insert(KEY.to_owned(), serde_json::json!(changes).to_string());
    }

    /// Puts its values back into the pod.
    pub(crate) fn restore(&self, pod: &mut PodTemplateSpec) {
        fn put<T>(map: &mut Option<BTreeMap<String, T>>, key: &str, value: Option<T>) {
            match value {
                Some(value) => _ = map.get_or_insert_default().insert(key.to_owned(), value),
                None => map.iter_mut().for_each(|map| _ = map.remove(key)),
            }
            map.take_if(|map| map.is_empty());
        }
        for key in self.keys(LABELS) {
            put(
                &mut pod.metadata.get_or_insert_default().labels,
                key,
                self.get(LABELS, key).map(str::to_owned),
            );
        }
        let Some(spec) = &mut pod.spec else { return };
        let Some(main) = main_index(spec) else { return };
        if let Some(image) = self.get(IMAGES, MAIN) {
            spec.containers[main].image = Some(image.to_owned());
        }
        for list in amounts::LISTS {
            for key in self.keys(list) {
                let own =
                    amounts::of_mut(spec.containers[main].resources.get_or_insert_default(), list);
                put(own, key, self.get(list, key).map(|amount| Quantity(amount.to_owned())));
            }
        }
    }

    /// Whether `result`, which the policy made of the restored pod, has the values of `received`.
    /// A key that is absent from both the record and `received` is free: `set` writes no resources.
    pub(crate) fn explains(&self, received: &PodTemplateSpec, result: &PodTemplateSpec) -> bool {
        let value = |pod: &PodTemplateSpec, list: &str, key: &str| match list {
            LABELS => Some(Err(pod.metadata.as_ref()?.labels.as_ref()?.get(key)?.clone())),
            _ => amounts::effective(main_of(pod)?.1, list, key)
                .map(|amount| amounts::parse(amount).ok_or(amount.to_owned())),
        };
        let is_explained = |list: &str, key: &str| {
            let own = value(received, list, key);
            own == value(result, list, key) || (own.is_none() && self.get(list, key).is_none())
        };
        // Nor does `set` write an image.
        let has_image = self
            .get(IMAGES, MAIN)
            .is_none_or(|image| [Some(image), image_of(result)].contains(&image_of(received)));
        has_image
            && [LABELS]
                .into_iter()
                .chain(amounts::LISTS)
                .all(|list| self.keys(list).all(|key| is_explained(list, key)))
    }

    fn keys(&self, list: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.0.get(list).into_iter().flat_map(|values| values.keys().map(String::as_str))
    }

    fn get(&self, list: &str, key: &str) -> Option<&str> {
        self.0.get(list)?.get(key)?.as_deref()
    }
}

fn image_of(pod: &PodTemplateSpec) -> Option<&str> {
    main_of(pod)?.1.image.as_deref()
}
