//! A standard can make a folder a *zone*. In a sealed zone, such as a bag's payload, every file must be listed,
//! and a record may give the total of the bytes and files. In an exempt zone, no file needs a checksum.
//! A [`ZoneChecker`] is shown each member, and reports the unlisted files and the totals that are wrong.

use super::checked_claims::{CheckedClaims, ClaimSummary};
use crate::{
    audit::{matching::MatchedClaims, survey::Survey},
    model::{Code, FileTotals, Finding, Kind, Map, Member, MemberPath, Set, limits, text},
    standard::Zone,
};

pub struct ZoneChecker<'a> {
    matched: &'a MatchedClaims,
    /// For the index of each manifest that seals a zone, the sorted ordinals of the members that it lists.
    listed_by_manifest: Map<usize, Vec<u32>>,
    /// The totals of each sealed zone in which a member was seen, by the zone's folder.
    totals: Map<&'a MemberPath, ZoneTotals>,
}

#[derive(Clone, Copy, Default)]
struct ZoneTotals {
    totals: FileTotals,
    /// A listed symbolic link stands for a file of unknown size, so the true totals cannot be known.
    has_listed_link: bool,
}

impl<'a> ZoneChecker<'a> {
    pub fn new(matched: &'a MatchedClaims) -> Self {
        let mut listed_by_manifest = Map::default();
        for zone in matched.parsed.zones.values() {
            let Zone::Sealed { manifests, .. } = zone else { continue };
            for &index in manifests {
                listed_by_manifest.entry(index).or_insert_with(|| sorted_ordinals(matched, index));
            }
        }
        Self { matched, listed_by_manifest, totals: Map::default() }
    }

    /// Counts a member towards the totals of its zone, and returns that zone.
    pub fn count(&mut self, member: &Member, summary: ClaimSummary, survey: &Survey) -> Option<&'a Zone> {
        let (folder, zone) = self.deepest_zone(member)?;
        if matches!(zone, Zone::Sealed { .. }) {
            let counted = self.totals.entry(folder).or_default();
            if member.kind == Kind::Symlink && summary.is_listed {
                counted.has_listed_link = true;
            } else if member.kind.is_file() && (summary.is_listed || !survey.is_added_by_archiver(member)) {
                counted.totals.add_file(member.size);
            }
        }
        Some(zone)
    }

    /// The deepest zone around a member, after the zone's folder. A zone's own folder lies in that zone.
    fn deepest_zone(&self, member: &Member) -> Option<(&'a MemberPath, &'a Zone)> {
        let zones = &self.matched.parsed.zones;
        if member.kind == Kind::Folder
            && let Some(own) = zones.get_key_value(member.path.bytes())
        {
            return Some(own);
        }
        member.path.ancestors().filter_map(|folder| zones.get_key_value(folder)).last()
    }

    /// The finding for a file that its zone's manifests should list and do not. `system_file` describes the
    /// file if a file manager left it.
    pub fn check_listed(&self, member: &Member, zone: &Zone, system_file: Option<&str>) -> Option<Finding> {
        let Zone::Sealed { manifests, by_each, .. } = zone else { return None };
        if !member.kind.is_file() {
            return None;
        }
        let is_listed_enough = if *by_each {
            manifests.iter().all(|&index| self.lists(index, member))
        } else {
            manifests.iter().any(|&index| self.lists(index, member))
        };
        if is_listed_enough {
            return None;
        }

        let omitting = manifests.iter().filter(|&&index| !self.lists(index, member));
        let records: Vec<&MemberPath> =
            omitting.map(|&index| &self.matched.parsed.manifests[index].record).collect();
        // A zone without any manifest has no record that could have listed the file.
        let first_record = records.first()?;
        let names: Vec<_> = records.iter().map(|record| text::from_bytes(record.name())).collect();
        let mut message = format!("it is not listed in {}", names.join(", "));
        if let Some(description) = system_file {
            message += &format!("; it is {description}, and was probably added by browsing the folder");
        }
        let rule = manifests.iter().find_map(|&index| self.matched.parsed.manifests[index].rule_for_unlisted);
        Some(
            Finding::new(Code::MemberUnlisted, message)
                .about(&member.path)
                .in_record(first_record)
                .citing(rule),
        )
    }

    fn lists(&self, manifest_index: usize, member: &Member) -> bool {
        self.listed_by_manifest[&manifest_index].binary_search(&(member.ordinal as u32)).is_ok()
    }

    /// Reports each required folder in which no member was counted.
    pub fn check_required_folders(&self, findings: &mut Vec<Finding>) {
        for folder in &self.matched.parsed.required_folders {
            if !self.totals.contains_key(folder) {
                findings
                    .push(Finding::new(Code::RecordMissing, "the payload folder is absent").about(folder));
            }
        }
    }

    /// Holds the counted totals against the recorded totals, such as a bag's `Payload-Oxum`.
    pub fn check_totals(&self, checked: &CheckedClaims, findings: &mut Vec<Finding>) {
        let incomplete = folders_with_content_elsewhere(checked);
        for (folder, zone) in &self.matched.parsed.zones {
            let Zone::Sealed { totals: Some(expected), .. } = zone else { continue };
            let counted = self.totals.get(folder).copied().unwrap_or_default();
            if counted.has_listed_link || incomplete.contains(folder.bytes()) {
                continue;
            }
            if counted.totals != expected.recorded {
                let as_oxum = |totals: FileTotals| format!("{}.{}", totals.bytes, totals.files);
                let mismatch = Finding::clone(&expected.mismatch);
                findings.push(mismatch.values(as_oxum(expected.recorded), as_oxum(counted.totals)));
            }
        }
    }
}

fn sorted_ordinals(matched: &MatchedClaims, manifest_index: usize) -> Vec<u32> {
    let claims = matched.claims_on_members_in(manifest_index);
    let mut ordinals: Vec<u32> = claims.map(|found| found.ordinal as u32).collect();
    ordinals.sort_unstable();
    ordinals
}

/// The folders around each file whose content lives outside the package. Their totals cannot be checked.
fn folders_with_content_elsewhere(checked: &CheckedClaims) -> Set<&[u8]> {
    let mut folders = Set::default();
    for finding in &checked.findings {
        if finding.code == Code::ContentElsewhere
            && let Some(path) = &finding.member
        {
            folders.extend(path.ancestors().take(limits::PATH_DEPTH));
        }
    }
    folders
}
