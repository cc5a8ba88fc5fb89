//! A cap that holds while calls run side by side: each sets aside the most that it could cost.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Amounts are millionths of a dollar.
#[derive(Default)]
pub struct Budget {
    cap: Option<u64>,
    account: Mutex<Account>,
    settled: Condvar,
}

#[derive(Default)]
struct Account {
    spent: u64,
    set_aside: u64,
}

/// Charged in full when it is dropped, unless the real cost became known.
pub struct Reservation<'a> {
    budget: &'a Budget,
    most: u64,
    pub cost: u64,
}

impl Budget {
    pub fn new(cap: Option<u64>) -> Self {
        Self { cap, ..Self::default() }
    }

    /// Waits for the calls under way if they stand in the way. `None` if what is left does not cover `most`.
    pub fn reserve(&self, most: u64) -> Option<Reservation<'_>> {
        let fits = |used: u64| self.cap.is_none_or(|cap| used.saturating_add(most) <= cap);
        let must_wait = |own: &mut Account| fits(own.spent) && !fits(own.spent.saturating_add(own.set_aside));
        let mut account = self.settled.wait_while(self.account(), must_wait).unwrap_or_else(PoisonError::into_inner);
        fits(account.spent).then(|| {
            account.set_aside = account.set_aside.saturating_add(most);
            Reservation { budget: self, most, cost: most }
        })
    }

    /// For what was paid before a run stopped.
    pub fn charge(&self, cost: u64) {
        drop(Reservation { budget: self, most: 0, cost });
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut account = self.budget.account();
        account.set_aside = account.set_aside.saturating_sub(self.most);
        account.spent = account.spent.saturating_add(self.cost);
        self.budget.settled.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Budget;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn calls_side_by_side_stay_under_the_cap_and_none_is_refused_in_vain(
            cap in 0..400u64,
            calls in vec((0..100u64, 0..50u64), 1..8),
        ) {
            let budget = &Budget::new(Some(cap));
            let call = |(cost, spare): (u64, u64)| {
                let Some(mut reservation) = budget.reserve(cost + spare) else { return Some(cost + spare) };
                std::thread::yield_now();
                reservation.cost = cost;
                None
            };
            let refused: Vec<u64> = std::thread::scope(|scope| {
                let threads: Vec<_> = calls.iter().map(|own| scope.spawn(move || call(*own))).collect();
                threads.into_iter().filter_map(|thread| thread.join().unwrap()).collect()
            });
            let spent = budget.account().spent;
            prop_assert!(spent <= cap && refused.iter().all(|most| spent + most > cap));
        }
    }
}
