//! Settles which members are content, whether each was verified, and whether each is listed where it must be.

use super::{
    MatchedClaims, MemberState, Survey,
    claims::{Outcome, Standing},
    incidental::{is_front_matter, system_file},
    survey::Extent,
};
use crate::{
    model::{Code, Finding, Kind, Map, Member, MemberPath, Set, Severity, limits, text},
    standard::Zone,
};

#[derive(Default)]
pub struct Coverage {
    /// By ordinal.
    pub states: Vec<MemberState>,
    pub content: u64,
    pub verified: u64,
    pub findings: Vec<Finding>,
}

struct Census<'a> {
    matched: &'a MatchedClaims,
    /// For each manifest that seals a zone, the members that it lists, sorted.
    listings: Map<usize, Vec<u32>>,
    /// The bytes and files in each sealed zone that holds anything; `None` where links make that unknowable.
    totals: Map<&'a MemberPath, Option<(u64, u64)>>,
    unchecked_tag_files: Vec<&'a MemberPath>,
    findings: Vec<Finding>,
}

pub fn assess(survey: &Survey, matched: &MatchedClaims, outcome: &Outcome) -> Coverage {
    let mut census = Census::new(matched);
    let mut coverage = Coverage::default();
    let replaced: Set<usize> = matched.replaced.iter().map(|(earlier, _)| *earlier).collect();
    let faulted: Set<&MemberPath> = survey
        .contents
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .filter_map(|finding| finding.member.as_ref())
        .collect();
    let has_any_checksum =
        outcome.standings.iter().any(|standing| standing.confirmed || standing.contradicted);
    for member in survey.members() {
        let standing = outcome.standings[member.ordinal];
        let extent = survey.reading(member.ordinal).extent;
        let is_content = !replaced.contains(&member.ordinal) && census.is_content(member, standing, survey);
        let state = if standing.contradicted || extent > Extent::Sound || faulted.contains(&member.path) {
            MemberState::Damaged
        } else if extent == Extent::Unread && member.kind.has_content() {
            MemberState::Unknown
        } else if (standing.confirmed || outcome.container_confirmed)
            && !standing.in_doubt
            && member.kind.has_content()
        {
            MemberState::Verified
        } else if is_content {
            MemberState::Unchecked
        } else {
            MemberState::NotContent
        };
        if state == MemberState::Unchecked
            && has_any_checksum
            && !standing.in_doubt
            && census.findings.last().is_none_or(|last| last.member.as_ref() != Some(&member.path))
        {
            let what = if member.kind == Kind::Symlink { "this symbolic link" } else { "it" };
            census.findings.push(
                Finding::new(Code::NoChecksum, format!("no checksum is recorded for {what}"))
                    .about(&member.path),
            );
        }
        coverage.content += u64::from(is_content);
        coverage.verified += u64::from(is_content && state == MemberState::Verified);
        coverage.states.push(state);
    }
    if !has_any_checksum && !outcome.container_confirmed {
        census
            .findings
            .push(Finding::new(Code::NoChecksum, "no member has a recorded checksum that could be checked"));
    }
    if survey.contents.broken_off {
        // The records may be among what was not reached.
        census.findings.retain(|finding| finding.code != Code::NoChecksum);
    } else {
        census.check_zones(outcome);
    }
    Coverage { findings: census.findings, ..coverage }
}

impl<'a> Census<'a> {
    fn new(matched: &'a MatchedClaims) -> Self {
        let mut listings = Map::default();
        for zone in matched.parsed.zones.values() {
            let Zone::Sealed { manifests, .. } = zone else { continue };
            for &index in manifests {
                listings.entry(index).or_insert_with(|| {
                    let mut listed: Vec<u32> = matched.matches[index].iter().flatten().copied().collect();
                    listed.sort_unstable();
                    listed
                });
            }
        }
        Self {
            matched,
            listings,
            totals: Map::default(),
            unchecked_tag_files: Vec::new(),
            findings: Vec::new(),
        }
    }

