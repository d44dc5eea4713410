//! The codecs whose libraries decode from one slice into another: xz, LZMA, zstd and Deflate64.

use std::io::BufRead;

use liblzma::stream::{Action, Error as LzmaError, Filters, Status, Stream};
use zstd::stream::raw::{DParameter, Operation};

use super::Decoder;
use crate::{
    model::{Fault, FaultKind, limits::DECODER_WINDOW_BYTES, text},
    store::Span,
};

const BUFFER: usize = 64 << 10;

#[derive(Default)]
struct Step {
    read: usize,
    written: usize,
    /// Set at the end of the stream, or at an error, which then follows this step's output.
    end: Option<Result<(), Fault>>,
}

struct Stepped<F> {
    step: F,
    buffer: Vec<u8>,
    last: Step,
}

fn stepped(step: impl FnMut(&[u8], &mut [u8]) -> Step + 'static) -> Box<dyn Decoder> {
    Box::new(Stepped { step, buffer: vec![0; BUFFER], last: Step::default() })
}

impl<F: FnMut(&[u8], &mut [u8]) -> Step> Decoder for Stepped<F> {
    fn advance(&mut self, input: &mut Span) -> Result<bool, Fault> {
        if let Some(end) = self.last.end.clone() {
            self.last.written = 0;
            return end.map(|()| false);
        }
        self.last = (self.step)(input.fill_buf()?, &mut self.buffer);
        input.consume(self.last.read);
        if self.last.read + self.last.written == 0 && self.last.end.is_none() {
            return Err(Fault::truncated("the compressed data"));
        }
        Ok(true)
    }

    fn output(&self) -> &[u8] {
        &self.buffer[..self.last.written]
    }
}

pub fn window_too_large() -> Fault {
    Fault::limit(format!("its decoder would need more than {} of memory", text::size(DECODER_WINDOW_BYTES)))
}

fn lzma_fault(error: LzmaError) -> Fault {
    match error {
        LzmaError::MemLimit | LzmaError::Mem => window_too_large(),
        LzmaError::Options => {
            Fault::new(FaultKind::Unsupported, "it is compressed with options that fonds cannot read")
        }
        error => Fault::malformed(format!("the compressed data is corrupt ({error})")),
    }
}

fn lzma(mut stream: Stream) -> Box<dyn Decoder> {
    stepped(move |input, output| {
        let before = (stream.total_in(), stream.total_out());
        let end = match stream.process(input, output, Action::Run) {
            Ok(status) => (status == Status::StreamEnd).then_some(Ok(())),
            Err(error) => Some(Err(lzma_fault(error))),
        };
        Step {
            read: (stream.total_in() - before.0) as usize,
            written: (stream.total_out() - before.1) as usize,
            end,
        }
    })
}

pub fn xz() -> Result<Box<dyn Decoder>, Fault> {
    Ok(lzma(Stream::new_stream_decoder(DECODER_WINDOW_BYTES, 0).map_err(lzma_fault)?))
}

/// A bare LZMA stream, for which the header of an `.lzma` file is made up. `size` is needed where it has no end mark.
pub fn lzma1(properties: &[u8], size: Option<u64>) -> Result<Box<dyn Decoder>, Fault> {
    // liblzma takes at most four bits of context, and would call the rest corrupt.
    if properties.first().is_some_and(|&bits| bits < 225 && bits % 9 + bits / 9 % 5 > 4) {
        return Err(lzma_fault(LzmaError::Options));
    }
    let header = [properties, &size.unwrap_or(u64::MAX).to_le_bytes()].concat();
    let mut stream = Stream::new_lzma_decoder(DECODER_WINDOW_BYTES).map_err(lzma_fault)?;
    stream.process(&header, &mut [0], Action::Run).map_err(lzma_fault)?;
    Ok(lzma(stream))
}

/// A bare LZMA2 stream, whose one property gives the size of its dictionary.
pub fn lzma2(property: u8) -> Result<Box<dyn Decoder>, Fault> {
    if (2 | u64::from(property & 1)) << (property / 2 + 11).min(40) > DECODER_WINDOW_BYTES {
        return Err(window_too_large());
    }
    let mut filters = Filters::new();
    Ok(lzma(
        filters
            .lzma2_properties(&[property])
            .and_then(|filters| Stream::new_raw_decoder(filters))
            .map_err(lzma_fault)?,
    ))
}

pub fn zstd() -> Result<Box<dyn Decoder>, Fault> {
    let mut decoder = zstd::stream::raw::Decoder::new().map_err(Fault::io)?;
    decoder.set_parameter(DParameter::WindowLogMax(DECODER_WINDOW_BYTES.ilog2())).map_err(Fault::io)?;
    let mut wanted = 1;
    Ok(stepped(move |input, output| {
        // A call that fails loses its output, so each gets only the piece that the decoder asks for.
        match decoder.run_on_buffers(&input[..input.len().min(wanted)], output) {
            Ok(status) => {
                wanted = status.remaining;
                Step {
                    read: status.bytes_read,
                    written: status.bytes_written,
                    end: (wanted == 0).then_some(Ok(())),
                }
            }
            // The crate gives the library's error as text only.
            Err(error) if error.to_string().contains("memory") => {
                Step { end: Some(Err(window_too_large())), ..Step::default() }
            }
            Err(error) => {
                let fault = Fault::malformed(format!("the compressed data is corrupt ({error})"));
                Step { end: Some(Err(fault)), ..Step::default() }
            }
        }
    }))
}

pub fn deflate64() -> Box<dyn Decoder> {
    let mut inflater = Box::new(deflate64::InflaterManaged::new());
    stepped(move |input, output| {
        let result = inflater.inflate(input, output);
        let failure = result.data_error.then(|| Err(Fault::malformed("the compressed data is corrupt")));
        Step {
            read: result.bytes_consumed,
            written: result.bytes_written,
            end: failure.or(inflater.finished().then_some(Ok(()))),
        }
    })
}
