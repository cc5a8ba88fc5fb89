//! What a report is about: its kind, its weakness, and which kinds can be faces of one bug.

use std::sync::LazyLock;

use provefix_evidence::{Cwe, Finding};
use regex::Regex;

use super::Report;
use crate::pattern;

pub const UNDEFINED_BEHAVIOUR: &str = "UndefinedBehaviorSanitizer";

static ACCESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)\b(read|write) (?:of size [0-9]+|memory access)"));
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"0x([0-9a-fA-F]+)"));

/// Words in a header, and the kind that they mean. Any other header starts with its kind.
const PHRASES: [(&str, &str); 20] = [
    ("detected memory leaks", "memory-leak"),
    ("byte(s) leaked", "memory-leak"),
    ("attempting double-free", "double-free"),
    ("attempting free on", "bad-free"),
    ("requested allocation size", "allocation-size-too-big"),
    ("parameters overflow", "calloc-overflow"),
    ("out of memory", "out-of-memory"),
    ("rss limit", "out-of-memory"),
    ("RSS limit", "out-of-memory"),
    ("invalid alignment", "invalid-allocation-alignment"),
    ("data race", "data-race"),
    ("thread leak", "thread-leak"),
    ("signal-unsafe call", "signal-unsafe-call"),
    ("lock-order-inversion", "lock-order-inversion"),
    (" mutex", "mutex-misuse"),
    ("deadly signal", "deadly-signal"),
    ("fuzz target exited", "unexpected-exit"),
    ("overwrites its const input", "overwrites-const-input"),
    ("ABRT", "abort"),
    ("ILL on", "illegal-instruction"),
];

/// The same for the `runtime error:` of UndefinedBehaviorSanitizer. The first match counts.
const RUNTIME_ERRORS: [(&str, &str); 20] = [
    ("unsigned integer overflow", "unsigned-integer-overflow"),
    ("signed integer overflow", "signed-integer-overflow"),
    ("negation of", "signed-integer-overflow"),
    ("division by zero", "division-by-zero"),
    ("division of", "signed-integer-overflow"),
    ("shift ", "invalid-shift"),
    ("out of bounds for type", "index-out-of-bounds"),
    ("insufficient space", "insufficient-object-size"),
    ("offset", "pointer-overflow"),
    ("pointer index expression", "pointer-overflow"),
    ("null pointer", "null-pointer-use"),
    ("misaligned address", "misaligned-pointer-use"),
    ("implicit conversion", "implicit-conversion"),
    ("outside the range of representable", "float-cast-overflow"),
    ("not a valid value for type", "invalid-value"),
    ("does not point to an object of type", "dynamic-type-mismatch"),
    ("incorrect function type", "function-type-mismatch"),
    ("variable length array bound", "non-positive-vla-index"),
    ("without returning a value", "missing-return"),
    ("unreachable program point", "unreachable"),
];

