//! `fonds extract` unpacks some or all members of a package into a folder, and verifies them on the way.
//!
//! Writing other content to the path of a missing package or loose file would hide that loss. So if the
//! ledger misses anything in the folder, the package is first read without writing, and is refused unless it
//! fits.

use std::path::Path;

use super::{
    error::Error,
    instance::Engine,
    name_glob::NameGlob,
    preconditions::require_outside_packages,
    reading::PreparedReading,
    unpacking::{UnpackedPackage, Unpacking, is_at_or_in, path_meant_by},
    workers::uncounted_meter,
};
use crate::{
    audit::{Depth, Survey},
    collection::{Collection, Package},
    judge::Judgement,
    ledger::{Ledger, PackageState},
    migrate::extract::{Extractor, WrittenFiles},
    model::{Code, Fault, Finding, Inventory, InventoryItem, MemberPath, Outcome, Set, text},
    report::{Output, Report},
    store::Location,
    threads::Control,
};

impl Engine {
    /// Unpacks these members, or all, into `to`. Nothing is overwritten, and nothing is written outside `to`.
    /// A name that no member has is taken as a glob.
    pub fn extract(
        &self,
        package: &Package,
        names: &[MemberPath],
        to: &Path,
        control: &Control,
    ) -> Result<Report, Error> {
        let collection = Collection::only(vec![package.clone()]);
        require_outside_packages(&collection, to, "the output")?;
        let knowledge = &self.knowledge_of_one(&collection, control)?;
        let prepared = &PreparedReading::new(package, knowledge);
        let unpacking = Unpacking { engine: self, knowledge, prepared, names, takes_globs: true, control };
        let objections = objections_to(&unpacking, &self.key_of(to))?;
        if !objections.is_empty() {
            let judgement = Judgement::default().with_outcome(Outcome::Refused, objections);
            return Ok(package.blank_report().with(judgement));
        }
        let extractor = Extractor::new(to).map_err(|fault| Error::about(to, fault))?;
        let mut refusals = Vec::new();
        let mut written = WrittenFiles::nothing(to);
        let result = unpack(&unpacking, extractor, &mut written, &mut refusals);
        let output = Output { written: Some(written), ..Output::new(to, None) };
        Ok(unpacking.report(result, refusals)?.with_output(output))
    }
}

/// Writes the members that were asked for. Adds a refusal for each name or member that was not unpacked.
fn unpack(
    unpacking: &Unpacking,
    mut extractor: Extractor,
    written: &mut WrittenFiles,
    refusals: &mut Vec<Finding>,
) -> Result<UnpackedPackage, Fault> {
    let names = unpacking.names;
    let mut chosen = Set::default();
    let unpacked = if unpacking.is_of_whole_package() {
        unpacking.read(Depth::Copy(&mut extractor))?
    } else {
        let mut choose = |survey: &Survey, root: &MemberPath| {
            for name in names {
                match members_meant_by(unpacking, name, survey, root) {
                    Ok(ordinals) => chosen.extend(ordinals),
                    Err(cause) => refusals.push(Finding::new(Code::Refused, cause).about(name)),
                }
            }
            chosen.iter().copied().collect()
        };
        let globs: Vec<NameGlob> = names.iter().filter_map(|name| unpacking.glob_of(name).ok()).collect();
        let candidates = |path: &MemberPath| may_be_meant(names, &globs, path);
        unpacking.read(Depth::Choose {
            candidates: &candidates,
            choose: &mut choose,
            consumer: &mut extractor,
        })?
    };
    let chosen = if unpacking.is_of_whole_package() { None } else { Some(&chosen) };
    let (placed, not_placed) =
        extractor.finish(&unpacked.examined, chosen, &uncounted_meter(unpacking.control))?;
    *written = placed;
    for finding in not_placed {
        refusals.push(finding.seen_from(unpacked.examined.root()));
    }
    Ok(unpacked)
}

