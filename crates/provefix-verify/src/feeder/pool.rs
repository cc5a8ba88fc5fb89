//! The inputs that do not depend on the patch, and what each tree makes of them.

use super::{Feeder, Screened, Side, edge, vary};
use crate::Error;
use crate::parallel::interleave;

const MOST_NEIGHBOURS: usize = 500;
const MOST_NEAR_MISSES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The reproducer itself. It comes first.
    Attack,
    /// The reproducer with one edit.
    Neighbour,
    /// A text that a test of the suite holds, or that text with another everyday number in it.
    Everyday,
    Seed,
}

pub struct Pool {
    pub kinds: Vec<Kind>,
    pub inputs: Vec<Vec<u8>>,
    pub on_base: Screened,
    pub on_patch: Screened,
}

impl Pool {
    pub fn new(feeder: &Feeder<'_>) -> Result<Self, Error> {
        let samples = feeder.harness.samples();
        // A test's text is an input of the harness only if the harness takes texts.
        let takes_text = feeder.attack.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
        let (written, seeds): (Vec<_>, Vec<_>) =
            samples.into_iter().partition(|sample| sample.is_written && takes_text);
        let near_misses = interleave(written.iter().map(|sample| vary::everyday_numbers(&sample.data)));
        let everyday = written.into_iter().map(|sample| sample.data).chain(near_misses).take(MOST_NEAR_MISSES);
        let all = interleave([
            vec![(Kind::Attack, feeder.attack.clone())],
            edge::edges(feeder)?.into_iter().map(|data| (Kind::Neighbour, data)).collect(),
            vary::neighbours(&feeder.attack)
                .into_iter()
                .take(MOST_NEIGHBOURS)
                .map(|data| (Kind::Neighbour, data))
                .collect(),
            everyday.map(|data| (Kind::Everyday, data)).collect(),
            seeds.into_iter().map(|sample| (Kind::Seed, sample.data)).collect(),
        ]);
        let (kinds, inputs): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        let screen = |side| feeder.screen(side, &inputs, inputs.len());
        let (on_base, on_patch) = crate::parallel::both(|| screen(Side::Base), || screen(Side::Patch))?;
        Ok(Self { kinds, inputs, on_base, on_patch })
    }

    /// The places of the inputs that fail on the base.
    pub fn hostile(&self) -> impl Iterator<Item = usize> {
        self.on_base.responses.iter().enumerate().filter(|(_, own)| own.fault.is_some()).map(|(index, _)| index)
    }
}
