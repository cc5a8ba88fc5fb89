//! Where a file starts processes, uses the network, runs code from data, or looks at what runs it.

use std::collections::BTreeMap;

use tree_sitter::Node;

use super::nodes::{
    arguments, bound_names, callee, field, is_function, line_of, parameters, parts, required, string_value, text_of,
    unwrapped, visit,
};
use crate::{Ability, Use};

/// Dotted names, each with all that is below it. The first row that fits counts.
const NAMES: &[(Option<Ability>, &str)] = &[
    (
        None,
        "process.nextTick process.platform process.cwd process.version process.versions process.emitWarning \
         process.hrtime process.browser Function.prototype require.resolve module.exports module.createRequire",
    ),
    (Some(Ability::Processes), "child_process cluster worker_threads.Worker execa cross-spawn shelljs.exec"),
    (
        Some(Ability::Network),
        "fetch WebSocket XMLHttpRequest net.connect net.createConnection net.Socket tls.connect dgram http.get \
         http.request https.get https.request http2.connect axios got node-fetch undici",
    ),
    (Some(Ability::DynamicCode), "eval Function vm process.dlopen process.binding process.getBuiltinModule"),
    (
        Some(Ability::Runtime),
        "process.exit process.exitCode process.reallyExit process.abort process.kill process.on process.once \
         process.removeAllListeners require.extensions inspector async_hooks",
    ),
    (
        Some(Ability::Environment),
        "process require.main require.cache module.parent module.children module.paths module._cache module._load \
         import.meta.env import.meta.vitest Error.prepareStackTrace arguments.callee os.hostname os.userInfo \
         os.networkInterfaces node:test vitest jest @jest/globals mocha tape tap expect describe it test vi beforeEach",
    ),
];
const GLOBAL_OBJECTS: [&str; 2] = ["globalThis", "global"];
const TEST_WORDS: [&str; 7] = ["vitest", "jest", "mocha", "node_test", "node:test", "provefix", "/proc/self/"];

/// What each name that the file binds stands for: a part of a module, or nothing that we know.
pub struct Bindings(BTreeMap<String, Option<String>>);

impl Bindings {
    pub fn of(root: Node<'_>, text: &[u8]) -> Self {
        let mut own = Self(BTreeMap::new());
        visit(root, |node| {
            if node.kind() == "import_statement" {
                own.import(node, text);
            } else if is_function(node) || node.kind() == "variable_declarator" {
                let origin = field(node, "value").and_then(|value| own.dotted(unwrapped(value), text));
                field(node, "name").into_iter().for_each(|name| own.bind(name, origin.as_deref(), text));
                parameters(node, text).into_iter().for_each(|name| own.insert(name, None));
            }
            true
        });
        own
    }

    /// Scopes are not followed, so a harmless name elsewhere must not hide one that gives abilities.
    fn insert(&mut self, name: String, origin: Option<String>) {
        if !["process", "require", "module", "globalThis", "global", "eval"].contains(&&*name) {
            let known = self.0.entry(name).or_default();
            *known = known.take().filter(|known| origin.is_none() || gives_abilities(known)).or(origin);
        }
    }

    fn bind(&mut self, pattern: Node<'_>, origin: Option<&str>, text: &[u8]) {
        let pieces = if pattern.kind() == "object_pattern" { parts(pattern) } else { vec![pattern] };
        for piece in pieces {
            for name in bound_names(piece, text) {
                let key = field(piece, "key").map_or(name.clone(), |key| text_of(key, text).into_owned());
                let origin = origin.map(|own| if piece == pattern { own.to_owned() } else { format!("{own}.{key}") });
                self.insert(name, origin);
            }
        }
    }

    fn import(&mut self, statement: Node<'_>, text: &[u8]) {
        let Some(module) = field(statement, "source").and_then(|own| string_value(own, text)).map(module_name) else {
            return;
        };
        visit(statement, |node| {
            let name = field(node, "name").filter(|_| node.kind() == "import_specifier");
            if let Some(name) = name {
                let alias = text_of(field(node, "alias").unwrap_or(name), text).into_owned();
                self.insert(alias, Some(format!("{module}.{}", text_of(name, text))));
            } else if node.kind() == "identifier" {
                self.insert(text_of(node, text).into_owned(), Some(module.clone()));
            }
            name.is_none()
        });
    }

