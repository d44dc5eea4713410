//! The command line turns arguments into a call to the engine, and prints the reports that come back.
//! Results go to standard output, while progress and messages go to standard error.
//! A command that could not do its job, or could not write all its output, never exits with success.

mod arguments;
mod commands;
mod invocation;
mod ledger_path;
mod output;
mod progress;
mod values;

use std::{
    io::{self, IsTerminal},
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
};
use crate::{
    engine::{Engine, Error, Settings},
    model::{Fault, exit_status, text},
    process::signals,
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
    say("this is the list, not the explorer: nothing was verified");
    run_command(Command::list(paths), settings, options.format)
}

fn check_format(format: Format, command: Option<&Command>) -> Result<(), Error> {
    let needs_audits = matches!(format, Format::Html | Format::Premis);
    if needs_audits && !command.is_some_and(Command::can_write_html_and_premis) {
        return Err(Error::Usage(format!("--format {format} is for verify, repack and history")));
    }
    Ok(())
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
    Ok(Settings {
        jobs: options.jobs,
        ledger,
        name_encoding: options.name_encoding,
        schema,
        exclude: options.exclude.clone(),
        aip_profile: command.is_some_and(Command::checks_aip_profile),
        keep_listings: false,
    })
}

fn read_schema(path: &Path) -> Result<Schema, Error> {
    let json = std::fs::read(path).map_err(|error| unusable_schema(path, &error.to_string()))?;
    Schema::parse(&json).map_err(|cause| unusable_schema(path, &cause))
}

fn unusable_schema(path: &Path, cause: &str) -> Error {
    Error::Usage(format!("the schema {}: {cause}", text::from_path(path)))
}
