//! A package's testimony, with each claim tied to a member.

use std::cell::LazyCell;

use bstr::ByteSlice;

use super::{
    Options, Survey,
    matching::{Matches, Names},
};
use crate::{
    model::{Algorithm, Algorithms, Code, Finding, Kind, MemberPath, Set},
    standard::{
        self, Claim, Place, Records, Testimony, Witness,
        beside::{Beside, FileClaims},
    },
};

pub struct Case {
    /// With the findings of matching, too.
    pub testimony: Testimony,
    /// By witness.
    pub matches: Vec<Matches>,
    /// Checksum lists that are themselves payload: they can warn, but decide nothing.
    pub payload_lists: Set<usize>,
    /// Claims on the archive's own bytes.
    pub outside: FileClaims,
    /// The folder that paths are shown from.
    pub root: MemberPath,
    /// Members that a later one of their name replaces, with that one.
    pub replaced: Vec<(usize, usize)>,
    /// The members that were asked for, if not all were.
    pub chosen: Option<Set<usize>>,
}

impl Case {
    pub fn new(survey: &Survey, records: &mut Records, beside: Beside, options: &Options) -> Self {
        let mut testimony = standard::hear(records, options.schema);
        // A list beside an archive may have been made inside its wrapper folder.
        let wrapper = LazyCell::new(|| survey.common_folder());
        let placed = |witness: Witness| Witness {
            base: if witness.is_receipt { MemberPath::default() } else { wrapper.clone() },
            ..witness
        };
        testimony.witnesses.extend(beside.witnesses.into_iter().map(placed));
        testimony.findings.extend(beside.findings);
        let names = Names::new(survey.members(), options.name_encoding.or(beside.name_encoding));
        let matches = testimony
            .witnesses
            .iter()
            .map(|witness| names.matches(witness, &mut testimony.findings))
            .collect();
        let root = shown_root(survey, &testimony);
        let mut case = Self {
            testimony,
            matches,
            payload_lists: Set::default(),
            outside: beside.whole,
            root,
            replaced: Vec::new(),
            chosen: None,
        };
        if case.testimony.witnesses.iter().any(|witness| witness.relocatable) {
            case.relocate(&names);
            case.drop_claims_on_themselves(&names);
            case.settle_nested_lists(&names);
        }
        for folder in survey
            .members()
            .iter()
            .filter(|member| member.kind == Kind::Folder && names.get(&member.path).is_some())
        {
            case.testimony.findings.push(
                Finding::new(Code::DuplicateName, "a file and a folder share this name").about(&folder.path),
            );
        }
        case.replaced = names.replaced;
        case
    }

    /// Each claim that found its member, with its witness's index and the member's ordinal.
    pub fn matched_claims(&self) -> impl Iterator<Item = (usize, &Claim, usize)> {
        self.testimony.witnesses.iter().zip(&self.matches).enumerate().flat_map(
            |(index, (witness, matches))| {
                witness
                    .claims
                    .iter()
                    .zip(matches)
                    .filter_map(move |(claim, found)| Some((index, claim, (*found)? as usize)))
            },
        )
    }

    fn listed_by(&self, counts: impl Fn(&Witness) -> bool) -> Set<usize> {
        self.matched_claims()
            .filter(|(index, ..)| counts(&self.testimony.witnesses[*index]))
            .map(|(.., ordinal)| ordinal)
            .collect()
    }

    fn relocate(&mut self, names: &Names) {
        let listed = self.listed_by(|witness| !witness.is_receipt);
        let lost = self.testimony.witnesses.iter_mut().zip(&mut self.matches);
        for (witness, matches) in
            lost.filter(|(witness, matches)| witness.relocatable && matches.iter().all(Option::is_none))
        {
            let Some((base, prefix)) = names.relocation(witness, |ordinal| !listed.contains(&ordinal)) else {
                continue;
            };
            for claim in &mut witness.claims {
                claim.name = MemberPath::new(claim.name.replace("\\", "/")).seen_from(&prefix).bytes().into();
            }
            witness.base = base;
            let message = match prefix.is_top() {
                true => "its paths are not relative to its own folder".into(),
                false => format!("its paths start with {}, which was left out to match them", prefix.text()),
            };
            self.testimony.findings.push(Place::Unknown.finding(
                &witness.record,
                Code::NameTolerated,
                message,
            ));
            *matches = names.matches(witness, &mut self.testimony.findings);
        }
    }

    /// `md5sum * > MD5SUMS` lists the list itself, as it was half-way through.
    fn drop_claims_on_themselves(&mut self, names: &Names) {
        let all = self.testimony.witnesses.iter_mut().zip(&mut self.matches);
        for (witness, matches) in all.filter(|(witness, _)| witness.relocatable) {
            let Some(own) = names.get(&witness.record).map(|ordinal| ordinal as u32) else { continue };
            let mut found = matches.iter();
            witness.claims.retain(|_| found.next() != Some(&Some(own)));
            matches.retain(|found| *found != Some(own));
        }
    }

    fn settle_nested_lists(&mut self, names: &Names) {
        let listed = self.listed_by(|witness| !witness.nested && !witness.is_receipt);
        let nested = self.testimony.witnesses.iter().enumerate().filter(|(_, witness)| witness.nested);
        let (payload, own): (Vec<_>, Vec<_>) = nested.partition(|(_, witness)| {
            names.get(&witness.record).is_some_and(|found| listed.contains(&found))
        });
        self.payload_lists = payload.iter().map(|(index, _)| *index).collect();
        let silenced: Set<&MemberPath> = payload.iter().map(|(_, witness)| &witness.record).collect();
        self.testimony
            .findings
            .retain(|finding| finding.record.as_ref().is_none_or(|record| !silenced.contains(record)));
        self.testimony.records.extend(own.iter().map(|(_, witness)| witness.record.clone()));
        if !own.is_empty() {
            self.testimony.follows("checksums");
        }
    }

    /// Narrows the audit to these members. Returns them in order, with the members that hold their content.
    pub fn limit_to(&mut self, chosen: Vec<usize>, survey: &Survey) -> Vec<usize> {
        let mut scope: Vec<usize> =
            chosen.iter().flat_map(|&ordinal| [survey.origin(ordinal), ordinal]).collect();
        scope.sort_unstable();
        scope.dedup();
        self.chosen = Some(chosen.into_iter().collect());
        self.outside = FileClaims::default();
        scope
    }

    /// The digests that each member needs, by ordinal.
    pub fn needs(&self, survey: &Survey, always: Algorithms) -> Vec<Algorithms> {
        let mut needs = vec![Algorithms::NONE; survey.members().len()];
        let mut of_absent = Algorithms::NONE;
        for (index, (witness, matches)) in self.testimony.witnesses.iter().zip(&self.matches).enumerate() {
            for (claim, found) in witness.claims.iter().zip(matches) {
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

/// The one root; or, with checksum lists alone, the folder that holds everything.
fn shown_root(survey: &Survey, testimony: &Testimony) -> MemberPath {
    match &testimony.roots[..] {
        [root] => root.clone(),
        [] if !testimony.records.is_empty() => survey.common_folder(),
        _ => MemberPath::default(),
    }
}
