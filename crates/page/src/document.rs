//! What every page has around its sections.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use record::text::escape;

/// Even if some text did get taken for markup, it could load nothing and send nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:; form-action 'none'";

const STYLES: [&str; 4] = [
    include_str!("assets/page.css"),
    include_str!("assets/tables.css"),
    include_str!("assets/charts.css"),
    include_str!("assets/kernels.css"),
];
const SCRIPTS: [&str; 3] = [
    include_str!("assets/tables.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/flame.js"),
];

/// Its id, its title and its body. One with an empty body is left out.
pub type Section<'a> = (&'a str, &'a str, Markup);

pub fn document(
    title: &str,
    caveats: &[String],
    lead: Markup,
    mut sections: Vec<Section>,
) -> String {
    sections.retain(|(.., body)| !body.0.is_empty());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (escape(title)) " - tracy-opencl" }
                style { @for sheet in STYLES { (PreEscaped(sheet)) } }
            }
            body {
                header {
                    p.product { "tracy-opencl" }
                    h1 { (escape(title)) }
                    @for caveat in caveats { p.caveat { (escape(caveat)) } }
                    (lead)
                }
                nav aria-label="Sections" {
                    @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } }
                }
                main {
                    @for (id, title, body) in &sections { section id=(id) { h2 { (title) } (body) } }
                }
                @for script in SCRIPTS { script type="module" { (PreEscaped(script)) } }
            }
        }
    };
    page.into_string()
}
