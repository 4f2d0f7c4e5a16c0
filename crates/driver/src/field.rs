//! Field paths that allocate nothing until a diagnostic needs them.

use std::fmt;

use kfpod_types::FieldPath;

/// A field path on the stack.
#[derive(Clone, Copy)]
pub(crate) enum At<'a> {
    Path(&'a FieldPath),
    Kept(&'a Field),
    Top(&'static str),
    Field(&'a At<'a>, &'static str),
    /// A key of an object, as the user spelt it.
    Spelt(&'a At<'a>, &'a str),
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

    /// A copy that outlives the stack, for a path of fields and indices.
    pub(crate) fn keep(&self) -> Field {
        match *self {
            At::Kept(field) => *field,
            At::Top(name) => Field::default().then(name),
            At::Field(parent, name) => parent.keep().then(name),
            At::Index(parent, index) => parent.keep().item(index),
            At::Spelt(parent, _) | At::Key(parent, _) | At::Inside(parent) => parent.keep(),
            At::Path(_) => Field::default(),
        }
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
            At::Kept(field) => (field.path(), None),
            At::Top(name) => (FieldPath::default().field(name), None),
            At::Field(parent, name) => extend(parent, &|path| path.field(name)),
            At::Spelt(parent, name) => extend(parent, &|path| path.field(name.to_owned())),
            At::Index(parent, index) => extend(parent, &|path| path.index(index)),
            At::Key(parent, key) => extend(parent, &|path| path.key(key)),
            At::Inside(parent) => (parent.path(), Some(FieldPath::default())),
        }
    }
}

/// Where a setting is written. None is deeper than `secretAsEnv[0].keyToEnv[1].envVar`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field([Option<(&'static str, Option<u32>)>; 3]);

impl Field {
    /// Its path in the config.
    pub fn path(&self) -> FieldPath {
        self.0.iter().flatten().fold(FieldPath::default(), |path, &(name, index)| match index {
            Some(index) => path.field(name).index(index as usize),
            None => path.field(name),
        })
    }

    fn then(mut self, name: &'static str) -> Self {
        if let Some(free) = self.0.iter_mut().find(|step| step.is_none()) {
            *free = Some((name, None));
        }
        self
    }

    fn item(mut self, index: usize) -> Self {
        if let Some((_, item)) = self.0.iter_mut().flatten().next_back() {
            *item = index.try_into().ok();
        }
        self
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().fmt(f)
    }
}
