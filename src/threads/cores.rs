//! One budget of cores serves every level of a job, and `--jobs` sets its size. A thread that works holds
//! a [`Core`]. Packages come first, because they wait for a core. The work inside a package takes only a
//! core that is spare, which means that nobody is waiting for it.

use std::{
    slice,
    sync::Arc,
    thread::{self, Scope, ScopedJoinHandle},
};

use parking_lot::{Condvar, Mutex};

/// Clones refer to the same budget.
#[derive(Clone)]
pub struct Cores(Arc<CoreBudget>);

struct CoreBudget {
    total: usize,
    demand: Mutex<Demand>,
    core_freed: Condvar,
}

/// The numbers of threads that hold a core, and that wait for a core.
#[derive(Default)]
struct Demand {
    busy: usize,
    waiting: usize,
}

/// The right to keep one thread busy. Dropping it gives the core back.
pub struct Core(Cores);

impl Drop for Core {
    fn drop(&mut self) {
        self.0.release();
    }
}

impl Cores {
    /// The budget has at least one core.
    pub fn new(total: usize) -> Self {
        Self(Arc::new(CoreBudget {
            total: total.max(1),
            demand: Mutex::default(),
            core_freed: Condvar::new(),
        }))
    }

    pub fn total(&self) -> usize {
        self.0.total
    }

    /// Waits until a core is free, and takes it.
    pub fn acquire(&self) -> Core {
        self.wait_for_core();
        Core(self.clone())
    }

    /// Takes a core if there is a free core that nobody is waiting for.
    pub fn spare(&self) -> Option<Core> {
        let mut demand = self.0.demand.lock();
        if demand.busy + demand.waiting >= self.0.total {
            return None;
        }
        demand.busy += 1;
        Some(Core(self.clone()))
    }

    /// Whether a thread is waiting for a core, so that a helper should give its core back.
    pub fn are_wanted(&self) -> bool {
        self.0.demand.lock().waiting > 0
    }

    /// Lets others use the caller's core while the caller waits for the disk or for its helpers.
    pub fn lend<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.release();
        let result = wait();
        self.wait_for_core();
        result
    }

    fn wait_for_core(&self) {
        let mut demand = self.0.demand.lock();
        demand.waiting += 1;
        while demand.busy >= self.0.total {
            self.0.core_freed.wait(&mut demand);
        }
        demand.waiting -= 1;
        demand.busy += 1;
    }

    fn release(&self) {
        let mut demand = self.0.demand.lock();
        demand.busy = demand.busy.saturating_sub(1);
        self.0.core_freed.notify_one();
    }

    /// Runs `work` on every unit, on this thread and on each core that is or becomes spare.
    ///
    /// Each thread gets a state of its own from `new_state`, and all the states are returned, this
    /// thread's first. After an error no further unit is begun.
    ///
    /// On two cores, a package takes 70 to 90% longer without this, and about 20% longer with rayon's
    /// `par_iter` in its place.
    pub fn share<U: Sync, S: Send, E: Send>(
        &self,
        units: &[U],
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &U) -> Result<(), E> + Sync,
    ) -> Result<Vec<S>, E> {
        self.share_as(Caller::HoldsCore, units, new_state, work)
    }

    /// Like [`Self::share`], for a thread that may hold no core of this budget. It never waits for one, so the
    /// work may call this again.
    pub fn share_from_outside<U: Sync, S: Send, E: Send>(
        &self,
        units: &[U],
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &U) -> Result<(), E> + Sync,
    ) -> Result<Vec<S>, E> {
        self.share_as(Caller::Outside, units, new_state, work)
    }

    fn share_as<U: Sync, S: Send, E: Send>(
        &self,
        caller: Caller,
        units: &[U],
        new_state: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, &U) -> Result<(), E> + Sync,
    ) -> Result<Vec<S>, E> {
        let queue = UnitQueue::new(units);
        let help = || queue.work_through(new_state(), &work);
        thread::scope(|scope| {
            let mut helpers = Vec::new();
            // A core may become spare at any time, so this thread looks for one before each of its units.
            let own_result = queue.work_through(new_state(), |state, unit| {
                while helpers.len() < queue.remaining() {
                    let Some(helper) = self.spawn_on_spare_core(scope, help) else { break };
                    helpers.push(helper);
                }
                work(state, unit)
            });

            let helper_results = self.join_all(caller, helpers);
            let mut states = vec![own_result?];
            for result in helper_results {
                match result {
                    Ok(state) => states.push(state?),
                    Err(panic) => std::panic::resume_unwind(panic),
                }
            }
            Ok(states)
        })
    }

    /// Returns `None` if no core is spare, or if the system gives no more threads.
    fn spawn_on_spare_core<'scope, T: Send + 'scope>(
        &self,
        scope: &'scope Scope<'scope, '_>,
        run: impl FnOnce() -> T + Send + 'scope,
    ) -> Option<ScopedJoinHandle<'scope, T>> {
        let core = self.spare()?;
        let spawned = thread::Builder::new().spawn_scoped(scope, move || {
            let _held_until_the_end = core;
            run()
        });
        spawned.ok()
    }

    fn join_all<T>(&self, caller: Caller, helpers: Vec<ScopedJoinHandle<T>>) -> Vec<thread::Result<T>> {
        // With nothing to wait for, the caller keeps its core.
        let lends = caller == Caller::HoldsCore && !helpers.is_empty();
        let join = || helpers.into_iter().map(ScopedJoinHandle::join).collect();
        if lends { self.lend(join) } else { join() }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Caller {
    HoldsCore,
    Outside,
}

/// The units of work that no thread has taken yet.
struct UnitQueue<'a, U>(Mutex<slice::Iter<'a, U>>);

impl<'a, U> UnitQueue<'a, U> {
    fn new(units: &'a [U]) -> Self {
        Self(Mutex::new(units.iter()))
    }

    fn remaining(&self) -> usize {
        self.0.lock().len()
    }

    fn take(&self) -> Option<&'a U> {
        self.0.lock().next()
    }

    fn clear(&self) {
        *self.0.lock() = slice::Iter::default();
    }

    /// Works on units until none is left. An error clears the queue, which stops the other threads too.
    fn work_through<S, E>(
        &self,
        mut state: S,
        mut work: impl FnMut(&mut S, &U) -> Result<(), E>,
    ) -> Result<S, E> {
        while let Some(unit) = self.take() {
            if let Err(error) = work(&mut state, unit) {
                self.clear();
                return Err(error);
            }
        }
        Ok(state)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_unit_is_done_once_with_any_number_of_cores() {
        let units: Vec<usize> = (0..100).collect();
        for total in [1, 2, 5] {
            let cores = Cores::new(total);
            let _own = cores.acquire();
            let states = cores.share(&units, Vec::new, |done, &unit| {
                done.push(unit);
                Ok::<(), ()>(())
            });
            let mut done = states.unwrap().concat();
            done.sort_unstable();
            assert_eq!(done, units, "{total} cores");

            let failed = cores.share(&units, || (), |(), &unit| if unit == 50 { Err(unit) } else { Ok(()) });
            assert_eq!(failed, Err(50), "{total} cores");
        }
    }
}
