//! Reads a package into a [`Survey`], and reconciles that with its records.
//!
//! Repack, extract and cat are the same reading with one more [`Consumer`].

mod claims;
mod collector;
mod coverage;
mod guess;
mod hash_workers;
mod incidental;
mod listing;
mod lookalikes;
mod loose;
mod matched_claims;
mod matching;
mod probes;
mod profile;
mod reader;
mod recheck;
mod reconcile;
mod survey;
mod whole_file;

use std::{borrow::Cow, path::Path};

pub use collector::Consumer;
pub use incidental::is_apple_double;
pub use listing::{Listed, Listing, MemberState};
pub use loose::{ExaminedFile, examine_loose};
pub use recheck::Recheck;
pub use reconcile::Audit;
pub use survey::Survey;

use self::{matched_claims::MatchedClaims, reader::Reader};
use crate::{
    container::{Access, Archive},
    model::{
        Algorithms, Code, Fault, Inventory, Member, MemberPath, NameEncoding, Stamp, Verdict, file_name,
        limits,
    },
    standard::{Schema, beside::OutsideClaims},
    store::Source,
    threads::Meter,
};

pub struct Subject<'a> {
    pub path: &'a Path,
    pub is_folder: bool,
    pub beside: &'a OutsideClaims,
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    pub name_encoding: Option<NameEncoding>,
    pub schema: Option<&'a Schema>,
    pub aip_profile: bool,
    /// What this package needed last time.
    pub known_algorithms: Option<Algorithms>,
    /// What its neighbours needed.
    pub likely_algorithms: Algorithms,
    /// Digests to take of every member, and of the archive itself, whatever the records ask for.
    pub of_members: Algorithms,
    pub of_whole_file: Algorithms,
}

/// Picks members by their ordinals, given the package's root.
pub type Chooser<'a> = &'a mut dyn FnMut(&Survey, &MemberPath) -> Vec<usize>;

pub enum Depth<'a> {
    /// The list of members and the records. Nothing is checked.
    Describe,
    Verify,
    /// Verifies, and gives every member to the consumer, in order and with its attributes.
    Copy(&'a mut dyn Consumer),
    /// Verifies and copies only what `choose` picks. A stream is read twice, unless
    /// `candidates` is true of all that gets picked and that is small enough to hold.
    Choose {
        candidates: &'a (dyn Fn(&MemberPath) -> bool + Sync),
        choose: Chooser<'a>,
        consumer: &'a mut dyn Consumer,
    },
}

pub struct Examined {
    pub survey: Survey,
    pub audit: Audit,
    matched: MatchedClaims,
}

/// Reads one package, and holds it against its records. An error means that nothing can be said of its members.
pub fn examine(subject: &Subject, options: Options, depth: Depth, meter: &Meter) -> Result<Examined, Fault> {
    let mut beside = Cow::Borrowed(subject.beside);
    if let (Some(receipt), false) = (&subject.beside.receipt, matches!(depth, Depth::Describe)) {
        let name = MemberPath::new(file_name(receipt));
        let bytes = Source::read_all(receipt, limits::RECEIPT_BYTES, meter)
            .map_err(|fault| fault.in_member(&name))?;
        beside.to_mut().add_receipt(receipt, &bytes);
    }
    let of_whole_file = match depth {
        Depth::Describe => Algorithms::NONE,
        Depth::Choose { .. } => options.of_whole_file,
        Depth::Verify | Depth::Copy(_) => options.of_whole_file | beside.algorithms(),
    };
    let archive = Archive::open(subject.path, subject.is_folder, of_whole_file, meter)?;
    let examined = read_and_reconcile(&archive, subject.path, beside.into_owned(), options, depth);
    // Whatever a decoder made of a failed read or a changing file, it is not damage.
    archive.check_unchanged().map_err(|fault| {
        examined.as_ref().err().filter(|first| first.kind == fault.kind).cloned().unwrap_or(fault)
    })?;
    examined
}

