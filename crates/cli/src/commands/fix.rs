//! `kfpod fix`.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use clap::Args;
use kfpod_check::Format;
use kfpod_driver::Severity;
use kfpod_sdk::Repair;
use kfpod_spec::abbreviated;
use kfpod_workspace::{Check, Error, ErrorKind, Fixed, LockedFile, PythonFile};

use crate::arguments::{SiteFlags, ValueFlags};
use crate::messages::{Stderr, already_told, tell};
use crate::output;

#[derive(Args)]
#[command(
    after_help = "The repairs hold for any values. Those that you give only choose the run that the remaining findings are about. The exit status is 1 if an error remains, and the repairs are written all the same.\n\nExample:\n  kfpod fix pipeline.yaml --backend kubeflow-1.10 --in-place"
)]
pub(crate) struct Fix {
    /// The compiled pipeline, or FILE.py[:NAME], FILE.ipynb or -m MODULE to compile
    pipeline: PathBuf,

    /// Replace the file, instead of printing the result
    #[arg(long)]
    in_place: bool,

    /// Write nothing, and exit with 1 if the file would change
    #[arg(long, conflicts_with = "in_place")]
    check: bool,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    site: SiteFlags,
}

impl Fix {
    pub(crate) fn run(self) -> Result<(), Error> {
        if self.in_place && PythonFile::named(&self.pipeline).is_some() {
            return Err(Error::unusable(
                "a Python file is not changed; without --in-place, fix prints the compiled pipeline, and `kfpod.compile` writes it",
            ));
        }
        let (project, site) = self.site.resolve()?;
        let arguments = self.values.resolve(&project)?.arguments;
        let locked =
            self.in_place.then(|| LockedFile::lock(&self.pipeline, &Stderr)).transpose()?;
        let fixed = Fixed::new(&self.pipeline, &site, &Stderr)?;
        if arguments.names().next().is_some() {
            // A wrong value is refused before anything is written.
            fixed.file.compose(&arguments, &site)?;
        }

        let is_changed = !fixed.repairs.is_empty();
        match locked {
            None if self.check => {}
            Some(_) if !is_changed => {}
            Some(locked) => locked.replace(&fixed.original.bytes, &fixed.editor)?,
            None => output::print_file(fixed.editor.as_bytes())?,
        }
        tell_repairs(if self.check { "would repair" } else { "repaired" }, &fixed.repairs);
        if !is_changed {
            tell("nothing to repair");
        }

        let report = Check::new(&project, &site, &arguments, &Stderr).remaining(&fixed)?;
        report.write(Format::Human).lines().for_each(tell);
        let fails = if self.check { is_changed } else { report.count(Severity::Error) > 0 };
        if fails { Err(already_told(ErrorKind::Invalid)) } else { Ok(()) }
    }
}

/// One line for each change, with the tasks that got it.
fn tell_repairs(verb: &str, repairs: &[Repair]) {
    let mut tasks: HashMap<&str, BTreeSet<&str>> = HashMap::new();
    for Repair { task, change } in repairs {
        tasks.entry(change).or_default().insert(task);
    }
    for Repair { change, .. } in repairs {
        let Some(tasks) = tasks.remove(&**change).map(Vec::from_iter) else { continue };
        let each = if tasks.len() > 1 { "each of " } else { "" };
        tell(format_args!("{verb} {each}{}: {change}", abbreviated(&tasks)));
    }
}
