//! Starting a run. Each field has the name that the API gives it, and the script sends the form as JSON.

use maud::{Markup, html};

pub fn forms(demos: &[String], roots: &[String]) -> Markup {
    let submit = |label: &str| html! { p.problem role="alert" {} button.primary type="submit" { (label) } };
    html! {
        div.columns.uneven {
            form.card #project data-order {
                h2 { "Your project" }
                div.fields {
                    (field("Folder or GitHub URL", html! {
                        input name="project" required placeholder="https://github.com/owner/name";
                        small { "Or a folder below " (roots.join(" or ")) }
                    }))
                    (field("Branch, tag or commit", html! { input name="ref"; small { "For a URL" } }))
                    (field("CWE or advisory id", html! { input name="what" placeholder="CWE-89"; }))
                    (field("Or a finding", html! {
                        input name="finding" type="file";
                        small { "SARIF, OSV, a sanitizer's log or finding.json" }
                    }))
                }
                details.more {
                    summary { "A patch to judge, tests, a fixed release" }
                    div.fields {
                        (field("Patch", html! { input name="patch" type="file"; small { "Without one, a fix is proposed" } }))
                        (field("Regression tests", html! {
                            input name="tests" type="file" multiple;
                            small { "They are placed in tests/" }
                        }))
                        (field("Place of the flaw", html! { input name="at" placeholder="src/app.py:42"; }))
                        (field("Fixed release", html! { input name="oracle" placeholder="A version or a folder"; }))
                    }
                    label.switch { input name="embargo" type="checkbox"; "Under embargo: it stays on this machine" }
                    label.switch { input name="pull_request" type="checkbox"; "Open a draft pull request if verified" }
                }
                (submit("Start"))
            }
            form.card #preset data-order {
                h2 { "A preset" }
                p.remark { "Small applications that are flawed on purpose, and real flaws in published releases." }
                (field("Preset", html! { select name="demo" { @for demo in demos { option { (demo) } } } }))
                (submit("Start the preset"))
            }
        }
        noscript { p { "Starting a run needs JavaScript, or " code { "POST /api/runs" } "." } }
    }
}

fn field(label: &str, control: Markup) -> Markup {
    html! { label.field { span { (label) } (control) } }
}
