//! Field paths that allocate nothing until a diagnostic needs them.

use std::fmt;

use kfpod_types::FieldPath;

/// A field path on the stack.
#[derive(Clone, Copy)]
pub(crate) enum At<'a> {
    Path(&'a FieldPath),
    Setting(&'a Field),
    Top(&'static str),
    Field(&'a At<'a>, &'static str),
    /// A key of an object, as the user wrote it.
    UserKey(&'a At<'a>, &'a str),
    Index(&'a At<'a>, usize),
    Key(&'a At<'a>, &'a str),
    /// What follows is inside a parameter's value.
    Inside(&'a At<'a>),
}

impl<'a> At<'a> {
    pub(crate) fn field(&'a self, name: &'static str) -> Self {
        At::Field(self, name)
    }

    pub(crate) fn index(&'a self, index: usize) -> Self {
        At::Index(self, index)
    }

    pub(crate) fn key(&'a self, key: &'a str) -> Self {
        At::Key(self, key)
    }

    pub(crate) fn inside(&'a self) -> Self {
        At::Inside(self)
    }

    /// The config's field.
    pub(crate) fn path(&self) -> FieldPath {
        self.paths().0
    }

    /// The config's field, and the place inside its value.
    pub(crate) fn paths(&self) -> (FieldPath, Option<FieldPath>) {
        let extend = |parent: &At, step: &dyn Fn(FieldPath) -> FieldPath| match parent.paths() {
            (path, None) => (step(path), None),
            (path, Some(within)) => (path, Some(step(within))),
        };
        match *self {
            At::Path(path) => (path.clone(), None),
            At::Setting(field) => (field.path(), None),
            At::Top(name) => (FieldPath::default().field(name), None),
            At::Field(parent, name) => extend(parent, &|path| path.field(name)),
            At::UserKey(parent, name) => extend(parent, &|path| path.field(name.to_owned())),
            At::Index(parent, index) => extend(parent, &|path| path.index(index)),
            At::Key(parent, key) => extend(parent, &|path| path.key(key)),
            At::Inside(parent) => (parent.path(), Some(FieldPath::default())),
        }
    }
}

/// Where in a config a setting is written, such as `secretAsEnv[0].keyToEnv[1]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) index: Option<usize>,
    /// A list in that item, and the index in it.
    pub(crate) entry: Option<(&'static str, usize)>,
}

impl Field {
    pub(crate) fn item(list: &'static str, index: usize) -> Self {
        Self { name: list, index: Some(index), entry: None }
    }

    /// Its path in the config.
    pub fn path(&self) -> FieldPath {
        let item =
            self.index.into_iter().fold(FieldPath::default().field(self.name), FieldPath::index);
        self.entry.into_iter().fold(item, |item, (list, index)| item.field(list).index(index))
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(f)
    }
}
