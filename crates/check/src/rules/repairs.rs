//! The faults that `kfpod fix` has a repair for.

use kfpod_driver::Code;
use kfpod_pipeline::Violation;
use kfpod_pipeline::violation::{ChangedValue, MissingValue, Output, Placeholder, Unsupported};
use kfpod_stock::Loss;

pub(crate) fn has_repair(violation: &Violation) -> bool {
    match violation {
        Violation::Value { code, .. } => *code == Code::BadReference,
        Violation::RefusedPlaceholder(both) => has_repair(&both[0]),
        Violation::Unsupported(Unsupported::InConfig(field, _)) => field.loss != Loss::Setting,
        Violation::MissingValue(kind) => {
            !matches!(kind, MissingValue::RootArtifact(_) | MissingValue::InnerArtifact(_))
        }
        Violation::ChangedValue(kind) => matches!(
            kind,
            ChangedValue::FormatStringStays
                | ChangedValue::FormatStringUnescaped(_)
                | ChangedValue::FormatStringOrder
                | ChangedValue::NotEvaluated(_)
                | ChangedValue::IfPresentArtifact(_)
                | ChangedValue::IfPresentNested
        ),
        Violation::NoneRefused(_)
        | Violation::SharedComponent(..)
        | Violation::SharedMetadata(_)
        | Violation::InputReadAsEmpty(..)
        | Violation::Output(Output::DisplayName(..))
        | Violation::Placeholder(Placeholder::ReplacesText(_)) => true,
        _ => false,
    }
}
