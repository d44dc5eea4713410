//! A loose file belongs to no package, and has no members. Its audit hashes the file, and checks the claims
//! that the records around it make on its bytes.

use std::{io::BufRead, path::Path};

use super::{
    reconcile::Audit,
    request::{Consumer, Observer},
    whole_file,
};
use crate::{
    model::{Algorithm, Algorithms, Digests, Fault, Member},
    standard::outside::OutsideClaims,
    store::{Source, Span, Status},
    threads::Meter,
};

/// One loose file after its audit.
pub struct ExaminedFile {
    pub status: Status,
    /// The file's digests, which always include its BLAKE3.
    pub digests: Digests,
    pub audit: Audit,
}

/// Holds a loose file against its records. The digests in `also` are taken whatever the records ask for.
pub fn examine_loose(
    path: &Path,
    outside: &OutsideClaims,
    also: Algorithms,
    observer: Option<&dyn Observer>,
    meter: &Meter,
) -> Result<ExaminedFile, Fault> {
    let algorithms = outside.algorithms() | also | Algorithm::Blake3;
    let (mut digests, status) = Source::digests_after(path, algorithms, meter, |source| match observer {
        Some(observer) => show(source, &mut *observer.consumer()),
        None => Ok(()),
    })?;
    whole_file::complete_digests(&outside.whole, path, &mut digests, meter)?;

    let checked = whole_file::check(outside, &digests, status.size, "this loose file");
    let mut findings = checked.findings;
    findings.extend_from_slice(&outside.findings);
    findings.sort();
    let audit = Audit {
        findings,
        is_complete: checked.is_confirmed,
        is_vouched_for: !checked.passed.is_empty(),
        passed: checked.passed,
        failed: checked.failed,
        ..Audit::default()
    };
    Ok(ExaminedFile { status, digests, audit })
}

/// Gives the file to a consumer, as the only member of a package.
fn show(source: &Source, consumer: &mut dyn Consumer) -> Result<(), Fault> {
    consumer.begin(&Member { size: source.size(), ..Member::default() })?;
    let mut span = Span::of(source);
    while span.remaining() > 0 {
        let piece = span.fill_buf()?;
        consumer.data(piece)?;
        let length = piece.len();
        span.consume(length);
    }
    consumer.end()
}
