//! Decides where each package's zip goes, before anything is written.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{Collection, Engine, Error, Package, Shard, knowledge::Knowledge, reading::Attempt};
use crate::{
    audit::Listing,
    container::{Archive, Container},
    judge::Judgement,
    migrate::{leaves_folder_on_windows, repack::reason_to_refuse},
    model::{Algorithms, Code, Fault, Finding, Kind, Map, MemberPath, Outcome, Verdict, file_name, text},
    report::{Output, Report},
    standard::receipt,
    store::Location,
    threads::{Control, Meter},
};

/// How to migrate.
#[derive(Clone, Debug, Default)]
pub struct RepackOptions {
    /// The folder for the zips and their receipts.
    pub to: PathBuf,
    /// Also take zips, other than WACZ files.
    pub recompress: bool,
    /// Of two different members with one name, take the later.
    pub keep_last: bool,
    /// Migrate what can be read of a damaged source.
    pub keep_damaged: bool,
    /// Lift a single wrapper folder.
    pub strip_root: bool,
    /// Name each zip after its package's identifier.
    pub name_by_id: bool,
    /// Spend more time for fewer bytes.
    pub smallest: bool,
    /// Only report the plan.
    pub dry_run: bool,
    /// Take only this share.
    pub shard: Option<Shard>,
}

/// One package's part in a migration. It is settled already if its report has an outcome.
pub(super) struct Step<'a> {
    pub package: &'a Package,
    pub report: Report,
    pub strip: MemberPath,
    /// Where its zip goes. A step that was refused or skipped has none.
    pub output: Option<PathBuf>,
    /// In a dry run, the most that its zip and its receipt can take.
    most_space: Option<u64>,
}

/// The one folder that holds everything.
fn wrapper(listing: &Listing) -> Option<MemberPath> {
    let named = || listing.members.iter().filter(|member| !member.path.is_top());
    let folder = MemberPath::new(named().next()?.path.bytes().split(|&byte| byte == b'/').next()?);
    let is_inside = named().all(|member| {
        member.path.inside(&folder).is_some() || (member.path == folder && member.kind == Kind::Folder)
    });
    Some(folder).filter(|folder| is_inside && !folder.climbs())
}

/// Stored members, their headers and the receipt.
fn most_space(listing: &Listing) -> u64 {
    listing
        .members
        .iter()
        .map(|member| {
            member.size.saturating_add(member.size / 10_000 + 512 + 3 * member.path.bytes().len() as u64)
        })
        .fold(4096, u64::saturating_add)
}

impl<'a> Step<'a> {
    fn new(package: &'a Package, report: Report, strip: MemberPath) -> Self {
        Self { package, report, strip, output: None, most_space: None }
    }

    /// The report of a step that is settled.
    pub fn into_report(self) -> Report {
        match self.output {
            Some(path) => self.report.with_output(Output::new(path, self.most_space)),
            None => self.report,
        }
    }

    fn settle(&mut self, outcome: Outcome, code: Code, cause: impl Into<String>) {
        self.output = None;
        self.report.amend(|judgement| judgement.with_outcome(outcome, [Finding::new(code, cause)]));
    }

    /// The absolute path of its zip, given the output folder and that folder's absolute path.
    pub fn output_key(&self, to: &Path, key: &Path) -> PathBuf {
        let output = self.output.as_deref().unwrap_or(to);
        key.join(output.strip_prefix(to).unwrap_or(output))
    }
}

