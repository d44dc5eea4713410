//! Reads a new zip back with a reader that is not ours, and compares every member.

use std::{io::Read, ops::Range, path::Path};

use super::failed_to;
use crate::{
    model::{Algorithm, Digest, Fault, text},
    source::{Meter, Source},
};

const UNIT_BYTES: u64 = 4 << 20;

/// What one entry must be.
pub struct Expected {
    /// Without a folder's slash.
    pub name: crate::model::MemberPath,
    pub blake3: Option<[u8; 32]>,
}

/// Returns the zip's own size and digest.
pub fn prove(
    path: &Path,
    sizes: &[u64],
    expected: impl Fn(usize) -> Expected + Sync,
    meter: &Meter,
) -> Result<(u64, Digest), Fault> {
    let disproved = failed_to::<String>("reading the zip back");
    let mut source = Source::open(path, meter).map_err(failed_to("reading the zip back"))?;
    source.tap(Algorithm::Blake3.into());
    meter.expect(source.size());
    let compare = || {
        let archive = zip::ZipArchive::new(source.span()).map_err(|error| error.to_string())?;
        if archive.len() != sizes.len() {
            return Err(format!("it has {} entries, not {}", archive.len(), sizes.len()));
        }
        let check = |(archive, buffer): &mut (zip::ZipArchive<_>, Vec<u8>), unit: &Range<usize>| {
            unit.clone().try_for_each(|index| {
                let Expected { name, blake3 } = expected(index);
                let about = |cause: &dyn std::fmt::Display| format!("{}: {cause}", name.text());
                let mut entry = archive.by_index(index).map_err(|error| about(&error))?;
                let (mut hasher, found) = (blake3::Hasher::new(), entry.name_raw());
                if found.strip_suffix(b"/").unwrap_or(found) != name.bytes() {
                    return Err(about(&format!("it came back as {}", text::from_bytes(found))));
                }
                // The read that returns 0 is the one that checks the CRC.
                while let length @ 1.. = entry.read(buffer).map_err(|error| about(&error))? {
                    hasher.update(&buffer[..length]);
                }
                let is_same = hasher.count() == sizes[index]
                    && entry.size() == sizes[index]
                    && blake3.map_or(entry.is_dir(), |blake3| hasher.finalize() == blake3);
                if is_same { Ok(()) } else { Err(about(&"it came back with other content")) }
            })
        };
        meter.cores.share(&units(sizes), || (archive.clone(), vec![0; 256 << 10]), check).map(drop)
    };
    let compared = compare();
    meter.control.check()?;
    compared.map_err(&disproved)?;
    let digest = source.tapped_digests().map(|digests| digests.digest(Algorithm::Blake3));
    meter.control.check()?;
    Ok((
        source.size(),
        digest
            .map_err(failed_to("reading the zip back"))?
            .ok_or_else(|| disproved("it has no digest".into()))?,
    ))
}

fn units(sizes: &[u64]) -> Vec<Range<usize>> {
    let (mut units, mut start, mut bytes) = (Vec::new(), 0, 0);
    for (index, size) in sizes.iter().enumerate() {
        bytes += size + 1024;
        if bytes >= UNIT_BYTES || index + 1 == sizes.len() {
            units.push(start..index + 1);
            (start, bytes) = (index + 1, 0);
        }
    }
    units
}
