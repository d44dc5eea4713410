//! One block of a bzip2 stream is decoded by itself, on any thread. It is wrapped as a stream of its own
//! and given to the `bzip2` crate, which checks the block's CRC.

use bzip2::{Decompress, Status};

use super::piece::{BLOCK_MARK, Piece, StreamHeader};

/// A block of runs can grow to 45 MB, so it is decoded this much at a time.
const STEP_BYTES: usize = 2 << 20;

/// A piece, and what came of decoding it as a block.
pub struct DecodedPiece {
    pub piece: Piece,
    /// What the last step decoded.
    pub output: Vec<u8>,
    /// The piece as a stream of its own.
    stream: Vec<u8>,
    state: BlockState,
}

enum BlockState {
    /// There is more to decode.
    Unfinished(Decompress),
    Finished,
    /// The piece does not start with the mark of a block, or it failed to decode.
    Undecodable,
}

impl DecodedPiece {
    /// Takes the first step, which for most blocks is the only step.
    pub fn new(piece: Piece, header: StreamHeader) -> Self {
        let stream = piece.as_stream(header);
        let mut decoded = Self { piece, output: Vec::new(), stream, state: BlockState::Undecodable };
        if decoded.piece.mark() == BLOCK_MARK {
            let saves_memory = false;
            decoded.state = BlockState::Unfinished(Decompress::new(saves_memory));
            decoded.step();
        }
        decoded
    }

    pub fn is_unfinished(&self) -> bool {
        matches!(self.state, BlockState::Unfinished(_))
    }

    pub fn is_undecodable(&self) -> bool {
        matches!(self.state, BlockState::Undecodable)
    }

    /// Replaces the output with the next part of an unfinished block.
    pub fn step(&mut self) {
        let BlockState::Unfinished(library) = &mut self.state else { return };
        self.output.clear();
        self.output.reserve(STEP_BYTES);
        let unread = &self.stream[library.total_in() as usize..];
        let status = library.decompress_vec(unread, &mut self.output);
        let has_read_all = library.total_in() as usize == self.stream.len();
        let is_output_full = self.output.len() == self.output.capacity();
        match status {
            Ok(Status::StreamEnd) if has_read_all => self.state = BlockState::Finished,
            Ok(Status::Ok) if is_output_full => {}
            _ => self.state = BlockState::Undecodable,
        }
    }
}
