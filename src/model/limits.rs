//! A package from outside could be made to demand any amount of memory or time. The limits here bound what it
//! may demand, and lie above what real archives hold. `docs/dev/limits.md` gives the reason for each figure.

pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

// These limits apply to containers.

/// The number of members in one package.
pub const MEMBERS: usize = 20_000_000;
/// The length of one name. A zip can hold no longer name.
pub const NAME_BYTES: usize = u16::MAX as usize;
/// The size of all the names and attributes in one package.
pub const ALL_NAMES_BYTES: u64 = 4 * GIB;
/// The number of folders around one member.
pub const PATH_DEPTH: usize = 1024;
/// The size of one pax header or sparse map.
pub const HEADER_BYTES: u64 = 64 * MIB;
/// What a 7z header may take for each member on average, beyond [`HEADER_BYTES`].
pub const SEVEN_Z_BYTES_PER_MEMBER: u64 = 4 * KIB;
/// The size of a decoder's window or dictionary.
pub const DECODER_WINDOW_BYTES: u64 = 2 * GIB;
/// The size of the holes in all sparse files of one package. The holes are hashed as zeros.
pub const SPARSE_HOLE_BYTES: u64 = 4096 * GIB;

// These limits apply to records.

/// The size of all the manifests, descriptors and lists of one package, which are held in memory.
pub const RECORD_BYTES: u64 = 2 * GIB;
/// The number of lines and values in those records. Each takes some hundred bytes once it is parsed, however
/// short it is written.
pub const RECORD_ENTRIES: u64 = 100_000_000;
/// The memory that the JSON or the METS records of a package may take once they are parsed.
pub const PARSED_BYTES: u64 = 400 * MIB;
/// Each byte of those records adds this much to [`PARSED_BYTES`].
pub const PARSED_BYTES_PER_BYTE: u64 = 4;
/// The number of values that are held as one tree. Such a tree is a descriptor without its resources, or a
/// resource without its inline data.
pub const JSON_VALUES: usize = 1_000_000;
/// If a whole descriptor must be held as one tree, it may have one more value for so many of its bytes.
pub const JSON_BYTES_PER_VALUE: usize = 16;
/// The size of one line in a WACZ's list of pages, which may hold the whole text of a page.
pub const PAGE_BYTES: u64 = 256 * MIB;
/// The size of one receipt.
pub const RECEIPT_BYTES: u64 = 8 * GIB;
/// This much of a large file's start decides whether the file is the record that its name suggests.
pub const RECORD_HEAD_BYTES: u64 = 64 * KIB;
/// The number of manifests in one bag. Each payload file is held against each manifest.
pub const MANIFESTS: usize = 64;
/// The number of unparsable lines in one record that are reported one by one.
pub const BAD_LINES: usize = 100;
/// The number of digests and sizes that one entry of a record gives for one file.
pub const CLAIMS_PER_ENTRY: usize = 64;

// These limits apply to rebuilding an archive from damaged copies.

/// The number of copies that are compared.
pub const REBUILD_COPIES: usize = 8;
/// The number of stretches in which the copies differ.
pub const REBUILD_STRETCHES: usize = 65_536;
/// The number of failed reads in one copy that are narrowed down to sectors.
pub const REBUILD_FAILED_READS: usize = 4096;
/// The number of combinations that are followed at once through one deflate stream, or tried in one header.
pub const REBUILD_COMBINATIONS: usize = 256;
/// The bytes that trial audits may read in all, as long as their number is within [`REBUILD_TRIALS`].
pub const REBUILD_TRIAL_BYTES: u64 = 4 * GIB;
/// The number of trial audits that the largest archives get, and that the smallest get.
pub const REBUILD_TRIALS: (u64, u64) = (16, 1024);

// These limits apply to XML.

/// The size of one METS file, which is parsed as it streams by.
pub const XML_BYTES: u64 = 16 * GIB;
/// The number of files and sections of fixity in one METS file.
pub const METS_ENTRIES: usize = 2 * MEMBERS;
/// The size of one tag or run of text, such as an embedded image.
pub const XML_TOKEN_BYTES: u64 = 256 * MIB;
/// How deep elements may be nested.
pub const XML_DEPTH: usize = 1024;
/// The number of entities that one file declares.
pub const XML_ENTITIES: usize = 100_000;
/// How deep entities may name each other.
pub const XML_ENTITY_DEPTH: usize = 16;
/// The size of all the text that the entities of one file expand to.
pub const XML_ENTITY_BYTES: u64 = 64 * MIB;
