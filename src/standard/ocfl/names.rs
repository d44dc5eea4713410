//! The specification fixes the names of an object's own files and folders.

pub const INVENTORY: &str = "inventory.json";
/// The name of an algorithm follows (section 3.6).
pub const SIDECAR_START: &str = "inventory.json.";
/// The version of the specification follows (section 3.2).
pub const OBJECT_DECLARATION_START: &str = "0=ocfl_object_";
/// Section 3.3.1 gives this name, for an inventory that states no other.
pub const DEFAULT_CONTENT_FOLDER: &str = "content";
pub const LOGS: &str = "logs";
pub const EXTENSIONS: &str = "extensions";
/// Section 3.4 allows these algorithms for an inventory's manifest.
pub const INVENTORY_ALGORITHMS: [&str; 2] = ["sha512", "sha256"];
