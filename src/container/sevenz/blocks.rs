//! A block of a 7z can be decoded in two ways. One in LZMA, LZMA2, bzip2, Deflate64, zstd or LZ4, with at most
//! one simple filter, goes to the decoders that tars and zips use. The crate lacks those, or has slower ones.
//! Any other block goes to the crate.

use std::{io::Read, ops::ControlFlow};

use sevenz_rust2::{Archive, ArchiveEntry, Block, BlockDecoder, Coder, EncoderMethod, Password};

use super::{
    errors::{WithFaults, fault_of},
    filter::Filter,
    signature::SIGNATURE_HEADER_BYTES,
};
use crate::{
    container::codec::{
        Concatenated, Decoded, Decoder, bzip2::Bzip2, deflate64_decoder, lz4::Lz4, lzma, zstd::Zstd,
    },
    model::{Fault, limits},
    store::{Source, Span},
};

/// The most memory that one of the crate's decoders may take.
pub const MEMORY_LIMIT_KIB: usize = (limits::DECODER_WINDOW_BYTES / limits::KIB) as usize;

/// The blocks of an archive, apart from its members. A block is known by its index.
#[derive(Clone, Copy)]
pub struct SevenZBlocks<'a> {
    pub source: &'a Source<'a>,
    pub archive: &'a Archive,
}

pub struct OwnDecoder {
    pub decoder: Box<dyn Decoder>,
    /// This is to be undone on the decoder's output.
    pub filter: Option<Filter>,
}

/// Returns `None` unless the block has one coder, or one that is followed by a simple filter.
fn compression_and_filter(block: &Block) -> Option<(&Coder, Option<Filter>)> {
    let mut in_order = block.ordered_coder_iter().map(|(_, coder)| coder);
    match block.coders.len() {
        1 => Some((in_order.next()?, None)),
        2 => Some((in_order.next()?, Some(Filter::of(in_order.next()?)?))),
        _ => None,
    }
}

fn is_bzip2(coder: &Coder) -> bool {
    coder.encoder_method_id() == EncoderMethod::ID_BZIP2
}

impl<'a> SevenZBlocks<'a> {
    pub fn any_uses_bzip2(&self) -> bool {
        self.archive.blocks.iter().any(|block| block.coders.iter().any(is_bzip2))
    }

    /// Whether the block has a CRC of all its content, apart from those of its members.
    pub fn has_crc(&self, block: usize) -> bool {
        self.archive.blocks.get(block).is_some_and(|block| block.has_crc)
    }

    /// One of our decoders, if the block is in a method that we decode ourselves.
    pub fn own_decoder(&self, block: usize) -> Result<Option<OwnDecoder>, Fault> {
        let Some(block) = self.archive.blocks.get(block) else { return Ok(None) };
        let Some((coder, filter)) = compression_and_filter(block) else { return Ok(None) };
        let decoder = match (coder.encoder_method_id(), coder.properties()) {
            (EncoderMethod::ID_LZMA2, &[property]) => lzma::lzma2_decoder(property)?,
            (EncoderMethod::ID_LZMA, properties) if properties.len() == lzma::LZMA_PROPERTIES_BYTES => {
                lzma::lzma1_decoder(properties, Some(block.get_unpack_size()))?
            }
            (EncoderMethod::ID_BZIP2, _) => Box::new(Concatenated::new(&Bzip2, self.source.meter)?),
            (EncoderMethod::ID_DEFLATE64, _) => deflate64_decoder(),
            (EncoderMethod::ID_ZSTD, _) => Box::new(Concatenated::new(&Zstd, self.source.meter)?),
            (EncoderMethod::ID_LZ4, _) => Box::new(Concatenated::new(&Lz4, self.source.meter)?),
            _ => return Ok(None),
        };
        Ok(Some(OwnDecoder { decoder, filter }))
    }

    /// The packed bytes of a block with a single packed stream, or `None` if the header gives them no place.
    pub fn packed_bytes(&self, block: usize) -> Option<Span<'a>> {
        let map = &self.archive.stream_map;
        let stream = *map.block_first_pack_stream_index().get(block)?;
        let offset = *map.pack_stream_offsets().get(stream)?;
        let size = *self.archive.pack_sizes().get(stream)?;
        let first_stream_start = SIGNATURE_HEADER_BYTES.checked_add(self.archive.pack_pos())?;
        let start = first_stream_start.checked_add(offset)?;
        let end = start.checked_add(size)?;
        let mut span = Span::of(self.source);
        span.plan_until(end);
        span.select(start, end);
        Some(span)
    }

    /// What all the packed streams of a block take of the file.
    pub fn packed_size(&self, block: usize) -> u64 {
        let streams = self.first_stream_of(block)..self.first_stream_of(block + 1);
        let mut total: u64 = 0;
        for &size in self.archive.pack_sizes().get(streams).unwrap_or_default() {
            total = total.saturating_add(size);
        }
        total
    }

    /// The index of a block's first packed stream. Past the last block, it is the number of streams.
    fn first_stream_of(&self, block: usize) -> usize {
        match self.archive.stream_map.block_first_pack_stream_index().get(block) {
            Some(&stream) => stream,
            None => self.archive.pack_sizes().len(),
        }
    }

    /// Gives `read` the content of a block that holds one file.
    pub fn read_single_file(
        &self,
        block: usize,
        read: &mut dyn FnMut(&mut dyn Read) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if let Ok(Some(OwnDecoder { mut decoder, filter: None })) = self.own_decoder(block)
            && let Some(mut packed) = self.packed_bytes(block)
        {
            return read(&mut Decoded::new(decoder.as_mut(), &mut packed));
        }
        let mut result_of_read = Ok(());
        let result_of_crate = self.decode_by_crate(block, &mut |_, input| {
            result_of_read = read(input);
            ControlFlow::Break(())
        });
        result_of_read?;
        result_of_crate
    }

    /// Lets the crate decode a block, and gives `each` one entry after another until `each` breaks off.
    pub fn decode_by_crate(
        &self,
        block: usize,
        each: &mut dyn FnMut(&ArchiveEntry, &mut dyn Read) -> ControlFlow<()>,
    ) -> Result<(), Fault> {
        let threads = 1;
        let password = Password::empty();
        let mut span = Span::of(self.source);
        let decoder = BlockDecoder::new_with_memory_limit(
            threads,
            MEMORY_LIMIT_KIB,
            block,
            self.archive,
            &password,
            &mut span,
        );
        decoder
            .for_each_entries(&mut |entry, input| Ok(each(entry, &mut WithFaults(input)).is_continue()))
            .map_err(fault_of)?;
        Ok(())
    }
}
