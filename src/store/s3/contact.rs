//! During an outage, a round of attempts for each of a million objects would take days. So the [`Contact`] gives the
//! store up for a while, and requests then fail at once. A store that refuses or throttles is never given up.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::failure::Failure;

/// A store that has answered before is given up after this many rounds of attempts, one after another. A store that
/// never has is given up after one, since the endpoint is probably wrong.
const ROUNDS_OF_PATIENCE: u32 = 3;
const TIME_GIVEN_UP: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Contact(Mutex<State>);

#[derive(Default)]
struct State {
    /// How many more rounds may fail before the one that gives the store up.
    spare_rounds: u32,
    last_round_ended: Option<Instant>,
    given_up_for: Option<Failure>,
}

impl Contact {
    /// Fails while the store is given up.
    pub fn check(&self) -> Result<(), Failure> {
        let state = self.0.lock();
        let is_recent = state.last_round_ended.is_some_and(|ended| ended.elapsed() < TIME_GIVEN_UP);
        state.given_up_for.clone().filter(|_| is_recent).map_or(Ok(()), Err)
    }

    pub fn note_answer(&self) {
        *self.0.lock() = State { spare_rounds: ROUNDS_OF_PATIENCE - 1, ..State::default() };
    }

    pub fn note_failed_round(&self, began: Instant, failure: &Failure) {
        if !failure.is_outage() {
            return self.note_answer();
        }
        let mut state = self.0.lock();
        // The rounds of several threads at one time count as one.
        if state.last_round_ended.is_some_and(|ended| began < ended) {
            return;
        }
        state.last_round_ended = Some(Instant::now());
        match state.spare_rounds.checked_sub(1) {
            Some(fewer) => state.spare_rounds = fewer,
            None => state.given_up_for = Some(failure.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rounds_that_fail_one_after_another_give_a_store_up() {
        let (contact, silence) = (Contact::default(), Failure::NoAnswer(String::new()));
        let long_ago = Instant::now() - Duration::from_secs(1);
        contact.note_answer();
        for _ in 0..10 {
            contact.note_failed_round(long_ago, &silence);
        }
        contact.note_failed_round(Instant::now(), &silence);
        assert!(contact.check().is_ok());
        contact.note_failed_round(Instant::now(), &silence);
        assert!(contact.check().is_err());
        contact.note_answer();
        assert!(contact.check().is_ok());
    }
}
