//! Finds a class's sinks, and groups them by function.

use provefix_catalog::{Class, Sink, Takes};
use provefix_evidence::Location;
use provefix_syntax::Definition;
use provefix_syntax::python::{Call, Module};

use super::codebase::Codebase;
use super::site::Site;

/// The sinks of one function, or of one statement outside any. They are shown and repaired together.
pub struct Place<'a> {
    pub class: &'static Class,
    /// Never empty.
    pub sites: Vec<Site<'a>>,
}

impl<'a> Place<'a> {
    pub fn location(&self) -> Location {
        self.sites[0].location()
    }

    pub fn module(&self) -> &Module<'a> {
        &self.sites[0].module
    }

    pub fn definition(&self) -> Option<&'a Definition> {
        self.module().source.definition_at(self.location().line)
    }

    /// Whether it is at `location`, or in the same function, or is a call of the wrapper there.
    pub fn is_near(&self, location: &Location) -> bool {
        let is_around = self.definition().is_some_and(|own| own.lines.contains(&location.line));
        (is_around && self.location().path == location.path)
            || self.sites.iter().any(|site| site.wrapped.as_ref() == Some(location))
    }
}

/// Where a search by syntax suspects the class's flaw.
pub fn search<'a>(codebase: &'a Codebase<'a>, class: &'static Class) -> Vec<Place<'a>> {
    let mut sites = Vec::new();
    for sink in &class.recipe().sinks {
        let names = sink.calls.iter().filter_map(|callee| callee.rsplit('.').next()).collect::<Vec<_>>().join("|");
        let pattern = sink
            .text
            .as_ref()
            .filter(|_| names.is_empty())
            .map_or_else(|| format!(r"\b({names})\b"), |text| text.0.to_string());
        for site in codebase
            .matching(&pattern)
            .iter()
            .flat_map(|module| sites_in(module, sink))
            .filter(Site::is_written_unsafely)
        {
            let callers = through_wrapper(codebase, &site);
            sites.extend([site].into_iter().chain(callers).filter(|site| site.takes_input(codebase)));
        }
    }
    grouped(class, sites)
}

/// The places that a finding at `location` means. A sink there counts even if the search would pass it by.
pub fn at<'a>(codebase: &'a Codebase<'a>, class: &'static Class, location: &Location) -> Vec<Place<'a>> {
    let near = |places: Vec<Place<'a>>| places.into_iter().filter(|place| place.is_near(location)).collect::<Vec<_>>();
    let mut found = near(search(codebase, class));
    if let Some(module) = codebase.module(&location.path).filter(|_| found.is_empty()) {
        found = near(grouped(class, class.recipe().sinks.iter().flat_map(|sink| sites_in(&module, sink)).collect()));
    }
    // Nested functions share a definition, but the flagged line tells them apart.
    let is_flagged = |place: &Place<'_>| place.sites.iter().any(|site| site.whole.lines().contains(&location.line));
    if found.iter().any(is_flagged) {
        found.retain(is_flagged);
    }
    found
}

fn sites_in<'a>(module: &Module<'a>, sink: &'static Sink) -> Vec<Site<'a>> {
    if sink.calls.is_empty() {
        let texts = module.texts().into_iter().map(|text| text.whole);
        return texts
            .map(|whole| Site { module: module.clone(), sink, whole, argument: Some(whole), wrapped: None })
            .collect();
    }
    let is_sink = |call: &Call<'_>| sink.calls.iter().any(|callee| module.calls(call, callee));
    module.whole().calls().iter().filter(|call| is_sink(call)).map(|call| Site::new(module, sink, call)).collect()
}

/// A function that only hands a parameter to the sink is a sink itself, and its callers put the text together.
fn through_wrapper<'a>(codebase: &'a Codebase<'a>, site: &Site<'a>) -> Vec<Site<'a>> {
    let wrapper = site.module.source.function_at(site.location().line).and_then(|function| function.names.first());
    let parameter = site.argument.filter(|_| matches!(site.sink.takes, Takes::Text | Takes::Path));
    let (Some(name), Some(position)) = (wrapper, parameter.and_then(|own| own.parameter_position())) else {
        return Vec::new();
    };
    let keyword = parameter.and_then(|own| own.name());
    let mut sites = Vec::new();
    for module in codebase.matching(&format!(r"\b{}\(", regex::escape(name))) {
        let is_own_sink = |call: &Call<'_>| site.sink.calls.iter().any(|callee| module.calls(call, callee));
        for call in module.whole().calls().iter().filter(|call| call.name() == *name && !is_own_sink(call)) {
            let argument = call.argument(Some(position), keyword.as_deref()).map(|argument| argument.value);
            sites.push(Site {
                module: module.clone(),
                whole: call.whole,
                argument,
                wrapped: Some(site.location()),
                ..*site
            });
        }
    }
    sites
}

fn grouped<'a>(class: &'static Class, mut sites: Vec<Site<'a>>) -> Vec<Place<'a>> {
    let start = |site: &Site<'_>| (site.location().path, site.whole.bytes().start);
    sites.sort_by_key(start);
    sites.dedup_by_key(|site| (site.location().path, site.whole.bytes()));
    let scope = |site: &Site<'_>| {
        let own = site.whole.function().map(|function| *function.lines().start());
        (site.location().path, own.unwrap_or(site.location().line))
    };
    sites.sort_by_key(scope);
    sites
        .chunk_by(|left, right| scope(left) == scope(right))
        .map(|sites| Place { class, sites: sites.to_vec() })
        .collect()
}
