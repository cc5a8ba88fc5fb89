//! The project's Python files, each read and parsed when it is first asked for.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use provefix_project::{Layout, Role};
use provefix_sandbox::Tree;
use provefix_syntax::Source;
use provefix_syntax::python::Module;
use regex::bytes::Regex;

pub struct Codebase<'a> {
    pub tree: &'a Tree,
    pub layout: &'a dyn Layout,
    files: BTreeMap<&'a str, (OnceLock<Vec<u8>>, OnceLock<Source>)>,
}

impl<'a> Codebase<'a> {
    pub fn new(tree: &'a Tree, layout: &'a dyn Layout) -> Self {
        let paths = tree.paths().filter(|path| path.ends_with(".py") && layout.role(path) == Role::Source);
        // A link cannot be read, and its target is read in its own place.
        let files = paths.filter(|path| !tree.is_link(path)).map(|path| (path, Default::default()));
        Self { tree, layout, files: files.collect() }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().copied()
    }

    pub fn module(&self, path: &str) -> Option<Module<'_>> {
        let (text, parsed) = self.files.get(path)?;
        Module::new(parsed.get_or_init(|| Source::parse(path, text.get_or_init(|| self.bytes(path)).clone())))
    }

    /// The modules whose text matches.
    pub fn matching(&self, pattern: &str) -> Vec<Module<'_>> {
        let pattern = Regex::new(pattern).expect("the pattern is valid");
        let files =
            self.files.iter().filter(|(path, (text, _))| pattern.is_match(text.get_or_init(|| self.bytes(path))));
        files.filter_map(|(path, _)| self.module(path)).collect()
    }

    /// Of any file in the tree. One that is missing is empty.
    fn bytes(&self, path: &str) -> Vec<u8> {
        self.tree.read(path).ok().flatten().map(|file| file.bytes).unwrap_or_default()
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(&self.bytes(path)).into_owned()
    }

    /// Every table that the project's code, tests or SQL files create, as one script.
    pub fn schema(&self) -> String {
        let table = regex::Regex::new(r#"(?is)create table (?:if not exists )?(\w+\s*\((?:[^()"{}]|\([^()]*\))*\))"#)
            .expect("the pattern is valid");
        let mut script = Vec::new();
        for text in
            self.tree.paths().filter(|path| path.ends_with(".py") || path.ends_with(".sql")).map(|path| self.text(path))
        {
            let bodies =
                table.captures_iter(&text).map(|found| found[1].split_whitespace().collect::<Vec<_>>().join(" "));
            script.extend(bodies.map(|body| format!("CREATE TABLE IF NOT EXISTS {body};")));
        }
        script.truncate(20);
        script.join(" ")
    }
}