impl Engine {
    /// A step for each package of our share, in path order.
    pub(super) fn plan<'c>(
        &self,
        collection: &'c Collection,
        knowledge: &Knowledge,
        options: &RepackOptions,
        control: &Control,
    ) -> Result<Vec<Step<'c>>, Error> {
        let to = self.known_name(&options.to);
        // Our own outputs are not sources, unless they lie among them by the user's choice.
        let is_apart = collection.roots.iter().all(|root| !root.key.starts_with(&to));
        let packages: Vec<&Package> = collection
            .packages
            .iter()
            .filter(|package| {
                !(is_apart && package.key.starts_with(&to) && package.container == Some(Container::Zip))
            })
            .collect();
        let (mut steps, planning) = (Vec::new(), control.without_progress());
        self.workers(if options.dry_run { control } else { &planning }).run(
            &packages,
            |package| package.size(),
            |package, meter| self.step(package, options, meter),
            |batch| {
                let mut entries = Vec::new();
                for (&package, result) in batch {
                    let (step, entry) = result.unwrap_or_else(|fault| {
                        let read = Attempt::new(package, knowledge, None).ended_by(fault);
                        let judgement = crate::judge::judge(
                            &read.reading,
                            &Default::default(),
                            crate::judge::Purpose::Audit,
                        );
                        let mut step =
                            Step::new(package, read.report.audited(judgement), MemberPath::default());
                        step.settle(Outcome::Refused, Code::Refused, "the source cannot be read");
                        (step, None)
                    });
                    steps.push(step);
                    entries.extend(entry);
                }
                self.cache(&entries);
                Ok(())
            },
        )?;
        control.check()?;
        steps.sort_by_key(|step| step.package.path.as_os_str());
        // Across all shares, so that two machines never race for one output.
        refuse_clashes(&mut steps);
        steps.retain(|step| step.package.is_in(options.shard));
        steps.iter_mut().enumerate().for_each(|(rank, step)| step.report.rank = rank);
        for step in steps.iter_mut().filter(|step| options.dry_run && step.report.outcome().is_none()) {
            self.foresee_by_ledger(step, &step.output_key(&options.to, &to), knowledge, options, control)?;
        }
        Ok(steps)
    }

    /// Settles a step of a dry run. Only a source that the ledger has cause to doubt is read.
    fn foresee_by_ledger(
        &self,
        step: &mut Step,
        zip: &Path,
        knowledge: &Knowledge,
        options: &RepackOptions,
        control: &Control,
    ) -> Result<(), Error> {
        let package = step.package;
        let known = knowledge.ask(|ledger| knowledge.expected_at(ledger, &package.key))?;
        let is_doubted = known.as_ref().is_some_and(|state| {
            let stamp = package.status().filter(|status| status.is_file()).map(|status| status.stamp());
            state.verdict.is_some_and(Verdict::is_failure)
                || state.path != package.key
                || stamp.is_some_and(|stamp| state.stamp != Some(stamp))
        });
        let mut content = known.and_then(|state| state.baseline);
        let attempt = Attempt::new(package, knowledge, None);
        if is_doubted || !knowledge.open_checks(package).is_empty() {
            let read = self.alone(package.size(), control, |meter| self.read(&attempt, meter))?;
            let judgement = knowledge.judge(&read.reading, read.file)?;
            content = read.reading.sound_content();
            if let Some(cause) = reason_to_refuse(&judgement, options.keep_damaged) {
                step.report = std::mem::take(&mut step.report).with(judgement);
                step.settle(Outcome::Refused, Code::Refused, cause);
                return Ok(());
            }
        }
        // A source that has never been read is read only if something is expected where its zip would go.
        let objection = match content {
            Some(content) => knowledge.objection_to_writing(zip, Some(&content), Some(&package.key))?,
            None if knowledge.ask(|ledger| knowledge.expected_at(ledger, zip))?.is_none() => None,
            None => {
                let read = self.alone(package.size(), control, |meter| self.read(&attempt, meter))?;
                knowledge.objection_to_writing(
                    zip,
                    read.reading.sound_content().as_ref(),
                    Some(&package.key),
                )?
            }
        };
        match objection {
            Some(objection) => step.settle(Outcome::Refused, Code::Refused, objection.message),
            None => step.report.amend(|judgement| judgement.with_outcome(Outcome::Planned, [])),
        }
        Ok(())
    }

    fn step<'c>(
        &self,
        package: &'c Package,
        options: &RepackOptions,
        meter: &Meter,
    ) -> Result<(Step<'c>, Option<crate::ledger::Entry>), Fault> {
        let subject = package.subject()?;
        let is_zip = package.container == Some(Container::Zip)
            && Archive::open(subject.path, false, Algorithms::NONE, meter)?.container == Container::Zip;
        let is_ours = package.is_in(options.shard);
        let needs_listing =
            options.name_by_id || (is_ours && (is_zip || options.strip_root || options.dry_run));
        let (report, listing, entry) = if needs_listing {
            self.listing(package, meter)?
        } else {
            (package.blank_report(), Listing::default(), None)
        };
        let strip =
            wrapper(&listing).filter(|_| options.strip_root && !package.is_folder()).unwrap_or_default();
        let mut step = Step::new(package, report, strip);
        let relative = package.relative();
        let name = file_name(&relative);
        let id = step.report.identity.id.as_deref().map(text::file_name_for).filter(|id| !id.is_empty());
        let stem = if options.name_by_id {
            id.as_deref().map(str::as_bytes)
        } else {
            Some(if package.is_folder() { name } else { Container::stem(name) })
        };
        step.output = stem.map(|stem| {
            options.to.join(relative.with_file_name(OsStr::from_bytes(&[stem, b".zip"].concat())))
        });
        let is_wacz = step.report.identity.standards.iter().any(|standard| standard == "wacz")
            || name.to_ascii_lowercase().ends_with(b".wacz");
        if is_zip && (is_wacz || !options.recompress) {
            step.settle(
                Outcome::Skipped,
                Code::Skipped,
                if is_wacz {
                    "it is a WACZ, whose members must stay stored"
                } else {
                    "it is a zip already, and was not verified"
                },
            );
        } else if stem.is_none() {
            step.settle(Outcome::Refused, Code::Refused, "it has no identifier to be named by");
        } else if options.dry_run {
            foresee(&mut step, &listing, options);
        }
        Ok((step, entry))
    }
}

