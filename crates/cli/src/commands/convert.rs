//! `kfpod convert`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kfpod_document::codec::{self, Encoding};
use kfpod_workspace::{Error, Input};

use crate::messages::Stderr;
use crate::output;

#[derive(Args)]
#[command(after_help = "Example:\n  kfpod convert config.yaml --to binpb > config.binpb")]
pub(crate) struct Convert {
    /// The message, in any of the four encodings
    file: PathBuf,

    /// The encoding to write
    #[arg(long, value_name = "ENCODING")]
    to: Target,

    /// The message's type, with or without its package
    #[arg(long, value_name = "NAME", default_value = "KubernetesExecutorConfig")]
    message: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    /// Binary protobuf
    Binpb,
    /// ProtoJSON
    Json,
    /// ProtoJSON's structure, as YAML
    Yaml,
    /// Protobuf's text format
    Txtpb,
}

impl Convert {
    pub(crate) fn run(self) -> Result<(), Error> {
        let to = match self.to {
            Target::Binpb if io::stdout().is_terminal() => {
                return Err(Error::unusable(
                    "binary output would garble the terminal: redirect it, as in > config.binpb",
                ));
            }
            Target::Binpb => Encoding::Binary,
            Target::Json => Encoding::Json,
            Target::Yaml => Encoding::Yaml,
            Target::Txtpb => Encoding::Text,
        };
        let file = Input::read(&self.file)?;
        output::print_data(
            file.accept(codec::convert(&file.bytes, &self.message, file.encoding, to), &Stderr)?,
        )
    }
}
