//! What provefix knows about each weakness class, and the ways it derives new inputs from known ones.

mod archive;
mod class;
mod effect;
mod marks;
mod markup;
mod near_miss;
mod probe;
mod respell;
mod shape;

pub use archive::ArchiveKind;
pub use class::Class;
pub use effect::{Effect, Trace};
pub use marks::Marks;
pub use near_miss::{Legitimacy, NearMiss, near_misses};
pub use probe::Probe;
pub use respell::{Material, respellings, with_words_of};
