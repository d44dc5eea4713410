//! Options name files that are no part of a collection: a schema, a profile and the configuration.
//! Each is a local file, and is read only up to a limit.

use std::{fs::File, io::Read, path::Path};

use super::output::say;
use crate::{
    engine::Error,
    model::{limits, text},
    profile::{BagProfile, PROFILE_BYTES, is_bagit_profile},
    standard::Schema,
};

pub fn read_schema(path: &Path) -> Result<Schema, Error> {
    let unusable = |cause: String| Error::Usage(format!("the schema {}: {cause}", text::from_path(path)));
    let json = read(path, limits::RECORD_BYTES).map_err(unusable)?;
    if is_bagit_profile(&json) {
        return Err(unusable("it is a BagIt profile, not a JSON Schema; give it to --profile".into()));
    }
    Schema::parse(&json).map_err(unusable)
}

/// `named_at` is the place in the configuration file that names the profile, if no option does.
pub fn read_bag_profile(path: &Path, named_at: Option<&str>) -> Result<BagProfile, Error> {
    let place = named_at.map(|place| format!("{place}: ")).unwrap_or_default();
    let about = |message: &str| format!("{place}the profile {}: {message}", text::from_path(path));
    let unusable = |cause: String| Error::Usage(about(&cause));
    let json = read(path, PROFILE_BYTES).map_err(unusable)?;
    let profile = BagProfile::parse(&json).map_err(unusable)?;
    for warning in profile.warnings() {
        say(&about(warning));
    }
    Ok(profile)
}

/// Reads the file that an option names, or says why that cannot be done.
pub fn read(path: &Path, most_bytes: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(most_bytes + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > most_bytes => {
            Err(format!("it is larger than {}", text::size(most_bytes)))
        }
        Ok(_) => Ok(bytes),
        Err(_) if text::from_path(path).contains("://") => {
            Err("fonds never fetches a URL; download it, and give the file's name".into())
        }
        Err(error) => Err(error.to_string()),
    }
}