/// What a listing and a look at the destination can tell of the outcome.
fn foresee(step: &mut Step, listing: &Listing, options: &RepackOptions) {
    let exists = |path: &Path| Location::of(path).is_taken();
    let output = step.output.clone().unwrap_or_default();
    if exists(&output) && !exists(&receipt::path_for(&output)) {
        step.settle(
            Outcome::Refused,
            Code::Refused,
            format!("{} exists, and has no receipt", text::from_path(&output)),
        );
    } else if step.report.findings.iter().any(|finding| finding.verdict() < Verdict::Changed)
        && !options.keep_damaged
    {
        step.settle(Outcome::Refused, Code::Refused, "the source is damaged or cannot be read");
    } else if listing.members.iter().any(|member| member.path.climbs()) {
        step.settle(Outcome::Refused, Code::Refused, "a member's path climbs with \"..\"");
    } else if listing.members.iter().any(|member| leaves_folder_on_windows(member.path.bytes())) {
        step.settle(Outcome::Refused, Code::Refused, "a member's path would leave its folder on Windows");
    } else if exists(&output) {
        let remark =
            Finding::new(Code::Skipped, "its zip exists, and would only be checked against its receipt");
        step.report.amend(|judgement| Judgement {
            outcome: None,
            ..judgement.with_outcome(Outcome::Planned, [remark])
        });
    } else {
        step.most_space = Some(most_space(listing));
    }
}

fn refuse_clashes(steps: &mut [Step]) {
    let mut sources: Map<PathBuf, Vec<usize>> = Map::default();
    for (index, step) in steps.iter().enumerate() {
        step.output.iter().for_each(|output| sources.entry(output.clone()).or_default().push(index));
    }
    for (output, clashing) in sources.into_iter().filter(|(_, clashing)| clashing.len() > 1) {
        for &index in &clashing {
            let other = steps[clashing[usize::from(index == clashing[0])]].package;
            steps[index].settle(
                Outcome::Refused,
                Code::Refused,
                format!("{} would also become {}", text::from_path(&other.path), text::from_path(&output)),
            );
        }
    }
}
