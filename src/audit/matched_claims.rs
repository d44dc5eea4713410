//! A package's parsed, with each claim tied to a member.

use std::{cell::LazyCell, path::Path};

use super::{
    Options, Survey,
    matching::{Matches, Names},
};
use crate::{
    container::Container,
    model::{Algorithm, Algorithms, Code, Finding, Kind, MemberPath, Set, file_name},
    standard::{
        self, Claim, Manifest, ParsedRecords, Place, Records,
        beside::OutsideClaims,
        resolve::{self, List, Tie},
    },
    store::Location,
};

pub struct MatchedClaims {
    /// With the findings of matching, too.
    pub parsed: ParsedRecords,
    /// By manifest.
    pub matches: Vec<Matches>,
    /// Checksum lists that are themselves payload: they only warn of a member that has another checksum.
    pub payload_lists: Set<usize>,
    /// Claims on the archive's own bytes.
    pub outside: OutsideClaims,
    /// The folder that paths are shown from.
    pub root: MemberPath,
    /// Members that a later one of their name replaces, with that one.
    pub replaced: Vec<(usize, usize)>,
    /// The members that were asked for, if not all were.
    pub chosen: Option<Set<usize>>,
}

impl MatchedClaims {
    pub fn new(
        path: &Path,
        survey: &Survey,
        records: &mut Records,
        beside: OutsideClaims,
        options: &Options,
    ) -> Self {
        let mut parsed = standard::parse_records(records, options.schema);
        // A list beside an archive may have been made inside its wrapper folder.
        let wrapper = LazyCell::new(|| survey.common_folder());
        let is_of_archive = |manifest: &Manifest| !manifest.is_receipt && survey.status.is_some();
        let placed = |manifest: Manifest| Manifest {
            base: if is_of_archive(&manifest) { wrapper.clone() } else { MemberPath::default() },
            ..manifest
        };
        parsed.manifests.extend(beside.manifests.into_iter().map(placed));
        parsed.findings.extend(beside.findings);
        let names = Names::new(survey.members(), options.name_encoding.or(beside.name_encoding));
        let matches =
            parsed.manifests.iter().map(|manifest| names.matches(manifest, &mut parsed.findings)).collect();
        let root = shown_root(survey, &parsed);
        let mut matched = Self {
            parsed,
            matches,
            payload_lists: Set::default(),
            outside: OutsideClaims { whole: beside.whole, sought: beside.sought, ..OutsideClaims::default() },
            root,
            replaced: Vec::new(),
            chosen: None,
        };
        if matched.parsed.manifests.iter().any(|manifest| manifest.relocatable) {
            matched.resolve_lists(path, survey, &names);
            matched.drop_claims_on_themselves(&names);
            matched.drop_lists_in_name_only(&names);
            matched.settle_nested_lists(&names);
        }
        for folder in survey
            .members()
            .iter()
            .filter(|member| member.kind == Kind::Folder && names.get(&member.path).is_some())
        {
            matched.parsed.findings.push(
                Finding::new(Code::DuplicateName, "a file and a folder share this name").about(&folder.path),
            );
        }
        matched.replaced = names.replaced;
        matched
    }

    /// Each claim that found its member, with its manifest's index and the member's ordinal.
    pub fn matched_claims(&self) -> impl Iterator<Item = (usize, &Claim, usize)> {
        self.parsed.manifests.iter().zip(&self.matches).enumerate().flat_map(
            |(index, (manifest, matches))| {
                manifest
                    .claims
                    .iter()
                    .zip(matches)
                    .filter_map(move |(claim, found)| Some((index, claim, (*found)? as usize)))
            },
        )
    }

    /// The members for which one of these manifests has a digest.
    fn vouched_for_by(&self, counts: impl Fn(&Manifest) -> bool) -> Set<usize> {
        self.matched_claims()
            .filter(|(index, claim, _)| claim.digest.is_some() && counts(&self.parsed.manifests[*index]))
            .map(|(.., ordinal)| ordinal)
            .collect()
    }