    fn is_content(&mut self, member: &'a Member, standing: Standing, survey: &Survey) -> bool {
        let is_archivers = survey.is_added_by_archiver(member);
        let Standing { listed, confirmed, .. } = standing;
        let (parsed, path) = (&self.matched.parsed, &member.path);
        let around = path.ancestors().chain((member.kind == Kind::Folder).then_some(path.bytes()));
        let zone = around.filter_map(|folder| parsed.zones.get_key_value(folder)).last();
        if let Some((folder, Zone::Sealed { .. })) = zone {
            let totals = self.totals.entry(folder).or_insert(Some((0, 0)));
            if member.kind == Kind::Symlink && listed {
                *totals = None;
            } else if member.kind.is_file() && (listed || !is_archivers) {
                *totals = totals.map(|(bytes, files)| (bytes.saturating_add(member.size), files + 1));
            }
        }
        if !member.kind.has_content() || is_archivers {
            return false;
        }
        let head = survey.reading(member.ordinal).head;
        let system = system_file(path.name(), member.size, head).filter(|_| !listed);
        if let Some(what) = system.filter(|_| !matches!(zone, Some((_, Zone::Sealed { strict: true, .. })))) {
            self.findings.push(
                Finding::new(Code::SystemFile, format!("it is {what}, and no record lists it")).about(path),
            );
            return false;
        }
        let is_root = |folder: MemberPath| {
            folder.is_top() || folder == self.matched.root || parsed.roots.binary_search(&folder).is_ok()
        };
        let is_own =
            || parsed.records.contains(path) || (is_front_matter(path.name()) && is_root(path.parent()));
        match zone {
            Some((_, Zone::Sealed { manifests, by_each, .. })) => {
                self.check_listed(member, manifests, *by_each, system);
                true
            }
            Some((_, Zone::Exempt)) => {
                self.unchecked_tag_files.extend((!confirmed && !listed && !is_own()).then_some(path));
                false
            }
            None => !is_own(),
        }
    }

    fn check_listed(&mut self, member: &Member, manifests: &[usize], by_each: bool, system: Option<&str>) {
        let silent = || {
            manifests
                .iter()
                .filter(|index| self.listings[index].binary_search(&(member.ordinal as u32)).is_err())
        };
        let Some(&first) = silent()
            .next()
            .filter(|_| member.kind.is_file() && (by_each || silent().count() == manifests.len()))
        else {
            return;
        };
        let record = |&index: &usize| &self.matched.parsed.manifests[index].record;
        let names: Vec<_> = silent().map(|index| text::from_bytes(record(index).name())).collect();
        let what = system
            .map(|what| format!("; it is {what}, and was probably added by browsing the folder"))
            .unwrap_or_default();
        let finding =
            Finding::new(Code::MemberUnlisted, format!("it is not listed in {}{what}", names.join(", ")));
        self.findings.push(finding.about(&member.path).in_record(record(&first)));
    }

    fn check_zones(&mut self, outcome: &Outcome) {
        for folder in
            self.matched.parsed.required_folders.iter().filter(|folder| !self.totals.contains_key(folder))
        {
            self.findings
                .push(Finding::new(Code::RecordMissing, "the payload folder is absent").about(folder));
        }
        let elsewhere = outcome
            .findings
            .iter()
            .filter(|finding| finding.code == Code::ContentElsewhere)
            .filter_map(|finding| finding.member.as_ref());
        let holey: Set<&[u8]> =
            elsewhere.flat_map(|path| path.ancestors().take(limits::PATH_DEPTH)).collect();
        for (folder, zone) in &self.matched.parsed.zones {
            if let Zone::Sealed { totals: Some((expected, finding)), .. } = zone
                && let Some(actual) = self.totals.get(folder).copied().unwrap_or(Some((0, 0)))
                && actual != *expected
                && !holey.contains(folder.bytes())
            {
                let [expected, actual] = [*expected, actual].map(|(bytes, files)| format!("{bytes}.{files}"));
                self.findings.push((**finding).clone().values(expected, actual));
            }
        }
        if let Some(first) = self.unchecked_tag_files.iter().min() {
            let message = format!(
                "it lies outside the payload, where the standard asks for no checksum, and has none ({} in all)",
                text::count(self.unchecked_tag_files.len(), "such file")
            );
            self.findings.push(Finding {
                severity: Severity::Note,
                ..Finding::new(Code::NoChecksum, message).about(first)
            });
        }
    }
}
