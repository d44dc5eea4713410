//! The plan decides where each package's zip goes, before anything is written. Two packages never get the
//! same output: both are refused, even if they are in different shards.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use super::{dry_run, options::RepackOptions, planned_migration::PlannedMigration};
use crate::{
    audit::Listing,
    collection::{Collection, Package},
    container::{Archive, Container},
    engine::{
        error::Error,
        instance::Engine,
        knowledge::Knowledge,
        listing::ListedPackage,
        reading::UnjudgedReading,
        workers::{FinishedTask, Load},
    },
    judge::Purpose,
    ledger::CatalogueEntry,
    model::{Algorithms, Fault, Kind, Map, MemberPath, file_name, text},
    report::Report,
    store::Extent,
    threads::{Control, Meter},
};

/// What a worker finds out about one package.
struct PlannedAndListed<'c> {
    planned: PlannedMigration<'c>,
    catalogue_entry: Option<CatalogueEntry>,
}

impl Engine {
    /// Plans the migration of each package of our shard, in path order.
    pub(super) fn plan_migrations<'c>(
        &self,
        collection: &'c Collection,
        knowledge: &Knowledge,
        options: &RepackOptions,
        control: &Control,
    ) -> Result<Vec<PlannedMigration<'c>>, Error> {
        let to_key = self.key_of(&options.to);
        let mut plan = self.plan_each(&sources_in(collection, &to_key), options, control)?;
        plan.sort_by_key(|planned| planned.package.path.as_os_str());
        // Clashes are sought across all shards, so that two machines never race for one output.
        refuse_clashes(&mut plan);
        plan.retain(|planned| planned.package.is_in_shard(options.shard));
        for (rank, planned) in plan.iter_mut().enumerate() {
            planned.report.rank = rank;
            if options.dry_run && !planned.is_settled() {
                let zip = planned.output_key(&options.to, &to_key);
                self.foresee_by_ledger(planned, &zip, knowledge, options, control)?;
            }
        }
        Ok(plan)
    }

    /// Plans each package on its own, on all cores.
    fn plan_each<'c>(
        &self,
        sources: &[&'c Package],
        options: &RepackOptions,
        control: &Control,
    ) -> Result<Vec<PlannedMigration<'c>>, Error> {
        // Planning counts as progress only in a dry run, where it is the whole job.
        let progress = if options.dry_run { control.clone() } else { control.without_progress() };
        let mut plan = Vec::new();
        self.workers(&progress).run(
            sources,
            |package| Load::at([&*package.key], package.size()),
            |package, meter| self.plan_one(package, options, meter),
            |batch| {
                let mut entries = Vec::new();
                for FinishedTask { task: package, result } in batch {
                    match result {
                        Ok(PlannedAndListed { planned, catalogue_entry }) => {
                            plan.push(planned);
                            entries.extend(catalogue_entry);
                        }
                        Err(fault) => plan.push(refused_as_unreadable(package, fault)),
                    }
                }
                self.store_in_catalogue(&entries);
                Ok(())
            },
        )?;
        control.check()?;
        Ok(plan)
    }

    fn plan_one<'c>(
        &self,
        package: &'c Package,
        options: &RepackOptions,
        meter: &Meter,
    ) -> Result<PlannedAndListed<'c>, Fault> {
        let is_zip = is_really_a_zip(package, meter)?;
        // With `name_by_id`, the packages of other shards are listed too, because their outputs may clash
        // with ours.
        let needs_listing = options.name_by_id
            || (package.is_in_shard(options.shard) && (is_zip || options.strip_root || options.dry_run));
        let ListedPackage { report, listing, catalogue_entry } = if needs_listing {
            self.listing(package, meter)?
        } else {
            ListedPackage {
                report: package.blank_report(),
                listing: Listing::default(),
                catalogue_entry: None,
            }
        };
        let mut planned = PlannedMigration::new(package, report);
        planned.output = output_for(package, &planned.report, options);
        if options.strip_root && !package.is_folder() {
            planned.wrapper_folder = wrapper_folder(&listing).unwrap_or_default();
        }
        if is_zip && is_wacz(package, &planned.report) {
            planned.skip("it is a WACZ, whose members must stay stored");
        } else if is_zip && !options.recompress {
            planned.skip("it is a zip already, and was not verified");
        } else if !options.takes(package.container) {
            planned.skip("--only leaves its container out, and it was not verified");
        } else if planned.output.is_none() {
            planned.refuse("it has no identifier to be named by");
        } else if options.dry_run {
            dry_run::foresee_by_listing(&mut planned, &listing, options);
        }
        Ok(PlannedAndListed { planned, catalogue_entry })
    }
}

