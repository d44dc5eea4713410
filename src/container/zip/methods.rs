//! Each member of a zip has its own compression method (APPNOTE 4.4.5). The decoder for it is chosen here.
//! A method that we cannot read is reported as unsupported, and never as damage.

use std::io::{BufRead, BufReader, Read};

use ppmd_rust::{Ppmd8Decoder, RestoreMethod};

use super::{entry::DirectoryEntry, format, legacy};
use crate::{
    container::codec::{self, Codec, Concatenated, Decoder, bzip2::Bzip2, lzma, zstd::Zstd},
    model::{Fault, FaultKind, Member, limits},
    store::Span,
};

/// How a member's data becomes its content.
pub enum Unpacking {
    /// The data is the content.
    AsStored,
    /// Deflate is the usual method, so the reader keeps one decoder for all such members.
    Inflate,
    /// A rare method gets a decoder of its own for each member.
    Rare(Box<dyn Decoder>),
    /// The library for PPMd must own its input, so it does not fit a [`Decoder`].
    Ppmd,
}

/// `data` must be the member's data. It is moved past any header that the method puts in front of its stream.
pub fn unpacking_of(member: &Member, entry: &DirectoryEntry, data: &mut Span) -> Result<Unpacking, Fault> {
    // Some writers give an empty member no compressed stream at all.
    if data.remaining() == 0 {
        return Ok(Unpacking::AsStored);
    }
    let meter = data.source.meter;
    let decoder = match entry.method {
        format::STORED => return Ok(Unpacking::AsStored),
        format::DEFLATED => return Ok(Unpacking::Inflate),
        format::PPMD => return Ok(Unpacking::Ppmd),
        format::SHRUNK => legacy::shrink_decoder(member.size),
        format::REDUCED_LEAST..=format::REDUCED_MOST => legacy::reduce_decoder(entry.method, member.size)?,
        format::IMPLODED => legacy::implode_decoder(entry.flags, member.size),
        format::DEFLATE64 => codec::deflate64_decoder(),
        format::BZIP2 => Bzip2.decoder(meter)?,
        format::LZMA => lzma_decoder(member, entry, data)?,
        format::ZSTD | format::ZSTD_DEPRECATED => Box::new(Concatenated::new(&Zstd, meter)?),
        format::XZ => lzma::Xz.decoder(meter)?,
        method => {
            let message = format!("it is packed with zip method {method}, which fonds cannot read");
            return Err(Fault::new(FaultKind::Unsupported, message));
        }
    };
    Ok(Unpacking::Rare(decoder))
}

/// Reads the LZMA properties header (APPNOTE 5.8.8), and makes a decoder for the stream after it.
fn lzma_decoder(member: &Member, entry: &DirectoryEntry, data: &mut Span) -> Result<Box<dyn Decoder>, Fault> {
    let mut sdk_version = [0; 2];
    let mut properties_size = [0; 2];
    let mut properties = [0; lzma::LZMA_PROPERTIES_BYTES];
    data.read_exact(&mut sdk_version)?;
    data.read_exact(&mut properties_size)?;
    data.read_exact(&mut properties)?;
    let has_end_mark = entry.flags & format::FLAG_LZMA_END_MARK != 0;
    let size = if has_end_mark { None } else { Some(member.size) };
    lzma::lzma1_decoder(&properties, size)
}

/// Reads the parameters of PPMd (APPNOTE 5.10.4), and returns the content of the stream after them.
pub fn ppmd_content(mut data: impl Read) -> Result<impl BufRead, Fault> {
    let mut bytes = [0; 2];
    data.read_exact(&mut bytes)?;
    let parameters = u32::from(u16::from_le_bytes(bytes));
    let order = (parameters & 0xf) + 1;
    let memory_bytes = (((parameters >> 4) & 0xff) + 1) * limits::MIB as u32;
    let restore_method = RestoreMethod::from(parameters >> 12);
    if restore_method == RestoreMethod::Unsupported {
        return Err(Fault::new(
            FaultKind::Unsupported,
            "it is packed with a kind of PPMd that fonds cannot read",
        ));
    }
    match Ppmd8Decoder::new(data, order, memory_bytes, restore_method) {
        Ok(decoder) => Ok(BufReader::new(decoder)),
        Err(ppmd_rust::Error::MemoryAllocation) => {
            Err(Fault::limit("there is not enough memory for its decoder"))
        }
        Err(ppmd_rust::Error::IoError(error)) => Err(error.into()),
        Err(_) => Err(Fault::malformed("the compressed data is corrupt")),
    }
}
