//! Each command, as calls to the engine.

use std::{
    io::{self, BufWriter, IsTerminal},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use clap::CommandFactory;

use super::{
    LedgerNaming,
    arguments::{Accept, Arguments, Batch, Command, Ledger, Pack, Repack, Verify},
    invocation::{Invocation, output_failed, print},
    say,
};
use crate::{
    engine::{AcceptOptions, Collection, Engine, Error, RepackOptions, Schedule},
    ledger::Query,
    migrate::pack::Metadata,
    model::{Fault, MemberPath, Severity, text},
    process::{Outlet, signals},
    report::{self, Activity, Command as Shape, Comparison, Format, History, Outcome, Report, Summary},
    store::Location,
    threads::Control,
};

pub fn run(Arguments { mut paths, command, common }: Arguments, naming: LedgerNaming) -> Result<u8, Error> {
    let settings = super::settings(&common, command.as_ref())?;
    let suits_pages =
        matches!(command, Some(Command::Verify(_) | Command::Repack(_) | Command::History { .. }));
    if matches!(common.format, Format::Html | Format::Premis) && !suits_pages {
        return Err(Error::Usage(format!("--format {} is for verify, repack and history", common.format)));
    }
    let command = match command {
        Some(_) if !paths.is_empty() => {
            return Err(Error::Usage("the command must come before its paths".into()));
        }
        Some(command) => command,
        None => {
            paths.extend(paths.is_empty().then(|| ".".into()));
            if io::stdin().is_terminal() && io::stdout().is_terminal() && common.format == Format::Table {
                return crate::tui::run(settings, paths);
            }
            say("this is the list, not the explorer: nothing was verified");
            Command::List { paths, query: None }
        }
    };
    super::require_named_ledger(&common, &command, naming)?;
    let invocation =
        Invocation { engine: Engine::new(settings), control: Control::default(), format: common.format };
    // These have nothing to save or clear away, so a signal may end them at once.
    if !matches!(command, Command::Cat { .. } | Command::History { .. }) {
        signals::cancel(&invocation.control).map_err(Fault::io)?;
    }
    let status = invocation.run(command);
    announce_new_ledger(&invocation.engine);
    status
}

/// Somebody who expected their old ledger must hear that this one knew nothing.
fn announce_new_ledger(engine: &Engine) {
    if let Some(ledger) = engine.settings().ledger.as_ref().filter(|_| engine.has_made_ledger()) {
        say(&format!("made a new ledger, {}", text::from_path(ledger)));
    }
}

fn no_activity() -> Result<Activity, Error> {
    Ok(Activity::default())
}

impl Invocation {
    fn run(&self, command: Command) -> Result<u8, Error> {
        let (engine, control) = (&self.engine, &self.control);
        match command {
            Command::List { paths, query } => {
                let (collection, query) = (self.discover(&paths)?, query.as_deref().map(Query::new));
                self.report(
                    Shape::List,
                    |sink| engine.list(&collection, query.as_ref(), control, sink),
                    no_activity,
                )
            }
            Command::Show { package } => self.show(&package),
            Command::Verify(arguments) => self.verify(&arguments),
            Command::Repack(arguments) => self.repack(arguments),
            Command::Pack(arguments) => self.pack(arguments),
            Command::Compare { a, b } => self.compare(a, b),
            Command::Extract { package, members, to } => {
                let names: Vec<_> = members.iter().map(|name| MemberPath::new(name.as_bytes())).collect();
                self.report_one(|| engine.extract(&engine.package(&package, control)?, &names, &to, control))
            }
            Command::Cat { package, member } => self.cat(&package, &MemberPath::new(member.as_bytes())),
            Command::History { paths } => self.history(paths),
            Command::Accept(arguments) => self.accept(arguments),
            Command::Ledger(Ledger::Merge { others }) => self.merge(&others),
            Command::Completions { shell } => {
                // The generator panics if it cannot write.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "fonds", &mut script);
                print(|output| output.write_all(&script)).map(|()| 0)
            }
            Command::Man { to: Some(to) } => Location::of(&to)
                .make_folder()
                .and_then(|()| clap_mangen::generate_to(Arguments::command(), to))
                .map(|()| 0)
                .map_err(output_failed),
            Command::Man { to: None } => {
                print(|output| clap_mangen::Man::new(Arguments::command()).render(output)).map(|()| 0)
            }
        }
    }

    fn report_one(&self, job: impl FnOnce() -> Result<Report, Error>) -> Result<u8, Error> {
        let as_batch = |sink: crate::engine::Sink| {
            let (report, mut summary) = (job()?, Summary::default());
            summary.add(&report);
            sink(vec![report]);
            Ok(summary)
        };
        self.report(Shape::Change, as_batch, no_activity)
    }

    fn prepare(&self, batch: &Batch) -> Result<Collection, Error> {
        let collection = self.discover(&batch.paths)?;
        batch.bandwidth.into_iter().for_each(|rate| self.control.limit_bandwidth(rate));
        if let Some(baselines) = &batch.baselines {
            self.engine.merge(std::slice::from_ref(baselines))?;
        }
        Ok(collection)
    }

    fn verify(&self, arguments: &Verify) -> Result<u8, Error> {
        let collection = self.prepare(&arguments.batch)?;
        let schedule =
            Schedule { due: arguments.due, time_limit: arguments.time_limit, shard: arguments.batch.shard };
        self.report(
            Shape::Verify,
            |sink| self.engine.verify(&collection, &schedule, &self.control, sink),
            || self.engine.activity(&arguments.batch.paths, &collection),
        )
    }

    fn accept(&self, Accept { paths, reason, moved_to, dry_run, yes }: Accept) -> Result<u8, Error> {
        let options = AcceptOptions { reason, moved_to, is_confirmed: yes, dry_run };
        let mut is_in_doubt = false;
        let accept = |sink: crate::engine::Sink| {
            let summary = self.engine.accept_with(&paths, &options, &self.control, sink)?;
            is_in_doubt = !summary.vanished_folders.is_empty();
            Ok(summary)
        };
        let status = self.report(Shape::Change, accept, no_activity)?;
        if is_in_doubt {
            say("nothing in that folder was retired. If it is mounted and its loss is real, add --yes");
        }
        Ok(status)
    }

    fn repack(&self, arguments: Repack) -> Result<u8, Error> {
        let Repack {
            batch,
            to,
            dry_run,
            recompress,
            keep_last,
            keep_damaged,
            strip_root,
            name_by_id,
            smallest,
        } = arguments;
        let options = RepackOptions {
            to,
            recompress,
            keep_last,
            keep_damaged,
            strip_root,
            name_by_id,
            smallest,
            dry_run,
            shard: batch.shard,
        };
        let collection = self.prepare(&batch)?;
        self.report(
            Shape::Change,
            |sink| self.engine.repack(&collection, &options, &self.control, sink),
            || self.engine.activity(&batch.paths, &collection),
        )
    }

    fn pack(&self, arguments: Pack) -> Result<u8, Error> {
        let Pack {
            folder,
            to,
            id,
            name,
            title,
            description,
            license,
            contributor,
            source,
            keyword,
            smallest,
        } = arguments;
        let metadata = Metadata {
            id,
            name,
            title,
            description,
            licences: license,
            contributors: contributor,
            sources: source,
            keywords: keyword,
        };
        self.report_one(|| self.engine.pack(&folder, &to, &metadata, smallest, &self.control))
    }

    fn show(&self, path: &Path) -> Result<u8, Error> {
        let package = self.engine.package(path, &self.control)?;
        let report = self.with_progress(|_| self.engine.open(&package, &self.control))?;
        print(|output| report::write_package(output, self.format, &report))?;
        let mut summary = Summary::default();
        summary.add(&report);
        Ok(summary.exit_status())
    }

    fn compare(&self, a: PathBuf, b: PathBuf) -> Result<u8, Error> {
        let (a, b) = (self.discover(&[a])?, self.discover(&[b])?);
        let comparisons = self.with_progress(|_| self.engine.compare(&a, &b, &self.control))?;
        let not_compared = |side: &Collection| {
            side.passed_over_with(|_, file| (!file.is_content()).then_some(file.description))
        };
        let (passed_over, excluded) =
            ([not_compared(&a), not_compared(&b)].concat(), a.excluded + b.excluded);
        print(|output| {
            report::write_comparisons(
                output,
                self.format,
                &comparisons,
                &passed_over,
                excluded,
                &mut Outlet::error(),
            )
        })?;
        Ok(u8::from(comparisons.iter().any(Comparison::is_failure)))
    }

    fn cat(&self, path: &Path, member: &MemberPath) -> Result<u8, Error> {
        let package = self.engine.package(path, &self.control)?;
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let report = if io::stdout().is_terminal() {
            self.engine.cat(&package, member, &mut report::TerminalText::new(output), &self.control)
        } else {
            self.engine.cat(&package, member, &mut output, &self.control)
        }?;
        for finding in report
            .findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error || finding.member.as_ref() == Some(member))
        {
            say(&format!(
                "{}: {} {}: {}",
                report.path_text(),
                finding.severity,
                finding.code.name(),
                finding.sentence()
            ));
        }
        Ok(u8::from(report.outcome() != Some(Outcome::Extracted)))
    }

    fn merge(&self, others: &[PathBuf]) -> Result<u8, Error> {
        let (events, ledgers) = (self.engine.merge(others)?, others.len());
        let line = match self.format {
            Format::Json | Format::Jsonl => {
                serde_json::json!({ "ledgers": ledgers, "events": events }).to_string()
            }
            _ => format!("{} merged: {}.", text::count(ledgers, "ledger"), text::count(events, "new event")),
        };
        print(|output| writeln!(output, "{line}")).map(|()| 0)
    }

    fn history(&self, mut paths: Vec<PathBuf>) -> Result<u8, Error> {
        if self.engine.settings().ledger.is_none() {
            return Err(Error::Usage("history needs a ledger".into()));
        }
        for path in paths.iter().filter(|path| Location::of(path).stat().is_err()) {
            if !self.engine.has_history(path)? {
                return Err(Error::Usage(format!(
                    "{}: it does not exist, and has no history",
                    text::from_path(path)
                )));
            }
        }
        paths.extend(paths.is_empty().then(|| "/".into()));
        // A ledger that cannot be used is reported before anything is printed.
        self.engine.has_history(Path::new("/"))?;
        let activity = if self.format == Format::Html {
            self.engine.activity(&paths, &Collection::default())?
        } else {
            Activity::default()
        };
        let failure = std::cell::Cell::new(None);
        let histories = |write: &mut dyn FnMut(History) -> io::Result<()>| {
            let written =
                self.engine.for_each_history(&paths, &mut |history| write(history).map_err(output_failed));
            written.map_err(|error| {
                failure.set(Some(error));
                io::ErrorKind::Other.into()
            })
        };
        let printed = print(|output| report::write_history(output, self.format, &histories, &activity));
        failure.take().map_or(printed, Err).map(|()| 0)
    }
}
