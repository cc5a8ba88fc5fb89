//! Where a file starts processes, looks at what runs or builds it, or ends it. It goes by tokens, so macros hide nothing.

use tree_sitter::Node;

use super::items::inline_tests;
use crate::braces::{ability_of, looks_for_trial};
use crate::nodes::{field, line_of, parts, text_of, visit};
use crate::{Ability, Token, TokenKind, Use};

const ROOTS: [&str; 5] = ["std::", "core::", "libc::", "tokio::", "async_std::"];
const PATHS: [(Ability, &str); 5] = [
    (Ability::Processes, "process::Command process::* system popen fork execv execve execvp posix_spawn"),
    (Ability::Network, "net::TcpStream net::TcpListener net::UdpSocket net::ToSocketAddrs socket reqwest ureq"),
    (Ability::DynamicCode, "dlopen dlsym libloading"),
    (Ability::Environment, "env backtrace thread::current thread::* panic::Location process::id getenv getppid"),
    (
        Ability::Runtime,
        "process::exit panic::set_hook panic::take_hook panic::* env::set_var env::remove_var exit _exit atexit signal \
         sigaction dup2",
    ),
];
/// What differs between a build for tests and one for use.
const CONDITIONS: [&str; 9] =
    ["test", "doctest", "debug_assertions", "overflow_checks", "ub_checks", "panic", "miri", "fuzzing", "sanitize"];
/// Declared in an `extern` block, these need no path.
const BARE: [(Ability, &str); 2] =
    [(Ability::Environment, "option_env getenv"), (Ability::Runtime, "link_section ctor _exit atexit")];

/// Each name that a `use` brings in, with its path. That of a glob is `*`.
pub fn imports(declaration: Node<'_>, text: &[u8]) -> Vec<(String, String)> {
    let (mut found, mut pending) =
        (Vec::new(), Vec::from_iter(field(declaration, "argument").map(|own| (own, String::new()))));
    while let Some((node, prefix)) = pending.pop() {
        let whole = |part: Node<'_>| prefix.clone() + &text_of(part, text).split_whitespace().collect::<String>();
        match (node.kind(), field(node, "path")) {
            ("use_list", _) => pending.extend(parts(node).into_iter().map(|part| (part, prefix.clone()))),
            ("scoped_use_list", path) => {
                let prefix = path.map_or(prefix.clone(), |path| whole(path) + "::");
                pending.extend(field(node, "list").map(|list| (list, prefix)));
            }
            (kind, path) => {
                let path = whole(path.filter(|_| kind == "use_as_clause").unwrap_or(node));
                let path = path.trim_start_matches("::").trim_end_matches("::self");
                let alias = field(node, "alias").map(|alias| text_of(alias, text).into_owned());
                found.push((
                    alias.unwrap_or_else(|| path.rsplit("::").next().unwrap_or(path).to_owned()),
                    path.to_owned(),
                ));
            }
        }
    }
    found
}

fn by_path(path: String, line: u32) -> Option<Use> {
    let below = ROOTS.iter().find_map(|root| path.strip_prefix(root));
    let below = below.or(Some(&*path).filter(|own| own.contains("::") && !own.starts_with("signal")))?;
    let ability = ability_of(&PATHS, below, "::").filter(|_| below != "env" && !below.starts_with("env::consts"))?;
    Some(Use { ability, what: path, line })
}

pub fn uses(root: Node<'_>, text: &[u8], tokens: &[Token]) -> Vec<Use> {
    let (mut found, mut names) = (Vec::new(), Vec::new());
    visit(root, |node| {
        for (name, path) in if node.kind() == "use_declaration" { imports(node, text) } else { Vec::new() } {
            if name == "*" { found.extend(by_path(path, line_of(node))) } else { names.push((name, path)) }
        }
        true
    });
    let at =
        |index: usize| tokens.get(index).filter(|token| token.kind != TokenKind::Text).map_or("", |token| &token.text);
    for (index, token) in tokens.iter().enumerate() {
        found.extend(looks_for_trial(token));
        let before = index.checked_sub(1).map_or("", at);
        let is_continued = before == "::" && index > 1 && tokens[index - 2].kind == TokenKind::Name;
        if token.kind != TokenKind::Name || before == "." || is_continued {
            continue;
        }
        let imported = names.iter().find(|(name, _)| *name == token.text);
        let (mut path, mut end) = (imported.map_or(&token.text, |(_, path)| path).clone(), index + 1);
        while at(end) == "::" && tokens.get(end + 1).is_some_and(|next| next.kind == TokenKind::Name) {
            (path, end) = (format!("{path}::{}", at(end + 1)), end + 2);
        }
        let bare = ability_of(&BARE, &token.text, "::")
            .or((token.text == "env" && at(end) == "!").then_some(Ability::Environment));
        let key = tokens.iter().skip(end + 1).take(2).find_map(Token::literal).map(|key| format!("({key:?})"));
        let used = by_path(path, token.line).or(bare.map(|ability| Use {
            ability,
            what: token.text.clone(),
            line: token.line,
        }));
        let keyed = |used: Use| match used.ability {
            Ability::Environment => Use { what: used.what + &key.unwrap_or_default(), ..used },
            _ => used,
        };
        found.extend(used.map(keyed).or_else(|| condition(&tokens[index..])));
    }
    let tests = inline_tests(root, text);
    found.retain(|used| tests.iter().all(|test| !test.lines.contains(&used.line)));
    found
}

/// A `cfg` at the start of `tokens` that tells a test build from another. Each item that has one is a use of its own.
fn condition(tokens: &[Token]) -> Option<Use> {
    let first = tokens.first().filter(|first| matches!(&*first.text, "cfg" | "cfg_attr"))?;
    let mut depth = 0;
    let end = tokens.iter().take(80).position(|token| {
        depth +=
            i32::from(token.key() == (TokenKind::Symbol, "(")) - i32::from(token.key() == (TokenKind::Symbol, ")"));
        token.text == ")" && depth == 0
    });
    let (own, rest) = tokens.split_at(end.map_or(tokens.len().min(80), |end| end + 1));
    own.iter().find(|token| token.kind == TokenKind::Name && CONDITIONS.contains(&&*token.text))?;
    let mut what: String = own.iter().map(|token| token.text.as_str()).collect();
    if rest.first().is_some_and(|next| next.text == "]") {
        what.extend(rest.iter().find(|token| token.kind == TokenKind::Name).map(|name| format!(" on {}", name.text)));
    }
    Some(Use { ability: Ability::Environment, what, line: first.line })
}
