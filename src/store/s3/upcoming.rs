//! Opening an object takes a round trip, which is nearly all that a small one costs. So a thread can name the
//! objects that it is going to open, and whenever it opens one of them, the next few are opened beside it.
//!
//! The names are only a forecast. One that is never opened wastes a request, and one that was left out is opened
//! as usual.

use std::{
    cell::RefCell,
    collections::{BTreeMap, VecDeque},
    io,
    ops::Range,
    rc::Rc,
    sync::Arc,
};

use super::{
    key::ObjectKey,
    memory::{MemoryLimit, Share},
    reader::{ObjectReader, Opening, share_for_fetching, start_length},
};
use crate::{
    model::{Map, limits::MIB},
    store::{
        interface::{Extent, OpenFile},
        status::Status,
    },
    threads::Control,
};

/// So many objects are opened ahead of one thread.
const OBJECTS_AHEAD: usize = 32;
/// A search looks at the start of a file several times, so this many stay open.
const OBJECTS_KEPT: usize = 64;

/// When this is used up, an object is opened only once it is needed.
static MEMORY: MemoryLimit = MemoryLimit::new(64 * MIB);

thread_local! {
    static FORECASTS: RefCell<Vec<Rc<RefCell<Upcoming>>>> = const { RefCell::new(Vec::new()) };
}

struct Upcoming {
    keys: Vec<ObjectKey>,
    positions: Map<ObjectKey, usize>,
    extent: Extent,
    control: Control,
    /// The objects that are being opened or are waiting to be asked for, by their positions.
    begun: BTreeMap<usize, (Opening, Share)>,
    /// The last objects that were asked for, if only parts of them are wanted.
    kept: VecDeque<(usize, Arc<ObjectReader>)>,
}

/// The forecast holds for this thread until this is dropped.
pub struct Forecast(Rc<RefCell<Upcoming>>);

impl Forecast {
    pub fn new(keys: Vec<ObjectKey>, extent: Extent, control: &Control) -> Self {
        let positions = keys.iter().cloned().zip(0..).collect();
        let upcoming = Rc::new(RefCell::new(Upcoming {
            keys,
            positions,
            extent,
            control: control.clone(),
            begun: BTreeMap::new(),
            kept: VecDeque::new(),
        }));
        FORECASTS.with_borrow_mut(|all| all.push(upcoming.clone()));
        Self(upcoming)
    }
}

impl Drop for Forecast {
    fn drop(&mut self) {
        FORECASTS.with_borrow_mut(|all| all.retain(|upcoming| !Rc::ptr_eq(upcoming, &self.0)));
    }
}

/// Opens an object, with the help of this thread's newest forecast.
pub fn open(key: ObjectKey, extent: Extent, control: &Control) -> io::Result<Arc<ObjectReader>> {
    if let Some(upcoming) = FORECASTS.with_borrow(|all| all.last().cloned()) {
        let mut upcoming = upcoming.borrow_mut();
        if let Some(&position) = upcoming.positions.get(&key) {
            return upcoming.open(position);
        }
    }
    Ok(Arc::new(ObjectReader::open(key, extent, control)?))
}

impl Upcoming {
    fn open(&mut self, position: usize) -> io::Result<Arc<ObjectReader>> {
        if let Some(reader) = self.kept_at(position) {
            return Ok(reader.clone());
        }
        let opening = match self.begun.remove(&position) {
            Some((opening, _memory)) => opening,
            None => self.begin(position),
        };
        self.begin_those_after(position);
        let reader = Arc::new(opening.wait(&self.control)??);
        if self.extent == Extent::Parts {
            // A large record is read whole, and must not then stay in memory.
            self.kept.retain(|(_, earlier)| earlier.size() <= MIB);
            self.kept.push_front((position, reader.clone()));
            self.kept.truncate(OBJECTS_KEPT);
        }
        Ok(reader)
    }

    fn kept_at(&self, position: usize) -> Option<&Arc<ObjectReader>> {
        self.kept.iter().find(|(own, _)| *own == position).map(|(_, reader)| reader)
    }

    fn begin(&self, position: usize) -> Opening {
        ObjectReader::begin_to_open(self.keys[position].clone(), self.extent, &self.control)
    }

    fn begin_those_after(&mut self, position: usize) {
        // What lies far from here has been skipped.
        self.begun.retain(|other, _| other.abs_diff(position) <= OBJECTS_AHEAD);
        for next in (position + 1..self.keys.len()).take(OBJECTS_AHEAD) {
            if self.begun.contains_key(&next) || self.kept_at(next).is_some() {
                continue;
            }
            let length = start_length(self.extent, &self.control);
            let Some(memory) = share_for_fetching(&MEMORY, length) else { return };
            self.begun.insert(next, (self.begin(next), memory));
        }
    }
}

impl OpenFile for Arc<ObjectReader> {
    fn status(&self) -> io::Result<Status> {
        ObjectReader::status(self)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        ObjectReader::read_exact_at(self, buffer, offset)
    }

    fn read_ahead(&self, range: Range<u64>) {
        ObjectReader::read_ahead(self, range);
    }

    fn is_known_to_be_current(&self) -> bool {
        ObjectReader::is_known_to_be_current(self)
    }
}
