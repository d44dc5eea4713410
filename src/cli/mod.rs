//! The command line turns arguments into a call to the engine, and prints the reports that come back.
//! Results go to standard output, while progress and messages go to standard error.
//! A command that could not do its job, or could not write all its output, never exits with success.

mod arguments;
mod commands;
mod config;
mod dates;
mod invocation;
mod ledger_path;
mod named_file;
mod output;
mod presentation;
mod progress;
mod unknown_command;
mod user_folders;
mod values;

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    process::ExitCode,
    sync::Arc,
};

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use self::{
    arguments::CommonOptions,
    commands::{Command, CommandLine},
    config::{Config, Defaults},
    invocation::Invocation,
    ledger_path::LedgerPath,
    named_file::{read_bag_profile, read_schema},
    output::say,
    values::Profile,
};
use crate::{
    engine::{Engine, Error, Settings},
    model::{Fault, exit_status, text},
    process::signals,
    report::{Format, Presentation},
    threads::Control,
};

/// Runs the program on this process's arguments.
pub fn main() -> ExitCode {
    let matches = CommandLine::command().get_matches();
    let command_line = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let first_word = command_line.paths.first().cloned();
    let status = match run(command_line, &matches) {
        Ok(status) => status,
        Err(error) => {
            say(&unknown_command::explain(error, first_word.as_deref()).to_string());
            exit_status::COULD_NOT_RUN
        }
    };
    // The status of a signal overrides that of the command which the signal interrupted.
    let status = signals::exit_status().unwrap_or(status);
    output::release_messages(status);
    ExitCode::from(status)
}

/// Runs the command or the explorer, and returns the exit status.
fn run(command_line: CommandLine, matches: &ArgMatches) -> Result<u8, Error> {
    let CommandLine { mut paths, mut command, options } = command_line;
    presentation::apply_problems(&options, command.as_ref())?;
    let config = Config::load(&options)?;
    let mut defaults = config.defaults(options.collection.as_deref())?;
    if options.no_ledger {
        // Nothing is known of earlier audits, so everything is due.
        defaults.due = None;
    }
    if let Some(command) = &mut command {
        if !paths.is_empty() {
            return Err(Error::Usage("the command must come before its paths".into()));
        }
        command.configure(&defaults)?;
        check_schema_applies(&options, command)?;
        if !options.exclude.is_empty() && command.writes_one_package() {
            say("--exclude has no effect here: it leaves nothing out of a package");
        }
    } else {
        defaults.offer_copies(&mut paths);
        if paths.is_empty() {
            paths.push(PathBuf::from("."));
        }
    }
    let ledger = LedgerPath::choose(&options, matches, &defaults)?;
    let named = matches.subcommand().map_or_else(|| paths.clone(), |(_, matches)| paths_among(matches));
    if let Some(ledger) = &ledger
        && !ledger.overrides_config()
        && !defaults.is_collection()
    {
        config.check_ledger_suits(&ledger.path, &named)?;
    }
    let settings = settings(&options, &defaults, ledger.as_ref(), command.as_ref())?;
    check_format(options.format, command.as_ref())?;
    let collection =
        presentation::collection_to_repair(&options, matches, &defaults, ledger.as_ref(), &named);
    let presentation = presentation::choose(&options, ledger.as_ref(), collection);

    if let Some(command) = command {
        if let Some(ledger) = &ledger
            && command.requires_existing_ledger(ledger.naming)
        {
            ledger.check_exists()?;
        }
        return run_command(command, settings, options.format, presentation);
    }

    if io::stdin().is_terminal() && io::stdout().is_terminal() && options.format == Format::Table {
        return crate::tui::run(settings, paths);
    }
    let list = Command::list(paths);
    check_schema_applies(&options, &list)?;
    say("this is the list, not the explorer: nothing was verified");
    run_command(list, settings, options.format, presentation)
}

/// Every path that a command was given, as a PATH or as the value of an option.
fn paths_among(matches: &ArgMatches) -> Vec<PathBuf> {
    let arguments = matches.ids().filter_map(|id| matches.try_get_many::<PathBuf>(id.as_str()).ok()?);
    arguments.flatten().cloned().collect()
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

fn run_command(
    command: Command,
    settings: Settings,
    format: Format,
    presentation: Presentation,
) -> Result<u8, Error> {
    let invocation =
        Invocation { engine: Engine::new(settings), control: Control::default(), format, presentation };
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

fn settings(
    options: &CommonOptions,
    defaults: &Defaults,
    ledger: Option<&LedgerPath>,
    command: Option<&Command>,
) -> Result<Settings, Error> {
    let schema = match &options.schema {
        Some(path) => Some(Arc::new(read_schema(path)?)),
        None => None,
    };
    let profile = command.and_then(Command::profile);
    let bag_profile = match profile {
        Some(Profile::File { path, named_at }) => {
            Some(Arc::new(read_bag_profile(path, named_at.as_deref())?))
        }
        Some(Profile::Aip | Profile::Off) | None => None,
    };
    let exclude = if options.exclude.is_empty() { &defaults.exclude } else { &options.exclude };
    Ok(Settings {
        jobs: options.jobs.or(defaults.jobs),
        ledger: ledger.map(|ledger| ledger.path.clone()),
        name_encoding: options.name_encoding.or(defaults.name_encoding),
        schema,
        exclude: exclude.clone(),
        aip_profile: profile == Some(&Profile::Aip),
        bag_profile,
        keep_listings: false,
    })
}
