//! What an analysis finds.

use std::ops::Range;

/// What a component's command shows, whichever task runs it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Analysis {
    /// One for each cause.
    pub faults: Vec<Fault>,
    /// The environment variables without which the code raises.
    pub variables: Vec<VariableRead>,
}

/// An `os.environ[NAME]` that nothing guards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableRead {
    /// The variable.
    pub name: String,
    /// The bytes of the source that read it.
    pub span: Range<usize>,
}

impl VariableRead {
    /// The name among those that a task sets which this one misspells, unless it is set itself.
    pub fn misspells<'a>(&self, set: &[&'a str]) -> Option<&'a str> {
        let name = self.name.to_uppercase();
        // In a short name, two other letters make another word.
        let allowed = (name.len() / 4).min(2);
        let is_near = |other: &&str| {
            other.len().max(name.len()) <= 200
                && strsim::osa_distance(&name, &other.to_uppercase()) <= allowed
        };
        set.iter().copied().find(is_near).filter(|_| !set.contains(&self.name.as_str()))
    }
}

/// A reason for a task to fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What is wrong.
    pub kind: FaultKind,
    /// Where it is.
    pub place: Place,
    /// Whether every run of the component fails.
    pub is_certain: bool,
}

/// A part of a component's container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// The image.
    Image,
    /// The command that installs packages.
    Install,
    /// These bytes of the source.
    Source(Range<usize>),
}

/// What is wrong with a component. A `python` is the minor version of the image's Python 3.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum FaultKind {
    /// Nothing defines the name. `is_module` says that a well-known module has it.
    UndefinedName { name: String, is_in_signature: bool, is_module: bool },
    /// The name is in the half of the SDK that a task does not load.
    AuthoringName { name: String },
    /// A local variable is read with no value, or with one on some paths only.
    UnboundLocal { name: String, is_bound_on_some_paths: bool },
    /// An import starts with a dot.
    RelativeImport,
    /// Nothing installs the module. `package` is known to have it.
    MissingModule { module: String, python: u8, package: Option<&'static str> },
    /// The module is in the standard library of other versions only.
    OtherPythonsModule { module: String, python: u8 },
    /// The image's Python cannot parse the source, for the parser's reason.
    Syntax { reason: String },
    /// `X | Y` of types, or `list[X]`, is evaluated before the version that has it.
    NewerAnnotation { python: u8, since: u8 },
    /// An artifact's class has only the attributes `known`.
    UnknownAttribute { class: &'static str, name: String, known: Vec<&'static str> },
    /// The packages or kfp cannot be installed.
    Install(InstallFault),
    /// The function does not do what its signature says.
    Output(OutputFault),
    /// The source is longer than [`MAX_BYTES`](crate::MAX_BYTES), and was not read.
    TooLong,
    /// The source nests deeper than [`MAX_DEPTH`](crate::MAX_DEPTH), and was not read.
    TooDeep,
}

/// What is wrong with the install command.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum InstallFault {
    /// pip cannot parse the argument.
    InvalidRequirement { text: String },
    /// A string was given for the list, so each character is an argument.
    SplitString,
    /// A module of the standard library is listed as a package.
    StandardModule { name: String },
    /// The package `sklearn` is listed.
    Sklearn,
    /// `--no-deps` leaves out what the package needs.
    WithoutDependencies { package: String },
    /// Nothing installs kfp on an image that lacks it.
    NoKfp,
    /// pip refuses this kfp on the image's Python.
    UnsupportedPython { kfp: String, python: u8, oldest: u8, newest: Option<u8> },
    /// This kfp imports `distutils`, which Python 3.12 removed.
    NeedsDistutils { kfp: String },
}

/// How a function departs from its signature.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum OutputFault {
    /// It ends without the value that it declares.
    NoResult { is_on_some_paths: bool },
    /// It returns a value and declares none.
    Undeclared,
    /// The result, or one field of it, has another type.
    WrongType { field: Option<String>, expected: &'static str, found: &'static str },
    /// The result has another number of items than the `NamedTuple`.
    WrongLength { expected: usize, found: usize },
    /// The result is a named tuple without this field.
    MissingField { field: String },
    /// Nothing reads the path of an output parameter.
    UnwrittenPath { name: String },
    /// `InputPath` has a parameter's type.
    InputPathOfParameter { name: String },
}
