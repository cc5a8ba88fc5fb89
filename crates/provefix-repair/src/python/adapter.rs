//! The few lines that feed an input into the project's own code.

use provefix_catalog::Form;
use provefix_syntax::Source;
use provefix_syntax::python::quoted;

use super::survey::{Piece, Survey, Target};

const MOST_SLOTS_OF_A_CALL: usize = 12;
const MOST_CALLS_OF_A_FUNCTION: usize = 10;

#[derive(Clone)]
pub struct Adapter {
    /// The function or the route that it drives.
    pub entry: String,
    /// Routes come first, then public functions, then private ones, each the nearest first.
    pub rank: (Access, usize),
    /// The name of the parameter or field that gets the input.
    pub slot: String,
    /// An expression of `value` and `folder`.
    pub code: String,
    pub imports: Vec<String>,
    pub original: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Given,
    Route,
    Public,
    Private,
}

fn carriers(form: &Form, piece: &Piece) -> Vec<String> {
    let suffix = quoted(piece.suffix.as_deref().unwrap_or_default());
    match (form.carriers.as_slice(), piece) {
        ([], Piece { suffix: Some(_), .. }) => vec![format!("as_file(value, folder, {suffix})")],
        ([], Piece { is_bytes: true, .. }) => vec!["value.encode()".to_owned()],
        ([], _) => vec!["value".to_owned()],
        (carriers, _) => carriers.iter().map(|carrier| carrier.replace("{suffix}", &suffix)).collect(),
    }
}

/// One for each slot of each call, and each way to hand over the input. `by_design` are slots to leave alone.
pub fn from_survey(survey: &Survey, targets: &[Target], form: &Form, by_design: &[String]) -> Vec<Adapter> {
    let mut adapters: Vec<Adapter> = Vec::new();
    let calls = survey.calls.chunk_by(|left, right| (left.target, &left.route) == (right.target, &right.route));
    // The last call of a function is the one made from its signature.
    let sampled =
        calls.flat_map(|calls| calls[..calls.len() - 1].iter().take(MOST_CALLS_OF_A_FUNCTION).chain(calls.last()));
    for (way, target) in sampled.filter_map(|way| Some((way, targets.get(way.target)?))) {
        let access = match (&way.route, target.is_private()) {
            (Some(_), _) => Access::Route,
            (None, false) => Access::Public,
            (None, true) => Access::Private,
        };
        let slots =
            way.pieces.iter().enumerate().filter_map(|(index, piece)| Some((index, piece, piece.slot.as_ref()?)));
        for (index, piece, slot) in slots.filter(|(_, _, slot)| !by_design.contains(slot)).take(MOST_SLOTS_OF_A_CALL) {
            for carrier in carriers(form, piece) {
                let input = piece.pattern.as_deref().unwrap_or("{}").replace("{}", &carrier);
                let spell =
                    |(own, piece): (usize, &Piece)| if own == index { input.clone() } else { piece.code.clone() };
                let code: String = way.pieces.iter().enumerate().map(spell).collect();
                if adapters.iter().all(|known| known.code != code)
                    && !Source::parse("adapter.py", code.as_str()).has_syntax_error()
                {
                    adapters.push(Adapter {
                        entry: way
                            .route
                            .clone()
                            .unwrap_or_else(|| target.name.trim_end_matches(".__init__").to_owned()),
                        rank: (access, target.distance),
                        slot: slot.clone(),
                        code,
                        imports: way.pieces.iter().filter_map(|piece| piece.imports.clone()).collect(),
                        original: piece.original.clone().filter(|_| !form.archives && !form.own_controls_only),
                    });
                }
            }
        }
    }
    adapters.sort_by_key(|adapter| adapter.rank);
    adapters
}

/// Those of a user's file: each function whose name starts with `send`, and that takes an input and a folder.
pub fn from_user(source: &Source, form: &Form) -> Vec<Adapter> {
    let names = source.functions().filter(|own| own.owner.is_empty()).flat_map(|own| &own.names);
    let adapt = |name: &String| {
        let name = name.clone();
        carriers(form, &Piece::default()).into_iter().map(move |carrier| Adapter {
            entry: "the given adapter".to_owned(),
            rank: (Access::Given, 0),
            slot: format!("by {name}"),
            code: format!("{name}({carrier}, folder)"),
            imports: Vec::new(),
            original: None,
        })
    };
    names.filter(|name| name.starts_with("send")).flat_map(adapt).collect()
}