fn read_and_reconcile(
    archive: &Archive,
    path: &Path,
    beside: OutsideClaims,
    options: Options,
    mut depth: Depth,
) -> Result<Examined, Fault> {
    let (mut reader, mut survey) = Reader::list(archive, &options, &mut depth)?;
    let mut matched = MatchedClaims::new(path, &survey, &mut reader.records, beside, &options);
    let everything = || (0..survey.members().len()).collect::<Vec<_>>();
    let (scope, consumer): (Vec<usize>, Option<&mut dyn Consumer>) = match depth {
        Depth::Describe => {
            let audit = reconcile::describe(&survey, &matched);
            return Ok(Examined { survey, audit, matched });
        }
        Depth::Verify => (everything(), None),
        Depth::Copy(_) if reader.is_stream() => (everything(), None),
        Depth::Copy(consumer) => (everything(), Some(consumer)),
        Depth::Choose { choose, consumer, .. } => {
            (matched.limit_to(choose(&survey, &matched.root), &survey), Some(consumer))
        }
    };
    let needs = matched.needs(&survey, options.of_members);
    reader.complete(&mut survey, &scope, &needs, consumer)?;
    if let Some(needs) = matched.needs_for_other_guesses(&survey) {
        reader.complete(&mut survey, &scope, &needs, None)?;
        matched.correct_guesses(&survey);
    }
    survey.whole_file = archive.whole_file_digests()?;
    whole_file::complete_digests(&matched.outside.whole, path, &mut survey.whole_file, archive.meter)?;
    let probes = probes::run(&reader, &survey, &matched)?;
    let mut audit = reconcile::reconcile(&survey, &matched, &probes);
    if options.aip_profile {
        audit.add(profile::check(path, &reader, &survey, &matched)?);
    }
    reader.check_unchanged()?;
    Ok(Examined { survey, audit, matched })
}

/// The stamp of an unpacked package, from its listing alone.
pub fn stamp_of_folder(path: &Path, meter: &Meter) -> Result<Stamp, Fault> {
    match Archive::open(path, true, Algorithms::NONE, meter)?.access(false)? {
        Access::Indexed(_, contents) => Ok(Stamp::of_members(&contents.members)),
        Access::Stream(_) => Err(Fault::io("it is not a folder")),
    }
}

/// The start of one member, unchecked, for a preview.
pub fn peek(
    path: &Path,
    is_folder: bool,
    ordinal: usize,
    most: usize,
    meter: &Meter,
) -> Result<Vec<u8>, Fault> {
    reader::peek(&Archive::open(path, is_folder, Algorithms::NONE, meter)?, ordinal, most)
}

impl Examined {
    pub fn root(&self) -> &MemberPath {
        &self.matched.root
    }

    /// Whether the reading was to cover every member.
    pub fn covers_all_members(&self) -> bool {
        self.matched.chosen.is_none()
    }

    pub fn was_asked_for(&self, member: &Member) -> bool {
        self.matched.chosen.as_ref().is_none_or(|chosen| chosen.contains(&member.ordinal))
    }

    pub fn members_asked_for(&self) -> Inventory {
        self.survey.inventory_of(self.survey.members().iter().filter(|member| self.was_asked_for(member)))
    }

    /// Every member, if all were read to their end.
    pub fn whole_inventory(&self) -> Option<Inventory> {
        let is_whole = self.covers_all_members()
            && !self.survey.contents.broken_off
            && self.audit.findings.iter().all(|finding| finding.verdict() > Verdict::Unreadable)
            && !self.audit.has(Code::NotReached);
        is_whole.then(|| self.survey.inventory())
    }

    /// The files that served as records, and those that a record names.
    pub fn recorded_paths(&self) -> impl Iterator<Item = &MemberPath> {
        let named = self.matched.matched_claims().map(|(_, _, ordinal)| &self.survey.members()[ordinal].path);
        self.matched.parsed.records.iter().chain(named)
    }

    pub fn description(&self) -> &crate::model::Description {
        &self.matched.parsed.description
    }

    /// The algorithms that the package's own records use.
    pub fn algorithms(&self) -> Algorithms {
        self.matched
            .matched_claims()
            .filter_map(|(_, claim, _)| Some(claim.digest.as_ref()?.algorithm))
            .collect()
    }

    pub fn into_parts(self) -> (Audit, Listing) {
        let listing = Listing::new(self.survey, self.matched, &self.audit.states);
        (self.audit, listing)
    }
}
