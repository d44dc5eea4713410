//! An unpacked package is mended file by file, from whichever copy has each. Its baseline says what each
//! member should be. Without a baseline, only the checksums that a member has failed can say so.
//!
//! No link in the package is followed, so nothing outside the package is written to.

use std::{
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{
    copies::{algorithms_for, confirms_all, objection_to_bytes},
    log::RepairLog,
    members::{WantedMember, added_members, differing_members, failed_members},
    run::RepairRun,
    target::{RepairTarget, is_left_by_killed_run},
};
use crate::{
    audit::Depth,
    engine::reading::{PreparedReading, UnjudgedReading},
    migrate::staged_copy::StagedCopy,
    model::{Algorithm, Digest, Fault, Inventory, Kind, MemberPath, Set, text},
    store::{Location, Source},
    threads::Meter,
};

struct FolderRepair<'a> {
    run: &'a RepairRun<'a>,
    target: &'a RepairTarget,
    /// The folders at the target's place in the copies, or with its baseline.
    likely: Vec<PathBuf>,
    log: &'a mut RepairLog,
    meter: &'a Meter,
}

pub fn repair(
    run: &RepairRun,
    target: &RepairTarget,
    baseline: Option<&Inventory>,
    log: &mut RepairLog,
    meter: &Meter,
) -> Result<(), Fault> {
    let location = Location::of(&target.package.key);
    let is_readable_folder = target.package.is_folder() && location.names().is_ok();
    if !location.is_gone() && !is_readable_folder {
        log.refuse("what is at its path is no folder that can be read; mend that or move it away");
        return Ok(());
    }
    let likely = run.likely_copies(target)?;
    let mut repair = FolderRepair { run, target, likely, log, meter };
    match baseline {
        Some(baseline) => repair.restore_baseline(baseline),
        None => repair.restore_recorded_members(),
    }
}

