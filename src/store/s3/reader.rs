//! An [`ObjectReader`] lets any number of threads read an object like a file, in bounded memory.
//!
//! The object is fetched in pieces that never overlap. Where the caller says what it is about to read, several
//! pieces are fetched at once, ahead of it. A piece that has been read is dropped, except that the small ones are
//! kept for a while: a zip's directory and a package's records are read more than once.
//!
//! A limit on bandwidth holds for what is fetched, whether or not it is then read.

use std::{
    collections::BTreeMap,
    io,
    ops::Range,
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;

use super::{
    background::Background,
    key::ObjectKey,
    memory::{MemoryLimit, Share},
    pinned::PinnedObject,
};
use crate::{
    model::{Fault, limits::MIB},
    store::{
        interface::{Extent, OpenFile},
        status::Status,
    },
    threads::Control,
};

/// No request asks for less, since a few more bytes cost far less than another request.
const SMALLEST_PIECE: u64 = 16 << 10;
/// A read in the last so many bytes fetches them all, because a zip is read backwards from its end.
const TAIL_BYTES: u64 = 64 << 10;
/// If all of an object is wanted, the request that opens it fetches this much.
const FIRST_PIECE: u64 = 2 * MIB;
const PIECE_AHEAD: u64 = 4 * MIB;
/// Pieces are fetched up to this far ahead of one reading thread.
const DISTANCE_AHEAD: u64 = 32 * MIB;
/// So many objects may be opened at the same moment, and share what a limit on bandwidth allows.
const OBJECTS_AT_ONCE: u64 = 64;
/// A fetch takes a thread and a connection, so it counts for at least this much memory.
const LEAST_SHARE: u64 = MIB;
/// Under a limit on bandwidth, pieces are fetched only as far ahead as is read in this time.
const TIME_AHEAD: Duration = Duration::from_millis(250);
/// The pieces of an object that have been read are kept up to this size in all.
const KEPT_BYTES: u64 = 4 * MIB;
/// The store's word on an object's version is good for this long, which spares a small object a second request.
const TIME_CONFIRMED: Duration = Duration::from_millis(500);

/// When this is used up, a read fetches only what it needs.
static MEMORY_AHEAD: MemoryLimit = MemoryLimit::new(96 * MIB);

pub struct ObjectReader {
    object: Arc<PinnedObject>,
    pieces: Mutex<Pieces>,
}

struct Piece {
    range: Range<u64>,
    /// This is `None` for the piece that came when the object was opened.
    fetch: Option<Background<io::Result<Vec<u8>>>>,
    bytes: OnceLock<Result<Vec<u8>, Fault>>,
}

impl Piece {
    fn begin_to_fetch(object: &Arc<PinnedObject>, range: Range<u64>) -> Self {
        let (object, wanted) = (object.clone(), range.clone());
        let fetch = Background::start(move || {
            object.control.wait_for_bandwidth(wanted.end - wanted.start);
            object.fetch(wanted)
        });
        Self { range, fetch: Some(fetch), bytes: OnceLock::new() }
    }

    fn length(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn wait(&self, control: &Control) -> &Result<Vec<u8>, Fault> {
        self.bytes.get_or_init(|| match &self.fetch {
            Some(fetch) => fetch.wait(control)?.map_err(Fault::of_storage),
            None => Ok(Vec::new()),
        })
    }
}

/// A piece stays at least until so many more of its bytes have been read.
#[derive(Default)]
struct Unread {
    bytes: u64,
    _memory: Option<Share>,
}

#[derive(Default)]
struct Pieces {
    by_start: BTreeMap<u64, Arc<Piece>>,
    /// The pieces that are still awaited, by their starts.
    unread: BTreeMap<u64, Unread>,
    /// The start of each other piece, by its length and then by its age.
    kept: BTreeMap<(u64, usize), u64>,
    kept_bytes: u64,
    times_kept: usize,
}

impl Pieces {
    fn holding(&self, offset: u64) -> Option<&Arc<Piece>> {
        let (_, piece) = self.by_start.range(..=offset).next_back()?;
        piece.range.contains(&offset).then_some(piece)
    }

    /// Cuts a range to the gap between pieces in which `offset` lies.
    fn gap_around(&self, offset: u64, within: Range<u64>) -> Range<u64> {
        let before = self.by_start.range(..offset).next_back().map(|(_, piece)| piece.range.end);
        let after = self.by_start.range(offset..).next().map(|(&start, _)| start);
        within.start.max(before.unwrap_or(0))..within.end.min(after.unwrap_or(u64::MAX))
    }

    fn add(&mut self, piece: Piece, unread: Unread) -> Arc<Piece> {
        let piece = Arc::new(piece);
        self.unread.insert(piece.range.start, unread);
        self.by_start.insert(piece.range.start, piece.clone());
        piece
    }

    fn note_read(&mut self, piece: &Piece, length: u64) {
        let start = piece.range.start;
        let Some(unread) = self.unread.get_mut(&start) else { return };
        unread.bytes = unread.bytes.saturating_sub(length);
        if unread.bytes > 0 {
            return;
        }
        self.unread.remove(&start);
        self.times_kept += 1;
        self.kept.insert((piece.length(), usize::MAX - self.times_kept), start);
        self.kept_bytes += piece.length();
        while self.kept_bytes > KEPT_BYTES
            && let Some(((length, _), start)) = self.kept.pop_last()
        {
            self.kept_bytes -= length;
            self.by_start.remove(&start);
        }
    }

    /// Forgets a piece that could not be fetched, so that a later read asks for it again.
    fn forget(&mut self, piece: &Arc<Piece>) {
        let start = piece.range.start;
        if self.holding(start).is_some_and(|held| Arc::ptr_eq(held, piece)) {
            self.by_start.remove(&start);
            self.unread.remove(&start);
        }
    }
}

/// How many bytes may be fetched before they are read.
fn distance_ahead(control: &Control) -> u64 {
    control.bytes_allowed_in(TIME_AHEAD).clamp(SMALLEST_PIECE, DISTANCE_AHEAD)
}

/// How many bytes the request that opens an object asks for.
pub fn start_length(extent: Extent, control: &Control) -> u64 {
    match extent {
        Extent::Parts => SMALLEST_PIECE,
        Extent::Whole => {
            (control.bytes_allowed_in(TIME_AHEAD) / OBJECTS_AT_ONCE).clamp(SMALLEST_PIECE, FIRST_PIECE)
        }
    }
}

pub fn share_for_fetching(limit: &'static MemoryLimit, length: u64) -> Option<Share> {
    limit.try_take(length.max(LEAST_SHARE))
}

pub type Opening = Background<io::Result<ObjectReader>>;

impl ObjectReader {
    pub fn open(key: ObjectKey, extent: Extent, control: &Control) -> io::Result<Self> {
        Self::begin_to_open(key, extent, control).wait(control)?
    }

    pub fn begin_to_open(key: ObjectKey, extent: Extent, control: &Control) -> Opening {
        let control = control.clone();
        Background::start(move || Self::open_on_this_thread(key, extent, &control))
    }

    fn open_on_this_thread(key: ObjectKey, extent: Extent, control: &Control) -> io::Result<Self> {
        let (object, start) = PinnedObject::open(key, start_length(extent, control), control)?;
        let mut pieces = Pieces::default();
        let length = start.len() as u64;
        control.wait_for_bandwidth(length);
        if length > 0 {
            let piece = Piece { range: 0..length, fetch: None, bytes: Ok(start).into() };
            pieces.add(piece, Unread { bytes: length, _memory: None });
        }
        Ok(Self { object: Arc::new(object), pieces: Mutex::new(pieces) })
    }

    pub fn size(&self) -> u64 {
        self.object.facts.size
    }

    /// Returns the piece that holds the first of the wanted bytes, and fetches a new one if there is none.
    fn piece_for(&self, wanted: Range<u64>) -> Arc<Piece> {
        let mut pieces = self.pieces.lock();
        if let Some(piece) = pieces.holding(wanted.start) {
            return piece.clone();
        }
        let size = self.object.facts.size;
        let tail = size.saturating_sub(TAIL_BYTES)..size;
        let widened = if tail.contains(&wanted.start) {
            tail
        } else {
            wanted.start..wanted.end.max(wanted.start + SMALLEST_PIECE).min(size)
        };
        let range = pieces.gap_around(wanted.start, widened);
        pieces.add(Piece::begin_to_fetch(&self.object, range), Unread::default())
    }
}

impl OpenFile for ObjectReader {
    fn status(&self) -> io::Result<Status> {
        Ok(self.object.facts.status(&self.object.key))
    }

    fn read_exact_at(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        let end = offset.saturating_add(buffer.len() as u64);
        if end > self.object.facts.size && !buffer.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        while offset < end {
            let piece = self.piece_for(offset..end);
            let bytes = match piece.wait(&self.object.control) {
                Ok(bytes) => &bytes[(offset - piece.range.start) as usize..],
                Err(fault) => {
                    self.pieces.lock().forget(&piece);
                    return Err(fault.clone().into());
                }
            };
            let length = bytes.len().min(buffer.len());
            let (filled, rest) = buffer.split_at_mut(length);
            filled.copy_from_slice(&bytes[..length]);
            self.pieces.lock().note_read(&piece, length as u64);
            buffer = rest;
            offset += length as u64;
        }
        Ok(())
    }

    fn read_ahead(&self, range: Range<u64>) {
        let distance = distance_ahead(&self.object.control);
        let end = range.end.min(self.object.facts.size);
        let mut pieces = self.pieces.lock();
        let mut offset = range.start;
        while offset < end.min(range.start.saturating_add(distance)) {
            if let Some(piece) = pieces.holding(offset) {
                offset = piece.range.end;
                continue;
            }
            let range = pieces.gap_around(offset, offset..end.min(offset + PIECE_AHEAD.min(distance)));
            let length = range.end - range.start;
            let Some(memory) = share_for_fetching(&MEMORY_AHEAD, length) else { return };
            offset = range.end;
            let unread = Unread { bytes: length, _memory: Some(memory) };
            pieces.add(Piece::begin_to_fetch(&self.object, range), unread);
        }
    }

    fn is_known_to_be_current(&self) -> bool {
        self.object.time_since_confirmed() < TIME_CONFIRMED
    }
}

impl Drop for ObjectReader {
    fn drop(&mut self) {
        self.object.close();
    }
}