    /// The members for which a record other than a list in the payload has a digest.
    pub fn members_with_own_checksum(&self) -> Set<usize> {
        if self.payload_lists.is_empty() {
            return Set::default();
        }
        let counts = |(index, claim, _): &(usize, &Claim, usize)| {
            claim.digest.is_some() && !self.payload_lists.contains(index)
        };
        self.matched_claims().filter(counts).map(|(.., ordinal)| ordinal).collect()
    }

    /// Ties the lines of checksum lists whose paths do not all start in their own folder.
    fn resolve_lists(&mut self, path: &Path, survey: &Survey, names: &Names) {
        let manifests = &self.parsed.manifests;
        let unresolved: Vec<usize> = (0..manifests.len())
            .filter(|&index| manifests[index].relocatable && self.matches[index].contains(&None))
            .collect();
        if unresolved.is_empty() {
            return;
        }
        let is_settled =
            |index: usize| !manifests[index].is_receipt && unresolved.binary_search(&index).is_err();
        let owned: Set<usize> = self
            .matched_claims()
            .filter(|(index, ..)| is_settled(*index))
            .map(|(.., ordinal)| ordinal)
            .collect();
        let key = Location::of(path).key();
        let package_name = Container::stem(file_name(&key));
        let lists: Vec<List> =
            unresolved.iter().map(|&index| as_list(&manifests[index], package_name)).collect();
        let find = |list: usize, base: &MemberPath, name: &[u8]| {
            Some(names.find(base, name, &manifests[unresolved[list]].spellings)?.0)
        };
        let resolutions = resolve::resolve(&lists, &find, &|ordinal| owned.contains(ordinal));
        for (index, resolution) in unresolved.into_iter().zip(resolutions) {
            if let Some(left_out) = resolution.left_out {
                self.relocate(index, resolution.ties, &left_out, survey);
            }
        }
    }

    /// Gives each claim of a list the path, from the top of the container, that it was resolved to.
    fn relocate(&mut self, index: usize, ties: Vec<Tie<usize>>, left_out: &MemberPath, survey: &Survey) {
        let manifest = &mut self.parsed.manifests[index];
        for ((claim, found), tie) in manifest.claims.iter_mut().zip(&mut self.matches[index]).zip(ties) {
            let (ordinal, path) = match tie {
                Tie::File(ordinal) => (Some(ordinal as u32), survey.members()[ordinal].path.clone()),
                Tie::Absent(path) => (None, path),
                Tie::Nowhere => (None, manifest.base.join(&claim.name)),
            };
            (*found, claim.name) = (ordinal, path.bytes().into());
        }
        manifest.base = MemberPath::default();
        let message = match left_out.is_top() {
            true => "its paths are not relative to its own folder".into(),
            false => format!("its paths start with {}, which was left out to match them", left_out.text()),
        };
        self.parsed.findings.push(Place::Unknown.finding(&manifest.record, Code::NameTolerated, message));
    }

    /// A file without a single entry that another record names, such as the program `md5sum`, is content.
    fn drop_lists_in_name_only(&mut self, names: &Names) {
        let is_empty_list = |manifest: &&Manifest| manifest.relocatable && manifest.claims.is_empty();
        if !self.parsed.manifests.iter().any(|manifest| is_empty_list(&manifest)) {
            return;
        }
        let vouched_for = self.vouched_for_by(|manifest| !manifest.is_receipt);
        let empty = self.parsed.manifests.iter().filter(is_empty_list).map(|manifest| &manifest.record);
        let content: Set<&MemberPath> = empty
            .filter(|record| names.get(record).is_some_and(|found| vouched_for.contains(&found)))
            .collect();
        self.parsed.records.retain(|record| !content.contains(record));
        let findings = &mut self.parsed.findings;
        findings.retain(|finding| finding.record.as_ref().is_none_or(|record| !content.contains(record)));
    }

    /// `md5sum * > MD5SUMS` lists the list itself, as it was half-way through.
    fn drop_claims_on_themselves(&mut self, names: &Names) {
        let all = self.parsed.manifests.iter_mut().zip(&mut self.matches);
        for (manifest, matches) in all.filter(|(manifest, _)| manifest.relocatable) {
            let Some(own) = names.get(&manifest.record).map(|ordinal| ordinal as u32) else { continue };
            let mut found = matches.iter();
            manifest.claims.retain(|_| found.next() != Some(&Some(own)));
            matches.retain(|found| *found != Some(own));
        }
    }