/// Returns the ordinals of the members that a name means: the member of that name, and what lies inside it,
/// or else what the name matches as a glob. If it means none, this says why.
fn members_meant_by(
    unpacking: &Unpacking,
    name: &MemberPath,
    survey: &Survey,
    root: &MemberPath,
) -> Result<Vec<usize>, String> {
    const NO_SUCH_MEMBER: &str = "the package has no such member";
    let members = match path_meant_by(name, survey, root) {
        Some(path) => survey.members().iter().filter(|member| is_at_or_in(&member.path, &path)).collect(),
        None => unpacking
            .members_matching(name, survey, root)
            .map_err(|error| format!("{NO_SUCH_MEMBER}, and {error}"))?,
    };
    if members.is_empty() {
        return Err(NO_SUCH_MEMBER.into());
    }
    Ok(members.iter().map(|member| member.ordinal).collect())
}

/// Whether a path could be meant by one of the names, before the package's root is known.
fn may_be_meant(names: &[MemberPath], globs: &[NameGlob], path: &MemberPath) -> bool {
    let matches =
        |glob: &NameGlob| path.ancestors().any(|root| glob.matches_member(path, &MemberPath::new(root)));
    globs.iter().any(matches)
        || names.iter().any(|name| memchr::memmem::find(path.bytes(), name.bytes()).is_some())
}

/// Returns a refusal for each missing path under the key `to` that the unpacking would fill with other
/// content.
fn objections_to(unpacking: &Unpacking, to: &Path) -> Result<Vec<Finding>, Error> {
    let mut objections = Vec::new();
    let Some(ledger) = &unpacking.knowledge.ledger else { return Ok(objections) };
    let missing = missing_under(ledger, to)?;
    if missing.is_empty() {
        return Ok(objections);
    }
    // If the package cannot be read, unpacking it will say so.
    let Ok(members) = members_to_write(unpacking) else { return Ok(objections) };
    for state in &missing {
        let Ok(relative) = state.path.strip_prefix(to) else { continue };
        let place = MemberPath::new(relative.as_os_str().as_encoded_bytes());
        if would_put_other_content(state, &place, &members) {
            let path = text::from_path(&state.path);
            let cause = format!("{path} is missing, and this would not restore it; accept its loss first");
            objections.push(Finding::new(Code::Refused, cause));
        }
    }
    Ok(objections)
}

/// Returns the expected paths under a folder that have a baseline and are gone.
fn missing_under(ledger: &Ledger, folder: &Path) -> Result<Vec<PackageState>, Error> {
    let mut missing = Vec::new();
    ledger.for_each_state_under(folder, |state| -> Result<(), Error> {
        if state.is_expected() && state.baseline.is_some() && Location::of(&state.path).is_gone() {
            missing.push(state);
        }
        Ok(())
    })?;
    Ok(missing)
}

/// Reads the whole package without writing, and returns the members that the unpacking would write.
fn members_to_write(unpacking: &Unpacking) -> Result<Vec<InventoryItem>, Fault> {
    let of_whole_package = Unpacking { names: &[], ..*unpacking };
    let examined = of_whole_package.read(Depth::Verify)?.examined;
    let asked_for = unpacking.paths_asked_for(&examined);
    let is_asked_for = |member: &InventoryItem| {
        unpacking.is_of_whole_package() || asked_for.iter().any(|path| is_at_or_in(&member.path, path))
    };
    Ok(examined.survey.unpacked_inventory().items().filter(is_asked_for).collect())
}

/// Whether these members would put something else than its baseline at the place of a known package or loose
/// file.
fn would_put_other_content(state: &PackageState, place: &MemberPath, members: &[InventoryItem]) -> bool {
    let there: Vec<&InventoryItem> =
        members.iter().filter(|member| is_at_or_in(&member.path, place)).collect();
    if there.is_empty() {
        return false;
    }
    if let [file] = there[..]
        && file.path == *place
    {
        if state.is_loose {
            return state.baseline != Some(file.blake3);
        }
        // An archive's baseline is that of its members, so here only its size can tell. Its next audit tells
        // the rest.
        return file.size != state.size;
    }
    // The members would form an unpacked package.
    let paths: Vec<MemberPath> = there.iter().map(|member| member.path.seen_from(place)).collect();
    let members =
        paths.iter().zip(&there).map(|(path, member)| (path, member.kind, member.size, member.blake3));
    state.baseline != Some(Inventory::new(members.collect()).fingerprint())
}
