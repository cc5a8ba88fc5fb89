//! Many mutants in one program: each changed function chooses its body when it is called.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use crate::Source;
use crate::nodes::{field, parts, text_of, visit};

impl Source {
    /// The file with each numbered mutant of it as a branch, taken when the expression `chosen` gives its number.
    /// Also the lines on which an error is that mutant's fault. One that changes more than one body is left out.
    pub fn switched(&self, mutants: &[(usize, &[u8])], chosen: &str) -> (Vec<u8>, Vec<(usize, RangeInclusive<u32>)>) {
        let (text, bodies) = (self.text(), self.switchable_bodies());
        let mut by_body: BTreeMap<_, Vec<(usize, &[u8])>> = BTreeMap::new();
        for (number, mutant) in mutants {
            let own = bodies.iter().find_map(|body| {
                let own = mutant.strip_prefix(&text[..body.start])?.strip_suffix(&text[body.end..])?;
                (own.starts_with(b"{") && own.ends_with(b"}")).then_some((body, own))
            });
            if let Some((body, own)) = own {
                by_body.entry((body.start, body.end)).or_default().push((*number, own));
            }
        }
        let (mut result, mut copied, mut blamed) = (Vec::new(), 0, Vec::new());
        let line = |written: &[u8]| 1 + written.iter().filter(|byte| **byte == b'\n').count() as u32;
        for ((start, end), branches) in by_body {
            result.extend(&text[copied..start]);
            let others: Vec<String> = branches.iter().map(|(number, _)| format!("{chosen} != {number}")).collect();
            let first = line(&result);
            result.extend([format!("{{ if {} ", others.join(" && ")).as_bytes(), &text[start..end]].concat());
            blamed.extend(branches.iter().map(|(number, _)| (*number, first..=line(&result))));
            for (index, (number, body)) in branches.iter().enumerate() {
                let condition =
                    if index + 1 < branches.len() { format!("if {chosen} == {number}") } else { String::new() };
                result.extend(format!(" else {condition} {{\n").bytes());
                let first = line(&result);
                result.extend(&body[1..body.len() - 1]);
                blamed.push((*number, first..=line(&result)));
                result.extend(b"\n}");
            }
            result.extend(b" }");
            copied = end;
        }
        result.extend(&text[copied..]);
        (result, blamed)
    }

    /// In a further block, Go's `:=` would hide a named result from a deferred function, and say nothing.
    fn switchable_bodies(&self) -> Vec<Range<usize>> {
        let mut bodies = Vec::new();
        self.root().into_iter().for_each(|root| {
            visit(root, |node| {
                let is_function =
                    matches!(node.kind(), "function_item" | "function_declaration" | "method_declaration");
                let Some(body) = field(node, "body").filter(|_| is_function) else { return true };
                let names_results =
                    field(node, "result").into_iter().flat_map(parts).any(|own| field(own, "name").is_some());
                if !(names_results && text_of(body, self.text()).contains("defer ")) {
                    bodies.push(body.byte_range());
                }
                false
            });
        });
        bodies
    }
}
