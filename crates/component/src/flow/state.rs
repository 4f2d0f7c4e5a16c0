//! What is known at one point of a function.

/// Each branch copies the state, so only this many of a function's variables are followed.
const FOLLOWED: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Local {
    Unbound,
    OnSomePaths,
    /// It has a value, or may be taken to have one.
    Bound,
}

#[derive(Clone, Default)]
pub(super) struct State {
    locals: Vec<Local>,
    /// Whether any path gets here.
    pub(super) is_live: bool,
}

impl State {
    pub(super) fn start(locals: usize) -> Self {
        Self { locals: vec![Local::Unbound; locals.min(FOLLOWED)], is_live: true }
    }

    pub(super) fn get(&self, index: usize) -> Local {
        self.locals.get(index).copied().unwrap_or(Local::Bound)
    }

    pub(super) fn set(&mut self, index: usize, local: Local) {
        if let Some(own) = self.locals.get_mut(index) {
            *own = local;
        }
    }

    /// Takes each variable that some path binds as bound.
    pub(super) fn assume_all_bound(&mut self) {
        let doubtful = self.locals.iter_mut().filter(|local| **local == Local::OnSomePaths);
        doubtful.for_each(|local| *local = Local::Bound);
    }

    /// Joins another path to this one.
    pub(super) fn join(&mut self, other: Self) {
        if !self.is_live {
            *self = other;
        } else if other.is_live {
            let differing = self.locals.iter_mut().zip(other.locals).filter(|(a, b)| **a != *b);
            differing.for_each(|(own, _)| *own = Local::OnSomePaths);
        }
    }
}

/// The exceptions that the handlers around a statement catch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Caught(u8);

impl Caught {
    pub(super) const NOTHING: Self = Self(0);
    pub(super) const NAME: Self = Self(1);
    pub(super) const IMPORT: Self = Self(2);
    pub(super) const ATTRIBUTE: Self = Self(4);
    pub(super) const KEY: Self = Self(8);
    pub(super) const TYPE: Self = Self(16);
    pub(super) const ALL: Self = Self(u8::MAX);

    pub(super) fn by(class: &str) -> Self {
        match class {
            "NameError" | "UnboundLocalError" => Self::NAME,
            "ImportError" | "ModuleNotFoundError" => Self::IMPORT,
            "AttributeError" => Self::ATTRIBUTE,
            "KeyError" | "LookupError" => Self::KEY,
            "TypeError" => Self::TYPE,
            "Exception" | "BaseException" => Self::ALL,
            _ => Self::NOTHING,
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
