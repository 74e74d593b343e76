//! What the host did in its own code while the device was idle.

use std::slice::from_ref;

use analysis::summary::OwnCode;
use analysis::{Summary, cells};
use itertools::chain;
use maud::{Markup, html};

use crate::flame::Flame;
use crate::table::{Order, Table, figures, text, timed};

pub fn own_code(summary: &Summary) -> Markup {
    let mut flame = Flame::default();
    for stack in &summary.own_stacks {
        flame.add(&stack.frames, None, stack.time.running_ns);
        flame.add(&stack.frames, Some("blocked"), stack.time.blocked_ns);
    }
    let row =
        |its: &OwnCode| html! { (text(&its.label())) (figures(cells::own_code(from_ref(its)))) };
    let foot = timed(|its: &OwnCode| its.time.total_ns());
    let order = Order::Described("Sorted by running and blocked time together, largest first.");
    let table = Table::new("Own code", chain!(["line"], cells::OWN_CODE), order);
    html! {
        (flame.draw("the time that was sampled while the device was idle"))
        (table.draw(&summary.own_code, row, foot))
    }
}
