//! A [`PinnedObject`] fetches ranges of one version of an object. Each request asks for that version, and each
//! answer is checked too, because some stores ignore the condition. So bytes of two versions are never mixed.

use std::{
    io,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rusty_s3::Method;

use super::{
    client::Client,
    facts::ObjectFacts,
    failure::{Failure, no_such_object},
    key::ObjectKey,
    listing,
    request::{Answer, Request, not_from_s3},
};
use crate::{model::Fault, threads::Control};

const ACTION: &str = "s3:GetObject";
/// A fetch looks whether it is still wanted after each so many bytes.
const STEP_BYTES: u64 = 256 << 10;

pub struct PinnedObject {
    client: &'static Client,
    pub key: ObjectKey,
    pub facts: ObjectFacts,
    pub control: Control,
    /// The ETag as the store wrote it, if it can serve as a condition.
    etag: Option<String>,
    /// The store last answered with this version at this time.
    confirmed_at: Mutex<Instant>,
    is_closed: AtomicBool,
}

/// Which bytes of an object an answer holds.
struct AnsweredRange {
    start: u64,
    object_size: u64,
}

impl AnsweredRange {
    /// Some stores send a range with the status 200, so only the header can tell it from the whole object.
    fn of(answer: &Answer) -> Option<Self> {
        let Some(content_range) = answer.header("content-range") else {
            return Some(Self { start: 0, object_size: answer.header("content-length")?.parse().ok()? });
        };
        // The header is like `bytes 0-99/1000`.
        let (range, object_size) = content_range.strip_prefix("bytes ")?.split_once('/')?;
        let (start, _last) = range.split_once('-')?;
        Some(Self { start: start.parse().ok()?, object_size: object_size.parse().ok()? })
    }
}

fn request_for(key: &ObjectKey, range: Range<u64>) -> Request<'_> {
    Request::new(ACTION, Method::Get, key)
        .with_header("range", format!("bytes={}-{}", range.start, range.end - 1))
}

impl PinnedObject {
    /// Pins the present version. The same request brings up to `length` bytes from the start, which are returned.
    pub fn open(key: ObjectKey, length: u64, control: &Control) -> io::Result<(Self, Vec<u8>)> {
        let client = Client::shared()?;
        let opened = client.call(&request_for(&key, 0..length), control, |answer| {
            let range =
                AnsweredRange::of(&answer).filter(|range| range.start == 0).ok_or_else(not_from_s3)?;
            Ok((ObjectFacts::of_headers(&answer, range.object_size), Some(answer)))
        });
        let (facts, answer) = match opened {
            Ok(opened) => opened,
            // An empty object has no range to give.
            Err(failure) if failure.has_status(416) => {
                (listing::head(&key)?.ok_or_else(no_such_object)?, None)
            }
            Err(failure) => return Err(client.explain(failure, ACTION)),
        };
        let etag = answer.as_ref().and_then(|answer| answer.header("etag"));
        let object = Self {
            client,
            key,
            facts,
            control: control.clone(),
            etag: etag.filter(|etag| !etag.starts_with("W/") && *etag != "\"\"").map(String::from),
            confirmed_at: Mutex::new(Instant::now()),
            is_closed: AtomicBool::new(false),
        };
        let mut start = Vec::new();
        if let Some(answer) = answer {
            // Whatever has not arrived is fetched when it is read, with all the attempts that any read has.
            let _ = object.receive(answer, &mut start, length.min(facts.size));
        }
        Ok((object, start))
    }

    /// Fetches a range that lies in the object. After a body that breaks off, only the rest is asked for.
    pub fn fetch(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let length = range.end - range.start;
        while (bytes.len() as u64) < length {
            let fetched = self.client.with_retries(&self.control, || {
                let length_before = bytes.len();
                let answer = self.ask_for(range.start + length_before as u64..range.end)?;
                match self.receive(answer, &mut bytes, length) {
                    // An attempt that has brought some bytes does not count as a failed one.
                    Err(failure) if failure.may_pass() && bytes.len() > length_before => Ok(()),
                    result => result,
                }
            });
            fetched.map_err(|failure| self.client.explain(failure, ACTION))?;
        }
        Ok(bytes)
    }

    fn ask_for(&self, range: Range<u64>) -> Result<Answer, Failure> {
        self.check_wanted()?;
        let mut request = request_for(&self.key, range.clone());
        if let Some(etag) = &self.etag {
            request = request.with_header("if-match", etag);
        }
        let answer = match self.client.send(&request) {
            Err(failure)
                if failure.has_status(412) || failure.has_status(416) || failure.has_code("NoSuchKey") =>
            {
                return Err(Fault::unstable().into());
            }
            result => result?,
        };
        let answered = AnsweredRange::of(&answer).ok_or_else(not_from_s3)?;
        if ObjectFacts::of_headers(&answer, answered.object_size).version != self.facts.version {
            return Err(Fault::unstable().into());
        }
        if answered.start != range.start {
            return Err(Fault::io("the store does not give the range of bytes that it is asked for").into());
        }
        *self.confirmed_at.lock() = Instant::now();
        Ok(answer)
    }

    /// Adds the body to `bytes` until they have this length.
    fn receive(&self, mut answer: Answer, bytes: &mut Vec<u8>, length: u64) -> Result<(), Failure> {
        bytes.reserve_exact(length as usize - bytes.len());
        while (bytes.len() as u64) < length {
            self.check_wanted()?;
            let step = STEP_BYTES.min(length - bytes.len() as u64);
            if answer.read_into(bytes, step)? < step {
                return Err(Failure::NoAnswer("its answer broke off".into()));
            }
        }
        // The connection is used again only once a read has met the end of the body.
        let _ = answer.read_into(&mut Vec::new(), 1);
        Ok(())
    }

    fn check_wanted(&self) -> Result<(), Fault> {
        if self.is_closed.load(Relaxed) { Err(Fault::cancelled()) } else { self.control.check() }
    }

    /// Ends the fetches that are still under way.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }

    pub fn time_since_confirmed(&self) -> Duration {
        self.confirmed_at.lock().elapsed()
    }
}
