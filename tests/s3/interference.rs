//! Ways to come between a command that writes and its store, at an exact moment.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
};

use parking_lot::Mutex;

use crate::{
    common::*,
    relay::{Message, Relay},
    server::{Server, scratch_at},
};

impl Message {
    /// Whether the request has this method, and this text in its path or its query.
    pub fn is(&self, method: &str, text: &str) -> bool {
        self.first_line.starts_with(method) && self.first_line.contains(text)
    }

    fn writes(&self) -> bool {
        !self.is("GET", "") && !self.is("HEAD", "")
    }
}

impl Scratch {
    /// Starts a command that reaches its store through the relay.
    pub fn start_through(&self, relay: &Relay, words: &str) -> Running {
        let mut command = self.command(FONDS);
        command
            .envs(scratch_at(relay.port).environment.clone())
            .args(words.split(' '))
            .args(["--format", "json"]);
        Running::new(&mut command)
    }

    /// Kills a command once the store has carried out so many of its writes. Returns false if it has ended before.
    pub fn kill_after(&self, server: &Server, writes: usize, words: &str) -> bool {
        let done = Arc::new(Mutex::new(0));
        let counted = done.clone();
        let relay = Relay::to(server, move |request, upstream| {
            let mut done = counted.lock();
            let response = if *done < writes { upstream.ask(&request) } else { None };
            *done += usize::from(request.writes());
            response.filter(|_| *done < writes)
        });
        let mut running = self.start_through(&relay, words);
        wait_until(|| running.has_ended() || *done.lock() >= writes);
        *done.lock() >= writes
    }

    /// Runs a command, and holds back the first request that is picked until `meanwhile` has returned.
    pub fn pause_at(
        &self,
        server: &Server,
        words: &str,
        picks: impl Fn(&Message) -> bool + Send + Sync + 'static,
        meanwhile: impl FnOnce(),
    ) -> Ran {
        let flags = Arc::new([AtomicBool::new(false), AtomicBool::new(false)]);
        let shared = flags.clone();
        let relay = Relay::to(server, move |request, upstream| {
            let [is_held, may_go_on] = &*shared;
            if picks(&request) && !is_held.swap(true, SeqCst) {
                wait_until(|| may_go_on.load(SeqCst));
            }
            upstream.ask(&request)
        });
        let [is_held, may_go_on] = &*flags;
        let mut running = self.start_through(&relay, words);
        wait_until(|| running.has_ended() || is_held.load(SeqCst));
        assert!(is_held.load(SeqCst), "the request never came: {}", running.finish().stdout);
        meanwhile();
        may_go_on.store(true, SeqCst);
        running.finish()
    }
}

impl Relay {
    /// Throttles some requests, and loses the answers to others after they have been carried out.
    pub fn unreliable(server: &Server) -> Self {
        let requests = AtomicUsize::new(0);
        Self::to(server, move |request, upstream| match requests.fetch_add(1, SeqCst) % 13 {
            3 => Some(Message::error(503, "SlowDown")),
            8 => upstream.ask(&request).and(None),
            _ => upstream.ask(&request),
        })
    }

    /// Denies the requests that are picked.
    pub fn denying(server: &Server, picks: impl Fn(&Message) -> bool + Send + Sync + 'static) -> Self {
        Self::to(server, move |request, upstream| {
            if picks(&request) { Some(Message::error(403, "AccessDenied")) } else { upstream.ask(&request) }
        })
    }
}

impl Server {
    /// The keys that start with a prefix, without it.
    pub fn keys_in(&self, prefix: &str) -> Vec<String> {
        self.keys().iter().filter_map(|key| key.strip_prefix(prefix)).map(String::from).collect()
    }

    /// The content of each object in a quarantine whose key ends so.
    pub fn quarantined(&self, ending: &str) -> Vec<Vec<u8>> {
        let keys = self.keys().into_iter().filter(|key| key.contains("quarantine/") && key.ends_with(ending));
        keys.map(|key| self.get(&key)).collect()
    }
}
