//! Each test is a table of what was read and what the ledger knows, with the judgement that must follow.

use std::path::Path;

use jiff::Timestamp;

use super::*;
use crate::{
    audit::Recheck,
    ledger::{Fate, PackageState},
    model::{Algorithm, Digest, Fault, Fingerprint, MemberPath},
    standard::{Check, OutsideLine},
};

const GOOD: Fingerprint = [1; 32];
const EVIL: Fingerprint = [2; 32];

fn check_of_good_bytes() -> Check {
    Check {
        member: None,
        digest: Some(Digest::new(Algorithm::Md5, &[1; 16])),
        size: None,
        record: MemberPath::new("MD5SUMS"),
        outside: Some(OutsideLine { file: "/c/MD5SUMS".into(), name: b"a".into(), vacant: None }),
    }
}

/// What one reading of a loose file finds.
#[derive(Clone, Copy, Debug)]
enum Situation {
    /// The file has this content, and no record is in sight.
    Alone(Fingerprint),
    /// The file has this content and no record is in sight, and the record that it failed has come to this.
    AloneAfter(Fingerprint, RecordNow),
    /// The file has this content, and lies beside the list, which has the digest of the good bytes.
    Listed(Fingerprint),
    /// The file has the good bytes, and lies beside a list that has neither digest.
    WronglyListed,
    Unreadable,
}

use Situation::*;

/// The reading that a situation gives, with a recheck of each check that is open in `state`.
fn reading(situation: Situation, state: Option<&PackageState>) -> Reading {
    let now = Timestamp::now();
    let mut reading = Reading {
        key: "/c/a".into(),
        form: AuditedAs::Loose,
        started: now,
        finished: now,
        ..Reading::default()
    };
    let (content, record) = match situation {
        Unreadable => return reading.ended_by(Fault::io("no")),
        Alone(content) => (content, RecordNow::Unchanged),
        AloneAfter(content, record) => (content, record),
        Listed(content) => (content, RecordNow::Corrected),
        WronglyListed => (GOOD, RecordNow::Unchanged),
    };
    reading.content = ReadContent::Fingerprint(content);
    match situation {
        Listed(GOOD) => {
            reading.audit.is_complete = true;
            reading.audit.is_vouched_for = true;
        }
        Listed(_) => fail(&mut reading, check_of_good_bytes()),
        WronglyListed => {
            let wrong_digest = Digest::new(Algorithm::Md5, &[9; 16]);
            fail(&mut reading, Check { digest: Some(wrong_digest), ..check_of_good_bytes() });
        }
        Alone(_) | AloneAfter(..) | Unreadable => {}
    }
    if let Some(state) = state {
        for open in &state.open_checks {
            let passes = content == GOOD && *open == check_of_good_bytes();
            let result = if passes { Recheck::Passes } else { Recheck::Fails { digest: None, size: 0 } };
            reading.rechecks.push(Rechecked { check: open.clone(), result, record });
        }
    }
    reading
}

fn fail(reading: &mut Reading, check: Check) {
    reading.audit.findings.push(Finding::new(Code::ChecksumMismatch, ""));
    reading.audit.failed.push(check);
}

/// What several commands in a row come to.
struct Played {
    /// The outcome of each command, or its verdict if it has no outcome.
    results: String,
    state: Option<PackageState>,
}

/// Judges each step in turn, and applies its events to the state as the ledger would.
fn play(steps: &[(Situation, Purpose)]) -> Played {
    let mut state = None;
    let mut results = Vec::new();
    for &(situation, purpose) in steps {
        let reading = reading(situation, state.as_ref());
        let known = LedgerKnowledge { state: state.clone(), ..LedgerKnowledge::default() };
        let judgement = judge(&reading, &known, purpose);
        for event in &judgement.events {
            state = Some(PackageState::after(state, event, reading.started));
        }
        results.push(match judgement.outcome {
            Some(outcome) => outcome.to_string(),
            None => judgement.verdict.unwrap().to_string(),
        });
    }
    Played { results: results.join(" "), state }
}

fn audits(steps: &[Situation]) -> Vec<(Situation, Purpose)> {
    steps.iter().map(|&step| (step, Purpose::Audit)).collect()
}

#[test]
fn a_run_of_audits_gives_these_verdicts() {
    let cases: &[(&[Situation], &str)] = &[
        (
            &[Alone(GOOD), Alone(GOOD), Alone(EVIL), Alone(EVIL), Alone(GOOD)],
            "unverified unchanged changed changed unchanged",
        ),
        (&[Listed(GOOD), Alone(GOOD), Listed(EVIL), Listed(GOOD)], "intact unchanged damaged intact"),
        (&[Unreadable, Alone(GOOD), Unreadable, Alone(EVIL)], "unreadable unverified unreadable changed"),
        // Bytes that failed are no baseline, whatever becomes of the record.
        (&[Listed(EVIL), Alone(EVIL), AloneAfter(EVIL, RecordNow::Gone)], "damaged damaged damaged"),
        (&[Listed(EVIL), Unreadable, AloneAfter(EVIL, RecordNow::Corrected)], "damaged unreadable damaged"),
        (&[Listed(EVIL), Alone(GOOD), Alone(GOOD)], "damaged unverified unchanged"),
        (&[Listed(EVIL), AloneAfter(EVIL, RecordNow::MeansAnother)], "damaged unverified"),
        // A baseline that fails the list gives way to bytes that pass it.
        (
            &[Alone(EVIL), Listed(EVIL), Alone(EVIL), Alone(GOOD), Alone(EVIL)],
            "unverified damaged damaged unverified changed",
        ),
        // A list that goes wrong is forgiven only for bytes that it has vouched for.
        (&[Listed(GOOD), WronglyListed, Listed(GOOD)], "intact damaged intact"),
        (&[Listed(GOOD), WronglyListed, AloneAfter(GOOD, RecordNow::Gone)], "intact damaged damaged"),
        (&[Alone(GOOD), WronglyListed, Listed(GOOD)], "unverified damaged damaged"),
    ];
    for (steps, expected) in cases {
        assert_eq!(play(&audits(steps)).results, *expected, "{steps:?}");
    }
}

