//! Errors in a request, as `INVALID_ARGUMENT` with field violations.

use kfpod_document::Fault;
use kfpod_driver::{Diagnostic, Severity};
use kfpod_pipeline::{Error, Problem};
use kfpod_types::FieldPath;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, FieldViolation, StatusExt};

use crate::v1;

/// The details travel in a trailer, in base64, and common clients refuse more than 8 KiB of those.
const MAX_DETAIL_BYTES: usize = 4000;
const MAX_TEXT_BYTES: usize = 400;
pub(crate) const MAX_RESPONSE_BYTES: usize = 64 << 20;

/// Diagnostics of which at least one is an error.
pub(crate) struct Rejection(pub(crate) Vec<v1::Diagnostic>);

impl Rejection {
    pub(crate) fn of(field: &str, message: impl ToString) -> Self {
        Self(vec![diagnostic(Severity::Error, field, &FieldPath::default(), message)])
    }

    /// What is said of the field `from`, said of `to` instead.
    pub(crate) fn moved(mut self, from: &str, to: &str) -> Self {
        for diagnostic in &mut self.0 {
            if let Some(rest) = diagnostic.field.strip_prefix(from) {
                diagnostic.field = format!("{to}{rest}");
            }
        }
        self
    }
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        match &error {
            Error::Problems(problems) => Self(problems.iter().map(of_problem).collect()),
            Error::Arguments(faults) => {
                Self(faults.iter().flat_map(|fault| Self::of("values", fault).0).collect())
            }
            Error::Namespace(_) => Self::of("namespace", error),
            Error::Tasks(_) => Self::of("tasks", error),
            Error::TooManyCalls(_) | Error::TooLarge(_) | Error::Stopped => {
                Self::of("pipeline", error)
            }
        }
    }
}

impl From<Rejection> for Status {
    fn from(Rejection(mut errors): Rejection) -> Self {
        errors.retain(|diagnostic| diagnostic.severity() == v1::Severity::Error);
        let cut = |text: &str| text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned();
        let mut size = 0;
        let violations = errors.iter().map(|error| {
            let task = if error.task.is_empty() {
                String::new()
            } else {
                format!("task {}: ", error.task)
            };
            FieldViolation::new(cut(&error.field), cut(&(task + &error.message)))
        });
        let fits = |violation: &FieldViolation| {
            size += violation.field.len() + violation.description.len() + 10;
            size <= MAX_DETAIL_BYTES
        };
        let violations: Vec<FieldViolation> = violations.take_while(fits).collect();
        let first = violations
            .first()
            .map(|first| cut(&format!("{}: {}", first.field, first.description)))
            .unwrap_or_default();
        let message = match errors.len() {
            0 | 1 => first,
            count => format!(
                "{count} errors, of which the details list {}; the first is {first}",
                violations.len()
            ),
        };
        Self::with_error_details(
            Code::InvalidArgument,
            message,
            ErrorDetails::with_bad_request(violations),
        )
    }
}

pub(crate) fn too_large(what: &str, limit_bytes: usize) -> Status {
    let limit = limit_bytes >> 20;
    Status::out_of_range(format!("{what} would pass the server's limit of {limit} MiB"))
}

/// A diagnostic about `path` under the request's `field`.
pub(crate) fn diagnostic(
    severity: Severity,
    field: &str,
    path: &FieldPath,
    message: impl ToString,
) -> v1::Diagnostic {
    v1::Diagnostic {
        severity: v1::Severity::from(severity).into(),
        field: field
            .split('.')
            .fold(FieldPath::default(), |above, name| above.field(name.to_owned()))
            .join(path)
            .to_string(),
        message: kfpod_document::mask_credentials(&message.to_string()).into_owned(),
        task: String::new(),
    }
}

pub(crate) fn of_driver(reported: &Diagnostic) -> v1::Diagnostic {
    let field = match reported.code {
        kfpod_driver::Code::InvalidPod => "pod",
        kfpod_driver::Code::InvalidValue if reported.path.segments().is_empty() => "defaults",
        _ => "config",
    };
    diagnostic(
        reported.severity,
        field,
        &reported.path.clone().join(&reported.within),
        &reported.message,
    )
}

pub(crate) fn warning(field: &str, message: impl ToString) -> v1::Diagnostic {
    diagnostic(Severity::Warning, field, &FieldPath::default(), message)
}

pub(crate) fn of_fault(severity: Severity, field: &str, fault: &Fault) -> v1::Diagnostic {
    diagnostic(severity, field, &fault.path, &fault.message)
}

pub(crate) fn of_problem(problem: &Problem) -> v1::Diagnostic {
    v1::Diagnostic {
        task: problem.task.as_deref().unwrap_or_default().to_owned(),
        ..diagnostic(problem.severity, "pipeline", &problem.path, kfpod_check::message(problem))
    }
}

impl From<Severity> for v1::Severity {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Note => Self::Note,
            Severity::Warning => Self::Warning,
            Severity::Error => Self::Error,
        }
    }
}
