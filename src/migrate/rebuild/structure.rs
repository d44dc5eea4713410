//! A container's own checks narrow the choices without an audit: the checksum of each tar header, the CRC of
//! each member of a zip, and the stream and the trailer of a gzip file.

use std::ops::Range;

use zip::{CompressionMethod, ZipArchive};

use super::{
    choices::{Choices, Combination},
    comparison::Comparison,
    elimination,
    inflation::{self, DeflateStream},
};
use crate::{
    container::{
        TAR_BLOCK,
        codec::{Codec, gzip},
        is_tar_header,
    },
    model::{Fault, limits::REBUILD_COMBINATIONS},
    store::Span,
};

/// The bytes of a gzip header that say what it is, and how long.
const GZIP_SIGNATURE: Range<u64> = 0..4;
const GZIP_TRAILER_BYTES: u64 = 8;

pub fn narrow(comparison: &Comparison, choices: &mut Choices) -> Result<(), Fault> {
    narrow_tar_headers(comparison, choices)?;
    let head = comparison.read(0..TAR_BLOCK as u64, |stretch| choices.picks[stretch])?;
    if choices.open().is_empty() || is_tar_header(&head) {
        return Ok(());
    }
    match start_of_gzip_stream(comparison, choices)? {
        Some(start) => narrow_gzip(comparison, choices, start),
        None => narrow_zip(comparison, choices),
    }
}

/// Each combination of the stretches in a short range, with the bytes that it gives there.
fn readings_of(
    comparison: &Comparison,
    choices: &Choices,
    range: Range<u64>,
) -> Result<Vec<(Combination, Vec<u8>)>, Fault> {
    let open = choices.open_among(comparison.stretches_in(&range));
    let mut readings = Vec::new();
    for combination in choices.combinations(&open, REBUILD_COMBINATIONS).unwrap_or_default() {
        let bytes = comparison.read(range.clone(), choices.with(&combination))?;
        readings.push((combination, bytes));
    }
    Ok(readings)
}

/// No block matches its checksum by chance, so a block that can be a header is one.
fn narrow_tar_headers(comparison: &Comparison, choices: &mut Choices) -> Result<(), Fault> {
    const BLOCK: u64 = TAR_BLOCK as u64;
    let ranges = choices.open().into_iter().map(|stretch| &comparison.stretches[stretch].range);
    let mut blocks: Vec<u64> =
        ranges.flat_map(|range| [range.start / BLOCK, (range.end - 1) / BLOCK]).collect();
    blocks.dedup();
    for block in blocks {
        let readings = readings_of(comparison, choices, block * BLOCK..(block + 1) * BLOCK)?;
        let headers = readings.into_iter().filter(|(_, bytes)| is_tar_header(bytes));
        choices.keep(&headers.map(|(combination, _)| combination).collect::<Vec<_>>());
    }
    Ok(())
}

fn start_of_gzip_stream(comparison: &Comparison, choices: &Choices) -> Result<Option<u64>, Fault> {
    for (combination, signature) in readings_of(comparison, choices, GZIP_SIGNATURE)? {
        if !gzip::Gzip.starts_stream(&signature) {
            continue;
        }
        let source = comparison.assemble(&choices.picks_with(&combination))?;
        let mut input = Span::of(&source);
        input.start_small();
        if gzip::read_header(&mut input).is_ok() {
            return Ok(Some(input.position()));
        }
    }
    Ok(None)
}

fn narrow_gzip(comparison: &Comparison, choices: &mut Choices, start: u64) -> Result<(), Fault> {
    let recorded_crcs = |choices: &Choices, end: u64, size: u64| {
        let mut crcs = Vec::new();
        for (_, trailer) in readings_of(comparison, choices, end..end + GZIP_TRAILER_BYTES)? {
            if let Some((crc32, recorded_size)) = trailer.split_first_chunk()
                && recorded_size == (size as u32).to_le_bytes()
            {
                crcs.push(u32::from_le_bytes(*crc32));
            }
        }
        Ok(crcs)
    };
    let stream =
        DeflateStream { range: start..comparison.size, holds_tar: true, recorded_crcs: &recorded_crcs };
    inflation::narrow(comparison, choices, &stream)
}

/// A directory or a header that is still wrong gives no match, and so narrows nothing.
fn narrow_zip(comparison: &Comparison, choices: &mut Choices) -> Result<(), Fault> {
    let source = comparison.assemble(&choices.picks)?;
    let Ok(mut archive) = ZipArchive::new(Span::of(&source)) else { return source.check_reads() };
    for index in 0..archive.len() {
        let Ok(member) = archive.by_index_raw(index) else { continue };
        let Some(start) = member.data_start() else { continue };
        let range = start..start.saturating_add(member.compressed_size());
        if range.end > comparison.size || choices.open_among(comparison.stretches_in(&range)).is_empty() {
            continue;
        }
        if member.compression() == CompressionMethod::Stored {
            let first_crc32 = comparison.crc32(range.clone(), |_| 0)?;
            let solutions = elimination::for_range(comparison, choices, &range, first_crc32, member.crc32())?;
            choices.keep(&solutions.unwrap_or_default());
        } else if member.compression() == CompressionMethod::Deflated {
            let recorded_crcs = |_: &Choices, end: u64, size: u64| {
                Ok(if (end, size) == (range.end, member.size()) { vec![member.crc32()] } else { Vec::new() })
            };
            let stream =
                DeflateStream { range: range.clone(), holds_tar: false, recorded_crcs: &recorded_crcs };
            inflation::narrow(comparison, choices, &stream)?;
        }
    }
    source.check_reads()
}
