//! A policy that has been read.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use kfpod_document::codec::{self, Decoded, Encoding};
use kfpod_document::{Fault, Faults, Node, Text};
use kfpod_types::FieldPath;
use kfpod_types::kfpod::v1::{self, site_policy};

use crate::globs::{Globs, Subject};
use crate::mirror::Mirrors;
use crate::owners::Owners;
use crate::rule::Rule;

/// Rules whose every key and value has been checked. The default has none. Clones share the rules.
#[derive(Clone, Debug, Default)]
pub struct SitePolicy(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    name: String,
    rules: Vec<Rule>,
    launcher_images: Globs,
    foreign_containers: Globs,
    /// Of a policy in YAML or JSON.
    source: Option<(Text, Node)>,
}

impl Shared {
    fn read(name: &str, message: v1::SitePolicy, faults: &mut Vec<Fault>) -> Self {
        let v1::SitePolicy { rules, launcher_images, foreign_containers } = message;
        let at = crate::top("launcherImages");
        Self {
            name: name.to_owned(),
            rules: read_rules(rules, faults),
            launcher_images: Globs::read(&launcher_images, Subject::Image, &at, faults),
            // A container's name is a DNS label, as a namespace's is.
            foreign_containers: Globs::read(
                &foreign_containers,
                Subject::Namespace,
                &crate::top("foreignContainers"),
                faults,
            ),
            source: None,
        }
    }
}

impl SitePolicy {
    /// Reads a `kfpod.v1.SitePolicy` in YAML, JSON, text format or binary. Findings call the file
    /// `name`, and its extension decides the encoding where it names one.
    ///
    /// An unknown key is a fault, since a typing mistake must not switch a rule off. The faults'
    /// spans count the bytes of [`Text::decode(bytes)`](Text::decode).
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, Faults> {
        let Decoded { message, unknown_fields: mut faults, .. } =
            codec::decode::<v1::SitePolicy>(bytes, Encoding::of_path(Path::new(name)))?;
        let source = Text::decode(bytes).ok().and_then(|text| {
            let document =
                text.documents().ok()?.pop().filter(|document| document.entries().is_some())?;
            Some((text, document))
        });
        match &source {
            Some((_, document)) => find_unfinished(document, &FieldPath::default(), &mut faults),
            // A failed redirect leaves such a file.
            None if message.rules.is_empty() && faults.is_empty() => {
                faults
                    .push(Fault::new("is empty; a policy that is meant to be can say `rules: []`"));
            }
            None => {}
        }
        let policy = Self(Arc::new(Shared { source, ..Shared::read(name, message, &mut faults) }));
        for fault in faults.iter_mut().filter(|fault| fault.span.is_none()) {
            fault.span = policy.locate(&fault.path);
        }
        faults.sort_by_key(|fault| fault.span.as_ref().map(|span| span.start));
        if faults.is_empty() { Ok(policy) } else { Err(Faults(faults)) }
    }

    /// What [`Self::read`] was told to call the file.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The rules as they are written.
    pub fn written_rules(&self) -> impl ExactSizeIterator<Item = &site_policy::Rule> {
        self.0.rules.iter().map(|rule| &rule.written)
    }

    /// The text of a policy in YAML or JSON.
    pub fn text(&self) -> Option<&Text> {
        self.0.source.as_ref().map(|(text, _)| text)
    }

    /// The bytes of [`Self::text`] that hold a field, or else the nearest field above it.
    pub fn locate(&self, path: &FieldPath) -> Option<Range<usize>> {
        self.0.source.as_ref().map(|(_, document)| document.locate(path))
    }

    pub(crate) fn rules(&self) -> &[Rule] {
        &self.0.rules
    }

    pub(crate) fn owners<'a>(&'a self, mirrors: &'a Mirrors) -> Owners<'a> {
        let Shared { launcher_images, foreign_containers, .. } = &*self.0;
        Owners { launcher_images, foreign_containers, mirrors }
    }

    /// Whether a `mirror` of some rule turns `original` into `copy`.
    pub fn is_mirror_of(&self, copy: &str, original: &str) -> bool {
        let mut mirrors = self.rules().iter().flat_map(|rule| &rule.mirrors);
        mirrors.any(|mirror| mirror.copy_of(original).as_deref() == Some(copy))
    }
}

impl TryFrom<v1::SitePolicy> for SitePolicy {
    type Error = Faults;

    fn try_from(message: v1::SitePolicy) -> Result<Self, Faults> {
        let mut faults = Vec::new();
        let shared = Shared::read("policy", message, &mut faults);
        if faults.is_empty() { Ok(Self(Arc::new(shared))) } else { Err(Faults(faults)) }
    }
}

/// Policies with the same rules are equal, whatever their files.
impl PartialEq for SitePolicy {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.written_rules().eq(other.written_rules())
                && self.0.launcher_images.written().eq(other.0.launcher_images.written())
                && self.0.foreign_containers.written().eq(other.0.foreign_containers.written()))
    }
}

impl Eq for SitePolicy {}

fn read_rules(rules: Vec<site_policy::Rule>, faults: &mut Vec<Fault>) -> Vec<Rule> {
    let mut names = HashSet::new();
    let read = |(index, written): (usize, site_policy::Rule)| {
        let rule = Rule::read(index, written, faults);
        let name = &rule.written.name;
        if !name.is_empty() && !names.insert(name.clone()) {
            let message = format!("an earlier rule is also called {name:?}; rename one");
            faults.push(Fault::new(message).under(rule.field.clone().field("name")));
        }
        rule
    };
    rules.into_iter().enumerate().map(read).collect()
}

/// Protobuf reads a key without a value, a null and an empty list as absent. For `allow: {hostPaths: []}`
/// that is the opposite of what it says.
fn find_unfinished(node: &Node, path: &FieldPath, faults: &mut Vec<Fault>) {
    for (index, item) in node.as_list().into_iter().flatten().enumerate() {
        find_unfinished(item, &path.clone().index(index), faults);
    }
    let parent = path.fields().last().unwrap_or_default();
    let is_in_selector = path.fields().any(|field| matches!(field, "match" | "except"));
    let maps =
        ["labels", "annotations", "max", "limits", "requests", "volumeAttributes", "constant"];
    if maps.contains(&parent) && !is_in_selector {
        return;
    }
    for (key, value) in node.entries().into_iter().flatten() {
        let path = path.clone().field(key.to_owned());
        let is_empty_list = value.as_list().is_some_and(<[Node]>::is_empty);
        let message = match parent {
            _ if value.is_blank() => {
                "has no value; check the indentation of the next line, or remove the key"
            }
            // Without these three a rule is no weaker.
            _ if value.is_null() && !matches!(key, "except" | "severity" | "message") => {
                "is null, as a template leaves a missing value; give a value, or remove the key"
            }
            "allow" if is_empty_list => {
                "is empty, which would allow everything; to allow nothing, forbid ['*']"
            }
            "match" | "except" if is_empty_list => {
                "is empty, which would count as not given; give a glob, or remove the key"
            }
            _ => {
                find_unfinished(value, &path, faults);
                continue;
            }
        };
        faults.push(Fault::new(message).under(path));
    }
}
