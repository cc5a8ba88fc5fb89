//! Edits as SEARCH/REPLACE blocks. Models get the line numbers of a diff wrong, so we compute the diff.

use std::collections::BTreeMap;

use provefix_evidence::{ChangeSet, File, FileChange, relative_path};

const OPENING: &str = "<<<<<<< SEARCH";
const DIVIDER: &str = "=======";
const CLOSING: &str = ">>>>>>> REPLACE";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub path: String,
    /// Known only of a patch's block.
    pub first_line: u32,
    /// With no lines, the file is new.
    pub search: Vec<String>,
    pub replace: Vec<String>,
}

/// The error is for the model to read.
pub fn parse(reply: &str) -> Result<Vec<Block>, String> {
    let is_marker = |line: &str, sign: &str, word: &str| line.trim().starts_with(sign) && line.trim().ends_with(word);
    let (mut blocks, mut path, mut lines) = (Vec::new(), None, reply.lines());
    while let Some(line) = lines.next() {
        if !is_marker(line, "<<<<<", "SEARCH") {
            path = path_in(line).or(path);
            continue;
        }
        let path = path.ok_or("a block has no path on the line before it")?;
        let search = Vec::from_iter(lines.by_ref().take_while(|line| line.trim_end() != DIVIDER).map(str::to_owned));
        let length = lines.clone().position(|line| is_marker(line, ">>>>>", "REPLACE"));
        let length = length.ok_or_else(|| format!("the block for `{path}` lacks `{DIVIDER}` or `{CLOSING}`"))?;
        let replace = lines.by_ref().take(length).map(str::to_owned).collect();
        lines.next();
        blocks.push(Block { path: path.to_owned(), first_line: 0, search, replace });
    }
    Ok(blocks)
}

/// A line that is a path, in whatever markup.
fn path_in(line: &str) -> Option<&str> {
    let bare = line.trim().trim_start_matches(['#', '*', ' ']).trim_start_matches("File:");
    let bare = bare.trim_matches(['`', '*', ':', ' ']);
    let is_prose = bare.is_empty() || bare.ends_with('.') || (bare.contains(' ') && !bare.contains(['/', '.']));
    (!is_prose && !line.trim().starts_with("```")).then_some(bare)
}

pub fn write(blocks: &[Block]) -> String {
    let text = |lines: &[String]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
    let one = |own: &Block| {
        format!("{}\n{OPENING}\n{}{DIVIDER}\n{}{CLOSING}\n", own.path, text(&own.search), text(&own.replace))
    };
    Vec::from_iter(blocks.iter().map(one)).join("\n")
}

/// The blocks of a patch that [`ChangeSet::to_patch`] wrote. `None` if blocks cannot say all that it does.
pub fn of_patch(patch: &[u8]) -> Option<Vec<Block>> {
    let (mut blocks, mut path, mut is_in_hunk) = (Vec::<Block>::new(), "", false);
    for line in str::from_utf8(patch).ok()?.lines() {
        match line.split_at_checked(1)? {
            ("d", _) if line.starts_with("diff ") => is_in_hunk = false,
            ("@", heading) => {
                let first_line = heading.strip_prefix("@ -")?.split([',', ' ']).next()?.parse().ok()?;
                blocks.push(Block { path: path.to_owned(), first_line, ..Block::default() });
                is_in_hunk = true;
            }
            (sign @ (" " | "-" | "+"), text) if is_in_hunk && text != DIVIDER => {
                let block = blocks.last_mut()?;
                block.search.extend((sign != "+").then(|| text.to_owned()));
                block.replace.extend((sign != "-").then(|| text.to_owned()));
            }
            ("+", _) => path = line.strip_prefix("+++ b/")?,
            _ if ["\\", "--- ", "new file mode 100644"].iter().any(|start| line.starts_with(start)) => {}
            _ => return None,
        }
    }
    Some(blocks).filter(|blocks| !blocks.is_empty())
}

/// Each block works on what the earlier ones left. The error is for the model to read.
pub fn apply(blocks: &[Block], read: &dyn Fn(&str) -> std::io::Result<Option<File>>) -> Result<ChangeSet, String> {
    let mut changes: BTreeMap<String, FileChange> = BTreeMap::new();
    for block in blocks {
        let path = relative_path(&block.path).map_err(|error| error.to_string())?;
        let before = read(&path).map_err(|_| format!("`{path}` is not a plain file"))?;
        let change =
            changes.entry(path.clone()).or_insert(FileChange { path: path.clone(), after: before.clone(), before });
        let is_new = block.search.iter().all(|line| line.trim().is_empty());
        match change.after.as_mut() {
            Some(file) if !is_new => {
                file.bytes = replaced(&file.bytes, block).map_err(|problem| format!("in `{path}`, {problem}"))?;
            }
            Some(file) if !file.bytes.is_empty() => return Err(format!("`{path}` exists, so SEARCH may not be empty")),
            None if !is_new => return Err(format!("there is no file `{path}`")),
            _ => change.after = Some(File::new(block.replace.join("\n") + "\n")),
        }
    }
    let is_inside = |path: &&String| changes.keys().any(|other| path.starts_with(&format!("{other}/")));
    match changes.keys().find(is_inside) {
        Some(path) => Err(format!("`{path}` would be inside a file")),
        None => Ok(changes.into_values().collect()),
    }
}

