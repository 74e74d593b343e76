//! The page of a comparison.

use analysis::comparison::{Change, Comparison, Topic, Verdict};
use itertools::Itertools;
use maud::{Markup, html};
use record::text::escape;

use crate::document::document;
use crate::table::{Order, Table, figures, text};

/// The verdict comes first, so that a narrow window shows it.
const HEADINGS: [&str; 8] = [
    "name", "verdict", "change", "noise", "base", "new", "count", "can fail",
];

pub fn comparison(comparison: &Comparison) -> String {
    let id = |topic| format!("{topic:?}").to_lowercase();
    let ids = comparison.changes.keys().map(id).collect_vec();
    let sections = std::iter::zip(&ids, &comparison.changes).map(|(id, (topic, changes))| {
        let order = Order::Described(match topic {
            Topic::Run => "The wall time comes first, and then the largest differences in time.",
            _ => "The largest differences in time come first.",
        });
        let table = Table::new(topic.title(), HEADINGS, order);
        let body = table.draw(changes, |its| row(its, comparison), Change::summed_up);
        (id.as_str(), topic.title(), body)
    });
    let Comparison { title, caveats, .. } = comparison;
    document(title, caveats, lead(comparison), sections.collect())
}

fn lead(comparison: &Comparison) -> Markup {
    let [base, new] = &comparison.sides;
    html! {
        @if let Some(conclusion) = comparison.conclusion() {
            p.conclusion.slower[comparison.fails()] { (escape(&conclusion)) }
        }
        dl.figures {
            div { dt { "base" } dd { (escape(base)) } }
            div { dt { "new" } dd { (escape(new)) } }
        }
        dl.terms {
            dt { "change" }
            dd { "How much longer the new side took, as a share of the base. Times are those of a typical run." }
            dt { "noise" }
            dd { "How large a change could be by chance, judged by how much each side's own runs differ. Only a larger change is called slower or faster." }
            dt { "can fail" }
            dd {
                "The wall time, the device's busy time, and each command that takes at least 1% of the run. "
                @if comparison.limit.is_some() {
                    "Such a row fails the comparison if it is slower by more than both the limit and its noise. A command must also have added half of what the limit allows the whole device."
                } @else {
                    "Nothing fails here, since " code { "--fail-above" } " set no limit."
                }
            }
        }
    }
}

fn row(change: &Change, comparison: &Comparison) -> Markup {
    let [base, new, growth, noise, count, _] = change.cells();
    let (verdict, fails) = (change.verdict(), comparison.is_failed_by(change));
    let (words, weight) = match verdict {
        _ if fails => ("slower, fails", 5),
        Verdict::Slower => (verdict.word(), 4),
        Verdict::New => (verdict.word(), 3),
        Verdict::Unclear if change.margin.is_some() => ("within noise", 2),
        Verdict::Unclear => ("not known", 2),
        Verdict::Gone => (verdict.word(), 1),
        Verdict::Faster => (verdict.word(), 0),
    };
    html! {
        (text(&change.name))
        td class={ "verdict " (if fails { "slower fails" } else { verdict.word() }) } data-value=(weight) data-ends="worst first|best first" { (words) }
        (figures([growth, noise, base, new, count]))
        td data-value=(u8::from(change.is_judged)) data-ends="yes first|no first" { @if change.is_judged { "yes" } @else { "no" } }
    }
}
