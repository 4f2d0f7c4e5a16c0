//! Repairs one pipeline, and checks what remains.

use std::path::Path;

use kfpod_check::Report;
use kfpod_driver::Severity;
use kfpod_pipeline::{Site, Stage};
use kfpod_sdk::{Editor, Repair};
use kfpod_spec::Spec;

use crate::check::Check;
use crate::input::{self, Input};
use crate::message::{Error, Listener};
use crate::pipeline_file::PipelineFile;
use crate::python::PythonFile;

/// A pipeline after its repairs. Nothing is written yet.
pub struct Fixed {
    /// The file that was read, or what a Python file compiles to.
    pub original: Input,
    /// The result.
    pub editor: Editor,
    /// What was changed.
    pub repairs: Vec<Repair>,
    /// The result, for the positions of what remains.
    pub file: PipelineFile,
}

impl Fixed {
    /// Reads or compiles a file, and repairs it for the site's releases.
    pub fn new(path: &Path, site: &Site, listener: &dyn Listener) -> Result<Self, Error> {
        let (original, source_map, arguments) = match PythonFile::named(path) {
            Some(python) => {
                let traced = python.compile(listener)?;
                (
                    Input::new(Path::new("<compiled>"), traced.text.into()),
                    Some(traced.source_map),
                    traced.arguments,
                )
            }
            None => (Input::read(path)?, None, Default::default()),
        };
        let refuse = |error| match error {
            kfpod_sdk::Error::Pipeline(faults) => {
                Error::in_file(&original.name, Spec::text_of(&original.bytes).as_ref(), faults)
            }
            other => Error::unusable(format_args!("{}: {other}", original.name)),
        };
        let mut editor = Editor::from_bytes(original.bytes.clone()).map_err(refuse)?;
        let repairs = editor.fix(site).map_err(refuse)?;
        let pipeline = editor.pipeline().clone().with_inputs(arguments);
        let file =
            PipelineFile { source_map, ..PipelineFile::compiled(&input::name_of(path), pipeline) };
        Ok(Self { original, editor, repairs, file })
    }
}

impl Check<'_> {
    /// The errors and warnings that the repairs have left.
    pub fn remaining(&self, Fixed { file, .. }: &Fixed) -> Result<Report, Error> {
        let mut findings = self.findings(file, self.arguments)?;
        // A component's own code never stops a repair.
        let of_code = findings.iter_mut().filter(|finding| finding.stage == Some(Stage::Component));
        of_code.for_each(|finding| finding.severity = finding.severity.min(Severity::Warning));
        let mut report = self.report_of(file, findings);
        report.reweigh(|finding| Some(finding.severity).filter(|own| *own > Severity::Note));
        Ok(report)
    }
}