/// The file keeps its own bytes elsewhere, and its line ends. A block that lost its indentation gets it back.
fn replaced(bytes: &[u8], block: &Block) -> Result<Vec<u8>, String> {
    let (mark, bytes) = bytes.split_at(if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 });
    let lines: Vec<&[u8]> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
    let search =
        Vec::from_iter(block.search.iter().map(|line| line.trim_start_matches('\u{feff}').trim_end().as_bytes()));
    let first = search.iter().position(|line| !line.is_empty()).unwrap_or(0);
    let fit = |(start, window): (usize, &[&[u8]])| {
        let indentation = window[first].trim_ascii_end().strip_suffix(search[first])?;
        let is_same = |(own, wanted): (&&[u8], &&[u8])| {
            let own = own.trim_ascii_end();
            (own.is_empty() && wanted.is_empty()) || own.strip_prefix(indentation) == Some(wanted)
        };
        (indentation.trim_ascii().is_empty() && window.iter().zip(&search).all(is_same))
            .then(|| (start, indentation.to_vec()))
    };
    let mut places: Vec<(usize, Vec<u8>)> = lines.windows(search.len()).enumerate().filter_map(fit).collect();
    if places.iter().any(|(_, indentation)| indentation.is_empty()) {
        places.retain(|(_, indentation)| indentation.is_empty());
    }
    let named = format!("the SEARCH text that starts with `{}`", block.search[first].trim());
    let (start, indentation) = match places.as_slice() {
        [place] => place,
        [] => return Err(format!("{named} is not there; copy the lines exactly")),
        _ => return Err(format!("{named} is there {} times; add lines until it is there once", places.len())),
    };
    let end = start + search.len();
    let line_end: &[u8] =
        if lines[..end].iter().rev().take(2).any(|line| line.ends_with(b"\r\n")) { b"\r\n" } else { b"\n" };
    let line = |text: &String| {
        let text = text.trim_start_matches('\u{feff}').as_bytes();
        [if text.is_empty() { &[] } else { indentation.as_slice() }, text, line_end].concat()
    };
    let mut new: Vec<u8> = block.replace.iter().flat_map(line).collect();
    if !lines[end - 1].ends_with(b"\n") {
        new.truncate(new.len().saturating_sub(line_end.len()));
    }
    Ok([mark, &lines[..*start].concat(), &new, &lines[end..].concat()].concat())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn edited(before: &str, reply: &str) -> Result<String, String> {
        let changes = apply(&parse(reply)?, &|path| Ok((path == "a.py").then(|| File::new(before))))?;
        Ok(changes.files().first().map_or(before, |own| own.after.as_ref().unwrap().text().unwrap()).to_owned())
    }

    fn block(path: &str, search: &str, replace: &str) -> String {
        format!("Here it is.\n\n**`{path}`**\n```python\n{OPENING}\n{search}\n{DIVIDER}\n{replace}\n{CLOSING}\n```\n")
    }

    #[test]
    fn a_file_keeps_its_mark_its_line_ends_and_its_indentation() {
        let reply = block("a.py", "def f():", "def g():") + &block("a.py", "x = 1", "if y:\n    x = 2");
        let after = edited("\u{feff}def f():\r\n    x = 1", &reply.replace('\n', "\r\n"));
        assert_eq!(after.unwrap(), "\u{feff}def g():\r\n    if y:\r\n        x = 2");
    }

    #[test]
    fn a_block_that_fits_nowhere_or_twice_or_leaves_the_tree_is_refused() {
        let problem = |path, search| edited("x\nx\n", &block(path, search, "z")).unwrap_err();
        assert!(problem("a.py", "y").contains("is not there") && problem("a.py", "x").contains("2 times"));
        assert!(problem("../a.py", "").contains("leave the tree") && problem("a.py", "").contains("exists"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_blocks_of_a_patch_make_the_same_change(fates in vec(0..8u8, 1..40)) {
            let before: String = (0..fates.len()).map(|number| format!("-- {number}\n")).collect();
            let line = |(number, fate): (usize, &u8)| match fate {
                0 => String::new(),
                1 => format!("++ new\n\n-- {number}\n"),
                _ => format!("-- {number}\n"),
            };
            let after: String = fates.iter().enumerate().map(line).collect();
            let [old, new] = [&before, &after].map(|text| Some(File::new(text.as_str())));
            let patch = ChangeSet::from_iter([FileChange { path: "a.py".to_owned(), before: old, after: new }]).to_patch();
            prop_assert_eq!(edited(&before, &write(&of_patch(&patch).unwrap_or_default())), Ok(after));
        }

        #[test]
        fn no_reply_causes_a_panic(lines in vec(prop::sample::select(&[OPENING, DIVIDER, CLOSING, "a.py", "é", "", " x", "\u{feff}"][..]), 0..14)) {
            let _ = edited(" x\n\né", &lines.join("\n"));
        }
    }
}
