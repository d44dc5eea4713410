//! The command line: arguments in; reports, progress and an exit status out.

mod arguments;
mod commands;
mod invocation;

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use clap::{CommandFactory, FromArgMatches, parser::ValueSource};

use self::arguments::{Arguments, Command, Common, Profile};
use crate::{
    engine::{Error, Settings},
    model::text,
    process::{Outlet, signals},
    standard::Schema,
    store::Location,
};

/// The command could not do its job.
const CANNOT: u8 = 2;

/// Where the ledger's path comes from.
#[derive(Clone, Copy, PartialEq)]
enum LedgerNaming {
    Default,
    Environment,
    Option,
}

/// A typing error in its name must not pass for a ledger that knows of nothing wrong. The variable is a standing
/// default, so it stops only the commands that have no answer without a ledger.
fn require_named_ledger(common: &Common, command: &Command, naming: LedgerNaming) -> Result<(), Error> {
    let is_required = match command {
        Command::History { .. } => naming != LedgerNaming::Default,
        Command::Accept(accept) => accept.dry_run && naming != LedgerNaming::Default,
        Command::Repack(repack) => {
            repack.dry_run && repack.batch.baselines.is_none() && naming == LedgerNaming::Option
        }
        Command::Cat { .. } | Command::Extract { .. } | Command::Compare { .. } => {
            naming == LedgerNaming::Option
        }
        _ => false,
    };
    match common
        .ledger
        .as_deref()
        .map(Path::new)
        .filter(|path| !path.as_os_str().is_empty() && !common.no_ledger)
    {
        Some(path) if is_required && Location::of(path).is_gone() => {
            Err(Error::Usage(format!("the ledger {} does not exist", text::from_path(path))))
        }
        _ => Ok(()),
    }
}

/// Runs the program on this process's arguments.
pub fn main() -> ExitCode {
    let matches = Arguments::command().get_matches();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let naming = match matches.value_source("ledger") {
        Some(ValueSource::CommandLine) => LedgerNaming::Option,
        Some(ValueSource::EnvVariable) => LedgerNaming::Environment,
        _ => LedgerNaming::Default,
    };
    let status = commands::run(arguments, naming).unwrap_or_else(|error| {
        say(&error.to_string());
        CANNOT
    });
    ExitCode::from(signals::exit_status().unwrap_or(status))
}

fn say(message: &str) {
    // With standard error gone there is nobody to tell.
    let _ = Outlet::error().write_all(format!("fonds: {}\n", text::printable(message)).as_bytes());
}

fn settings(common: &Common, command: Option<&Command>) -> Result<Settings, Error> {
    let by_xdg = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let data_folder = by_xdg.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
    let default = || data_folder.map(|folder| folder.join("fonds/ledger.sqlite"));
    let ledger = match common.ledger.as_ref().filter(|path| !path.is_empty()) {
        _ if common.no_ledger => None,
        Some(path) => Some(path.into()),
        None => Some(default().ok_or_else(|| {
            Error::Usage("there is no data folder for the ledger; give --ledger FILE or --no-ledger".into())
        })?),
    };
    let schema = common.schema.as_ref().map(|path| {
        let schema =
            std::fs::read(path).map_err(|error| error.to_string()).and_then(|json| Schema::parse(&json));
        schema
            .map(Arc::new)
            .map_err(|cause| Error::Usage(format!("the schema {}: {cause}", text::from_path(path))))
    });
    let aip_profile =
        matches!(command, Some(Command::Verify(verify)) if verify.profile == Some(Profile::Aip));
    Ok(Settings {
        jobs: common.jobs,
        ledger,
        name_encoding: common.name_encoding,
        schema: schema.transpose()?,
        exclude: common.exclude.clone(),
        aip_profile,
        keep_listings: false,
    })
}
