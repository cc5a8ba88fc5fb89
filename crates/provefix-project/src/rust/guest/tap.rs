//! What the hooks in a watched build call. It notes facts on file descriptor 9, and decides nothing.

use std::any::Any;
use std::borrow::Cow;
use std::collections::VecDeque;
use std::ffi::{c_char, CStr};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::OnceLock;

const MOST_NOTES: usize = 400;
const LARGEST_INPUT: usize = 1 << 18;
const LONGEST_RESULT: usize = 4096;
const PLACES: usize = 1 << 16;

extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    fn write(descriptor: i32, bytes: *const u8, length: usize) -> isize;
}

/// It allocates nothing, since the project's allocator may have hooks too.
fn variable(name: &[u8]) -> Option<&'static str> {
    let value = unsafe { getenv(name.as_ptr().cast()) };
    (!value.is_null()).then(|| unsafe { CStr::from_ptr(value) }.to_str().ok()).flatten()
}

fn watch() -> Option<&'static str> {
    static WATCH: OnceLock<Option<&str>> = OnceLock::new();
    *WATCH.get_or_init(|| variable(b"PROVEFIX_WATCH\0"))
}

pub fn mutant() -> usize {
    static NUMBER: OnceLock<usize> = OnceLock::new();
    *NUMBER.get_or_init(|| variable(b"PROVEFIX_MUTANT\0").and_then(|number| number.parse().ok()).unwrap_or(0))
}

/// Notes a place the first time that it runs.
pub fn hit(place: &'static str) {
    #[allow(clippy::declare_interior_mutable_const)]
    const UNSEEN: AtomicUsize = AtomicUsize::new(0);
    static SEEN: [AtomicUsize; PLACES] = [UNSEEN; PLACES];
    let address = place.as_ptr() as usize;
    for slot in SEEN[address / 8 % PLACES..].iter().chain(&SEEN) {
        if slot.load(Relaxed) == address {
            return;
        } else if slot.compare_exchange(0, address, Relaxed, Relaxed).is_ok() {
            break;
        }
    }
    if watch().is_some() {
        unsafe { write(9, place.as_ptr(), place.len()) };
    }
}

fn note(words: &str, value: Option<&[u8]>) {
    static NOTES: AtomicUsize = AtomicUsize::new(0);
    if watch() == Some("calls") && (NOTES.fetch_add(1, Relaxed) < MOST_NOTES || words == "S") {
        let digits = value.map(|bytes| bytes.iter().fold(" ".to_owned(), |text, byte| text + &format!("{byte:02x}")));
        let line = format!("{words}{}\n", digits.unwrap_or_default());
        unsafe { write(9, line.as_ptr(), line.len()) };
    }
}

/// Notes an input, and gives what is to take its place, if that can be made into its type.
fn swap<T>(kind: &str, data: &[u8], convert: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    static SWAP: OnceLock<Option<[Vec<u8>; 2]>> = OnceLock::new();
    static IS_NOTED: OnceLock<()> = OnceLock::new();
    let read = |ending: &str| std::fs::read(variable(b"PROVEFIX_SWAP\0")?.to_owned() + ending).ok();
    let Some([old, new]) = SWAP.get_or_init(|| Some([read(".old")?, read(".new")?])) else {
        if (1..=LARGEST_INPUT).contains(&data.len()) {
            note(&format!("I {kind}"), Some(data));
        }
        return None;
    };
    let new = (data == old).then(|| convert(new))??;
    IS_NOTED.get_or_init(|| note("S", None));
    Some(new)
}

fn swap_text(data: &str) -> Option<String> {
    swap("text", data.as_bytes(), |new| String::from_utf8(new.to_vec()).ok())
}

