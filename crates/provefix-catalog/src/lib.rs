//! What provefix knows about each weakness class, and the ways it derives new inputs from known ones.

mod archive;
mod class;
mod effect;
mod javascript;
mod marks;
mod markup;
mod near_miss;
mod probe;
mod recipe;
mod respell;
mod shape;

pub use archive::{ArchiveKind, Member};
pub use class::Class;
pub use effect::{Effect, Trace};
pub use javascript::{JavaScriptForm, JavaScriptRecipe, JavaScriptRule};
pub use marks::Marks;
pub use near_miss::{Legitimacy, NearMiss, near_misses};
pub use probe::Probe;
pub use recipe::{Fact, Form, Pattern, Recipe, Rule, Sink, Takes, ValueRule};
pub use respell::{Material, respellings, with_words_of};
