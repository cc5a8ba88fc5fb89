//! What the source files tell: who includes whom, where the harnesses are, and which inputs the tests hold.

use std::collections::BTreeSet;

use provefix_evidence::{Edits, File};
use provefix_sandbox::Tree;
use provefix_syntax::Source;

use super::layout::{is_code, is_harness, is_test, is_unit};
use crate::paths::{name, pattern};
use crate::{Sample, is_reproducer};

pub const ENTRY: &str = "LLVMFuzzerTestOneInput";
const MOST_SAMPLES: usize = 64;
const LARGEST_SAMPLE: usize = 4096;

pattern!(INCLUDE, r#"#[ \t]*include[ \t]*["<]([^">\n]+)"#);
pattern!(SEED, r"(?i)(^|/)[^/]*(corpus|corpora|seeds?)/");
pattern!(FORMAT, r"%[-0-9.*lzh]*[a-zA-Z]");

pub fn text(tree: &Tree, path: &str) -> String {
    let file = tree.read(path).ok().flatten();
    file.map(|file| String::from_utf8_lossy(&file.bytes).into_owned()).unwrap_or_default()
}

/// The units that may include a changed header, directly or not. Headers are told apart by name alone.
pub fn includers(tree: &Tree, changed: &[&str]) -> Vec<String> {
    let mut stale: BTreeSet<&str> = changed.iter().filter(|path| !is_unit(path)).map(|path| name(path)).collect();
    if stale.is_empty() {
        return Vec::new();
    }
    let included = |path| INCLUDE.captures_iter(&text(tree, path)).map(|found| name(&found[1]).to_owned()).collect();
    let mut fresh: Vec<(&str, Vec<String>)> =
        tree.paths().filter(|path| is_code(path)).map(|path| (path, included(path))).collect();
    let mut units = Vec::new();
    while let Some(index) = fresh.iter().position(|(_, names)| names.iter().any(|name| stale.contains(name.as_str()))) {
        let (path, _) = fresh.swap_remove(index);
        stale.insert(name(path));
        units.extend(is_unit(path).then(|| path.to_owned()));
    }
    units
}

/// The files that define the entry point of a fuzzer.
pub fn harnesses(tree: &Tree) -> impl Iterator<Item = Source> {
    let units = tree.paths().filter(|path| is_unit(path) && text(tree, path).contains(ENTRY));
    let sources = units.filter_map(|path| Some(Source::parse(path, tree.read(path).ok()??.bytes)));
    sources.filter(|source| source.functions().any(|function| function.names == [ENTRY]))
}

pub fn tapped_harnesses(tree: &Tree, root: &str) -> Edits {
    let tap = |source: Source| {
        let (start, end) =
            (format!("#include \"{root}/c/tap.h\"\n#line 1\n"), format!("\n#include \"{root}/c/serve.h\"\n"));
        let tapped = source.tapped();
        let body = tapped.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&tapped);
        (source.path().to_owned(), Some(File::new([start.as_bytes(), body, end.as_bytes()].concat())))
    };
    // A file that is product too may be the one that a patch changes.
    harnesses(tree).filter(|source| is_harness(source.path()) || is_test(source.path())).map(tap).collect()
}

pub fn samples(tree: &Tree, built: &BTreeSet<String>) -> Vec<Sample> {
    let mut written = Vec::new();
    for path in built.iter().filter(|path| is_test(path) && !is_harness(path) && is_unit(path)) {
        let source = Source::parse(path, text(tree, path));
        for pair in source.tokens().windows(2).filter(|pair| matches!(&*pair[0].text, "(" | "," | "=" | "{")) {
            let text = pair[1].literal().filter(|text| !text.is_empty() && !FORMAT.is_match(text));
            let sample =
                text.map(|text| Sample { data: text.chars().map(|byte| byte as u8).collect(), is_written: true });
            written.extend(sample.filter(|sample| !written.contains(sample)));
        }
    }
    let seeds = tree.paths().filter(|path| SEED.is_match(path) && !is_code(path) && !is_reproducer(path));
    let seeds = seeds.filter_map(|path| Some(Sample { data: tree.read(path).ok()??.bytes, is_written: false }));
    let is_small = |sample: &Sample| sample.data.len() <= LARGEST_SAMPLE;
    written.into_iter().filter(is_small).take(MOST_SAMPLES).chain(seeds.filter(is_small).take(MOST_SAMPLES)).collect()
}

/// For a compiler that runs without the build's own flags.
pub fn include_flags(tree: &Tree) -> Vec<String> {
    let headers = tree.paths().filter(|path| is_code(path)).filter_map(|path| path.rsplit_once('/'));
    // A header may be included with its folder, as in `<lib/lib.h>`.
    let folders = headers.flat_map(|(folder, _)| [folder, folder.rsplit_once('/').map_or(".", |(above, _)| above)]);
    let mut folders: Vec<String> = folders.chain(["."]).map(|folder| format!("-I{folder}")).collect();
    folders.sort_by_key(|folder| (folder.matches('/').count(), folder.clone()));
    folders.dedup();
    folders
}