fn swap_list<T: Number>(data: &[T]) -> Option<Vec<T>> {
    let bytes = (std::any::TypeId::of::<T>() == std::any::TypeId::of::<u8>()).then(|| data.as_ptr().cast::<u8>())?;
    let bytes = unsafe { std::slice::from_raw_parts(bytes, data.len()) };
    swap("bytes", bytes, |new| (Box::new(new.to_vec()) as Box<dyn Any>).downcast().ok().map(|list| *list))
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// Lists of every kind of number have a tap, so that a tap never decides which kind a literal is.
pub trait Number: 'static {}

pub trait Value: Sized {
    fn swapped(&self) -> Option<Self>;
}

/// A result whose whole content is public, and the same in every run.
pub trait Plain {
    fn show(&self, into: &mut Vec<u8>);

    fn show_all(list: &[Self], into: &mut Vec<u8>)
    where
        Self: Sized,
    {
        for (index, item) in list.iter().take(LONGEST_RESULT).enumerate() {
            into.extend(if index == 0 { &b""[..] } else { b", " });
            item.show(into);
        }
    }
}

macro_rules! values {
    ($([$($generic:tt)*] $type:ty, $own:ident => $swapped:expr;)*) => {
        $(impl<$($generic)*> Value for $type { fn swapped(&self) -> Option<Self> { let $own = self; $swapped } })*
    };
}

values! {
    [] &str, own => swap_text(own).map(|new| &**leak(new));
    [] String, own => swap_text(own);
    [] &String, own => swap_text(own).map(leak);
    [] &Path, own => swap_text(own.to_str()?).map(|new| Path::new(leak(new)));
    [] PathBuf, own => swap_text(own.to_str()?).map(PathBuf::from);
    [] &PathBuf, own => swap_text(own.to_str()?).map(|new| leak(PathBuf::from(new)));
    [T: Number] &[T], own => swap_list(own).map(|new| &**leak(new));
    [T: Number] Vec<T>, own => swap_list(own);
    [T: Number] &Vec<T>, own => swap_list(own).map(leak);
}

macro_rules! plain {
    ($([$($generic:tt)*] $type:ty, $own:ident, $into:ident => $shown:expr;)*) => {
        $(impl<$($generic)*> Plain for $type { fn show(&self, $into: &mut Vec<u8>) { let $own = self; $shown } })*
    };
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl Number for $type {}
        values!([] $type, own => swap("number", own.to_string().as_bytes(), |new| std::str::from_utf8(new).ok()?.parse().ok()););
    )*};
}

macro_rules! displayed {
    ($($type:ty)*) => { plain!($([] $type, own, into => into.extend(own.to_string().bytes());)*); };
}

numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
displayed!(u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char str String);

impl Plain for u8 {
    fn show(&self, into: &mut Vec<u8>) {
        into.extend(self.to_string().bytes());
    }

    fn show_all(list: &[Self], into: &mut Vec<u8>) {
        into.extend(list.iter().take(LONGEST_RESULT));
    }
}

plain! {
    [] Path, own, into => own.to_string_lossy().show(into);
    [] PathBuf, own, into => own.as_path().show(into);
    [] Cow<'_, str>, own, into => (**own).show(into);
    [T: Plain + ?Sized] &T, own, into => (**own).show(into);
    [T: Plain] [T], own, into => T::show_all(own, into);
    [T: Plain] Vec<T>, own, into => T::show_all(own, into);
    [T: Plain] Option<T>, own, into => match own { Some(value) => value.show(into), None => "None".show(into) };
    [A: Plain, B: Plain] (A, B), own, into => { own.0.show(into); ", ".show(into); own.1.show(into) };
}

/// An iterator that tells less about its length, or a little more, and nothing untrue.
pub struct Hinted<I: Iterator> {
    ahead: VecDeque<I::Item>,
    rest: I,
    /// With a swap, whether it still gives an upper bound.
    is_bounded: Option<bool>,
}

impl<I: Iterator> Iterator for Hinted<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.ahead.pop_front().or_else(|| self.rest.next())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (own, ahead) = (self.rest.size_hint(), self.ahead.len());
        self.is_bounded.map_or(own, |is_bounded| (ahead, own.1.filter(|_| is_bounded).and_then(|own| own.checked_add(ahead))))
    }
}

