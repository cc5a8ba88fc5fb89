//! The least inputs that still fail on the base, and the greatest that do not. A bound that is off by one shows there.

use super::vary::{self, Ladder};
use super::{Feeder, Side};
use crate::Error;

/// Enough for a number of 32 bits.
const MOST_ROUNDS: usize = 33;

struct Bisection {
    ladder: Ladder,
    passes: u64,
    fails: u64,
}

/// Turns each number, byte and length of the reproducer down, all of them side by side.
pub fn edges(feeder: &Feeder<'_>) -> Result<Vec<Vec<u8>>, Error> {
    let failing = |inputs: Vec<Vec<u8>>| {
        let responses = feeder.screen(Side::Base, &inputs, inputs.len())?.responses;
        Ok::<Vec<bool>, Error>(responses.iter().map(|own| own.fault.is_some()).collect())
    };
    let (attack, ladders) = (&feeder.attack, vary::ladders(&feeder.attack));
    let ends = failing(ladders.iter().flat_map(|own| [0, own.top - 1].map(|rung| own.at(attack, rung))).collect())?;
    // A tag has only one value that fails, and padding has no other.
    let quantities = ladders.into_iter().zip(ends.chunks(2)).filter(|(_, ends)| *ends == [false, true]);
    let mut searches: Vec<Bisection> =
        quantities.map(|(ladder, _)| Bisection { passes: 0, fails: ladder.top - 1, ladder }).collect();
    for _ in 0..MOST_ROUNDS {
        let open: Vec<&mut Bisection> = searches.iter_mut().filter(|own| own.fails - own.passes > 1).collect();
        if open.is_empty() {
            break;
        }
        let middle = |own: &Bisection| own.passes.midpoint(own.fails);
        let results = failing(open.iter().map(|own| own.ladder.at(attack, middle(own))).collect())?;
        for (own, fails) in open.into_iter().zip(results) {
            let rung = middle(own);
            *if fails { &mut own.fails } else { &mut own.passes } = rung;
        }
    }
    Ok(searches.iter().flat_map(|own| [own.fails, own.passes].map(|rung| own.ladder.at(attack, rung))).collect())
}
