//! One test program, as each further one costs a link.

#[cfg(test)]
mod apply_to;
#[cfg(test)]
mod check;
#[cfg(test)]
mod fixtures;
#[cfg(test)]
mod patch_forms;
#[cfg(test)]
mod patch_refusals;
#[cfg(test)]
mod report;
#[cfg(test)]
mod round_trip;
#[cfg(test)]
mod run_store;
#[cfg(test)]
mod trees;