impl FolderRepair<'_> {
    fn restore_baseline(&mut self, baseline: &Inventory) -> Result<(), Fault> {
        let is_lost = self.target.package.is_gone();
        let present = if is_lost { Inventory::default() } else { self.present_members()? };
        let mut plan = Vec::new();
        if self.target.may_be_reverted(self.run.options) {
            for wanted in differing_members(baseline, &present) {
                if let Some(source) = self.find(&wanted)? {
                    plan.push((wanted, source));
                }
            }
        }
        // Another package has some of the same files, such as `bagit.txt`. Those alone would only hide the loss.
        if is_lost && !self.log.remarks.is_empty() {
            return Ok(());
        }
        for added in added_members(baseline, &present) {
            if self.run.options.changed || is_left_by_killed_run(&added) {
                let result = self.take_out(&added);
                self.go_on_after(result, &added)?;
            } else {
                self.log.warn(format!("{} was added; --changed moves it to the quarantine", added.text()));
            }
        }
        for (wanted, source) in plan {
            let result = self.put_back(&wanted, &source);
            self.go_on_after(result, &wanted.path)?;
        }
        if self.log.steps.is_empty() && self.log.remarks.is_empty() {
            self.log.refuse("its files match its baseline, so the fault is in a record outside it");
        }
        if !self.log.steps.is_empty() && !self.run.options.dry_run {
            self.log.reading = Some(self.read()?);
        }
        Ok(())
    }

    /// A record that is put back may name further failures, so the package is read until nothing new shows.
    fn restore_recorded_members(&mut self) -> Result<(), Fault> {
        let mut tried = Set::default();
        let mut unjudged = self.read()?;
        let members = unjudged.reading.inventory().into_iter().flat_map(Inventory::items);
        let mut leftovers: Vec<MemberPath> =
            members.map(|item| item.path).filter(is_left_by_killed_run).collect();
        loop {
            let steps_before = self.log.steps.len();
            for leftover in std::mem::take(&mut leftovers) {
                self.take_out(&leftover)?;
            }
            for wanted in failed_members(&unjudged.reading, &tried) {
                tried.insert(wanted.path.clone());
                if let Some(source) = self.find(&wanted)? {
                    let result = self.put_back(&wanted, &source);
                    self.go_on_after(result, &wanted.path)?;
                }
            }
            if self.log.steps.len() == steps_before || self.run.options.dry_run {
                break;
            }
            unjudged = self.read()?;
        }
        if tried.is_empty() {
            self.log.refuse("it has no baseline, and no checksum says what it should hold");
        }
        if !self.log.steps.is_empty() && !self.run.options.dry_run {
            self.log.reading = Some(unjudged);
        }
        Ok(())
    }

    fn read(&self) -> Result<UnjudgedReading, Fault> {
        let package = self.target.package.clone().refreshed();
        self.run.engine.read(&PreparedReading::new(&package, self.run.knowledge), self.meter)
    }

    /// The audit has kept the members, unless one of them could not be read.
    fn present_members(&self) -> Result<Inventory, Fault> {
        if let Some(members) = &self.target.report.audit.members_of_folder {
            return Ok(members.clone());
        }
        let prepared = PreparedReading::new(&self.target.package, self.run.knowledge);
        Ok(self.run.engine.examine(&prepared, Depth::Verify, self.meter)?.survey.inventory())
    }

    /// One member that cannot be written does not stop the others.
    fn go_on_after(&mut self, result: Result<(), Fault>, member: &MemberPath) -> Result<(), Fault> {
        self.meter.control.check()?;
        if let Err(fault) = result {
            self.log.fail(fault.in_member(member));
        }
        Ok(())
    }

    /// Returns a file or a link in the copies that is the member, or notes why there is none. An empty folder
    /// needs no copy, and gets an empty path.
    fn find(&mut self, wanted: &WantedMember) -> Result<Option<PathBuf>, Fault> {
        if wanted.kind == Kind::Folder {
            return Ok(Some(PathBuf::new()));
        }
        let mut cause = String::from("no copy has it");
        for folder in &self.likely {
            let copy = folder.join(wanted.path.as_path());
            if Location::of(&copy).is_gone() {
                continue;
            }
            let objection = match wanted.kind {
                Kind::File => objection_to_bytes(&copy, wanted.size, &wanted.digests, self.meter)?,
                Kind::Symlink => proven_link_target(&copy, wanted).err().map(|fault| fault.message),
                _ => Some("a device, a pipe or a socket is not copied".into()),
            };
            let Some(objection) = objection else { return Ok(Some(copy)) };
            cause += &format!("; {} is of no use: {objection}", text::from_path(&copy));
        }
        if wanted.kind == Kind::File {
            let path = self.path_of(&wanted.path);
            let size_now = || Location::of(&path).stat().map_or(0, |status| status.size);
            let size = wanted.size.unwrap_or_else(size_now);
            for file in self.run.copies.search(&path, Some(size), &self.meter.control) {
                let may_fit =
                    wanted.size.is_none() || Location::of(file).stat().is_ok_and(|it| it.size == size);
                if may_fit && self.run.copies.found_file_has(file, &wanted.digests, self.meter)? {
                    return Ok(Some(file.into()));
                }
            }
        }
        self.log.refuse_member(&wanted.path, cause);
        Ok(None)
    }

    fn put_back(&mut self, wanted: &WantedMember, source: &Path) -> Result<(), Fault> {
        let kept = if self.run.options.dry_run { None } else { self.write(wanted, source)? };
        if wanted.kind == Kind::Folder {
            self.log.add_step(Some(&wanted.path), "an empty folder, as the baseline has it".into(), kept);
        } else {
            self.log.note_source(source);
            self.log.add_step(Some(&wanted.path), format!("from {}", text::from_path(source)), kept);
        }
        Ok(())
    }

    /// Returns where the old member is kept, if there was one.
    fn write(&self, wanted: &WantedMember, source: &Path) -> Result<Option<PathBuf>, Fault> {
        let (package, path) = (&self.target.package, self.path_of(&wanted.path));
        self.require_only_folders_above(&wanted.path)?;
        self.run.make_folder_for(&path)?;
        if wanted.kind == Kind::File {
            let staged = StagedCopy::of_file(source, &path, self.meter)?;
            let algorithms = algorithms_for(&wanted.digests) | Algorithm::Blake3;
            let (read_back, _status) = Source::digests(staged.read_back()?, algorithms, self.meter)?;
            if !confirms_all(&read_back, &wanted.digests) {
                return Err(Fault::output("the copy did not read back as the file that it should be"));
            }
            return self.run.publish(package, &path, staged.proven_by(read_back.blake3())?, self.meter);
        }
        let link_target = match wanted.kind {
            Kind::Symlink => Some(proven_link_target(source, wanted)?),
            _ => None,
        };
        let location = Location::of(&path);
        let kept = if location.is_gone() { None } else { Some(self.run.move_to_quarantine(package, &path)?) };
        match link_target {
            Some(link_target) => location.make_symlink(&link_target).map_err(Fault::output)?,
            None => location.make_folder().map_err(Fault::output)?,
        }
        Ok(kept)
    }

    fn require_only_folders_above(&self, member: &MemberPath) -> Result<(), Fault> {
        if member.climbs() || member.is_top() || member.as_path().is_absolute() {
            return Err(Fault::output("its path leaves the package"));
        }
        for folder in member.ancestors().filter(|folder| !folder.is_empty()).map(MemberPath::new) {
            if Location::of(&self.path_of(&folder)).stat_name().is_ok_and(|status| !status.is_folder()) {
                let cause = format!("{} is no folder; --changed moves it to the quarantine", folder.text());
                return Err(Fault::output(cause));
            }
        }
        Ok(())
    }

    fn take_out(&mut self, added: &MemberPath) -> Result<(), Fault> {
        let mut kept = None;
        if !self.run.options.dry_run {
            kept = Some(self.run.move_to_quarantine(&self.target.package, &self.path_of(added))?);
        }
        self.log.add_step(Some(added), "it was added, and goes to the quarantine".into(), kept);
        Ok(())
    }

    fn path_of(&self, member: &MemberPath) -> PathBuf {
        self.target.package.key.join(member.as_path())
    }
}

/// The content of a symbolic link is the name of its target.
fn proven_link_target(link: &Path, wanted: &WantedMember) -> Result<PathBuf, Fault> {
    let target = Location::of(link).read_link().map_err(|_| Fault::io("it is no link"))?;
    let digest = Digest::new(Algorithm::Blake3, blake3::hash(target.as_os_str().as_bytes()).as_bytes());
    if wanted.digests == [digest] { Ok(target) } else { Err(Fault::io("it leads elsewhere")) }
}