/// Returns the packages to migrate. The zips in the output folder are our own outputs and no sources, unless
/// one of the PATHs lies in that folder.
fn sources_in<'c>(collection: &'c Collection, to_key: &Path) -> Vec<&'c Package> {
    let is_output_apart = !collection.roots.iter().any(|root| root.key.starts_with(to_key));
    let is_our_output = |package: &Package| {
        is_output_apart && package.key.starts_with(to_key) && package.container == Some(Container::Zip)
    };
    collection.packages.iter().filter(|package| !is_our_output(package)).collect()
}

fn refused_as_unreadable(package: &Package, fault: Fault) -> PlannedMigration<'_> {
    let report = UnjudgedReading::of_unreadable(package, fault).judge_without_ledger(Purpose::Audit);
    let mut planned = PlannedMigration::new(package, report);
    planned.refuse("the source cannot be read");
    planned
}

/// Whether a package is a zip by its bytes, and not only by its name. This fails for a package that is
/// blocked.
fn is_really_a_zip(package: &Package, meter: &Meter) -> Result<bool, Fault> {
    let subject = package.subject()?;
    if package.container != Some(Container::Zip) {
        return Ok(false);
    }
    Ok(Archive::open(subject.path, false, Algorithms::NONE, Extent::Parts, meter)?.container
        == Container::Zip)
}

fn is_wacz(package: &Package, report: &Report) -> bool {
    report.identity.standards.iter().any(|standard| standard == "wacz")
        || file_name(&package.relative()).to_ascii_lowercase().ends_with(b".wacz")
}

/// Returns the path of a package's zip, which keeps the package's folders below the PATH. Returns `None` if
/// the zip is to be named by an identifier that the package does not have.
fn output_for(package: &Package, report: &Report, options: &RepackOptions) -> Option<PathBuf> {
    let relative = package.relative();
    let mut name = if options.name_by_id {
        let id = text::file_name_for(report.identity.id.as_deref()?);
        if id.is_empty() {
            return None;
        }
        id.as_bytes().to_vec()
    } else if package.is_folder() {
        file_name(&relative).to_vec()
    } else {
        Container::stem(file_name(&relative)).to_vec()
    };
    name.extend_from_slice(b".zip");
    Some(options.to.join(relative.with_file_name(OsStr::from_bytes(&name))))
}

/// Returns the one top folder that holds every member, if there is one.
fn wrapper_folder(listing: &Listing) -> Option<MemberPath> {
    let mut members = listing.members.iter().filter(|member| !member.path.is_top()).peekable();
    let first_component = members.peek()?.path.bytes().split(|&byte| byte == b'/').next()?;
    let folder = MemberPath::new(first_component);
    for member in members {
        let is_the_folder = member.path == folder && member.kind == Kind::Folder;
        if !is_the_folder && member.path.inside(&folder).is_none() {
            return None;
        }
    }
    if folder.climbs() { None } else { Some(folder) }
}

/// Refuses all packages that would get the same output. Each refusal names another of those packages.
fn refuse_clashes(plan: &mut [PlannedMigration]) {
    let mut sources_by_output: Map<PathBuf, Vec<usize>> = Map::default();
    for (index, planned) in plan.iter().enumerate() {
        if let Some(output) = &planned.output {
            sources_by_output.entry(output.clone()).or_default().push(index);
        }
    }
    for (output, sources) in sources_by_output {
        let [first, second, ..] = sources[..] else { continue };
        for index in sources {
            let other = plan[if index == first { second } else { first }].package;
            let cause =
                format!("{} would also become {}", text::from_path(&other.path), text::from_path(&output));
            plan[index].refuse(cause);
        }
    }
}
