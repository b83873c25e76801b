//! Independent pieces of work on every core. Each is computed as it would be alone, so the bits do not depend on the cores.

use crate::error::Result;
use std::cell::Cell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

/// Counts work as it is done, and ends the job by returning an error.
pub type Tick<'a> = &'a mut dyn FnMut() -> Result<()>;

/// The piece of work with this index.
type Work<'a, T> = &'a (dyn Fn(usize, Tick) -> Result<T> + Sync);

/// Wasm has one thread. The package spreads the same pieces over workers.
#[cfg(target_arch = "wasm32")]
pub fn map<T>(count: usize, work: Work<T>, tick: Tick) -> Result<Vec<T>> {
    (0..count).map(|at| work(at, tick)).collect()
}

/// The results in order, or the first error in that order. The calling thread works too, and passes on the ticks of
/// rayon's threads with its own. So `tick` need not be `Send`, and the caller may itself be one of those threads.
#[cfg(not(target_arch = "wasm32"))]
pub fn map<T: Send + Sync>(count: usize, work: Work<T>, tick: Tick) -> Result<Vec<T>> {
    use std::sync::OnceLock;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    let results: Vec<OnceLock<Result<T>>> = (0..count).map(|_| OnceLock::new()).collect();
    let (next, unheard, stop) = (AtomicUsize::new(0), AtomicUsize::new(0), OnceLock::new());
    let check = || stop.get().cloned().map_or(Ok(()), Err);
    let drain = |tick: Tick| {
        while let at = next.fetch_add(1, Relaxed)
            && at < count
        {
            if results[at].get_or_init(|| work(at, tick)).is_err() {
                next.store(count, Relaxed);
            }
        }
    };
    let mut pass_on = |own: usize| {
        check()?;
        let outcome = (0..own + unheard.swap(0, Relaxed)).try_for_each(|_| tick());
        outcome.map_err(|error| stop.get_or_init(|| error).clone())
    };
    rayon::in_place_scope(|scope| {
        for _ in 1..rayon::current_num_threads().min(count) {
            scope.spawn(|_| {
                drain(&mut || {
                    unheard.fetch_add(1, Relaxed);
                    check()
                })
            });
        }
        drain(&mut || pass_on(1));
    });
    pass_on(0)?;
    results.into_iter().map_while(OnceLock::into_inner).collect()
}

/// Where a job waits for work that other workers do. A wasm module cannot block, so the job is a future: it leaves its
/// request here and returns to JavaScript, which polls it again once the answers are here.
#[derive(Default)]
pub struct Desk {
    pub request: Cell<Vec<Vec<u8>>>,
    pub answers: Cell<Vec<Vec<u8>>>,
}

impl Desk {
    pub async fn ask(&self, request: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        self.request.set(request);
        let answers = || Some(self.answers.take()).filter(|answers| !answers.is_empty());
        std::future::poll_fn(|_| answers().map_or(Poll::Pending, Poll::Ready)).await
    }
}

/// Runs a job until it ends or waits at its [`Desk`].
pub fn resume<T>(job: Pin<&mut (impl Future<Output = T> + ?Sized)>) -> Option<T> {
    match job.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => Some(outcome),
        Poll::Pending => None,
    }
}

/// Runs a job that was given no [`Desk`].
pub fn at_once<T>(job: impl Future<Output = T>) -> T {
    resume(pin!(job)).expect("with no desk there is nothing to wait for")
}
