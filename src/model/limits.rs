//! What a package may demand. `docs/limits.md` explains each figure.

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

pub const MEMBERS: usize = 20_000_000;
/// The longest name that a zip can hold.
pub const NAME_BYTES: usize = u16::MAX as usize;
pub const ALL_NAMES_BYTES: u64 = 4 * GIB;
pub const PATH_DEPTH: usize = 1024;
/// One pax header or sparse map.
pub const HEADER_BYTES: u64 = 64 * MIB;
/// What a 7z header may take for each member on average, beyond [`HEADER_BYTES`].
pub const SEVEN_Z_BYTES_PER_MEMBER: u64 = 4 * KIB;
/// Manifests, descriptors and lists of one package, which are held in memory.
pub const RECORD_BYTES: u64 = 2 * GIB;
/// Their lines and values. Each takes some hundred bytes once parsed, however short it is written.
pub const RECORD_ENTRIES: u64 = 100_000_000;
/// What the JSON or METS records of a package may take once they are parsed: this, and so much for each of their bytes.
pub const PARSED_BYTES: u64 = 400 * MIB;
pub const PARSED_BYTES_PER_BYTE: u64 = 4;
/// The values that are held as one tree: a descriptor less its resources, or a resource less its inline data.
pub const JSON_VALUES: usize = 1_000_000;
/// Where a whole descriptor must be one tree, it may have one more value for so many of its bytes.
pub const JSON_BYTES_PER_VALUE: usize = 16;
pub const RECEIPT_BYTES: u64 = 8 * GIB;
/// How much of a large file tells whether it is the record that its name suggests.
pub const RECORD_HEAD_BYTES: u64 = 64 * KIB;
/// Each payload file is held against each manifest of its bag.
pub const MANIFESTS: usize = 64;
/// One METS file, which is parsed as it streams by.
pub const XML_BYTES: u64 = 16 * GIB;
/// The files and the sections of fixity in one METS.
pub const METS_ENTRIES: usize = 2 * MEMBERS;
/// One XML tag or run of text, such as an embedded image.
pub const XML_TOKEN_BYTES: u64 = 256 * MIB;
pub const XML_DEPTH: usize = 1024;
/// The entities that one XML file declares, how deep they name each other, and all text that they expand to.
pub const XML_ENTITIES: usize = 100_000;
pub const XML_ENTITY_DEPTH: usize = 16;
pub const XML_ENTITY_BYTES: u64 = 64 * MIB;
pub const DECODER_WINDOW_BYTES: u64 = 2 * GIB;
/// The holes of all sparse files in one package, which are hashed as zeros.
pub const SPARSE_HOLE_BYTES: u64 = 4096 * GIB;
/// Unparsable lines that are reported one by one for a record.
pub const BAD_LINES: usize = 100;
/// The digests and sizes that one entry of a record gives for one file.
pub const CLAIMS_PER_ENTRY: usize = 64;
