//! `kfpod explain`.

use clap::Args;
use kfpod_check::{Rule, UnknownRule};
use kfpod_stock::{Release, distributions};
use kfpod_workspace::{Error, RuleName};

use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod explain invalid-volume-name")]
pub(crate) struct Explain {
    /// A rule's name, or `backends` for the names that --backend takes [default: list the rules]
    #[arg(value_name = "RULE", value_parser = topic)]
    topic: Option<Topic>,
}

#[derive(Clone)]
enum Topic {
    Rule(Rule),
    Backends,
}

fn topic(text: &str) -> Result<Topic, UnknownRule> {
    match text {
        "backends" | "backend" => Ok(Topic::Backends),
        rule => rule.parse().map(|name: RuleName| Topic::Rule(name.rule)),
    }
}

impl Explain {
    pub(crate) fn run(self) -> Result<(), Error> {
        let width = Rule::all().map(|rule| rule.name().len()).max().unwrap_or_default();
        let row = |rule: Rule| {
            format!(
                "{:<width$}  {:<9}{}\n",
                rule.name(),
                rule.severity().to_string(),
                rule.summary()
            )
        };
        output::print(match self.topic {
            None => Rule::all().map(row).collect::<String>(),
            Some(Topic::Rule(rule)) => rule.explanation(),
            Some(Topic::Backends) => backends(),
        })
    }
}

fn backends() -> String {
    let row = |release: Release| {
        let names = distributions()
            .filter(|(_, shipped)| shipped.upstream() == release)
            .map(|(name, _)| name);
        let mark = if Release::in_use().any(|own| own == release) { '*' } else { ' ' };
        let row =
            format!("{mark} {:<8}{}", release.to_string(), names.collect::<Vec<_>>().join(", "));
        format!("{}\n", row.trim_end())
    };
    "--backend takes a release of KFP, or a distribution that ships it.\nWithout it, `check` covers those with a *.\n\n".to_owned()
        + &Release::all().map(row).collect::<String>()
}
