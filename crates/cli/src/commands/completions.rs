//! `kfpod completions`.

use clap::{Args, Command};
use clap_complete::Shell;
use kfpod_workspace::Error;

use crate::output;

#[derive(Args)]
#[command(
    after_help = "Example:\n  kfpod completions bash > ~/.local/share/bash-completion/completions/kfpod"
)]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self, mut command: Command) -> Result<(), Error> {
        // clap_complete panics when it cannot write, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "kfpod", &mut script);
        output::print_data(script)
    }
}
