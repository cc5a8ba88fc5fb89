//! Writes a test that sends a class's probes to a function whose parameters are all texts.

use provefix_catalog::{Class, Effect};
use provefix_evidence::{File, FileChange};
use provefix_syntax::{Token, TokenKind};

use super::Place;

/// `None` when the function cannot be called so, or when only a database could show the effect.
pub fn test(class: &Class, Place { source, site }: &Place) -> Option<FileChange> {
    let function =
        source.function_at(site.line).filter(|own| own.owner.is_empty() && class.effects.contains(&Effect::Marker))?;
    let (name, tokens) = (function.names.first()?, source.tokens_in(&function.bytes).get(3..)?);
    let end = tokens.iter().position(|token| token.text == ")")?;
    let parameters: Vec<&[Token]> = tokens[..end].split(|token| token.text == ",").collect();
    let is_text = |own: &&[Token]| matches!(own, [_]) || matches!(own, [_, kind] if kind.text == "string");
    let attacked = parameters
        .iter()
        .all(is_text)
        .then(|| parameters.iter().rposition(|own| site.values.contains(&own[0].text)))??;
    let arguments: Vec<&str> =
        (0..parameters.len()).map(|index| if index == attacked { "input" } else { "root" }).collect();
    let call = format!("{name}({})", arguments.join(", "));
    let call = if tokens.get(end + 1)?.text == "{" { call } else { format!("keep({call})") };
    let package = source.tokens().iter().find(|token| token.kind == TokenKind::Name)?;
    let probes = class.templates().filter(|(_, text)| !text.contains("{sibling}"));
    let probes: String = probes.map(|(technique, text)| format!("\t\t{{{technique:?}, {text:?}}},\n")).collect();
    let words = [("PACKAGE", &package.text), ("FUNCTION", name), ("CALL", &call), ("\t\tPROBES\n", &probes)];
    let text =
        words.iter().fold(include_str!("test.go.template").to_owned(), |text, (word, own)| text.replacen(word, own, 1));
    let path = format!("{}_{}_probes_test.go", source.path().strip_suffix(".go")?, name.to_lowercase());
    Some(FileChange { path, before: None, after: Some(File::new(text)) })
}
