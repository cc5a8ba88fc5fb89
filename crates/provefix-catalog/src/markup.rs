//! Reads just enough HTML to see whether a word became a script or an attribute.

use std::sync::LazyLock;

use regex::Regex;

use crate::shape::pattern;

pattern!(TAG, r#"(?s)<([a-z][^\s/>]*)((?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)>([^<]*)"#);
pattern!(ATTRIBUTE, r#"(?s)([^\s/=>]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?"#);
pattern!(ATTRIBUTES_ALONE, r#"(?s)^[^<>]*="[^"<>]*"$"#);

pub fn injects(html: &str, word: &str) -> bool {
    let mut html = html.to_lowercase();
    if ATTRIBUTES_ALONE.is_match(&html) {
        html = format!("<p {html}>");
    }
    TAG.captures_iter(&html).any(|tag| {
        let runs_content = &tag[1] == "script" && tag[3].starts_with(word);
        runs_content
            || ATTRIBUTE.captures_iter(&tag[2]).any(|attribute| {
                let value = (2..=4).find_map(|group| attribute.get(group)).map_or("", |value| value.as_str());
                let address: String = value.chars().filter(|character| *character > ' ').collect();
                match &attribute[1] {
                    "href" | "src" | "action" => address.starts_with(&format!("javascript:{word}")),
                    name => name == word || (name.starts_with("on") && value.starts_with(word)),
                }
            })
    })
}

#[cfg(test)]
mod tests {
    use super::injects;

    #[test]
    fn scripts_handlers_and_new_attributes_are_seen() {
        for html in [
            "<b><ScRiPt>w()</script>",
            "<svg/onload=w()>",
            "<p x/w=\"1\">",
            " x\tw=\"1\"",
            "<a href=' java\tscript:w'>",
        ] {
            assert!(injects(html, "w"), "{html}");
        }
    }

    #[test]
    fn escaped_and_quoted_text_is_not() {
        for html in [
            "&lt;script&gt;w()",
            "<p title=\"x w\">",
            "<p title=\"<script>w()\">",
            "<p>x\" w=\"1</p>",
            "<a href=\"/javascript:w\">",
        ] {
            assert!(!injects(html, "w"), "{html}");
        }
    }
}