/// The kind, weakness and detail of a report. `None` for a notice that tells of no flaw.
pub fn describe(tool: &str, message: &str, text: &str, after_assertion: bool) -> Option<Report> {
    let among = |phrases: &[(&str, &'static str)]| {
        phrases.iter().find(|(words, _)| message.contains(words)).map(|(_, kind)| *kind)
    };
    let is_runtime_error = tool == UNDEFINED_BEHAVIOUR && text.contains(": runtime error: ");
    let kind = if is_runtime_error {
        among(&RUNTIME_ERRORS).unwrap_or("undefined-behavior")
    } else {
        among(&PHRASES).or_else(|| message.split([' ', ':']).find(|word| !word.is_empty()))?
    };
    let kind = if after_assertion && matches!(kind, "abort" | "deadly-signal") { "assertion-failure" } else { kind };
    let access = ACCESS.captures(text);
    let writes = access.as_ref().map(|access| access[1].eq_ignore_ascii_case("write"));
    let is_null = ADDRESS
        .captures(message.split("(pc").next().unwrap_or_default())
        .is_some_and(|address| u64::from_str_radix(&address[1], 16).is_ok_and(|address| address < 1 << 16));
    let cwe = match kind {
        "SEGV" if is_null && !text.contains("high value address") => Some(476),
        _ => weakness(kind, writes),
    };
    let detail = match is_runtime_error {
        true => {
            let words = message.split_once("integer overflow: ").map_or(message, |(_, operands)| operands);
            Some(ADDRESS.replace_all(words, "0x…").into_owned())
        }
        false => access.map(|access| access[0].to_owned()),
    };
    Some(Report { kind: kind.to_owned(), cwe: cwe.map(Cwe), detail, ..Report::default() })
}

fn weakness(kind: &str, writes: Option<bool>) -> Option<u32> {
    let out_of_bounds = |when_writing| writes.map_or(119, |writes| if writes { when_writing } else { 125 });
    Some(match kind {
        "heap-buffer-overflow" => out_of_bounds(122),
        "stack-buffer-overflow" | "dynamic-stack-buffer-overflow" => out_of_bounds(121),
        "stack-buffer-underflow" => out_of_bounds(124),
        "global-buffer-overflow" | "container-overflow" | "intra-object-overflow" | "use-after-poison" => {
            out_of_bounds(787)
        }
        "SEGV" | "BUS" | "unknown-crash" | "tag-mismatch" => out_of_bounds(787),
        "negative-size-param" | "insufficient-object-size" | "overwrites-const-input" => 119,
        "index-out-of-bounds" => 129,
        "heap-use-after-free" | "stack-use-after-scope" => 416,
        "stack-use-after-return" => 562,
        "double-free" => 415,
        "bad-free" => 590,
        "alloc-dealloc-mismatch" | "new-delete-type-mismatch" => 762,
        "memory-leak" => 401,
        "null-pointer-use" => 476,
        "use-of-uninitialized-value" => 457,
        "signed-integer-overflow" | "unsigned-integer-overflow" | "calloc-overflow" => 190,
        "invalid-shift" => 1335,
        "division-by-zero" | "FPE" => 369,
        "pointer-overflow" => 823,
        "implicit-conversion" | "float-cast-overflow" => 681,
        "dynamic-type-mismatch" | "function-type-mismatch" => 843,
        "data-race" => 362,
        "lock-order-inversion" => 833,
        "mutex-misuse" => 667,
        "thread-leak" => 404,
        "signal-unsafe-call" => 479,
        "stack-overflow" => 674,
        "timeout" => 400,
        "out-of-memory" => 770,
        "allocation-size-too-big" => 789,
        "assertion-failure" => 617,
        "misaligned-pointer-use" | "invalid-value" | "non-positive-vla-index" | "missing-return" | "unreachable" => 758,
        "undefined-behavior" => 758,
        _ if kind.ends_with("-param-overlap") => 475,
        _ => return None,
    })
}

/// Whether the report only tells of the abort with which a sanitizer ended the one before.
pub fn is_echo(report: &Report) -> bool {
    let mut names = report.frames.iter().filter_map(|frame| frame.function.as_deref());
    matches!(&*report.kind, "abort" | "deadly-signal") && names.any(|name| name.starts_with("__sanitizer::Abort"))
}

#[derive(PartialEq)]
enum Family {
    Bounds,
    Lifetime,
    Null,
    Exhaustion,
    Other(Cwe),
}

fn family(cwe: Cwe) -> Family {
    match cwe.0 {
        119..=127 | 129 | 786..=788 | 823 => Family::Bounds,
        415 | 416 | 562 | 590 => Family::Lifetime,
        476 => Family::Null,
        400 | 770 | 789 | 834 | 835 => Family::Exhaustion,
        _ => Family::Other(cwe),
    }
}

pub fn corrupts_memory(cwe: Option<Cwe>) -> bool {
    matches!(cwe.map(family), Some(Family::Bounds | Family::Lifetime))
}

pub fn are_related(left: &Finding, right: &Finding) -> bool {
    // A bare signal does not say what the pointer pointed to.
    let may_hide = |signal: &Finding, other: &Finding| match signal.crash.as_deref() {
        Some("SEGV" | "BUS" | "unknown-crash") => corrupts_memory(signal.cwe) && corrupts_memory(other.cwe),
        Some("deadly-signal") => matches!(other.crash.as_deref(), Some("SEGV" | "BUS" | "FPE" | "abort")),
        _ => false,
    };
    let is_alike = match (left.cwe, right.cwe) {
        (Some(left), Some(right)) => family(left) == family(right),
        _ => left.crash.is_some() && left.crash == right.crash,
    };
    is_alike || may_hide(left, right) || may_hide(right, left)
}

/// Whether the innermost frame is only where the program happened to be.
pub fn strikes_anywhere(finding: &Finding) -> bool {
    matches!(finding.crash.as_deref(), Some("timeout" | "stack-overflow" | "out-of-memory"))
}
