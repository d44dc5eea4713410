//! 7-Zip puts a filter in front of the compression of programs and sound files. The crate undoes filters only
//! behind its own decoders, so they are undone here behind ours, by the same library.

use std::io::Read;

use lzma_rust2::filter::{bcj::BcjReader, delta::DeltaReader};
use sevenz_rust2::{Coder, EncoderMethod};

type Input<'r> = &'r mut dyn Read;

pub enum Filter {
    /// A branch converter for one kind of processor, by the function that makes its reader.
    Branches(for<'r> fn(Input<'r>) -> BcjReader<Input<'r>>),
    Delta {
        distance: usize,
    },
}

impl Filter {
    /// Returns `None` for any other coder, and for a branch converter that starts at another address than 0.
    pub fn of(coder: &Coder) -> Option<Self> {
        let filter = match (coder.encoder_method_id(), coder.properties()) {
            (EncoderMethod::ID_BCJ_X86, []) => Self::Branches(|input| BcjReader::new_x86(input, 0)),
            (EncoderMethod::ID_BCJ_ARM, []) => Self::Branches(|input| BcjReader::new_arm(input, 0)),
            (EncoderMethod::ID_BCJ_ARM64, []) => Self::Branches(|input| BcjReader::new_arm64(input, 0)),
            (EncoderMethod::ID_BCJ_ARM_THUMB, []) => {
                Self::Branches(|input| BcjReader::new_arm_thumb(input, 0))
            }
            (EncoderMethod::ID_BCJ_PPC, []) => Self::Branches(|input| BcjReader::new_ppc(input, 0)),
            (EncoderMethod::ID_BCJ_IA64, []) => Self::Branches(|input| BcjReader::new_ia64(input, 0)),
            (EncoderMethod::ID_BCJ_SPARC, []) => Self::Branches(|input| BcjReader::new_sparc(input, 0)),
            (EncoderMethod::ID_BCJ_RISCV, []) => Self::Branches(|input| BcjReader::new_riscv(input, 0)),
            (EncoderMethod::ID_DELTA, &[property]) => Self::Delta { distance: usize::from(property) + 1 },
            _ => return None,
        };
        Some(filter)
    }

    pub fn undo<'r>(&self, input: Input<'r>) -> Box<dyn Read + 'r> {
        match *self {
            Self::Branches(new_reader) => Box::new(new_reader(input)),
            Self::Delta { distance } => Box::new(DeltaReader::new(input, distance)),
        }
    }
}
