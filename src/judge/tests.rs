//! Tables of what was read and what the ledger knows, with the judgement of each.

use std::path::Path;

use jiff::Timestamp;

use super::*;
use crate::{
    audit::Recheck,
    ledger::Fate,
    model::{Algorithm, Digest, Fault, MemberPath},
    standard::{Check, OutsideLine},
};

const GOOD: Fingerprint = [1; 32];
const EVIL: Fingerprint = [2; 32];

fn check() -> Check {
    Check {
        member: None,
        digest: Some(Digest::new(Algorithm::Md5, &[1; 16])),
        size: None,
        record: MemberPath::new("MD5SUMS"),
        outside: Some(OutsideLine { file: "/c/MD5SUMS".into(), name: b"a".into(), vacant: None }),
    }
}

/// What one reading finds.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// Without a record in sight.
    Alone(Fingerprint),
    /// The same, after the record has come to this.
    AloneAfter(Fingerprint, RecordNow),
    /// With the list, which has the digest of the good bytes.
    Listed(Fingerprint),
    /// With a list that has neither digest.
    WronglyListed,
    Unreadable,
}

use Step::*;

/// The failed check is of the good bytes, unless the list was wrong.
fn reading(step: Step, state: Option<&PackageState>) -> Reading {
    let now = Timestamp::now();
    let mut reading =
        Reading { key: "/c/a".into(), form: Form::Loose, started: now, finished: now, ..Reading::default() };
    let wrong = Check { digest: Some(Digest::new(Algorithm::Md5, &[9; 16])), ..check() };
    let (content, record, failed) = match step {
        Unreadable => return reading.ended_by(Fault::io("no")),
        Alone(content) => (content, RecordNow::Unchanged, None),
        AloneAfter(content, record) => (content, record, None),
        Listed(content) => (content, RecordNow::Corrected, (content != GOOD).then(check)),
        WronglyListed => (GOOD, RecordNow::Unchanged, Some(wrong)),
    };
    reading.content = Content::Fingerprint(content);
    (reading.audit.is_complete, reading.audit.is_vouched_for) =
        (matches!(step, Listed(GOOD)), matches!(step, Listed(GOOD)));
    reading.audit.findings.extend(failed.iter().map(|_| Finding::new(Code::ChecksumMismatch, "")));
    reading.audit.failed.extend(failed);
    for open in state.iter().flat_map(|state| &state.failed) {
        let passes = content == GOOD && *open == check();
        let result = if passes { Recheck::Passes } else { Recheck::Fails { digest: None, size: 0 } };
        reading.rechecks.push(Rechecked { check: open.clone(), result, record });
    }
    reading
}

/// Judges each step, enters its events, and gives the verdicts or the outcomes.
fn run(steps: &[(Step, Purpose)]) -> (String, Option<PackageState>) {
    let (mut state, mut results) = (None, Vec::new());
    for &(step, purpose) in steps {
        let reading = reading(step, state.as_ref());
        let judgement = judge(&reading, &Memory { state: state.clone(), ..Memory::default() }, purpose);
        for event in &judgement.events {
            state = Some(PackageState::after(state, event, reading.started));
        }
        results.push(
            judgement
                .outcome
                .map_or_else(|| judgement.verdict.unwrap().to_string(), |outcome| outcome.to_string()),
        );
    }
    (results.join(" "), state)
}

fn audits(steps: &[Step]) -> Vec<(Step, Purpose)> {
    steps.iter().map(|&step| (step, Purpose::Audit)).collect()
}

#[test]
fn a_run_of_audits_gives_these_verdicts() {
    let cases: &[(&[Step], &str)] = &[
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
        assert_eq!(run(&audits(steps)).0, *expected, "{steps:?}");
    }
}

#[test]
fn an_accept_after_these_audits_has_this_outcome() {
    let cases: &[(&[Step], Step, &str)] = &[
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
        assert_eq!(run(&steps).0, expected, "{steps:?}");
    }
}

#[test]
fn a_new_path_is_held_to_what_it_continues() {
    let known = |steps: &[Step]| PackageState { path: "/old/a".into(), ..run(&audits(steps)).1.unwrap() };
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
        let memory = Memory { origin: Some(origin), ..Memory::default() };
        let judgement = judge(&reading(Alone(content), None), &memory, Purpose::Audit);
        assert_eq!(
            (judgement.verdict, kinds(&judgement)),
            (Some(verdict), events.into()),
            "{:?}",
            memory.origin
        );
    }
}

fn kinds(judgement: &Judgement) -> String {
    judgement.events.iter().map(|event| event.kind.to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_absence_is_missing_unless_it_is_accounted_for() {
    let known = |steps: &[Step]| run(&audits(steps)).1.unwrap();
    let (sound, zip) = (known(&[Alone(GOOD)]), || Whereabouts::Zip("/o/a.zip".into()));
    let (yes, no) = (Purpose::Accept { is_confirmed: true }, Purpose::Accept { is_confirmed: false });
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
