//! The crate has one type for all its errors. They are sorted here into damage, limits, and what we cannot
//! read, so that a sound 7z in an unknown method is never called damaged.

use std::io::{self, Read};

use sevenz_rust2::Error;

use crate::{
    container::codec::window_too_large,
    model::{Fault, FaultKind},
};

/// Words by which the crate's errors for rare forms of a header are known.
const VALID_BUT_REFUSED: [&str; 3] = ["no subStreamsInfo", "kStartPos", "invalid UTF-16"];

pub fn fault_of(error: Error) -> Fault {
    match error {
        Error::PasswordRequired => encrypted(),
        Error::UnsupportedCompressionMethod(method) => unsupported_method(&method),
        Error::Unsupported(_) | Error::ExternalUnsupported | Error::UnsupportedVersion { .. } => {
            Fault::new(FaultKind::Unsupported, error)
        }
        Error::MaxMemLimited { .. } => window_too_large(),
        // Only its text tells this error from corruption.
        Error::Other(cause) if cause.contains("cannot allocate") => {
            Fault::limit("its list of members needs more memory than there is")
        }
        // The format allows these, and 7-Zip reads them.
        Error::Other(cause) if VALID_BUT_REFUSED.iter().any(|words| cause.contains(words)) => {
            Fault::new(FaultKind::Unsupported, format!("fonds cannot read its 7z header ({cause})"))
        }
        Error::ChecksumVerificationFailed | Error::NextHeaderCrcMismatch => {
            Fault::new(FaultKind::Crc, "the data does not match the CRC that the 7z records")
        }
        // An I/O error may wrap another of the crate's errors, or a fault of ours.
        Error::Io(error, _) | Error::MaybeBadPassword(error) => match error.downcast::<Error>() {
            Ok(wrapped) => fault_of(wrapped),
            Err(error) => Fault::from(error),
        },
        error => Fault::malformed(format!("the 7z is corrupt ({error})")),
    }
}

/// The header lies at the end of a 7z. Once that is found, data that ends too soon is corrupt, and not cut off.
pub fn in_whole_file(fault: Fault) -> Fault {
    if fault.kind != FaultKind::Truncated {
        return fault;
    }
    Fault::malformed("the 7z has its full length, but its data does not decode to the recorded size")
}

fn unsupported_method(method: &str) -> Fault {
    if method.contains("AES") {
        return encrypted();
    }
    let message = format!("it is packed with the 7z method {method}, which fonds cannot read");
    Fault::new(FaultKind::Unsupported, message)
}

fn encrypted() -> Fault {
    Fault::new(FaultKind::Encrypted, "it is encrypted")
}

/// Wraps one of the crate's readers, and turns its errors into faults.
pub struct WithFaults<'a>(pub &'a mut dyn Read);

impl Read for WithFaults<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| fault_of(error.into()).into())
    }
}
