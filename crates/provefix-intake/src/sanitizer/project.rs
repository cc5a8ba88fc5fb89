//! Tells the project's frames from those of the sanitizer, the fuzzer and the system.

use provefix_evidence::Frame;

use crate::Repository;
use crate::identity::short_name;
use crate::repository::Place;

const MOST_FRAMES: usize = 32;
const RUNTIME_PREFIXES: [&str; 7] =
    ["__", "_IO_", "_Unwind_", "fuzzer::", "operator new", "operator delete", "pthread_"];
/// The runtime's stand-ins for these are linked into the project's own binary.
const RUNTIME_FUNCTIONS: &str = "_start abort aligned_alloc atoi atol bcmp calloc clone clone3 fgets fprintf fputs fread \
    free fwrite gsignal malloc memchr memcmp memcpy memmem memmove memset posix_memalign printf printf_common puts raise \
    read realloc reallocarray recv scanf_common snprintf sprintf sscanf start_thread strcasecmp strcat strchr strcmp \
    strcpy strdup strlen strncasecmp strncat strncmp strncpy strndup strnlen strrchr strstr strtol vfprintf vsnprintf \
    vsprintf write MemcmpInterceptorCommon";

type Choice<'a> = dyn Fn(&Frame) -> Option<Frame> + 'a;

/// The frames in the repository's files. If it has none of them, those that belong to no runtime.
pub(crate) fn own_frames(frames: &[Frame], repository: &Repository) -> Vec<Frame> {
    let places = repository.places(frames.iter().filter_map(|frame| frame.path.as_deref()));
    let place = |frame: &Frame| frame.path.as_ref().map(|path| &places[path]);
    let moved = |frame: &Frame, path: &String| Frame { path: Some(path.clone()), module: None, ..frame.clone() };
    let inside = |frame: &Frame| match place(frame) {
        Some(Place::Inside(path)) => Some(moved(frame, path)),
        _ => None,
    };
    let with_source = |frame: &Frame| match place(frame) {
        Some(Place::Missing(path) | Place::Elsewhere(path)) if !is_runtime(frame) => Some(moved(frame, path)),
        _ => None,
    };
    let with_name =
        |frame: &Frame| (frame.path.is_none() && frame.function.is_some() && !is_runtime(frame)).then(|| frame.clone());
    let with_offset = |frame: &Frame| (frame.function.is_none() && frame.path.is_none()).then(|| frame.clone());
    let choices: [&Choice<'_>; 4] = [&inside, &with_source, &with_name, &with_offset];
    let chosen = choices.map(|choose| frames.iter().filter_map(choose).take(MOST_FRAMES).collect::<Vec<_>>());
    chosen.into_iter().find(|frames| !frames.is_empty()).unwrap_or_default()
}

fn is_runtime(frame: &Frame) -> bool {
    let in_library =
        frame.module.as_ref().is_some_and(|module| module.starts_with("/lib") || module.starts_with("/usr/lib"));
    in_library
        || frame.function.as_deref().is_some_and(|function| {
            RUNTIME_PREFIXES.iter().any(|prefix| function.starts_with(prefix))
                || short_name(function).starts_with("std::")
                || RUNTIME_FUNCTIONS.split(' ').any(|name| function.split('(').next() == Some(name))
        })
}
