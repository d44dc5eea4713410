//! `fonds cat` writes one member to standard output, and verifies it on the way.
//! A pipe or a file gets the exact bytes, while a terminal gets them escaped. Findings go to standard error.

use std::{
    ffi::OsString,
    io::{self, BufWriter, IsTerminal},
    os::unix::ffi::OsStrExt,
    path::PathBuf,
};

use clap::Args;

use crate::{
    cli::{invocation::Invocation, output::say},
    engine::Error,
    model::{MemberPath, Outcome, Severity, exit_status},
    report::{Report, TerminalText},
};

const OUTPUT_BUFFER_SIZE: usize = 64 * 1024;

/// Write one member's bytes to standard output, verifying them
#[derive(Args)]
#[command(after_help = "Examples:
  fonds cat 0001.zip datapackage.json
  fonds cat 0001.tar.gz tiff/0007.tiff > page.tiff")]
pub struct CatCommand {
    /// An archive file or an unpacked package, on a disk or at s3://BUCKET/KEY
    package: PathBuf,
    /// A file in it, from the package's root
    member: OsString,
}

impl CatCommand {
    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let member = MemberPath::new(self.member.as_bytes());
        let package = engine.package(&self.package, control)?;
        let mut output = BufWriter::with_capacity(OUTPUT_BUFFER_SIZE, io::stdout().lock());
        let report = if io::stdout().is_terminal() {
            engine.cat(&package, &member, &mut TerminalText::new(output), control)?
        } else {
            engine.cat(&package, &member, &mut output, control)?
        };
        say_findings(&report, &member);
        match report.outcome() {
            Some(Outcome::Extracted) => Ok(exit_status::SUCCESS),
            _ if report.is_left_over() => Ok(exit_status::UNVERIFIED),
            _ => Ok(exit_status::FAILURE),
        }
    }
}

/// Tells of every error in the report, and of every other finding about this member.
fn say_findings(report: &Report, member: &MemberPath) {
    let path = report.path_text();
    for finding in &report.findings {
        if finding.severity == Severity::Error || finding.member.as_ref() == Some(member) {
            say(&format!("{path}: {} {}: {}", finding.severity, finding.code.name(), finding.sentence()));
        }
    }
}
