//! The blocks of a bzip2 stream do not depend on each other, so they are decoded side by side, and given
//! out in their order. Each block's CRC is checked, and so is the CRC of the whole stream.
//!
//! Blocks are found by their marks. Data can look like a mark, so a piece that fails to decode is tried once
//! more together with the next piece.

mod block;
mod cutter;
mod piece;

use std::io::Read;

use self::{
    block::DecodedPiece,
    cutter::Cutter,
    piece::{
        BLOCK_MARK, CRC_BITS, END_MARK, MARK_AND_CRC_BITS, MARK_BITS, Piece, STREAM_HEADER_BITS, StreamHeader,
    },
};
use super::decoder::{Advanced, Codec, Decoder, UnendedStream};
use crate::{
    model::{Fault, FaultKind},
    store::{Source, Span},
    threads::{Meter, OrderedPool},
};

pub struct Bzip2;

impl Codec for Bzip2 {
    fn extension(&self) -> &'static str {
        "bz2"
    }

    fn starts_stream(&self, head: &[u8]) -> bool {
        matches!(head, [b'B', b'Z', b'h', b'1'..=b'9', ..])
    }

    fn has_checksum(&self, _head: &[u8]) -> bool {
        true
    }

    /// The end mark and the CRC are followed by up to seven bits of padding. A decoder misses the mark only if
    /// the mark is damaged, so a bit or two of it may be wrong.
    fn has_proper_end(&self, stream: &UnendedStream) -> bool {
        let tail = stream.tail.iter().fold(0, |bits, &byte| (bits << 8) | u128::from(byte));
        (0..8).any(|padding| {
            let mark = (tail >> (CRC_BITS + padding)) & ((1 << MARK_BITS) - 1);
            (mark ^ u128::from(END_MARK)).count_ones() <= 2
        })
    }

    fn decoder(&self, meter: &Meter) -> Result<Box<dyn Decoder>, Fault> {
        Ok(Box::new(Bzip2Decoder {
            header: None,
            cutter: Cutter::default(),
            pool: OrderedPool::new(&meter.cores),
            current: None,
            stream_crc: 0,
        }))
    }

    fn decode_tail(&self, source: &Source) -> Option<Vec<u8>> {
        decode_last_block(source)
    }

    fn needs_cores(&self) -> bool {
        true
    }
}

struct Bzip2Decoder {
    /// The stream's header, once it is read.
    header: Option<StreamHeader>,
    cutter: Cutter,
    /// The pieces that are being decoded ahead of time.
    pool: OrderedPool<DecodedPiece>,
    /// The block whose output is being given out.
    current: Option<DecodedPiece>,
    /// The CRCs of the blocks so far, combined as the trailer combines them.
    stream_crc: u32,
}

impl Decoder for Bzip2Decoder {
    fn advance(&mut self, input: &mut Span) -> Result<Advanced, Fault> {
        let header = self.read_header_once(input)?;
        if let Some(block) = &mut self.current
            && block.is_unfinished()
        {
            block.step();
            check_decodable(block)?;
            return Ok(Advanced::ToOutput);
        }
        self.current = None;
        let mut block = self.next_piece(input, header)?;
        if block.piece.mark() == END_MARK {
            return self.end_stream(&block.piece, input, header);
        }
        if block.is_undecodable() {
            // The mark at which this piece was cut off may have been data.
            let rest = self.next_piece(input, header)?.piece;
            block.piece.bits.append(&rest.bits);
            block = DecodedPiece::new(block.piece, header);
            check_decodable(&block)?;
        }
        self.stream_crc = self.stream_crc.rotate_left(1) ^ block.piece.crc();
        self.current = Some(block);
        Ok(Advanced::ToOutput)
    }

    fn output(&self) -> &[u8] {
        match &self.current {
            Some(block) => &block.output,
            None => &[],
        }
    }
}

impl Bzip2Decoder {
    fn read_header_once(&mut self, input: &mut Span) -> Result<StreamHeader, Fault> {
        if let Some(header) = self.header {
            return Ok(header);
        }
        let mut header = StreamHeader::default();
        input.read_exact(&mut header)?;
        self.header = Some(header);
        Ok(header)
    }

    /// Gives the pool as many pieces as it has room for, and takes the oldest back.
    fn next_piece(&mut self, input: &mut Span, header: StreamHeader) -> Result<DecodedPiece, Fault> {
        while self.pool.has_room()
            && let Some(piece) = self.cutter.next_piece(input)?
        {
            self.pool.submit(move || DecodedPiece::new(piece, header));
        }
        self.pool.take().ok_or_else(|| Fault::truncated("the compressed data"))
    }

    /// Checks the stream's CRC. A parallel compressor writes many streams in a row. If such a stream follows
    /// directly, its blocks are already under way, so the decoder goes on with them.
    fn end_stream(
        &mut self,
        trailer: &Piece,
        input: &mut Span,
        header: StreamHeader,
    ) -> Result<Advanced, Fault> {
        if trailer.bits.len() < MARK_AND_CRC_BITS {
            return Err(Fault::truncated("the bzip2 trailer"));
        }
        if trailer.crc() != self.stream_crc {
            return Err(Fault::new(FaultKind::Crc, "the data does not match the CRC in the bzip2 trailer"));
        }
        self.stream_crc = 0;
        let stream_end = (trailer.start_bit + MARK_AND_CRC_BITS as u64).div_ceil(8);
        let padded_trailer_bits = (stream_end * 8 - trailer.start_bit) as usize;
        if is_rest_header(trailer, padded_trailer_bits, header) {
            return Ok(Advanced::ToOutput);
        }
        // The cutter has read ahead, and what follows the stream is not ours to take.
        input.jump_to(stream_end);
        Ok(Advanced::ToEnd)
    }
}

/// Whether the piece holds this header from bit `offset` on, and nothing more.
fn is_rest_header(piece: &Piece, offset: usize, header: StreamHeader) -> bool {
    piece.bits.len() == offset + STREAM_HEADER_BITS
        && piece.bits.field(offset, STREAM_HEADER_BITS) == u64::from(u32::from_be_bytes(header))
}

fn check_decodable(block: &DecodedPiece) -> Result<(), Fault> {
    if block.is_undecodable() {
        let start = block.piece.start_bit / 8;
        return Err(Fault::malformed(format!("the bzip2 block at byte {start} of the file is corrupt")));
    }
    Ok(())
}

/// The text of the file's last block, as a hint at what a record there holds.
fn decode_last_block(source: &Source) -> Option<Vec<u8>> {
    const SEARCHED_BYTES: u64 = 1 << 20;
    /// Up to this size of file, decoding a block takes more time than the hint can save.
    const SMALL_FILE_BYTES: u64 = 5 << 20;
    /// A block of no more bits than this may hold just the tar's end marker.
    const SMALL_BLOCK_BITS: usize = 8 << 10;
    /// This header allows blocks of every size.
    const WIDEST_HEADER: StreamHeader = *b"BZh9";

    if source.size() <= SMALL_FILE_BYTES {
        return None;
    }
    let mut input = Span::of(source);
    input.select(source.size() - SEARCHED_BYTES, source.size());
    let mut cutter = Cutter::default();
    let mut last_block = None;
    while let Ok(Some(piece)) = cutter.next_piece(&mut input) {
        if piece.mark() == BLOCK_MARK && piece.bits.len() > SMALL_BLOCK_BITS {
            last_block = Some(piece);
        }
    }
    Some(DecodedPiece::new(last_block?, WIDEST_HEADER).output)
}
