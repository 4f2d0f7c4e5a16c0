//! Lists of globs.

use kfpod_document::Fault;
use kfpod_k8s::image;
use kfpod_k8s::validate::{self, Violation};
use kfpod_types::FieldPath;
use wildmatch::WildMatch;

/// What a list is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Namespace,
    ObjectName,
    LabelValue,
    TaintKey,
    Resource,
    Image,
    Path,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Globs {
    /// Each as it is written, and compiled.
    globs: Vec<(String, WildMatch)>,
    is_for_images: bool,
}

impl Globs {
    pub(crate) fn read(
        written: &[String],
        subject: Subject,
        at: &FieldPath,
        faults: &mut Vec<Fault>,
    ) -> Self {
        let mut globs = Vec::new();
        for (index, glob) in written.iter().enumerate() {
            if let Err(violation) = check(glob, subject) {
                faults.push(Fault::new(violation.to_string()).under(at.clone().index(index)));
            }
            let is_folder = subject == Subject::Path && glob.starts_with('/');
            globs.push((
                glob.clone(),
                WildMatch::new(&if is_folder { folder(glob) } else { glob.clone() }),
            ));
        }
        Self { globs, is_for_images: subject == Subject::Image }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    pub(crate) fn written(&self) -> impl ExactSizeIterator<Item = &str> {
        self.globs.iter().map(|(written, _)| written.as_str())
    }

    /// The index of the first glob that surely matches, for a list that grants something. An image
    /// matches in each of its spellings.
    pub(crate) fn find(&self, text: &str) -> Option<usize> {
        self.find_among(text, false)
    }

    /// Like [`Self::find`], for a list that restricts. An image with a digest also matches by its tag,
    /// although the digest decides what is pulled.
    pub(crate) fn find_possible(&self, text: &str) -> Option<usize> {
        self.find_among(text, true)
    }

    fn find_among(&self, text: &str, ignores_digest: bool) -> Option<usize> {
        let has_spellings = self.is_for_images && !self.is_empty();
        let others = if has_spellings { spellings(text, ignores_digest) } else { Vec::new() };
        self.globs.iter().position(|(_, glob)| {
            glob.matches(text) || others.iter().any(|other| glob.matches(other))
        })
    }

    /// Whether it matches all that `other` does. An empty list stands for everything.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        // A `?` matches the `*` of the other glob, and not all that it stands for.
        let covers = |glob: &str| {
            let mut own = self.globs.iter();
            own.any(|(own, matcher)| own == glob || (!own.contains('?') && matcher.matches(glob)))
        };
        self.is_empty() || if other.is_empty() { covers("*") } else { other.written().all(covers) }
    }
}

fn spellings(image: &str, ignores_digest: bool) -> Vec<String> {
    let reference = image::Reference::of(image);
    let by_tag = match reference.tag {
        Some("latest") | None => vec![String::new(), ":latest".to_owned()],
        Some(tag) => vec![format!(":{tag}")],
    };
    let endings = match (reference.tag, reference.digest) {
        (_, None) => by_tag,
        (None, Some(digest)) if ignores_digest => vec![format!("@{digest}"), format!(":@{digest}")],
        (None, Some(digest)) => vec![format!("@{digest}")],
        (Some(tag), Some(digest)) => {
            let pinned = [format!("@{digest}"), format!(":{tag}@{digest}")];
            by_tag.into_iter().filter(|_| ignores_digest).chain(pinned).collect()
        }
    };
    let names = reference.repository_spellings();
    names.iter().flat_map(|name| endings.iter().map(move |end| format!("{name}{end}"))).collect()
}

/// One spelling for `/data`, `/data/` and `//data/.`.
pub(crate) fn folder(path: &str) -> String {
    let folder = kfpod_k8s::normalized_folder(path);
    if folder.is_empty() { "/".to_owned() } else { folder.into_owned() }
}

/// A glob that nothing can match, such as a regular expression, would switch its rule off unseen.
pub(crate) fn check(glob: &str, subject: Subject) -> Result<(), Violation> {
    let is_possible = |character: char| match subject {
        Subject::Namespace if character == '.' => false,
        _ if "*?-.".contains(character) => true,
        Subject::Namespace | Subject::ObjectName => {
            character.is_ascii_lowercase() || character.is_ascii_digit()
        }
        Subject::LabelValue => character.is_ascii_alphanumeric() || character == '_',
        Subject::TaintKey | Subject::Resource => {
            character.is_ascii_alphanumeric() || "_/".contains(character)
        }
        Subject::Image => character.is_ascii_alphanumeric() || "_/:@+".contains(character),
        Subject::Path => true,
    };
    validate::require(!glob.is_empty(), glob, "matches nothing; `*` matches everything")?;
    validate::require(
        subject != Subject::Path || glob.starts_with(['/', '*']),
        glob,
        "matches no absolute path: start it with '/'",
    )?;
    let Some(character) = glob.chars().find(|&character| !is_possible(character)) else {
        return check_whole(glob, subject);
    };
    let complaint = format_args!(
        "matches nothing, since no such name holds {character:?}; a glob has only `*` and `?`, and each is an item of its own"
    );
    validate::require(false, glob, complaint)
}

fn check_whole(glob: &str, subject: Subject) -> Result<(), Violation> {
    let is_literal = !glob.contains(['*', '?']);
    match subject {
        Subject::Image if is_literal || glob.contains("://") => {
            let fault = image::fault(glob).unwrap_or_default();
            validate::require(fault.is_empty(), glob, format_args!("matches no image: {fault}"))
        }
        _ if !is_literal => Ok(()),
        Subject::Namespace => validate::dns_label(glob),
        Subject::ObjectName => validate::object_name(glob),
        Subject::LabelValue => validate::label_value(glob),
        Subject::TaintKey => validate::label_key(glob),
        Subject::Resource => crate::amounts::check(glob, "0"),
        Subject::Image | Subject::Path => Ok(()),
    }
}
