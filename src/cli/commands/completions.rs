//! `fonds completions` prints a shell's completion script, which clap generates from the command line's definition.

use clap::Args;

use crate::{cli::output::print, engine::Error, model::exit_status};

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "Examples:
  fonds completions bash > ~/.local/share/bash-completion/completions/fonds")]
pub struct CompletionsCommand {
    /// The shell
    shell: clap_complete::Shell,
}

impl CompletionsCommand {
    pub fn run(self, mut definition: clap::Command) -> Result<u8, Error> {
        // The generator panics if it cannot write, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut definition, "fonds", &mut script);
        print(|output| output.write_all(&script))?;
        Ok(exit_status::SUCCESS)
    }
}
