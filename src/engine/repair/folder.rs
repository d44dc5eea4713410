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
    damaged_copies::DamagedCopies,
    entering,
    log::RepairLog,
    members::{WantedMember, added_members, differing_members, failed_members},
    run::RepairRun,
    target::{RepairTarget, is_left_by_killed_run},
};
use crate::{
    audit::Depth,
    engine::reading::PreparedReading,
    migrate::{rebuild::NotRebuilt, staged_copy::StagedCopy},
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

/// A member that can be put back.
struct FoundMember {
    wanted: WantedMember,
    origin: Origin,
}

enum Origin {
    /// An empty folder needs no copy.
    Baseline,
    /// A file or a link in the copies is the member.
    Copy(PathBuf),
    Rebuild(DamagedCopies),
}

impl FoundMember {
    fn note_in(&self, log: &mut RepairLog, kept: Option<PathBuf>) {
        let message = match &self.origin {
            Origin::Baseline => "an empty folder, as the baseline has it".into(),
            Origin::Copy(copy) => {
                log.note_source(copy);
                format!("from {}", text::from_path(copy))
            }
            Origin::Rebuild(copies) => {
                log.note_source(&copies.source);
                let paths: Vec<_> = copies.paths.iter().map(|path| text::from_path(path)).collect();
                format!("rebuilt from {}", paths.join(", "))
            }
        };
        log.add_step(Some(&self.wanted.path), message, kept);
    }
}

fn note_taken_out(log: &mut RepairLog, added: &MemberPath, kept: Option<PathBuf>) {
    log.add_step(Some(added), "it was added, and goes to the quarantine".into(), kept);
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
        let may_be_reverted = self.target.may_be_reverted(self.run.options);
        let wanted = if may_be_reverted { differing_members(baseline, &present) } else { Vec::new() };
        let found = self.find_all(wanted)?;
        // Another package has some of the same files, such as `bagit.txt`. Those alone would only hide the loss.
        if is_lost && !self.log.remarks.is_empty() {
            return Ok(());
        }
        let (to_take_out, staying): (Vec<_>, Vec<_>) = (added_members(baseline, &present).into_iter())
            .partition(|added| self.run.options.changed || is_left_by_killed_run(added));
        for added in staying {
            self.log.warn(format!("{} was added; --changed moves it to the quarantine", added.text()));
        }
        self.carry_out(&to_take_out, &found)?;
        if self.log.steps.is_empty() && self.log.remarks.is_empty() {
            self.log.refuse("its files match its baseline, so the fault is in a record outside it");
        }
        Ok(())
    }

    /// A record that is put back may name further failures, so the package is read until nothing new shows.
    fn restore_recorded_members(&mut self) -> Result<(), Fault> {
        let mut tried = Set::default();
        let mut unjudged = self.run.read_again(self.target, self.meter)?;
        let members = unjudged.reading.inventory().into_iter().flat_map(Inventory::items);
        let mut leftovers: Vec<MemberPath> =
            members.map(|item| item.path).filter(is_left_by_killed_run).collect();
        loop {
            let steps_before = self.log.steps.len();
            let wanted = failed_members(&unjudged.reading, &tried);
            tried.extend(wanted.iter().map(|wanted| wanted.path.clone()));
            let found = self.find_all(wanted)?;
            self.carry_out(&std::mem::take(&mut leftovers), &found)?;
            if self.log.steps.len() == steps_before || self.run.options.dry_run {
                break;
            }
            unjudged = self.run.read_again(self.target, self.meter)?;
        }
        if tried.is_empty() {
            self.log.refuse("it has no baseline, and no checksum says what it should hold");
        }
        if self.log.has_begun {
            self.log.reading = Some(unjudged);
        }
        Ok(())
    }

    fn carry_out(&mut self, to_take_out: &[MemberPath], found: &[FoundMember]) -> Result<(), Fault> {
        let (run, package) = (self.run, &self.target.package);
        let mut planned = RepairLog::default();
        for added in to_take_out {
            note_taken_out(&mut planned, added, run.place_to_keep(package, &self.path_of(added))?);
        }
        for member in found {
            member.note_in(&mut planned, run.place_to_keep(package, &self.path_of(&member.wanted.path))?);
        }
        if run.options.dry_run {
            self.log.steps.extend(planned.steps);
            return Ok(());
        }
        entering::begin(run, self.target, &planned, self.log)?;
        for added in to_take_out {
            match run.move_to_quarantine(package, &self.path_of(added), self.meter) {
                Ok(kept) => note_taken_out(self.log, added, Some(kept)),
                Err(fault) => self.go_on_after(fault, added)?,
            }
        }
        for member in found {
            self.meter.control.check()?;
            match self.write(member) {
                Ok(kept) => member.note_in(self.log, kept),
                Err(fault) => self.go_on_after(fault, &member.wanted.path)?,
            }
        }
        Ok(())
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
    fn go_on_after(&mut self, fault: Fault, member: &MemberPath) -> Result<(), Fault> {
        self.meter.control.check()?;
        self.log.fail(fault.in_member(member));
        Ok(())
    }

    fn find_all(&mut self, members: Vec<WantedMember>) -> Result<Vec<FoundMember>, Fault> {
        let mut found = Vec::new();
        for wanted in members {
            if let Some(origin) = self.find(&wanted)? {
                found.push(FoundMember { wanted, origin });
            }
        }
        Ok(found)
    }

    /// Returns where the member can be had, or notes why it cannot.
    fn find(&mut self, wanted: &WantedMember) -> Result<Option<Origin>, Fault> {
        if wanted.kind == Kind::Folder {
            return Ok(Some(Origin::Baseline));
        }
        let mut cause = String::from("no copy has it");
        for folder in &self.likely {
            let copy = folder.join(wanted.path.as_path());
            if Location::of(&copy).is_gone() {
                self.run.doubt(folder, self.target)?;
                continue;
            }
            let objection = match wanted.kind {
                Kind::File => objection_to_bytes(&copy, wanted.size, &wanted.digests, self.meter)?,
                Kind::Symlink => proven_link_target(&copy, wanted).err().map(|fault| fault.message),
                _ => Some("a device, a pipe or a socket is not copied".into()),
            };
            let Some(objection) = objection else { return Ok(Some(Origin::Copy(copy))) };
            self.run.doubt(folder, self.target)?;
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
                    return Ok(Some(Origin::Copy(file.into())));
                }
            }
            let in_copies = self.likely.iter().map(|folder| folder.join(wanted.path.as_path()));
            if let Some(copies) = DamagedCopies::of(&path, in_copies) {
                match copies.check_by_digests(wanted.size, &wanted.digests, self.meter) {
                    Ok(()) => return Ok(Some(Origin::Rebuild(copies))),
                    Err(NotRebuilt::Refused(why)) => cause += &format!("; it cannot be rebuilt: {why}"),
                    Err(NotRebuilt::Failed(fault)) => {
                        self.meter.control.check()?;
                        cause += &format!("; it cannot be rebuilt: {fault}");
                    }
                }
            }
        }
        self.log.refuse_member(&wanted.path, cause);
        Ok(None)
    }

    /// Returns where the old member is kept, if there was one.
    fn write(&self, FoundMember { wanted, origin }: &FoundMember) -> Result<Option<PathBuf>, Fault> {
        let path = self.path_of(&wanted.path);
        self.require_only_folders_above(&wanted.path)?;
        self.run.make_folder_for(&path)?;
        let staged = match origin {
            Origin::Baseline => return self.make_link_or_folder(&path, None),
            Origin::Copy(link) if wanted.kind == Kind::Symlink => {
                return self.make_link_or_folder(&path, Some(proven_link_target(link, wanted)?));
            }
            Origin::Copy(file) => StagedCopy::of_file(file, &path, self.meter)?,
            Origin::Rebuild(copies) => {
                match copies.rebuild_by_digests(wanted.size, &wanted.digests, &path, self.meter) {
                    Ok(rebuilt) => rebuilt.staged,
                    Err(NotRebuilt::Failed(fault)) => return Err(fault),
                    // The same copies gave the original a moment ago.
                    Err(NotRebuilt::Refused(_)) => return Err(Fault::unstable()),
                }
            }
        };
        let algorithms = algorithms_for(&wanted.digests) | Algorithm::Blake3;
        let (read_back, _status) = Source::digests(staged.read_back()?, algorithms, self.meter)?;
        if !confirms_all(&read_back, &wanted.digests) {
            return Err(Fault::output("the copy did not read back as the file that it should be"));
        }
        self.run.publish(&self.target.package, &path, staged.proven_by(read_back.blake3())?, self.meter)
    }

    fn make_link_or_folder(
        &self,
        path: &Path,
        link_target: Option<PathBuf>,
    ) -> Result<Option<PathBuf>, Fault> {
        let package = &self.target.package;
        let location = Location::of(path);
        let kept = if location.is_gone() {
            None
        } else {
            Some(self.run.move_to_quarantine(package, path, self.meter)?)
        };
        match link_target {
            Some(link_target) => location.make_symlink(&link_target).map_err(Fault::output)?,
            None => location.make_empty_folder().map_err(Fault::output)?,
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
