//! An audit reads one package and holds its members against its records. [`examine`] does that in four
//! steps, and each step has a folder here.
//!
//! 1. **List** ([`read`]). The container gives its members, which go into a [`Survey`], and the bytes of
//!    those that may be records. A stream, such as a compressed tar, has to be decoded to be listed, so its
//!    members are hashed on the way, with a guess at the algorithms.
//! 2. **Parse** ([`matching`]). Each standard turns its records into claims, such as "this path has this
//!    digest". Each claim is then matched to the member that it names.
//! 3. **Complete** ([`complete`]). Every digest that a claim needs and the survey lacks is computed. A wrong
//!    guess in step 1 therefore costs a second pass, and never a check.
//! 4. **Reconcile** ([`reconcile`]). A pure function compares the claims with the survey. Its result is an
//!    [`Audit`], which holds the findings and says how much of the content was verified.
//!
//! An audit knows nothing of the ledger and gives no verdict: that is the work of `judge`. The commands that
//! copy members (`repack`, `pack`, `extract` and `cat`) run the same steps with a [`Consumer`].
//!
//! Names can repeat in a container, so a member is known by its *ordinal*, which is its position there.

mod bag_profile;
mod comparison;
mod complete;
mod examined;
mod listing;
mod loose;
mod matching;
mod non_content;
mod profile;
mod read;
mod recheck;
mod reconcile;
mod request;
mod survey;
#[cfg(test)]
mod test_package;
mod whole_file;

use std::path::Path;

pub use examined::Examined;
pub use listing::{Listed, Listing, MemberState};
pub use loose::examine_loose;
pub use non_content::{is_apple_double, is_named_by_archiver};
pub use read::{peek, stamp_of_folder};
pub use recheck::Recheck;
pub use reconcile::Audit;
pub use request::{AuditOptions, Consumer, Depth, Observer, Subject};
pub use survey::Survey;

use self::{matching::MatchedClaims, read::PackageReader};
use crate::{
    container::{Archive, Container},
    model::{Algorithms, Code, Fault, Finding, MemberPath, file_name, limits},
    standard::{self, outside::OutsideClaims},
    store::{Extent, Source},
    threads::Meter,
};

/// Reads one package, and holds it against its records.
///
/// Damage is no error: it comes back as findings. An error means that nothing can be said of the members.
pub fn examine(
    subject: &Subject,
    options: AuditOptions,
    depth: Depth,
    meter: &Meter,
) -> Result<Examined, Fault> {
    let path = options.stand_in.unwrap_or(subject.path);
    let extent = if matches!(depth, Depth::Verify | Depth::Copy(_)) { Extent::Whole } else { Extent::Parts };
    let open = |of_whole_file| Archive::open(path, subject.is_folder, of_whole_file, extent, meter);
    examine_with(open, subject, options, depth, meter)
}

/// Audits these bytes as if they lay at the subject's path.
pub fn examine_source(subject: &Subject, source: Source, options: AuditOptions) -> Result<Examined, Fault> {
    let meter = source.meter;
    let open = |of_whole_file| Archive::of_source(subject.path, source, of_whole_file);
    examine_with(open, subject, options, Depth::Verify, meter)
}

fn examine_with<'m>(
    open: impl FnOnce(Algorithms) -> Result<Archive<'m>, Fault>,
    subject: &Subject,
    options: AuditOptions,
    depth: Depth,
    meter: &Meter,
) -> Result<Examined, Fault> {
    let outside = outside_claims(subject, &depth, meter)?;
    let of_whole_file = match depth {
        Depth::Describe => Algorithms::NONE,
        Depth::Choose { .. } => options.of_whole_file,
        Depth::Verify | Depth::Copy(_) => options.of_whole_file | outside.algorithms(),
    };
    let mut archive = open(of_whole_file)?;
    if matches!(depth, Depth::Verify | Depth::Copy(_)) {
        archive.gather_crc32();
    }
    let result = run_steps(&archive, subject.path, outside, options, depth);

    // A decoder may take a failed read or a changing file for damage, so the storage has the last word.
    let Err(storage_fault) = archive.check_unchanged() else { return result };
    match result {
        // The steps met the same kind of fault first, and their message may name the member.
        Err(fault) if fault.kind == storage_fault.kind => Err(fault),
        _ => Err(storage_fault),
    }
}

