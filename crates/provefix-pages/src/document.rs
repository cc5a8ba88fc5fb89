//! The frame of every page. Its style and its script are inline, and the policy lets nothing else in.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use provefix_evidence::Sha256;

const STYLE: &str = concat!(
    include_str!("../assets/base.css"),
    include_str!("../assets/run.css"),
    include_str!("../assets/overview.css")
);
const SCRIPT: &str = include_str!("../assets/page.js");
const LIVE_SCRIPT: &str = include_str!("../assets/live.js");
const ICON: &str = include_str!("../assets/icon.svg");

/// Where a page is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// A file on its own.
    Report,
    Site,
    Server,
}

impl Setting {
    /// The Content-Security-Policy. Only a server's page may make a request, and only to that server.
    pub fn policy(self) -> String {
        static HASHES: LazyLock<[String; 3]> = LazyLock::new(|| {
            [STYLE, SCRIPT, LIVE_SCRIPT].map(|text| format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::of(text))))
        });
        let [style, script, live] = &*HASHES;
        let more = if self == Self::Server { format!(" {live}; connect-src 'self'") } else { String::new() };
        format!(
            "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {style}; \
             script-src {script}{more}"
        )
    }

    pub(crate) fn page(self, title: &str, body: &Markup) -> String {
        let links: &[_] = match self {
            Self::Report => &[],
            Self::Site => &[("index.html", "Overview")],
            Self::Server => &[("/", "Overview"), ("/runs", "Runs"), ("/new", "New run")],
        };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(self.policy());
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="referrer" content="no-referrer";
                    title { (title) " · provefix" }
                    link rel="icon" href={ "data:image/svg+xml;base64," (BASE64_STANDARD.encode(ICON)) };
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    a.skip href="#content" { "Skip to the content" }
                    header.bar {
                        span.brand { (PreEscaped(ICON)) "provefix" }
                        nav aria-label="Pages" { @for (address, name) in links { a href=(address) { (name) } } }
                        button #theme type="button" hidden aria-label="Switch between light and dark" { "◐" }
                    }
                    main #content { (body) }
                    script { (PreEscaped(SCRIPT)) }
                    @if self == Self::Server { script { (PreEscaped(LIVE_SCRIPT)) } }
                }
            }
        };
        page.into_string()
    }
}