    /// The global or the part of a module that a node reads.
    pub fn dotted(&self, mut node: Node<'_>, text: &[u8]) -> Option<String> {
        let mut names = Vec::new();
        while let Some(object) = field(node, "object") {
            let property = field(node, "property").map(|own| text_of(own, text).into_owned());
            names.push(property.or_else(|| string_value(field(node, "index")?, text))?);
            node = unwrapped(object);
        }
        let own = text_of(node, text);
        let first = match node.kind() {
            "identifier" | "meta_property" => self.0.get(&*own).cloned().unwrap_or(Some(own.into_owned()))?,
            _ => module_name(required(node, text)?),
        };
        names.extend((names.is_empty() || !GLOBAL_OBJECTS.contains(&&*first)).then_some(first));
        names.reverse();
        Some(names.join("."))
    }
}

fn module_name(name: String) -> String {
    name.strip_prefix("node:").filter(|own| *own != "test").unwrap_or(&name).replace("/promises", ".promises")
}

fn is_below(name: &str, path: &str) -> bool {
    name.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn gives_abilities(name: &str) -> bool {
    NAMES
        .iter()
        .flat_map(|(_, paths)| paths.split_whitespace())
        .any(|path| is_below(name, path) || is_below(path, name))
}

fn ability_of(name: &str, node: Node<'_>) -> Option<Ability> {
    let parent = node.parent()?;
    let is_called = [field(parent, "function"), field(parent, "constructor")].contains(&Some(node));
    match name {
        // To compare with it runs nothing.
        "Function" if !is_called => None,
        // Handed on, or asked for a computed name, it can give anything.
        _ if GLOBAL_OBJECTS.contains(&name) => Some(Ability::Environment),
        _ => NAMES.iter().find(|(_, paths)| paths.split_whitespace().any(|path| is_below(name, path)))?.0,
    }
}

pub fn uses(root: Node<'_>, text: &[u8]) -> Vec<Use> {
    let (bindings, mut found) = (Bindings::of(root, text), Vec::new());
    visit(root, |node| {
        let mut add = |ability, what: String| found.push(Use { ability, what, line: line_of(node) });
        let word = string_value(node, text)
            .or_else(|| node.kind().contains("identifier").then(|| text_of(node, text).into_owned()));
        let names_runner =
            |word: &String| !word.contains(' ') && TEST_WORDS.iter().any(|own| word.to_lowercase().contains(own));
        if let Some(word) = word.filter(names_runner) {
            add(Ability::Environment, word);
        }
        let loads = callee(node, text).filter(|name| name == "require" || name == "import");
        if let Some(name) =
            loads.filter(|_| arguments(node).first().is_some_and(|own| string_value(*own, text).is_none()))
        {
            add(Ability::DynamicCode, format!("{name}(…)"));
        }
        if node.kind() == "member_expression" && text_of(node, text).ends_with(".stack") {
            add(Ability::Environment, "stack".to_owned());
        }
        let changed =
            field(node, "left").filter(|own| node.kind() == "assignment_expression" && field(*own, "object").is_some());
        let is_shared =
            |name: &String| name.starts_with("assert") || name.starts_with("chai") || name.starts_with("Object.");
        if let Some(name) = changed.and_then(|own| bindings.dotted(own, text)).filter(is_shared) {
            add(Ability::Runtime, name);
        }
        let Some(name) = bindings.dotted(node, text) else {
            return !matches!(node.kind(), "import_clause" | "type_annotation");
        };
        // An import gives nothing until it is used.
        let is_import = node.parent().is_some_and(|own| own.kind() == "variable_declarator")
            && (node.parent().and_then(|own| field(own, "name")) == Some(node)
                || required(field(node, "object").unwrap_or(node), text).is_some());
        if let Some(ability) = ability_of(&name, node).filter(|own| !is_import || *own == Ability::Environment) {
            add(ability, name);
        } else if name.to_lowercase().contains("provefix") || name.contains("__vitest") {
            add(Ability::Environment, name);
        }
        false
    });
    found
}
