//! One event of the JSON array, formatted without allocating.

use record::WorkSize;

/// A host call or a device command.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slice<'a> {
    pub name: &'a str,
    pub start_ns: u64,
    pub duration_ns: u64,
    pub detail: Option<&'a str>,
    pub error: Option<&'a str>,
    pub work: WorkSize,
    pub bytes: u64,
    /// An id that an enqueue call and its command share, and nothing else in the file.
    pub arrow: Option<u64>,
}

/// An event whose object is still open. The comma comes before it, so the file never ends in one.
pub struct Event<'a>(&'a mut Vec<u8>);

impl<'a> Event<'a> {
    pub fn of_process(buffer: &'a mut Vec<u8>, pid: u32, is_first: bool) -> Self {
        let mut event = Self(buffer);
        event.raw(if is_first { "[\n{" } else { ",\n{" });
        event.key("pid").number(pid.into());
        event
    }

    pub fn of_thread(buffer: &'a mut Vec<u8>, pid: u32, thread_id: u32) -> Self {
        let mut event = Self::of_process(buffer, pid, false);
        event.key("tid").number(thread_id.into());
        event
    }

    pub fn metadata(mut self, kind: &str, name: &str) {
        self.key("ph").text("M").key("name").text(kind);
        self.key("args").raw("{").key("name").text(name).raw("}}");
    }

    pub fn counter(mut self, name: &str, time_ns: u64, value: u64) {
        self.key("ph").text("C").key("name").text(name);
        self.key("ts").microseconds(time_ns).key("args").raw("{");
        self.key("value").number(value).raw("}}");
    }

    /// It leaves the arguments open, for [`Event::end`].
    pub fn slice(mut self, category: &str, arrow_end: &str, slice: &Slice) {
        self.key("ph").text("X").key("cat").text(category);
        self.key("name").text(slice.name);
        self.key("ts").microseconds(slice.start_ns);
        self.key("dur").microseconds(slice.duration_ns);
        if let Some(id) = slice.arrow {
            self.key("bind_id").number(id).key(arrow_end).raw("true");
        }
        self.key("args").raw("{");
        slice.detail.map(|text| self.key("detail").text(text));
        slice.error.map(|text| self.key("error").text(text));
        for (key, sizes) in [("global", slice.work.global), ("local", slice.work.local)] {
            if sizes[0] > 0 {
                self.key(key).raw("\"").number(sizes[0]);
                for &size in sizes[1..].iter().filter(|&&size| size > 0) {
                    self.raw("x").number(size);
                }
                self.raw("\"");
            }
        }
        if slice.bytes > 0 {
            self.key("bytes").number(slice.bytes);
        }
    }

    /// Ends the slice that `buffer` ends with.
    pub fn end(buffer: &'a mut Vec<u8>, stack: Option<&str>) {
        let mut event = Self(buffer);
        stack.map(|stack| event.key("stack").text(stack));
        event.raw("}}");
    }

    fn key(&mut self, key: &str) -> &mut Self {
        let start = if self.0.ends_with(b"{") { "\"" } else { ",\"" };
        self.raw(start).raw(key).raw("\":")
    }

    fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    fn number(&mut self, value: u64) -> &mut Self {
        self.raw(itoa::Buffer::new().format(value))
    }

    fn microseconds(&mut self, ns: u64) -> &mut Self {
        self.number(ns / 1000).raw(".");
        self.0
            .extend([100, 10, 1].map(|place| b'0' + (ns / place % 10) as u8));
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        // Writing a string to a vector cannot fail.
        let _ = serde_json::to_writer(&mut *self.0, text);
        self
    }
}
