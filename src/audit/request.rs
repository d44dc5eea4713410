//! A caller asks for an audit with three values: the [`Subject`] says which package, the [`AuditOptions`] say
//! how to read it, and the [`Depth`] says how far to go and where the members' bytes are copied to.

use std::path::Path;

use super::survey::Survey;
use crate::{
    model::{Algorithms, Fault, Member, MemberPath, NameEncoding},
    profile::BagProfile,
    standard::{Schema, outside::OutsideClaims},
};

/// The package that is to be audited.
pub struct Subject<'a> {
    pub path: &'a Path,
    pub is_folder: bool,
    /// What the records outside the package say of it.
    pub outside_claims: &'a OutsideClaims,
}

/// How a package is to be read.
#[derive(Clone, Copy, Default)]
pub struct AuditOptions<'a> {
    /// The encoding of those member names that are not UTF-8.
    pub name_encoding: Option<NameEncoding>,
    /// The user's own Data Package profile.
    pub schema: Option<&'a Schema>,
    /// Whether to check the rules of the AIP profile too.
    pub aip_profile: bool,
    /// The BagIt profile that the package must meet.
    pub bag_profile: Option<&'a BagProfile>,
    /// The algorithms that this package needed in its last audit.
    pub known_algorithms: Option<Algorithms>,
    /// The algorithms that the neighbouring packages needed.
    pub likely_algorithms: Algorithms,
    /// The digests to take of every member, whatever the records ask for.
    pub of_members: Algorithms,
    /// The digests to take of the archive file, whatever the records ask for.
    pub of_whole_file: Algorithms,
    /// A copy of the package, which is read in its place. Records still go by the package's own path.
    pub stand_in: Option<&'a Path>,
    /// What watches the bytes of every member in an audit of [`Depth::Verify`].
    pub observer: Option<&'a dyn Observer>,
}

/// How far an audit goes.
pub enum Depth<'a> {
    /// Lists the members and parses the records. Nothing is checked.
    Describe,
    /// Checks every member.
    Verify,
    /// Checks every member and gives it to the consumer, in order and with its attributes.
    Copy(&'a mut dyn Consumer),
    /// Checks and copies only the members that `choose` picks.
    ///
    /// A stream is read twice, unless `candidates` accepts every member that is then picked, and those
    /// members are small enough to be held in memory.
    Choose { candidates: CandidateFilter<'a>, choose: Chooser<'a>, consumer: &'a mut dyn Consumer },
}

/// Says by a member's path, before the package is listed, whether the [`Chooser`] may pick that member.
pub type CandidateFilter<'a> = &'a (dyn Fn(&MemberPath) -> bool + Sync);

/// Gets the listed package and its root, and returns the ordinals of the members that it picks.
pub type Chooser<'a> = &'a mut dyn FnMut(&Survey, &MemberPath) -> Vec<usize>;

/// Watches the members of a package without holding its audit to one thread or to their order. Each member goes
/// to one of its consumers, and seldom to a second one too.
pub trait Observer: Sync {
    /// Makes a consumer for some of the members.
    fn consumer(&self) -> Box<dyn Consumer + '_>;
}

/// Takes members' bytes as they are read. Whether the bytes were right is known only after the audit.
pub trait Consumer {
    fn begin(&mut self, member: &Member) -> Result<(), Fault>;
    fn data(&mut self, bytes: &[u8]) -> Result<(), Fault>;
    fn end(&mut self) -> Result<(), Fault>;

    /// Whether the consumer has more use for spare cores than hashing has.
    fn needs_cores(&self) -> bool {
        false
    }
}
