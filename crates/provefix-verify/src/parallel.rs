use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Error;

/// Maps `items` on `jobs` threads, up to and including the first result that `settles` the matter.
/// The answer is the one that a plain loop would give.
pub fn map_until<T: Sync, R: Send>(
    jobs: usize,
    items: &[T],
    work: impl Fn(&T) -> Result<R, Error> + Sync,
    settles: impl Fn(&R) -> bool + Sync,
) -> Result<Vec<R>, Error> {
    let (next, end) = (AtomicUsize::new(0), AtomicUsize::new(items.len()));
    let worker = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            if index >= end.load(Ordering::Relaxed) {
                return done;
            }
            let result = work(&items[index]);
            if result.as_ref().map_or(true, &settles) {
                end.fetch_min(index + 1, Ordering::Relaxed);
            }
            done.push((index, result));
        }
    };
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..jobs.min(items.len())).map(|_| scope.spawn(worker)).collect();
        worker().into_iter().chain(others.into_iter().flat_map(join)).collect::<Vec<_>>()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().take(end.into_inner()).map(|(_, result)| result).collect()
}

pub fn map<T: Sync, R: Send>(
    jobs: usize,
    items: &[T],
    work: impl Fn(&T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    map_until(jobs, items, work, |_| false)
}

pub fn both<A: Send, B>(
    first: impl FnOnce() -> Result<A, Error> + Send,
    second: impl FnOnce() -> Result<B, Error>,
) -> Result<(A, B), Error> {
    std::thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        Ok((join(first)?, second?))
    })
}

pub fn join<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// The first of each list, then the second of each, and so on: a cut anywhere leaves a fair sample.
pub fn interleave<T>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<T> {
    let mut ranked: Vec<(usize, T)> = lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}

/// Puts one item of each kind first, and keeps the order otherwise.
pub fn spread<T, K: PartialEq>(items: impl IntoIterator<Item = T>, kind: impl Fn(&T) -> K) -> Vec<T> {
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let key = kind(&item);
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, group)) => group.push(item),
            None => groups.push((key, vec![item])),
        }
    }
    interleave(groups.into_iter().map(|(_, group)| group))
}
