//! A standard reports what is wrong with its records through the methods here. They say where in the
//! record each finding arose, and keep one bad record from giving findings without end.

use bstr::ByteSlice;

use super::{claim::Place, parsed_records::ParsedRecords};
use crate::model::{Algorithm, Code, Digest, Fault, Finding, MemberPath, limits, text};

impl ParsedRecords {
    /// Reports a problem at a place in a record. The code decides the verdict:
    ///
    /// | when | code | the package is at best |
    /// | --- | --- | --- |
    /// | a part of the record cannot be read | `RecordMalformed` | `invalid` |
    /// | a MUST of the standard is broken | `RuleBroken` | `invalid` |
    /// | a path leaves the package | `UnsafePath` | `invalid` |
    /// | a SHOULD of the standard is broken | `AdviceIgnored` | `intact` |
    /// | the record is wrong in a way that leaves its meaning clear | `RecordTolerated` | `intact` |
    /// | content lives at a URL | `ContentElsewhere` | `unverified` |
    /// | the record is past one of our limits | `LimitExceeded` | `unreadable` |
    ///
    /// Missing, changed and unlisted members are reported by the audit, from the claims and the zones.
    ///
    /// The message starts in lower case and has no full stop. Text from the package is cut to length
    /// with `text::excerpt` or [`lines::quoted`](super::lines::quoted).
    pub fn report(&mut self, record: &MemberPath, place: Place, code: Code, message: impl Into<String>) {
        self.add_finding(place.finding(record, code, message));
    }

    /// Reports the fault that stopped the parsing of a record, such as a budget that is used up.
    pub fn report_fault(&mut self, record: &MemberPath, fault: Fault) {
        self.add_finding(Finding::from(fault).in_record(record));
    }

    /// Reports that a record which the standard requires is not at `path`.
    pub fn report_missing(&mut self, path: &MemberPath, message: &str) {
        self.findings.push(Finding::new(Code::RecordMissing, message).about(path));
    }

    /// Adds a finding that the caller has built, for instance with a JSON pointer.
    ///
    /// The finding is dropped if its record already has too many of the same code. Otherwise a binary
    /// file under a record's name would give a finding for each line.
    pub fn add_finding(&mut self, mut finding: Finding) {
        let count = self.finding_counts.entry((finding.record.clone(), finding.code)).or_default();
        let earlier = *count;
        *count += 1;
        if earlier > limits::BAD_LINES {
            return;
        }
        if earlier == limits::BAD_LINES {
            finding.message = "more of the same follows from here on".into();
        }
        self.findings.push(finding);
    }

    /// Reads a digest in hex, whose algorithm the record names in any case and punctuation.
    ///
    /// If the algorithm is unknown or the digits do not fit it, this reports so and returns `None`.
    pub fn read_digest(
        &mut self,
        record: &MemberPath,
        place: Place,
        algorithm_name: &str,
        hex: &[u8],
    ) -> Option<Digest> {
        let Some(algorithm) = Algorithm::named(algorithm_name) else {
            self.report_unknown_algorithm(record, place, algorithm_name);
            return None;
        };
        let digest = Digest::from_hex(algorithm, hex.trim_ascii());
        if digest.is_none() {
            let message = format!(
                "\"{}\" is no {} digest, which has {} hex digits",
                text::excerpt(&hex.to_str_lossy()),
                algorithm.name(),
                algorithm.length() * 2
            );
            self.report(record, place, Code::RecordMalformed, message);
        }
        digest
    }

    /// Warns of an algorithm that we do not have, unless a recent finding of this record says the same.
    pub fn report_unknown_algorithm(&mut self, record: &MemberPath, place: Place, algorithm_name: &str) {
        let message = format!(
            "the algorithm \"{}\" is unknown, so its digests were not checked",
            text::excerpt(algorithm_name)
        );
        let mut recent = self.findings.iter().rev().take(limits::BAD_LINES);
        let is_reported =
            recent.any(|earlier| earlier.message == message && earlier.record.as_ref() == Some(record));
        if !is_reported {
            self.report(record, place, Code::UnknownAlgorithm, message);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_gives_only_so_many_findings_of_one_code() {
        let record = MemberPath::new("manifest-md5.txt");
        let mut parsed = ParsedRecords::default();
        for _ in 0..2 * limits::BAD_LINES {
            parsed.report(&record, Place::Unknown, Code::RecordMalformed, "bad");
        }
        parsed.report(&record, Place::Unknown, Code::RuleBroken, "other");
        let messages: Vec<&str> = parsed.findings.iter().map(|finding| finding.message.as_str()).collect();
        assert_eq!(
            messages[limits::BAD_LINES - 1..],
            ["bad", "more of the same follows from here on", "other"]
        );
    }
}