fn run_steps(
    archive: &Archive,
    path: &Path,
    outside: OutsideClaims,
    options: AuditOptions,
    mut depth: Depth,
) -> Result<Examined, Fault> {
    // 1. List the members, and hold those that may be records.
    let (mut reader, mut survey) = PackageReader::list(archive, &options, &mut depth)?;

    // 2. Parse the records, and match their claims to members.
    let mut parsed =
        standard::parse_records(reader.records_mut(), survey.members(), &survey.kind_at(), options.schema);
    if survey.container != Container::Folder && !survey.contents.broken_off {
        standard::check_wacz_file(path, survey.container == Container::Zip, survey.members(), &mut parsed);
    }
    let mut matched = MatchedClaims::new(path, &survey, parsed, outside, options.name_encoding);

    let consumer = match depth {
        Depth::Describe => {
            let audit = reconcile::describe(&survey, &matched);
            return Ok(Examined { survey, audit, matched });
        }
        Depth::Verify => None,
        Depth::Copy(_) if reader.has_copied => None,
        Depth::Copy(consumer) => Some(consumer),
        Depth::Choose { choose, consumer, .. } => {
            matched.limit_to(choose(&survey, &matched.root), &survey);
            Some(consumer)
        }
    };

    // 3. Complete the digests: of the members, of the archive file, and of what only some packages need.
    complete::member_digests(&reader, &mut survey, &mut matched, options.of_members, consumer)?;
    survey.whole_file = archive.whole_file_digests()?;
    if survey.container_is_sound() {
        survey.file_crc32 = archive.crc32();
    }
    let file = options.stand_in.unwrap_or(path);
    whole_file::complete_digests(&matched.on_whole_file.whole, file, &mut survey.whole_file, archive.meter)?;
    let extra_digests = complete::extra_digests(&reader, &survey, &matched)?;

    // 4. Reconcile the claims with what was read.
    let mut audit = reconcile::reconcile(&survey, &matched, &extra_digests);
    if options.aip_profile {
        audit.add(profile::check(path, &reader, &survey, &matched)?);
    }
    if let Some(profile) = options.bag_profile {
        audit.add(bag_profile::check(profile, path, &mut reader, &survey, &matched)?);
    }
    if options.schema.is_some() && lacks_descriptor(&survey, &matched) {
        let message = "it has no Data Package descriptor to hold against the schema";
        audit.add(vec![Finding::new(Code::SchemaViolation, message)]);
    }

    reader.check_unchanged()?;
    Ok(Examined { survey, audit, matched })
}

/// If the package breaks off, its descriptor may lie behind the break.
fn lacks_descriptor(survey: &Survey, matched: &MatchedClaims) -> bool {
    let standards = &matched.parsed.description.standards;
    !survey.contents.broken_off && !standards.iter().any(|standard| standard == "datapackage")
}

/// The claims of the records beside the package. A receipt can be large, so it is read only here, and only
/// if the package is to be checked.
fn outside_claims(subject: &Subject, depth: &Depth, meter: &Meter) -> Result<OutsideClaims, Fault> {
    let mut outside = subject.outside_claims.clone();
    if let Some(receipt) = &subject.outside_claims.receipt
        && !matches!(depth, Depth::Describe)
    {
        let name = MemberPath::new(file_name(receipt));
        let bytes = Source::read_all(receipt, limits::RECEIPT_BYTES, meter)
            .map_err(|fault| fault.in_member(&name))?;
        outside.add_receipt(receipt, &bytes);
    }
    Ok(outside)
}
