//! `tracy_opencl.profile()`. Python knows each excerpt by its address.

use std::sync::Arc;

use analysis::{Excerpt, Tally, ThreadExcerpt};
use os::locks::{guarded, lock};
use outputs::terminal::{self, Rows};
use record::{Consumer, Record};
use timing::Pass;

use crate::layer::Layer;
use crate::library::serve;
use crate::life;

/// Takes the summary as JSON and as text, each with its length.
type Reader = extern "C" fn(*const u8, usize, *const u8, usize);

/// Zero where nothing is traced.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_begin_profile() -> usize {
    guarded(life::start_now);
    serve(|layer, _, _| {
        let excerpt = Arc::new(Excerpt::begin(&layer.outputs.analysis, os::now()));
        lock(&layer.outputs.excerpts).push(excerpt.clone());
        for thread in layer.threads.all() {
            let parts = &mut thread.state().consumers.excerpts;
            if !parts
                .iter()
                .any(|part| Arc::ptr_eq(&part.excerpt, &excerpt))
            {
                parts.push(ThreadExcerpt::new(&excerpt));
            }
        }
        // Launches that were only counted have no time to be told apart by.
        layer.threads.tell_counted();
        excerpt.open(os::now);
        // A short block would fall between two that are sampled.
        for thread in layer.threads.all() {
            thread.state().samplers.time_next_of_each(usize::MAX);
        }
        Arc::as_ptr(&excerpt).addr()
    })
}

/// Returns how many of its commands are unfinished, and may be called until none is.
#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_end_profile(profile: usize) -> u64 {
    serve(|layer, _, _| {
        let excerpt = find(layer, profile)?;
        layer.threads.tell_counted();
        excerpt.end(os::now);
        layer.threads.wait_for_records();
        layer.queues.collect(Pass::Thorough);
        Some(excerpt.unfinished())
    })
    .unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn tracy_opencl_layer_take_profile(profile: usize, reader: Option<Reader>) {
    let taken = serve(|layer, _, _| {
        let excerpt = find(layer, profile)?;
        lock(&layer.outputs.excerpts).retain(|other| !Arc::ptr_eq(other, &excerpt));
        let mut tally = Tally::default();
        if reader.is_some() {
            add_earlier_commands(layer, &excerpt, &mut tally);
        }
        for thread in layer.threads.all() {
            let parts = &mut thread.state().consumers.excerpts;
            let its = parts.extract_if(.., |part| Arc::ptr_eq(&part.excerpt, &excerpt));
            its.for_each(|part| part.move_into(&mut tally));
        }
        reader?;
        layer.checkpoint(false);
        layer.reporter.with_total(|whole| tally.learn_from(whole));
        let summary = excerpt.summary(tally, &layer.header, layer.began);
        let text = terminal::summary(&summary, Rows::all_if(layer.settings.all));
        Some((summary.to_json(), text))
    });
    if let Some((reader, (json, text))) = reader.zip(taken) {
        reader(json.as_ptr(), json.len(), text.as_ptr(), text.len());
    }
}

/// Those that are still unfinished would otherwise pass for idle time.
fn add_earlier_commands(layer: &Layer, excerpt: &Arc<Excerpt>, tally: &mut Tally) {
    let mut part = ThreadExcerpt::new(excerpt);
    for queue in layer.queues.open() {
        let oldest = queue.oldest_unfinished();
        if let Some(command) = oldest.filter(|its| excerpt.is_after(its.enqueued)) {
            part.consume(&Record::Timed(&command));
        }
    }
    part.move_into(tally);
}

fn find(layer: &Layer, profile: usize) -> Option<Arc<Excerpt>> {
    let all = lock(&layer.outputs.excerpts);
    all.iter()
        .find(|excerpt| Arc::as_ptr(excerpt).addr() == profile)
        .cloned()
}
