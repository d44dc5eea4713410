//! Holds each claim against what was read, and says what most likely happened where one fails.

use std::collections::BTreeMap;

use super::{
    MatchedClaims, Survey,
    probes::{Probes, Whole},
    survey::Extent,
    whole_file,
};
use crate::{
    model::{Code, Digest, Digests, Finding, Kind, Map, Member, MemberPath, Set, text},
    standard::{Check, Claim, Manifest, leaves_package},
};

/// What the claims say of one member.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    pub listed: bool,
    /// A recorded digest matched.
    pub confirmed: bool,
    pub contradicted: bool,
    /// A claim on it could not be checked.
    pub in_doubt: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// By ordinal.
    pub standings: Vec<Standing>,
    pub findings: Vec<Finding>,
    /// A digest of the whole archive matched, which covers every member.
    pub container_confirmed: bool,
    /// See [`super::Audit`] for these three.
    pub failed: Vec<Check>,
    pub passed: Vec<Digest>,
    pub is_vouched_for: bool,
}

type Statement<'a> = (&'a Manifest, &'a Claim);

#[derive(PartialEq)]
pub enum Answer {
    Confirmed,
    Contradicted,
    /// It claims no digest, and nothing is wrong.
    Consistent,
    Unknown,
}

pub fn answer(digest: Option<&Digest>, size: Option<u64>, actual: &Digests, actual_size: u64) -> Answer {
    match digest.map(|digest| actual.get(digest.algorithm).map(|bytes| *bytes == *digest.bytes)) {
        _ if size.is_some_and(|size| size != actual_size) => Answer::Contradicted,
        Some(Some(true)) => Answer::Confirmed,
        Some(Some(false)) => Answer::Contradicted,
        Some(None) => Answer::Unknown,
        None => Answer::Consistent,
    }
}

/// The finding for a claim that was contradicted.
pub fn mismatch(
    record: &MemberPath,
    claim: &Claim,
    actual: &Digests,
    actual_size: u64,
    what: &str,
) -> Finding {
    let sizes = claim
        .size
        .filter(|&size| size != actual_size)
        .map(|size| format!("{} where {size} are recorded", text::count(actual_size, "byte")));
    let digests = claim
        .digest
        .as_ref()
        .and_then(|expected| Some((expected, actual.digest(expected.algorithm)?)))
        .filter(|(expected, actual)| *expected != actual);
    match (digests, sizes) {
        (Some((expected, actual)), sizes) => {
            let sizes = sizes.map(|sizes| format!(", and has {sizes}")).unwrap_or_default();
            let message = format!("{what} does not match its recorded {}{sizes}", expected.algorithm.name());
            claim.place.finding(record, Code::ChecksumMismatch, message).values(expected, actual)
        }
        (None, sizes) => {
            let message = format!("{what} has {}", sizes.unwrap_or_default());
            claim
                .place
                .finding(record, Code::SizeMismatch, message)
                .values(claim.size.unwrap_or(0), actual_size)
        }
    }
}

struct Hearing<'a> {
    survey: &'a Survey,
    matched: &'a MatchedClaims,
    probes: &'a Probes,
    container_is_sound: bool,
    outcome: Outcome,
}

pub fn hear(survey: &Survey, matched: &MatchedClaims, probes: &Probes) -> Outcome {
    let outcome =
        Outcome { standings: vec![Standing::default(); survey.members().len()], ..Outcome::default() };
    let container_is_sound =
        !survey.contents.findings.iter().any(|finding| finding.verdict() <= crate::model::Verdict::Damaged);
    let mut hearing = Hearing { survey, matched, probes, container_is_sound, outcome };
    hearing.present_members();
    hearing.joined_members();
    hearing.absent_members();
    hearing.whole_file();
    hearing.forget_failures_by_damaged_records();
    hearing.outcome
}

