//! Faults of regular expressions, in any language that writes them as Perl does.

use std::sync::LazyLock;

use regex::Regex;

/// As pattern and replacement. Each applies at its last place.
static FAULTS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [(r"(\$|\\Z)$", ""), (r"\[\^", "["), (r"([\])]|\\[wdsS])[+*]", "$1"), (r"\\s", " "), (r"\|[^|()\[\]]+(\)|$)", "$1")]
        .map(|(pattern, replacement)| (Regex::new(pattern).expect("the pattern is valid"), replacement))
        .into()
});

pub fn faulty_patterns(pattern: &str) -> Vec<String> {
    let faulty = |(fault, replacement): &(Regex, &str)| {
        let (kept, rest) = pattern.split_at(fault.find_iter(pattern).last()?.start());
        Some(format!("{kept}{}", fault.replace(rest, *replacement)))
    };
    FAULTS.iter().filter_map(faulty).collect()
}
