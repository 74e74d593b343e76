//! What every page has around its sections.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use record::text::escape;

/// Even if some text did get taken for markup, it could load nothing and send nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; form-action 'none'";

/// One with an empty body is left out.
pub struct Section {
    pub id: String,
    pub title: &'static str,
    pub body: Markup,
}

impl Section {
    pub fn new(id: &str, title: &'static str, body: Markup) -> Self {
        Self {
            id: id.into(),
            title,
            body,
        }
    }
}

pub fn document(
    title: &str,
    caveats: &[String],
    lead: Markup,
    mut sections: Vec<Section>,
) -> String {
    sections.retain(|section| !section.body.0.is_empty());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (escape(title)) " - tracy-opencl" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    p.product { "tracy-opencl" }
                    h1 { (escape(title)) }
                    @for caveat in caveats { p.caveat { (escape(caveat)) } }
                    (lead)
                }
                nav aria-label="Sections" {
                    @for section in &sections { a href={ "#" (section.id) } { (section.title) } }
                }
                main {
                    @for section in &sections {
                        section id=(section.id) { h2 { (section.title) } (section.body) }
                    }
                }
                script type="module" { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string()
}
