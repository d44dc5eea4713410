//! `fonds extract` unpacks a package, or some of its members, and verifies them on the way.
//! It overwrites nothing.

use std::{ffi::OsString, os::unix::ffi::OsStrExt, path::PathBuf};

use clap::Args;

use crate::{cli::invocation::Invocation, engine::Error, model::MemberPath};

/// Unpack, verifying on the way
#[derive(Args)]
#[command(after_help = "Examples:
  fonds extract 0001.tar.gz --to work
  fonds extract 0001.zip tiff/0007.tiff txt --to work
  fonds extract 0001.zip '*muller*' --to work")]
pub struct ExtractCommand {
    /// An archive file or an unpacked package, on a disk or at s3://BUCKET/KEY
    package: PathBuf,
    /// Files or folders in it, or globs as for `find --name` [default: everything]
    #[arg(value_name = "MEMBER")]
    members: Vec<OsString>,
    /// Where to unpack; nothing there is overwritten
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
}

impl ExtractCommand {
    pub fn run(self, invocation: &Invocation) -> Result<u8, Error> {
        let Invocation { engine, control, .. } = invocation;
        let members: Vec<MemberPath> =
            self.members.iter().map(|name| MemberPath::new(name.as_bytes())).collect();
        let summary = invocation.print_single_change(|| {
            let package = engine.package(&self.package, control)?;
            engine.extract(&package, &members, &self.to, control)
        })?;
        Ok(summary.exit_status())
    }
}
