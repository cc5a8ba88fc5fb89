//! A new test may use what upstream's file had imported for other tests, which the branch does not have.

use provefix_syntax::{Definition, DefinitionKind, Source};

/// The `merged` file with upstream's imports of the names that it newly uses. `None` if it lacks none.
pub fn with_imports(path: &str, [branch, upstream, merged]: [Vec<u8>; 3]) -> Option<Vec<u8>> {
    let [branch, upstream, merged] = [branch, upstream, merged].map(|text| Source::parse(path, text));
    let uses = |source: &Source, name: &String| source.tokens().iter().any(|token| token.text == *name);
    let is_defined = |name: &String| merged.definitions().iter().any(|own| own.names.contains(name));
    let is_lacking = |name: &String| uses(&merged, name) && !uses(&branch, name) && !is_defined(name);
    let is_import = |own: &&Definition| own.kind == DefinitionKind::Import && own.owner.is_empty();
    let lacking = upstream.definitions().iter().filter(is_import).filter(|own| own.names.iter().any(is_lacking));
    let lines: Vec<u8> = lacking.flat_map(|own| [&upstream.text()[own.bytes.clone()], b"\n"].concat()).collect();
    let leading = merged.definitions().iter().skip_while(|own| !is_import(own)).take_while(is_import);
    let place = leading.last().map_or(0, |last| *last.lines.end() as usize);
    let mut parts: Vec<&[u8]> = merged.text().split_inclusive(|byte| *byte == b'\n').collect();
    parts.insert(place.min(parts.len()), &lines);
    (!lines.is_empty()).then(|| parts.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_imports_that_the_new_test_uses_come_along() {
        let (old, new) = ("import os\n\ndef test_old():\n    os.stat('.')\n", "def test_new():\n    glob.glob('*')\n");
        let upstream = format!("import glob\nimport later\n{old}{new}");
        let complete = |merged: &str| with_imports("test_a.py", [old.into(), upstream.clone().into(), merged.into()]);
        let expected = format!("{old}{new}").replace("os\n", "os\nimport glob\n");
        assert_eq!(complete(&format!("{old}{new}")), Some(expected.clone().into_bytes()));
        assert_eq!(complete(&expected), None);
    }
}