impl Hearing<'_> {
    fn answer(&self, claim: &Claim, member: &Member) -> Answer {
        let digests = self.survey.whole_digests(member.ordinal);
        digests.map_or(Answer::Unknown, |digests| {
            answer(claim.digest.as_ref(), claim.size, digests, member.size)
        })
    }

    fn record_names<'w>(&self, statements: impl Iterator<Item = &'w Statement<'w>>) -> String {
        let mut names: Vec<String> = statements
            .map(|(manifest, _)| manifest.record.seen_from(&self.matched.root).text().into())
            .collect();
        names.dedup();
        names.join(", ")
    }

    fn present_members(&mut self) {
        let matched = self.matched;
        let with_own_checksum = matched.members_with_own_checksum();
        // A list in the payload decides where no other record has a checksum.
        let only_warns = |index: usize, ordinal: usize| {
            matched.payload_lists.contains(&index) && with_own_checksum.contains(&ordinal)
        };
        for (index, claim, ordinal) in matched.matched_claims() {
            let (manifest, member) = (&matched.parsed.manifests[index], &self.survey.members()[ordinal]);
            let is_other_kind = !member.kind.is_file() && !manifest.is_receipt;
            let answer = if is_other_kind { Answer::Unknown } else { self.answer(claim, member) };
            if only_warns(index, ordinal) {
                if answer == Answer::Contradicted {
                    let finding =
                        mismatch(&manifest.record, claim, self.survey.digests(ordinal), member.size, "it")
                            .about(&member.path);
                    self.outcome
                        .findings
                        .push(Finding { code: Code::PayloadListDisagrees, ..finding.as_warning() });
                }
                continue;
            }
            let standing = &mut self.outcome.standings[ordinal];
            if is_other_kind && !standing.in_doubt {
                let (code, what) = match member.kind {
                    Kind::Symlink => {
                        (Code::ContentElsewhere, "symbolic link, which is never followed".into())
                    }
                    kind => (Code::MemberMissing, kind.to_string()),
                };
                self.outcome.findings.push(
                    claim
                        .place
                        .finding(&manifest.record, code, format!("it is recorded as a file, but is a {what}"))
                        .about(&member.path),
                );
            }
            standing.listed |= !manifest.is_receipt;
            standing.confirmed |= answer == Answer::Confirmed;
            standing.contradicted |= answer == Answer::Contradicted;
            standing.in_doubt |= answer == Answer::Unknown;
            self.outcome.is_vouched_for |= answer == Answer::Confirmed && manifest.outside.is_some();
            if answer == Answer::Contradicted || (is_other_kind && member.kind != Kind::Symlink) {
                self.note_failure(manifest, claim, &member.path);
            }
        }
        let mut disputed: BTreeMap<usize, Vec<Statement>> = BTreeMap::new();
        for (index, claim, ordinal) in matched.matched_claims().filter(|(index, _, ordinal)| {
            self.outcome.standings[*ordinal].contradicted && !only_warns(*index, *ordinal)
        }) {
            disputed.entry(ordinal).or_default().push((&matched.parsed.manifests[index], claim));
        }
        for (ordinal, statements) in disputed {
            self.outcome.findings.extend(self.dispute(&self.survey.members()[ordinal], &statements));
        }
    }

    fn note_failure(&mut self, manifest: &Manifest, claim: &Claim, member: &MemberPath) {
        if claim.digest.is_some() || claim.size.is_some() {
            self.outcome.failed.push(Check {
                member: Some(member.clone()),
                digest: claim.digest.clone(),
                size: claim.size,
                record: manifest.record.clone(),
                outside: manifest.outside.as_ref().map(|record| record.line_of(claim)),
            });
        }
    }

    /// What a record says is worth nothing while the record itself fails a checksum. Its own failure is kept.
    fn forget_failures_by_damaged_records(&mut self) {
        let failed = &mut self.outcome.failed;
        let damaged: Set<MemberPath> = failed.iter().filter_map(|check| check.member.clone()).collect();
        let is_trusted = |check: &Check| check.outside.is_some() || !damaged.contains(&check.record);
        if failed.iter().any(is_trusted) {
            failed.retain(is_trusted);
        }
    }

    /// One finding for a member, however many records it fails.
    fn dispute(&self, member: &Member, statements: &[Statement]) -> Option<Finding> {
        let giving =
            |wanted: Answer| statements.iter().filter(move |(_, claim)| self.answer(claim, member) == wanted);
        let (manifest, claim) =
            giving(Answer::Contradicted).min_by_key(|(_, claim)| claim.digest.is_none())?;
        let mut finding = mismatch(
            &manifest.record,
            claim,
            self.survey.digests(member.ordinal),
            member.size,
            "its content",
        )
        .about(&member.path);
        let (against, with) =
            (self.record_names(giving(Answer::Contradicted)), self.record_names(giving(Answer::Confirmed)));
        let variants = self.probes.line_endings.get(&self.survey.origin(member.ordinal));
        let ending = variants
            .into_iter()
            .flatten()
            .zip(["LF", "CRLF"])
            .find(|(digests, _)| answer(claim.digest.as_ref(), None, digests, 0) == Answer::Confirmed);
        if let Some((_, ending)) = ending.filter(|_| finding.code == Code::ChecksumMismatch) {
            finding.message += &format!(
                "; it differs only in line endings: with {ending} it would match, so a transfer or a checkout probably converted it"
            );
        }
        if !with.is_empty() {
            finding.message += &format!("; the records disagree: it matches {with}, but not {against}");
        } else if giving(Answer::Contradicted).count() > 1 {
            finding.message += &format!("; it matches none of {against}");
        }
        if self.survey.container.has_crc() && self.container_is_sound && !manifest.is_receipt {
            finding.message += "; the container's own CRC holds, so the fault probably predates the packing";
        }
        Some(finding)
    }

    fn joined_members(&mut self) {
        const WAYS: [&str; 2] = ["one after another", "without the first line of each later part"];
        for (index, joined) in self.matched.parsed.joined.iter().enumerate() {
            let manifest = &self.matched.parsed.manifests[joined.manifest];
            let parts = || {
                self.matched.matches[joined.manifest][joined.parts.clone()]
                    .iter()
                    .flatten()
                    .map(|&ordinal| ordinal as usize)
            };
            let Some(Whole { ways, odd_headings }) = self.probes.joined.get(&index) else {
                parts().for_each(|ordinal| self.outcome.standings[ordinal].in_doubt = true);
                continue;
            };
            let claim = Claim {
                digest: joined.digest.clone(),
                size: joined.size,
                ..manifest.claims[joined.parts.start].clone()
            };
            let fitting = ways.iter().position(|(digests, size)| {
                answer(joined.digest.as_ref(), joined.size, digests, *size) != Answer::Contradicted
            });
            for ordinal in parts() {
                let standing = &mut self.outcome.standings[ordinal];
                let is_covered = fitting
                    .is_some_and(|way| way == 0 || !odd_headings.contains(&self.survey.origin(ordinal)));
                standing.confirmed |= is_covered && joined.digest.is_some();
                if fitting.is_some() && !is_covered {
                    let message =
                        "its first line differs from the first part's, and the resource's hash leaves it out";
                    let finding = claim.place.finding(&manifest.record, Code::PartsMatched, message);
                    self.outcome.findings.push(finding.about(&self.survey.members()[ordinal].path));
                }
                if fitting.is_none() {
                    standing.contradicted = true;
                    let finding = mismatch(
                        &manifest.record,
                        &claim,
                        &ways[0].0,
                        ways[0].1,
                        "the resource that it is a part of",
                    );
                    self.outcome.findings.push(finding.about(&self.survey.members()[ordinal].path));
                }
            }
            let note = |way: usize| {
                claim.place.finding(
                    &manifest.record,
                    Code::PartsMatched,
                    format!("the parts match when joined {}", WAYS[way]),
                )
            };
            self.outcome.findings.extend(fitting.map(note));
        }
    }

    fn absent_members(&mut self) {
        let (matched, survey) = (self.matched, self.survey);
        let mut absent: BTreeMap<MemberPath, Vec<Statement>> = BTreeMap::new();
        let manifests = matched.parsed.manifests.iter().zip(&matched.matches).enumerate();
        for (_, (manifest, matches)) in
            manifests.filter(|(index, _)| !self.matched.payload_lists.contains(index))
        {
            for (claim, _) in manifest.claims.iter().zip(matches).filter(|(_, found)| found.is_none()) {
                match manifest.base.join(&claim.name).resolved().filter(|_| {
                    !leaves_package(&claim.name) || claim.name.starts_with(b"..") || manifest.relocatable
                }) {
                    Some(path) => absent.entry(path).or_default().push((manifest, claim)),
                    None => {
                        let message = format!("\"{}\" leaves the package", text::from_bytes(&claim.name));
                        self.outcome.findings.push(claim.place.finding(
                            &manifest.record,
                            Code::UnsafePath,
                            message,
                        ));
                    }
                }
            }
        }
        if absent.is_empty() {
            return;
        }
        let folders: Set<&[u8]> = survey
            .members()
            .iter()
            .flat_map(|member| {
                member.path.ancestors().chain((member.kind == Kind::Folder).then_some(member.path.bytes()))
            })
            .collect();
        let mut unlisted: Map<&[u8], &MemberPath> = Map::default();
        for member in survey
            .members()
            .iter()
            .filter(|member| !self.outcome.standings[member.ordinal].listed && member.size > 0)
        {
            for (_, digest) in survey.digests(member.ordinal).iter() {
                unlisted
                    .entry(digest)
                    .and_modify(|first| *first = (*first).min(&member.path))
                    .or_insert(&member.path);
            }
        }
        for (path, statements) in absent {
            let twin =
                statements.iter().find_map(|(_, claim)| unlisted.get(&claim.digest.as_ref()?.bytes[..]));
            let (code, message) =
                if statements.iter().all(|(_, claim)| claim.digest.is_none() && claim.size.is_none())
                    && folders.contains(path.bytes())
                {
                    continue;
                } else if statements.iter().any(|(_, claim)| claim.fetchable) {
                    (Code::ContentElsewhere, "it is not in the package; fetch.txt says where it lives".into())
                } else if self.survey.contents.broken_off {
                    (Code::NotReached, "it was not reached".into())
                } else if let Some(twin) = twin {
                    (
                        Code::MemberMissing,
                        format!(
                            "it is absent, but its content is there under another name: {}",
                            twin.seen_from(&self.matched.root).text()
                        ),
                    )
                } else {
                    (
                        Code::MemberMissing,
                        format!("it is listed in {}, but is absent", self.record_names(statements.iter())),
                    )
                };
            if code == Code::MemberMissing && self.matched.chosen.is_none() {
                statements.iter().for_each(|(manifest, claim)| self.note_failure(manifest, claim, &path));
            }
            let (manifest, claim) = statements[0];
            let finding = claim.place.finding(&manifest.record, code, message).about(&path);
            self.outcome
                .findings
                .push(Finding { expected: claim.digest.as_ref().map(Digest::to_string), ..finding });
        }
    }

    fn whole_file(&mut self) {
        let (digests, size) = (&self.survey.whole_file, self.survey.size());
        let members_hold = self.outcome.standings.iter().any(|standing| standing.confirmed)
            && !self.outcome.findings.iter().any(|finding| finding.verdict().is_failure());
        let checked = whole_file::check(&self.matched.outside, digests, size, "the archive file");
        self.outcome.container_confirmed = checked.is_confirmed;
        self.outcome.is_vouched_for |= checked.is_confirmed;
        self.outcome.passed = checked.passed;
        self.outcome.failed.extend(checked.failed);
        for mut finding in checked.findings {
            if members_hold && self.container_is_sound {
                finding.message += "; the records disagree: its members match their checksums, so it may have been packed anew";
            }
            self.outcome.findings.push(finding);
        }
        let unread = self.survey.members().iter().filter(|member| {
            member.kind.has_content() && self.survey.reading(member.ordinal).extent == Extent::Unread
        });
        for member in unread.filter(|member| {
            self.matched.chosen.as_ref().is_none_or(|chosen| chosen.contains(&member.ordinal))
        }) {
            self.outcome
                .findings
                .push(Finding::new(Code::NotReached, "it was not reached").about(&member.path));
        }
    }
}
