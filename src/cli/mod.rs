//! The command line turns arguments into a call to the engine, and prints the reports that come back.
//! Results go to standard output, while progress and messages go to standard error.
//! A command that could not do its job, or could not write all its output, never exits with success.

mod arguments;
mod commands;
mod dates;
mod invocation;
mod ledger_path;
mod output;
mod progress;
mod values;

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use clap::{CommandFactory, FromArgMatches};

use self::{
    arguments::CommonOptions,
    commands::{Command, CommandLine},
    invocation::Invocation,
    ledger_path::LedgerNaming,
    output::say,
    values::Profile,
};
use crate::{
    engine::{Engine, Error, Settings},
    model::{Fault, exit_status, limits, text},
    process::signals,
    profile::{BagProfile, PROFILE_BYTES, is_bagit_profile},
    report::Format,
    standard::Schema,
    threads::Control,
};

/// Runs the program on this process's arguments.
pub fn main() -> ExitCode {
    let matches = CommandLine::command().get_matches();
    let command_line = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let status = match run(command_line, LedgerNaming::of(&matches)) {
        Ok(status) => status,
        Err(error) => {
            say(&error.to_string());
            exit_status::COULD_NOT_RUN
        }
    };
    // The status of a signal overrides that of the command which the signal interrupted.
    ExitCode::from(signals::exit_status().unwrap_or(status))
}

/// Runs the command or the explorer, and returns the exit status.
fn run(command_line: CommandLine, ledger_naming: LedgerNaming) -> Result<u8, Error> {
    let CommandLine { mut paths, command, options } = command_line;
    if let Some(command) = &command {
        check_schema_applies(&options, command)?;
        if !options.exclude.is_empty() && command.writes_one_package() {
            say("--exclude has no effect here: it leaves nothing out of a package");
        }
    }
    let settings = settings(&options, command.as_ref())?;
    check_format(options.format, command.as_ref())?;

    if let Some(command) = command {
        if !paths.is_empty() {
            return Err(Error::Usage("the command must come before its paths".into()));
        }
        if command.requires_existing_ledger(ledger_naming) {
            ledger_path::check_exists(&options)?;
        }
        return run_command(command, settings, options.format);
    }

    if paths.is_empty() {
        paths.push(PathBuf::from("."));
    }
    if io::stdin().is_terminal() && io::stdout().is_terminal() && options.format == Format::Table {
        return crate::tui::run(settings, paths);
    }
    let list = Command::list(paths);
    check_schema_applies(&options, &list)?;
    say("this is the list, not the explorer: nothing was verified");
    run_command(list, settings, options.format)
}

fn check_schema_applies(options: &CommonOptions, command: &Command) -> Result<(), Error> {
    if options.schema.is_some() && !command.can_apply_schema() {
        return Err(Error::Usage("--schema would have no effect here: no descriptor is checked".into()));
    }
    Ok(())
}

fn check_format(format: Format, command: Option<&Command>) -> Result<(), Error> {
    let is_status = matches!(command, Some(Command::Status(_)));
    let has_audits = command.is_some_and(Command::can_write_html_and_premis);
    let meant_for = match format {
        Format::Html if !has_audits && !is_status => {
            "verify, repair, repack, copy, dispose, status and history"
        }
        Format::Premis if !has_audits => "verify, repair, repack, copy, dispose and history",
        Format::Prometheus if !is_status => "status",
        _ => return Ok(()),
    };
    Err(Error::Usage(format!("--format {format} is for {meant_for}")))
}

fn run_command(command: Command, settings: Settings, format: Format) -> Result<u8, Error> {
    let invocation = Invocation { engine: Engine::new(settings), control: Control::default(), format };
    if !command.may_end_at_once() {
        signals::cancel_on_signal(&invocation.control).map_err(Fault::io)?;
    }
    let status = command.run(&invocation);
    announce_new_ledger(&invocation.engine);
    status
}

/// Somebody who expected their old ledger must hear that this ledger knew nothing.
fn announce_new_ledger(engine: &Engine) {
    if let Some(ledger) = &engine.settings().ledger
        && engine.has_made_ledger()
    {
        say(&format!("made a new ledger, {}", text::from_path(ledger)));
    }
}

fn settings(options: &CommonOptions, command: Option<&Command>) -> Result<Settings, Error> {
    let ledger = ledger_path::choose(options)?;
    let schema = match &options.schema {
        Some(path) => Some(Arc::new(read_schema(path)?)),
        None => None,
    };
    let profile = command.and_then(Command::profile);
    let bag_profile = match profile {
        Some(Profile::File(path)) => Some(Arc::new(read_bag_profile(path)?)),
        Some(Profile::Aip) | None => None,
    };
    Ok(Settings {
        jobs: options.jobs,
        ledger,
        name_encoding: options.name_encoding,
        schema,
        exclude: options.exclude.clone(),
        aip_profile: profile == Some(&Profile::Aip),
        bag_profile,
        keep_listings: false,
    })
}

fn read_schema(path: &Path) -> Result<Schema, Error> {
    let unusable = |cause: String| Error::Usage(format!("the schema {}: {cause}", text::from_path(path)));
    let json = read_named_file(path, limits::RECORD_BYTES).map_err(unusable)?;
    if is_bagit_profile(&json) {
        return Err(unusable("it is a BagIt profile, not a JSON Schema; give it to --profile".into()));
    }
    Schema::parse(&json).map_err(unusable)
}

fn read_bag_profile(path: &Path) -> Result<BagProfile, Error> {
    let about = |message: &str| format!("the profile {}: {message}", text::from_path(path));
    let unusable = |cause: String| Error::Usage(about(&cause));
    let json = read_named_file(path, PROFILE_BYTES).map_err(unusable)?;
    let profile = BagProfile::parse(&json).map_err(unusable)?;
    for warning in profile.warnings() {
        say(&about(warning));
    }
    Ok(profile)
}

/// Reads the file that an option names, or says why that cannot be done.
fn read_named_file(path: &Path, most_bytes: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(most_bytes + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > most_bytes => {
            Err(format!("it is larger than {}", text::size(most_bytes)))
        }
        Ok(_) => Ok(bytes),
        Err(_) if text::from_path(path).contains("://") => {
            Err("fonds never fetches a URL; download it, and give the file's name".into())
        }
        Err(error) => Err(error.to_string()),
    }
}