#[test]
fn an_accept_after_these_audits_has_this_outcome() {
    let cases: &[(&[Situation], Situation, &str)] = &[
        (&[], Alone(GOOD), "accepted unchanged"),
        (&[Alone(GOOD)], Alone(GOOD), "unverified skipped unchanged"),
        (&[Alone(GOOD)], Alone(EVIL), "unverified accepted unchanged"),
        (&[Alone(GOOD)], Unreadable, "unverified refused unreadable"),
        (&[], Listed(EVIL), "refused damaged"),
        (&[Listed(EVIL)], Alone(EVIL), "damaged refused damaged"),
        (&[Listed(EVIL)], AloneAfter(EVIL, RecordNow::Gone), "damaged accepted unchanged"),
        (&[Listed(EVIL)], AloneAfter(EVIL, RecordNow::Corrected), "damaged accepted unchanged"),
    ];
    for &(before, step, expected) in cases {
        let steps =
            [audits(before), vec![(step, Purpose::Accept { is_confirmed: false }), (step, Purpose::Audit)]]
                .concat();
        assert_eq!(play(&steps).results, expected, "{steps:?}");
    }
}

#[test]
fn a_new_path_is_held_to_what_it_continues() {
    let known =
        |steps: &[Situation]| PackageState { path: "/old/a".into(), ..play(&audits(steps)).state.unwrap() };
    let cases = [
        (Origin::Moved(known(&[Alone(GOOD)])), GOOD, Verdict::Unchanged, "moved-to moved-from audit"),
        (Origin::Followed(known(&[Alone(GOOD)])), GOOD, Verdict::Unchanged, "found-at inherited audit"),
        (
            Origin::Followed(known(&[Listed(GOOD), Listed(EVIL)])),
            GOOD,
            Verdict::Unchanged,
            "found-at inherited audit",
        ),
        (
            Origin::Moved(known(&[Alone(EVIL), Listed(EVIL)])),
            EVIL,
            Verdict::Damaged,
            "moved-to moved-from audit",
        ),
        (Origin::SamePlace(known(&[Alone(GOOD)])), EVIL, Verdict::Changed, "inherited audit"),
        (Origin::SamePlace(known(&[Listed(EVIL)])), EVIL, Verdict::Damaged, "inherited audit"),
        (Origin::SameFile(known(&[Alone(GOOD)])), EVIL, Verdict::Changed, "inherited audit"),
    ];
    for (origin, content, verdict, events) in cases {
        let knowledge = LedgerKnowledge { origin: Some(origin), ..LedgerKnowledge::default() };
        let judgement = judge(&reading(Alone(content), None), &knowledge, Purpose::Audit);
        assert_eq!(
            (judgement.verdict, kinds(&judgement)),
            (Some(verdict), events.into()),
            "{:?}",
            knowledge.origin
        );
    }
}

fn kinds(judgement: &Judgement) -> String {
    judgement.events.iter().map(|event| event.kind.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_absence_is_missing_unless_it_is_accounted_for() {
    let known = |steps: &[Situation]| play(&audits(steps)).state.unwrap();
    let sound = known(&[Alone(GOOD)]);
    let zip = || Whereabouts::Zip("/o/a.zip".into());
    let yes = Purpose::Accept { is_confirmed: true };
    let no = Purpose::Accept { is_confirmed: false };
    // The state, the whereabouts and the purpose; then whether it is missing, and the events.
    let cases = [
        (sound.clone(), Whereabouts::Unknown, Purpose::Audit, true, "audit"),
        (sound.clone(), Whereabouts::Twin("/r/a".into()), Purpose::Audit, true, "audit"),
        (sound.clone(), Whereabouts::Heir("/c/b".into()), Purpose::Audit, false, "moved-to moved-from"),
        (sound.clone(), zip(), Purpose::Audit, false, "retired-migrated"),
        (sound.clone(), Whereabouts::BadZip("/o/a.zip".into()), Purpose::Audit, true, "audit"),
        (known(&[Alone(GOOD), Alone(EVIL)]), zip(), Purpose::Audit, true, "audit"),
        (known(&[Alone(EVIL), Listed(EVIL)]), zip(), Purpose::Audit, true, "audit"),
        (known(&[Listed(GOOD), Listed(EVIL)]), zip(), Purpose::Audit, false, "retired-migrated"),
        (
            PackageState { verdict: Some(Verdict::Missing), ..sound.clone() },
            zip(),
            Purpose::Audit,
            true,
            "audit",
        ),
        (
            PackageState { fate: Fate::Removed, ..sound.clone() },
            Whereabouts::Unknown,
            Purpose::Audit,
            false,
            "",
        ),
        (sound.clone(), Whereabouts::Unknown, yes, false, "retire"),
        (sound, Whereabouts::Unknown, no, true, ""),
    ];
    for (index, (state, whereabouts, purpose, is_missing, events)) in cases.into_iter().enumerate() {
        let absence = Absence {
            key: Path::new("/c/a"),
            is_loose: true,
            state: Some(&state),
            expectation: &Expectation::Known,
            claims: &[],
            whereabouts,
        };
        let judgement = judge_absence(&absence, purpose);
        assert_eq!(
            (judgement.verdict == Some(Verdict::Missing), kinds(&judgement)),
            (is_missing, events.into()),
            "case {index}"
        );
    }
}