    fn settle_nested_lists(&mut self, names: &Names) {
        let listed = self.vouched_for_by(|manifest| !manifest.nested && !manifest.is_receipt);
        let nested = self.parsed.manifests.iter().enumerate().filter(|(_, manifest)| manifest.nested);
        let (payload, own): (Vec<_>, Vec<_>) = nested.partition(|(_, manifest)| {
            names.get(&manifest.record).is_some_and(|found| listed.contains(&found))
        });
        self.payload_lists = payload.iter().map(|(index, _)| *index).collect();
        let silenced: Set<&MemberPath> = payload.iter().map(|(_, manifest)| &manifest.record).collect();
        self.parsed
            .findings
            .retain(|finding| finding.record.as_ref().is_none_or(|record| !silenced.contains(record)));
        self.parsed.records.extend(own.iter().map(|(_, manifest)| manifest.record.clone()));
        if !own.is_empty() {
            self.parsed.follows("checksums");
        }
    }

    /// Narrows the audit to these members. Returns them in order, with the members that hold their content.
    pub fn limit_to(&mut self, chosen: Vec<usize>, survey: &Survey) -> Vec<usize> {
        let mut scope: Vec<usize> =
            chosen.iter().flat_map(|&ordinal| [survey.origin(ordinal), ordinal]).collect();
        scope.sort_unstable();
        scope.dedup();
        // The whole file is read only for a member that nothing else vouches for.
        let vouched_for = self.vouched_for_by(|_| true);
        let is_covered =
            |ordinal: &usize| vouched_for.contains(ordinal) || !survey.members()[*ordinal].kind.has_content();
        if chosen.iter().all(is_covered) {
            self.outside = OutsideClaims::default();
        }
        self.chosen = Some(chosen.into_iter().collect());
        scope
    }

    /// The digests that each member needs, by ordinal.
    pub fn needs(&self, survey: &Survey, always: Algorithms) -> Vec<Algorithms> {
        let mut needs = vec![Algorithms::NONE; survey.members().len()];
        let mut of_absent = Algorithms::NONE;
        for (index, (manifest, matches)) in self.parsed.manifests.iter().zip(&self.matches).enumerate() {
            for (claim, found) in manifest.claims.iter().zip(matches) {
                let need = match found {
                    Some(ordinal) => &mut needs[survey.origin(*ordinal as usize)],
                    None if claim.fetchable || self.payload_lists.contains(&index) => continue,
                    None => &mut of_absent,
                };
                *need = *need | Algorithms::from_iter(claim.digest.iter().map(|digest| digest.algorithm));
            }
        }
        if survey.contents.broken_off {
            of_absent = Algorithms::NONE;
        }
        for (member, need) in survey.members().iter().zip(&mut needs) {
            // An unlisted member may be an absent one under another name.
            let sought =
                if need.without(Algorithm::Blake3).is_empty() { of_absent } else { Algorithms::NONE };
            let has_bytes = member.kind.has_content() && member.link().is_none();
            *need = if has_bytes { *need | sought | always | Algorithm::Blake3 } else { Algorithms::NONE };
        }
        needs
    }
}

fn as_list<'a>(manifest: &'a Manifest, package_name: &'a [u8]) -> List<'a> {
    let folder_name = if manifest.base.is_top() { package_name } else { manifest.base.name() };
    let mut above: Vec<MemberPath> = manifest.base.ancestors().map(MemberPath::new).collect();
    above.retain(|folder| *folder != manifest.base);
    above.reverse();
    List { path: &manifest.record, folder: &manifest.base, folder_name, above, claims: &manifest.claims }
}

/// The one root; or, with checksum lists alone, the folder that holds everything.
fn shown_root(survey: &Survey, parsed: &ParsedRecords) -> MemberPath {
    match &parsed.roots[..] {
        [root] => root.clone(),
        [] if !parsed.records.is_empty() => survey.common_folder(),
        _ => MemberPath::default(),
    }
}
