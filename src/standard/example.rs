//! This is a made-up standard that is small and complete, for the author of a real one to copy. It is
//! compiled only for its tests, and is not in `STANDARDS`.
//!
//! A parcel has its content in `files/`, and a `parcel.txt` with one line `SHA-256 path` for each file.
//! A line `title text` describes the parcel.

use encoding_rs::UTF_8;

use super::{Claim, Manifest, ParsedRecords, Place, RecordRole, Root, Standard, Zone, leaves_package, lines};
use crate::model::{Code, Description, text};

const RECORD: &str = "parcel.txt";
const CONTENT_FOLDER: &str = "files";

pub struct Parcel;

impl Standard for Parcel {
    fn role(&self, file_name: &[u8]) -> Option<RecordRole> {
        if file_name == RECORD.as_bytes() { Some(RecordRole::Marker) } else { None }
    }

    fn parse(&self, root: &mut Root, parsed: &mut ParsedRecords) {
        // The root may belong to another standard.
        let Some(record) = root.find(RECORD) else { return };
        parsed.follows("parcel");
        // If the record cannot be opened, the reason has been reported.
        let Some(bytes) = root.open(&record, parsed) else { return };

        let mut manifest = Manifest::new(&record);
        let mut description = Description { descriptors: vec![record.clone()], ..Description::default() };
        for (number, line) in lines::numbered(&lines::decode(bytes, UTF_8)) {
            let (word, rest) = lines::first_word(line);
            if word == b"title" {
                description.title = Some(text::from_bytes(rest).into_owned());
            } else {
                add_claim(word, rest, Place::Line(number), &mut manifest, parsed);
            }
        }
        parsed.description.absorb(description);

        let index = parsed.add_manifest(manifest);
        parsed.zones.insert(root.folder.join(CONTENT_FOLDER), Zone::sealed_by(index));
    }
}

fn add_claim(hex: &[u8], name: &[u8], place: Place, manifest: &mut Manifest, parsed: &mut ParsedRecords) {
    let record = &manifest.record;
    if name.is_empty() {
        parsed.report(record, place, Code::RecordMalformed, "the line is not a digest followed by a path");
        return;
    }
    if leaves_package(name) {
        parsed.report(record, place, Code::UnsafePath, format!("{} leaves the parcel", lines::quoted(name)));
        return;
    }
    // A digest that cannot be read is reported. The claim is still made, so that the file must exist.
    let digest = parsed.read_digest(record, place, "sha256", hex);
    manifest.claims.push(Claim::new(name, digest, place));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::MemberPath,
        standard::{MemberIndex, Record, Records, budget::MemoryBudget},
    };

    fn parse(record: &str, content: &str) -> ParsedRecords {
        let mut records = Records::default();
        records.0.insert(MemberPath::new(record), Record::Bytes(content.into()));
        let budget = &MemoryBudget::default();
        let members = &MemberIndex::default();
        let folder = MemberPath::new("box");
        let mut root =
            Root { folder, records: &mut records, kind_at: &|_| None, members, schema: None, budget };
        let mut parsed = ParsedRecords::default();
        Parcel.parse(&mut root, &mut parsed);
        parsed
    }

    #[test]
    fn a_record_gives_claims_a_zone_and_a_description() {
        let parsed = parse("box/parcel.txt", &format!("title Letters\n{} files/a.txt\n", "ab".repeat(32)));
        assert_eq!(parsed.findings, []);
        assert_eq!(parsed.description.standards, ["parcel"]);
        assert_eq!(parsed.description.title.as_deref(), Some("Letters"));
        assert_eq!(parsed.manifests[0].base, MemberPath::new("box"));
        assert_eq!(&*parsed.manifests[0].claims[0].name, b"files/a.txt");
        assert!(parsed.zones.contains_key(&MemberPath::new("box/files")));
    }

    #[test]
    fn each_bad_line_gives_a_finding() {
        let cases = [
            ("abc", Code::RecordMalformed),
            ("abc files/a.txt", Code::RecordMalformed),
            ("abc ../a.txt", Code::UnsafePath),
        ];
        for (line, code) in cases {
            let findings = parse("box/parcel.txt", line).findings;
            assert_eq!(findings.iter().map(|finding| finding.code).collect::<Vec<_>>(), [code], "{line}");
        }
    }

    #[test]
    fn the_root_of_another_standard_is_left_alone() {
        assert_eq!(parse("box/bagit.txt", "").description, Description::default());
    }
}
