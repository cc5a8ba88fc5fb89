//! The functions that hold a sink of the finding's class.

use provefix_catalog::{Class, JavaScriptRecipe, JavaScriptRule};
use provefix_evidence::{Claim, Location, NotReproduced};
use provefix_project::Role;
use provefix_syntax::javascript::{Call, Piece, Store, calls, is_code, stores};
use provefix_syntax::{Definition, Source};
use provefix_verify::Session;

use crate::scope::Obstacle;

pub struct Place {
    pub class: &'static Class,
    pub recipe: JavaScriptRecipe,
    pub source: Source,
    pub is_executable: bool,
    pub function: Definition,
    pub calls: Vec<Call>,
    pub stores: Vec<Store>,
}

impl Place {
    pub fn location(&self) -> Location {
        let lines = self.calls.iter().map(|call| call.line).chain(self.stores.iter().map(|store| store.line));
        Location { path: self.source.path().to_owned(), line: lines.min().unwrap_or(*self.function.lines.start()) }
    }

    pub fn is_module(&self) -> bool {
        let starts = |line: &[u8]| line.starts_with(b"import ") || line.starts_with(b"export ");
        self.source.text().split(|byte| *byte == b'\n').any(starts)
    }
}

fn is_sink(recipe: &JavaScriptRecipe, call: &Call) -> bool {
    let input = if recipe.rule == JavaScriptRule::Confine {
        call.arguments.iter().skip(1).next_back()
    } else {
        call.arguments.first()
    };
    let pieces = input.map_or(&[][..], |own| &own.pieces);
    let text: String =
        pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(&**text) } else { None }).collect();
    recipe.calls.as_ref().is_some_and(|names| names.0.is_match(&call.name))
        && recipe.text.as_ref().is_none_or(|wanted| wanted.0.is_match(&text))
        && pieces.iter().any(|piece| matches!(piece, Piece::Value(_)))
}

/// There is at least one.
pub fn places(session: &Session<'_>) -> Result<Vec<Place>, Obstacle> {
    let (base, finding) = (session.base(), session.finding());
    let class = finding.cwe.and_then(|cwe| Class::of(cwe.0));
    let Some((class, recipe)) = class.and_then(|class| Some((class, class.javascript()?))) else {
        let claim = Claim::new("the catalog has no sinks in JavaScript for the finding's class", []);
        return Err(Obstacle { reason: NotReproduced::UnsupportedClass, claim });
    };
    let is_meant = |path: &&str| {
        is_code(path)
            && base.layout().role(path) == Role::Source
            && finding.location.as_ref().is_none_or(|own| own.path == *path)
    };
    let mut found = Vec::new();
    for (path, file) in
        base.tree().paths().filter(is_meant).filter_map(|path| Some((path, base.tree().read(path).ok()??)))
    {
        let source = Source::parse(path, file.bytes.clone());
        let sinks: Vec<Call> = calls(&source).into_iter().filter(|call| is_sink(&recipe, call)).collect();
        let stores = if recipe.calls.is_none() { stores(&source) } else { Vec::new() };
        for function in
            source.functions().filter(|own| finding.location.as_ref().is_none_or(|at| own.lines.contains(&at.line)))
        {
            let calls: Vec<Call> = sinks.iter().filter(|call| function.lines.contains(&call.line)).cloned().collect();
            let stores: Vec<Store> =
                stores.iter().filter(|store| function.lines.contains(&store.line)).cloned().collect();
            if let Some(recipe) = (calls.len() + stores.len() > 0).then(|| class.javascript()).flatten() {
                let (source, function) = (Source::parse(path, file.bytes.clone()), function.clone());
                found.push(Place { class, recipe, source, is_executable: file.executable, function, calls, stores });
            }
        }
    }
    let claim = Claim::new(format!("no function here has code that the catalog suspects of {}", class.name), []);
    if found.is_empty() { Err(Obstacle { reason: NotReproduced::NotReached, claim }) } else { Ok(found) }
}
