//! The names and modules that exist when a component's source runs.

use std::collections::HashSet;

use kfpod_k8s::image::Reference;
use ruff_python_stdlib::builtins::{is_python_builtin, python_magic_globals};
use ruff_python_stdlib::sys::is_known_standard_library;

use crate::fault::FaultKind;
use crate::packages;

/// The minor versions of Python 3 whose standard library is known.
const PYTHONS: std::ops::RangeInclusive<u8> = 7..=14;

/// `typing.__all__`, by the version of Python that added each name.
const TYPING: [(u8, &str); 8] = [
    (
        7,
        "AbstractSet Any AnyStr AsyncContextManager AsyncGenerator AsyncIterable AsyncIterator Awaitable \
         ByteString Callable ChainMap ClassVar Collection Container ContextManager Coroutine Counter \
         DefaultDict Deque Dict ForwardRef FrozenSet Generator Generic Hashable ItemsView Iterable Iterator \
         KeysView List Mapping MappingView MutableMapping MutableSequence MutableSet NamedTuple NewType \
         NoReturn Optional OrderedDict Reversible Sequence Set Sized SupportsAbs SupportsBytes \
         SupportsComplex SupportsFloat SupportsInt SupportsRound TYPE_CHECKING Text Tuple Type TypeVar Union \
         ValuesView cast get_type_hints no_type_check no_type_check_decorator overload",
    ),
    (
        8,
        "Final Literal Protocol SupportsIndex TypedDict final get_args get_origin runtime_checkable",
    ),
    (9, "Annotated BinaryIO IO Match Pattern TextIO"),
    (10, "Concatenate ParamSpec ParamSpecArgs ParamSpecKwargs TypeAlias TypeGuard is_typeddict"),
    (
        11,
        "LiteralString Never NotRequired Required Self TypeVarTuple Unpack assert_never assert_type \
          clear_overloads dataclass_transform get_overloads reveal_type",
    ),
    (12, "TypeAliasType override"),
    (13, "NoDefault ReadOnly TypeIs get_protocol_members is_protocol"),
    (14, "evaluate_forward_ref"),
];

/// What `from kfp.dsl import *` gives a task, by the minor version of kfp 2 that added it.
const DSL: [(u32, &str); 3] = [
    (
        0,
        "Input Output InputPath OutputPath PipelineTaskFinalStatus Artifact Dataset Model Metrics \
         ClassificationMetrics SlicedClassificationMetrics HTML Markdown",
    ),
    (4, "get_uri"),
    (15, "TaskConfig WORKSPACE_PATH_PLACEHOLDER run_notebook"),
];

/// The half of `kfp.dsl` that builds pipelines.
const AUTHORING: &str = "component container_component notebook_component pipeline importer ContainerSpec \
    Condition If Elif Else OneOf ExitHandler ParallelFor Collected IfPresentPlaceholder ConcatPlaceholder \
    PipelineTask PipelineConfig WorkspaceConfig KubernetesWorkspaceConfig";

pub(crate) fn has_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|own| own == word)
}

/// The minor version of Python 3 in an official image of Docker Hub.
pub(crate) fn official_python(image: &str) -> Option<u8> {
    let image = Reference::of(image);
    let tag = image
        .tag?
        .strip_prefix("3.")
        .filter(|_| image.repository() == "docker.io/library/python")?;
    tag.split(['.', '-']).next()?.parse().ok().filter(|minor| PYTHONS.contains(minor))
}

/// Whether any version of Python has the module.
pub(crate) fn is_standard(module: &str) -> bool {
    PYTHONS.into_iter().any(|python| is_known_standard_library(python, module))
}

/// What the install command adds to an image.
pub(crate) struct Modules {
    pub(crate) names: HashSet<&'static str>,
    /// The table may lack a dependency of a listed package.
    pub(crate) is_exact: bool,
}

pub(crate) struct Runtime {
    /// None on an unknown image.
    pub(crate) python: Option<u8>,
    /// The minor version of kfp 2.
    pub(crate) kfp: Option<u32>,
    pub(crate) has_whole_sdk: bool,
    /// None if a package may bring any module.
    pub(crate) modules: Option<Modules>,
}

impl Runtime {
    /// Whether the builtins or the preamble's star imports have the name.
    pub(crate) fn defines(&self, name: &str) -> bool {
        let (python, kfp) = (self.python.unwrap_or(*PYTHONS.end()), self.kfp.unwrap_or(u32::MAX));
        is_python_builtin(name, python, false)
            || DSL.iter().any(|(since, names)| *since <= kfp && has_word(names, name))
            || TYPING.iter().any(|(since, names)| *since <= python && has_word(names, name))
            || python_magic_globals(python).any(|magic| magic == name)
            || name.starts_with("PIPELINE_") && name.ends_with("_PLACEHOLDER")
            || self.has_whole_sdk && has_word(AUTHORING, name)
    }

    /// Whether a dotted name is in the half of the SDK that is not loaded.
    pub(crate) fn lacks(&self, path: &str) -> bool {
        let in_dsl = path.strip_prefix("kfp.dsl.").is_some_and(|name| has_word(AUTHORING, name));
        !self.has_whole_sdk && (in_dsl || path == "kfp.Client")
    }

    /// Why a dotted name cannot be imported, and whether that is certain.
    pub(crate) fn import_fault(&self, path: &str) -> Option<(FaultKind, bool)> {
        let (python, installed) = (self.python?, self.modules.as_ref()?);
        let top = path.split('.').next()?;
        // The SDK installs `typing-extensions` with kfp below Python 3.9.
        let is_in_image = has_word("kfp pip __main__ __future__ ephemeral_component", top)
            || python <= 8 && top == "typing_extensions"
            || python <= 11 && has_word("setuptools pkg_resources wheel _distutils_hack", top);
        let is_within = |module: &str| packages::is_within(path, module);
        // Importing `google` alone works with any package in that namespace.
        let provides = |module: &&str| is_within(module) || packages::is_within(module, path);
        let is_extension = is_within("kfp.kubernetes");
        if is_in_image && !is_extension
            || is_known_standard_library(python, top)
            || installed.names.iter().filter(|it| !is_extension || **it != "kfp").any(provides)
        {
            return None;
        }
        let known = packages::provider(path);
        let module = known.map_or(top, |(_, module)| module).to_owned();
        // The table does not have every package of a namespace.
        if known.is_none() && installed.names.iter().any(|it| packages::is_within(it, top)) {
            return None;
        }
        Some(if is_standard(top) {
            // Some builds of the image have setuptools, which brings a `distutils`.
            let is_certain = installed.is_exact && top != "distutils";
            (FaultKind::OtherPythonsModule { module: top.to_owned(), python }, is_certain)
        } else {
            let package = known.map(|(package, _)| package);
            let is_certain = installed.is_exact && package != Some("setuptools") && top != "wheel";
            (FaultKind::MissingModule { module, python, package }, is_certain)
        })
    }
}
