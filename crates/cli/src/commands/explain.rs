//! `kfpod explain`.

use clap::Args;
use kfpod_check::Rule;

use crate::messages::Stop;
use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod explain invalid-volume-name")]
pub(crate) struct Explain {
    /// The rule's name [default: list them all]
    rule: Option<Rule>,
}

impl Explain {
    pub(crate) fn run(self) -> Result<(), Stop> {
        let row = |rule: Rule| {
            format!("{:<28}{:<9}{}\n", rule.name(), rule.severity().to_string(), rule.summary())
        };
        output::print(self.rule.map_or_else(|| Rule::all().map(row).collect(), Rule::explanation))
    }
}
