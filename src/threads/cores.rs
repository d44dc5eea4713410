//! One budget of threads for all levels: packages first, then the work inside a package.

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

#[derive(Clone)]
pub struct Cores(Arc<Budget>);

struct Budget {
    total: usize,
    state: Mutex<State>,
    freed: Condvar,
}

struct State {
    busy: usize,
    waiting: usize,
}

/// The right to keep one thread busy.
pub struct Core(Cores);

impl Cores {
    pub fn new(total: usize) -> Self {
        let state = Mutex::new(State { busy: 0, waiting: 0 });
        Self(Arc::new(Budget { total: total.max(1), state, freed: Condvar::new() }))
    }

    pub fn total(&self) -> usize {
        self.0.total
    }

    pub fn acquire(&self) -> Core {
        self.wait_for_one();
        Core(self.clone())
    }

    /// A core that nobody is waiting for.
    pub fn spare(&self) -> Option<Core> {
        let mut state = self.0.state.lock();
        (state.busy + state.waiting < self.0.total).then(|| {
            state.busy += 1;
            Core(self.clone())
        })
    }

    /// Whether a helper should give its core back.
    pub fn are_wanted(&self) -> bool {
        self.0.state.lock().waiting > 0
    }

    /// Lets others use the caller's core while it waits for the disk or for its helpers.
    pub fn lend<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.release();
        let result = wait();
        self.wait_for_one();
        result
    }

    fn wait_for_one(&self) {
        let mut state = self.0.state.lock();
        state.waiting += 1;
        self.0.freed.wait_while(&mut state, |state| state.busy >= self.0.total);
        state.waiting -= 1;
        state.busy += 1;
    }

    fn release(&self) {
        let mut state = self.0.state.lock();
        state.busy = state.busy.saturating_sub(1);
        self.0.freed.notify_one();
    }

    /// Runs `work` on every unit, on this thread and on each core that is or becomes spare.
    /// Each thread gets a state of its own from `start`, and all are returned.
    pub fn share<U: Sync, S: Send, E: Send>(
        &self,
        units: &[U],
        start: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &U) -> Result<(), E> + Sync,
    ) -> Result<Vec<S>, E> {
        let queue = Mutex::new(units.iter());
        let next = || queue.lock().next();
        let run = |before_each: &mut dyn FnMut()| {
            let mut state = start();
            while let Some(unit) = next() {
                before_each();
                work(&mut state, unit).inspect_err(|_| *queue.lock() = [].iter())?;
            }
            Ok(state)
        };
        std::thread::scope(|scope| {
            let mut helpers = Vec::new();
            let own = run(&mut || {
                while helpers.len() < queue.lock().len()
                    && let Some(core) = self.spare()
                {
                    let helper = std::thread::Builder::new().spawn_scoped(scope, || {
                        let _core = core;
                        run(&mut || ())
                    });
                    match helper {
                        Ok(helper) => helpers.push(helper),
                        Err(_) => break,
                    }
                }
            });
            if helpers.is_empty() {
                return Ok(vec![own?]);
            }
            let joined: Vec<_> = self.lend(|| helpers.into_iter().map(|helper| helper.join()).collect());
            let results = joined
                .into_iter()
                .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            std::iter::once(own).chain(results).collect()
        })
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.0.release();
    }
}
