//! Conflicts in which upstream did no more than insert lines.

/// The text with the branch's side of each conflict, and upstream's insertion beside it. `None` if it did anything else.
pub fn keep_insertions(conflicted: &[u8]) -> Option<Vec<u8>> {
    let mut lines = conflicted.split_inclusive(|byte| *byte == b'\n');
    let (mut merged, mut conflicts): (Vec<&[u8]>, _) = (Vec::new(), 0);
    while let Some(line) = lines.next() {
        if !line.starts_with(b"<<<<<<< ") {
            merged.push(line);
            continue;
        }
        let [ours, base, theirs] = [b"|||||||", b"=======", b">>>>>>>"].map(|marker| {
            let is_marker = |line: &[u8]| line.strip_prefix(marker).is_some_and(|rest| !rest.starts_with(&marker[..1]));
            Vec::from_iter(lines.by_ref().take_while(|line| !is_marker(line)))
        });
        let start = base.iter().zip(&theirs).take_while(|(old, new)| old == new).count();
        let length = theirs[start..].strip_suffix(&base[start..])?.len();
        let is_first = start == 0 && !base.is_empty();
        // The blank lines that set the insertion apart belong before it.
        let blanks = |lines: &[&[u8]]| lines.iter().rev().take_while(|line| line.trim_ascii().is_empty()).count();
        let gap = blanks(&base[..start]).min(blanks(&theirs[..start + length]));
        let inserted = &theirs[start - gap..start + length - gap];
        merged.extend(if is_first { [inserted, &ours].concat() } else { [&ours, inserted].concat() });
        conflicts += 1;
    }
    (conflicts > 0).then(|| merged.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merge([ours, base, theirs]: [&str; 3]) -> Option<String> {
        let text = format!("top\n<<<<<<< HEAD\n{ours}||||||| parent\n{base}=======\n{theirs}>>>>>>> fix\nend\n");
        keep_insertions(text.as_bytes()).map(|merged| String::from_utf8_lossy(&merged).into_owned())
    }

    #[test]
    fn only_upstreams_new_lines_join_the_branch() {
        assert_eq!(merge(["own\n", "later\n", "later\nnew\n"]).as_deref(), Some("top\nown\nnew\nend\n"));
        assert_eq!(merge(["own\n", "later\n", "new\nlater\n"]).as_deref(), Some("top\nnew\nown\nend\n"));
        assert_eq!(merge(["", "\nlater\n", "\nnew\n\nlater\n"]).as_deref(), Some("top\n\nnew\nend\n"));
    }

    #[test]
    fn a_line_that_upstream_changed_or_removed_stays_a_conflict() {
        assert_eq!(merge(["own\n", "old\n", "new\n"]), None);
        assert_eq!(merge(["own\n", "one\ntwo\n", "one\n"]), None);
        assert_eq!(keep_insertions(b"no markers, as in a binary file"), None);
    }
}
