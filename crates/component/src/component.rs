//! A component as the SDK writes it into a container.

use std::collections::HashMap;

use ruff_python_ast::{PySourceType, PythonVersion};
use ruff_python_parser::{ParseOptions, parse_unchecked};

use crate::fault::{Analysis, Fault, FaultKind, Place};
use crate::install::Install;
use crate::runtime::{Runtime, official_python};
use crate::survey::Survey;
use crate::{flow, limits, signature};

/// All that an analysis depends on, so equal components need only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Component<'c> {
    python: Option<u8>,
    install: Option<&'c str>,
    run: &'c str,
    source: Option<&'c str>,
    function: &'c str,
}

impl<'c> Component<'c> {
    /// The Python component that a container runs, if it runs one.
    pub fn of(image: &str, command: &'c [String], args: &'c [String]) -> Option<Self> {
        let function = args.iter().skip_while(|arg| *arg != "--function_to_execute").nth(1)?;
        let (install, rest) = match command {
            [sh, flag, install, rest @ ..] if sh == "sh" && flag == "-c" => {
                (Some(install.as_str()), rest)
            }
            _ => (None, command),
        };
        let (run, source) = match rest {
            [_, _, run, source] if run.contains("ephemeral_component.py") => {
                (run.as_str(), Some(source.as_str()))
            }
            [.., executor] if executor.ends_with(".executor_main") => ("", None),
            _ => return None,
        };
        // A containerized component's image is built for it, whatever its name.
        let python = source.and(official_python(image));
        Some(Self { python, install, run, source, function })
    }

    /// The source, which is the command's last item. A containerized component has none.
    pub fn source(&self) -> Option<&'c str> {
        self.source
    }

    /// The name of the function that the executor calls.
    pub fn function(&self) -> &'c str {
        self.function
    }

    /// Reads the install command and the source.
    pub fn analyze(&self) -> Analysis {
        let install = Install::read(self.install.unwrap_or_default());
        let mut analysis = Analysis { faults: install.faults(self.python), variables: Vec::new() };
        if let Some(source) = self.source {
            let runtime = Runtime {
                python: self.python,
                kfp: install.kfp_version(),
                has_whole_sdk: !self.run.contains("_KFP_RUNTIME=true"),
                modules: install.modules(),
            };
            match self.analyze_source(source, &runtime) {
                Ok(found) => {
                    analysis.faults.extend(found.faults);
                    analysis.variables = found.variables;
                }
                Err(fault) => analysis.faults.push(fault),
            }
        }
        analysis.faults = one_for_each_cause(analysis.faults);
        analysis
    }

    fn analyze_source(&self, source: &str, runtime: &Runtime) -> Result<Analysis, Fault> {
        let unread = |kind| Fault { kind, place: Place::Source(0..0), is_certain: false };
        if source.len() > limits::MAX_BYTES {
            return Err(unread(FaultKind::TooLong));
        }
        if limits::is_too_deep(source) {
            return Err(unread(FaultKind::TooDeep));
        }
        let version = PythonVersion { major: 3, minor: self.python.unwrap_or(u8::MAX) };
        let options = ParseOptions::from(PySourceType::Python).with_target_version(version);
        let Some(parsed) = parse_unchecked(source, options).try_into_module() else {
            return Ok(Analysis::default());
        };
        let invalid = parsed.errors().iter().map(|it| (it.error.to_string(), it.location));
        let newer = parsed.unsupported_syntax_errors().iter().map(|it| (it.to_string(), it.range));
        if let Some((reason, range)) = invalid.chain(newer).next() {
            let (kind, place) = (FaultKind::Syntax { reason }, Place::Source(range.into()));
            return Err(Fault { kind, place, is_certain: self.python.is_some() });
        }
        let survey = Survey::of(parsed.suite());
        let (mut analysis, function) = flow::walk(parsed.suite(), self.function, runtime, &survey);
        analysis.faults.extend(function.iter().flat_map(|it| signature::faults(it, &survey)));
        Ok(analysis)
    }
}

/// Keeps the first of equal faults, or the first that is certain.
fn one_for_each_cause(faults: Vec<Fault>) -> Vec<Fault> {
    let (mut kept, mut positions) = (Vec::<Fault>::new(), HashMap::new());
    for fault in faults {
        let position = *positions.entry(fault.kind.clone()).or_insert(kept.len());
        match kept.get_mut(position) {
            Some(first) if fault.is_certain && !first.is_certain => *first = fault,
            Some(_) => {}
            None => kept.push(fault),
        }
    }
    kept
}
