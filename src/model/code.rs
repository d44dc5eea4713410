//! Every finding has a code, whose name is stable so that scripts can rely on it. The table here says what each
//! code does to the verdict, and what the archivist should do about it. A test checks `docs/findings.md`
//! against this table.

use serde::{Deserialize, Serialize};

use super::{severity::Severity, verdict::Verdict};

/// Makes [`Code`] and its methods from one table.
macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $verdict:ident $advice:literal)*) => {
        /// The stable name of a kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Code { $(#[doc = $advice] #[serde(rename = $name)] $variant),* }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The code as reports spell it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// What the archivist should do next.
            pub fn advice(self) -> &'static str {
                match self { $(Self::$variant => $advice),* }
            }

            /// The severity that findings of this code usually have.
            pub fn severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity),* }
            }

            /// The best verdict that a package can have with this code at its usual severity.
            pub fn verdict(self) -> Verdict {
                match self { $(Self::$variant => Verdict::$verdict),* }
            }
        }
    };
}

// Each row gives the variant, the name in reports, the usual severity, the best verdict that the code allows,
// and the advice. Findings of one severity are sorted in the order of these rows.
codes! {
    PackageMissing "package-missing" Error Missing "Put it back with `fonds repair PATH --from COPY`. If it was removed on purpose, record that with `fonds accept`."
    IoError "io-error" Error Unreadable "Check the permissions, the disk and the mount, then verify again. If the disk has lost the bytes, run `fonds repair PATH --from COPY`."
    ColdStorage "cold-storage" Error Unreadable "Have the store restore it, as with `aws s3api restore-object`, and run the command again. fonds never does that itself, since it is billed."
    ChangedWhileRead "changed-while-read" Error Unreadable "Wait until nothing writes to the package, then verify again."
    Encrypted "encrypted" Error Unreadable "Decrypt it with the tool that made it, and keep an unencrypted package."
    Unsupported "unsupported" Error Unreadable "Unpack it with the tool that made it, and verify the folder."
    LimitExceeded "limit-exceeded" Error Unreadable "Find out who made the package before you open it with another tool: real packages stay far below the limits."
    InternalError "internal-error" Error Unreadable "This is a fault in fonds. Please report it with the message."
    ContainerCorrupt "container-corrupt" Error Damaged "Run `fonds repair PATH --from COPY`. If there is no other copy, `fonds repack --keep-damaged` saves what can be read."
    Truncated "truncated" Error Damaged "A copy or transfer was probably cut short. Run `fonds repair PATH --from COPY`, or copy the package again from its origin."
    CrcMismatch "crc-mismatch" Error Damaged "The bytes changed after packing. Run `fonds repair PATH --from COPY`."
    NotReached "not-reached" Warning Intact "These members lie behind the break and may be sound. Run `fonds repair PATH --from COPY`."
    ChecksumMismatch "checksum-mismatch" Error Damaged "Run `fonds repair PATH --from COPY`. If no copy is good, ask the depositor for the file."
    SizeMismatch "size-mismatch" Error Damaged "Run `fonds repair PATH --from COPY`. If no copy is good, ask the depositor for the file."
    MemberMissing "member-missing" Error Damaged "Run `fonds repair PATH --from COPY`. If no copy is good, ask the depositor for the file."
    FailedBefore "failed-before" Error Damaged "Run `fonds repair PATH --from COPY`. If the record was wrong, correct or remove it, and then run `fonds accept`."
    DuplicateConflict "duplicate-conflict" Error Invalid "Tools differ in which of the two they unpack. Decide which is right and pack again; `fonds repack --keep-last` takes the later one."
    MigratedDamaged "migrated-damaged" Error Damaged "This zip was saved from a damaged source. Replace it if a sound copy turns up."
    MemberChanged "member-changed" Error Changed "Undo it with `fonds repair PATH --from COPY --changed`. If the change was deliberate, record that with `fonds accept`."
    MemberAdded "member-added" Error Changed "Find out who added it. `fonds repair PATH --from COPY --changed` takes it out; if it was deliberate, record that with `fonds accept`."
    MemberRemoved "member-removed" Error Changed "Put it back with `fonds repair PATH --from COPY --changed`. If the removal was deliberate, record that with `fonds accept`."
    RecordMalformed "record-malformed" Error Invalid "Part of a record cannot be read, so what it says there was not checked. If it was once sound, run `fonds repair PATH --from COPY`; if not, correct it."
    RecordMissing "record-missing" Error Invalid "The standard requires this file or folder. If it was once there, run `fonds repair PATH --from COPY`; if not, ask the depositor."
    RuleBroken "rule-broken" Error Invalid "Correct the record where the message points, or ask the depositor to."
    UnsafePath "unsafe-path" Error Invalid "The path leaves the package. Do not unpack it with other tools; ask the depositor for a corrected package."
    MemberUnlisted "member-unlisted" Error Invalid "Find out whether the file belongs here, then remove it or list it."
    OxumMismatch "oxum-mismatch" Error Invalid "If no file is named as wrong, only the Payload-Oxum is out of date: correct it."
    TrailingBytes "trailing-bytes" Error Invalid "Another archive may hide behind the end. Look at those bytes before you discard the file."
    EndMarkerMissing "end-marker-missing" Error Invalid "Some tools write tars so, but files may have been cut off. Hold it against another copy with `fonds compare`."
    SchemaViolation "schema-violation" Error Invalid "Correct the descriptor where the pointer says. Verify a package that has none without `--schema`."
    ProfileViolation "profile-violation" Error Invalid "The message starts with the profile's rule. Have the bag made again so that it meets it; `fonds pack` takes tags with `--info`."
    NotABag "not-a-bag" Error Invalid "Leave the package out of this run, or make a bag of its files with `fonds pack --bag`."
    AipContainer "aip-container" Error Invalid "The profile asks for a plain zip, deflated or stored. Use `fonds repack`, with `--recompress` for a zip."
    AipSelfExtracting "aip-self-extracting" Error Invalid "The profile forbids a program in front of the zip. Extract it and pack it again."
    AipCompression "aip-compression" Error Invalid "The profile asks for `zip -9` or better. Use `fonds repack --recompress`."
    AipLayout "aip-layout" Error Invalid "The profile asks for the metadata file and one folder per format at the top. `fonds pack` lays files out so."
    AipName "aip-name" Error Invalid "The profile asks for the identifier in the file name. Rename the package, or use `fonds repack --name-by-id`."
    AipMemberName "aip-member-name" Error Invalid "The profile asks for names of one scheme that end in the format's extension. Rename the file and pack again."
    AipMutableMetadata "aip-mutable-metadata" Error Invalid "The profile keeps audit dates and access counts outside the package. Remove the property and pack again."
    AipMetadata "aip-metadata" Error Invalid "The profile asks for a descriptor with an identifier inside the package. `fonds pack` writes one."
    NoChecksum "no-checksum" Warning Unverified "There is nothing to check this against. The ledger holds it to its first audit, and `fonds repack` gives it a receipt."
    ContentElsewhere "content-elsewhere" Warning Unverified "Fetch the file into the package and verify again. fonds never fetches it."
    UnknownAlgorithm "unknown-algorithm" Warning Intact "Check that digest with another tool. It counted for nothing here."
    RecordTolerated "record-tolerated" Warning Intact "Nothing, unless a stricter tool has to read the record."
    NameTolerated "name-tolerated" Warning Intact "Nothing, unless a stricter tool has to find the member."
    AdviceIgnored "advice-ignored" Warning Intact "The standard recommends this. Follow it in new packages."
    DuplicateName "duplicate-name" Warning Intact "The later entry counts. Check that the earlier one is not needed."
    DuplicateId "duplicate-id" Warning Intact "Find out which package owns the identifier, and give the other a new one."
    StrayBytes "stray-bytes" Warning Intact "No member owns these bytes. Look at them before you discard the file."
    EndPadding "end-padding" Warning Intact "Nothing: POSIX leaves those bytes undefined, and old tools wrote leftovers there."
    Zip64Missing "zip64-missing" Warning Intact "Nothing is lost, but other tools may fail on it or unpack only a part. `fonds repack --recompress` writes a zip that follows the format."
    JoinedTars "joined-tars" Warning Intact "Unpack it with `fonds extract` or `tar --ignore-zeros`, and check that no file is absent."
    SystemFile "system-file" Warning Intact "A file manager left this. Leave it out of new packages."
    PayloadListDisagrees "payload-list-disagrees" Warning Intact "A checksum list that is itself payload disagrees, so the file changed before it was packaged. Ask the depositor."
    Diagnosis "diagnosis" Note Intact "Read it together with the errors of this package."
    PastAudit "past-audit" Note Intact "Verify it again if the verdict must hold for today. The explorer exports what it shows, and reads nothing."
    ProfileNotApplied "profile-not-applied" Note Intact "Download the profile and pass it with `--schema FILE`."
    PartsMatched "parts-matched" Note Intact "Nothing. It says how the parts of a resource were joined to match its hash."
    Moved "moved" Note Intact "Nothing. The package keeps its history under the new path."
    BaselineInherited "baseline-inherited" Note Intact "If it has moved for good, settle that with `fonds accept OLD --moved-to NEW`. Until then the old path stays expected."
    CopyRemains "copy-remains" Note Intact "Nothing, unless it should go from every copy. Then delete it in each, and record that with `fonds accept`."
    NotRepaired "not-repaired" Error Intact "Deal with the cause that the message names, or add another `--from COPY`, and run `fonds repair` again."
    ContainerUnproven "container-unproven" Warning Intact "Nothing is lost from the members. Keep the old file in the quarantine if comments, times or padding matter."
    PutBack "put-back" Note Intact "Nothing. It says where `fonds repair` got the bytes, and where the old file is kept."
    Refused "refused" Error Intact "Nothing was written or deleted for it. Deal with the cause that the message names, and run the command again."
    WriteFailed "write-failed" Error Intact "Deal with the cause that the message names, and run the command again. The source is untouched."
    DeleteFailed "delete-failed" Error Intact "The kept copy was proven. Deal with the cause that the message names, and run `fonds dispose` again."
    Skipped "skipped" Note Intact "Nothing. It says why this package is left as it is."
    Quarantined "quarantined" Note Intact "Look at the file in the quarantine, and delete it when you no longer need it."
    NameNotUtf8 "name-not-utf8" Warning Intact "The zip keeps the name's bytes. For a zip that every reader opens, move it and its receipt away, and repack the source with `--name-encoding`."
    NameNotPortable "name-not-portable" Warning Intact "The bag is sound. If its recipient uses bagit.py, rename the file and pack again."
    StaleRecord "stale-record" Warning Intact "Update that record before you delete the old container."
}