/// Each trait below is for one fewer `&` before this, so a call finds the first that fits its type.
pub struct Of<T>(PhantomData<T>);

pub fn of<T>(_: &T) -> Of<T> {
    Of(PhantomData)
}

pub mod kinds {
    use super::*;

    macro_rules! kinds {
        ($method:ident: $($name:ident [$($generic:tt)*] $marker:ty, $own:ident: $type:ty => $output:ty { $body:expr })*) => {$(
            pub trait $name<V> {
                type Output;
                fn $method(&self, value: V) -> Self::Output;
            }
            impl<$($generic)*> $name<$type> for $marker {
                type Output = $output;
                #[allow(unused_mut)]
                fn $method(&self, mut $own: $type) -> $output { $body }
            }
        )*};
    }

    kinds! { provefix_input:
        IsValue [T: Value] &&&Of<T>, own: T => T { own.swapped().unwrap_or(own) }
        IsArray ['a, T: Number, const N: usize] &&Of<&'a [T; N]>, own: &'a [T; N] => &'a [T] { (&own[..]).swapped().unwrap_or(own) }
        IsIterator [T: Iterator] &Of<T>, own: T => Hinted<T> {{
            let hint = format!("an iterator with the size hint {:?}", own.size_hint());
            let new = swap("hint", hint.as_bytes(), |new| String::from_utf8(new.to_vec()).ok().filter(|new| new.contains("size hint")));
            let ahead = own.by_ref().take(new.iter().filter(|new| new.contains("(1,")).count()).collect();
            Hinted { ahead, rest: own, is_bounded: new.map(|new| !new.contains("None")) }
        }}
        IsOther [T] Of<T>, own: T => T { own }
    }

    fn shown(value: &impl Plain) -> Vec<u8> {
        let mut bytes = Vec::new();
        value.show(&mut bytes);
        bytes.truncate(LONGEST_RESULT);
        bytes
    }

    type Shown = Option<Vec<u8>>;

    kinds! { provefix_result:
        GivesPlain [T: Plain] &&&&Of<T>, own: &T => Shown { Some(shown(own)) }
        MayGivePlain [T: Plain, E] &&&Of<Result<T, E>>, own: &Result<T, E> => Shown { own.as_ref().ok().map(shown) }
        MayFail [T, E] &&Of<Result<T, E>>, own: &Result<T, E> => Shown { own.is_ok().then(Vec::new) }
        MayLack [T] &Of<Option<T>>, own: &Option<T> => Shown { Some(shown(&own.as_ref().map(|_| "Some"))) }
        GivesOther [T] Of<T>, _own: &T => Shown { Some(Vec::new()) }
    }
}

/// A call that has not yet returned.
pub struct Call(pub &'static str);

impl Call {
    /// `None` stands for an error.
    pub fn returns(self, result: impl FnOnce() -> Option<Vec<u8>>) {
        match (watch() == Some("calls")).then(result) {
            Some(Some(value)) => note(&format!("R {}", self.0), Some(&value)),
            Some(None) => note(&format!("E {}", self.0), Some(&[])),
            None => {}
        }
        std::mem::forget(self);
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if std::thread::panicking() {
            note(&format!("P {}", self.0), None);
        }
    }
}

/// A `match` keeps the expression's temporaries alive for as long as they were.
#[macro_export]
macro_rules! input {
    ($value:expr) => {
        match $value {
            value => {
                use $crate::kinds::*;
                (&&&&$crate::of(&value)).provefix_input(value)
            }
        }
    };
}

#[macro_export]
macro_rules! call {
    ($name:expr, $call:expr) => {
        match ($crate::Call($name), $call) {
            (call, value) => {
                use $crate::kinds::*;
                call.returns(|| (&&&&&$crate::of(&value)).provefix_result(&value));
                value
            }
        }
    };
}
