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
        Self(buffer)
            .raw(if is_first { "[" } else { "," })
            .raw("\n{\"pid\":")
            .number(pid.into())
    }

    pub fn of_thread(buffer: &'a mut Vec<u8>, pid: u32, thread_id: u32) -> Self {
        Self::of_process(buffer, pid, false)
            .raw(",\"tid\":")
            .number(thread_id.into())
    }

    pub fn metadata(self, kind: &str, name: &str) {
        self.raw(",\"ph\":\"M\",\"name\":\"")
            .raw(kind)
            .raw("\",\"args\":{\"name\":")
            .text(name)
            .raw("}}");
    }

    pub fn counter(self, name: &str, time_ns: u64, value: u64) {
        let event = self
            .raw(",\"ph\":\"C\",\"name\":")
            .text(name)
            .raw(",\"ts\":")
            .microseconds(time_ns);
        event.raw(",\"args\":{\"value\":").number(value).raw("}}");
    }

    /// It leaves the arguments open, for [`Event::end`].
    pub fn slice(self, category: &str, arrow_end: &str, slice: &Slice) {
        let mut event = self
            .raw(",\"ph\":\"X\",\"cat\":\"")
            .raw(category)
            .raw("\",\"name\":")
            .text(slice.name);
        event = event
            .raw(",\"ts\":")
            .microseconds(slice.start_ns)
            .raw(",\"dur\":")
            .microseconds(slice.duration_ns);
        if let Some(id) = slice.arrow {
            event = event
                .raw(",\"bind_id\":")
                .number(id)
                .raw(",\"")
                .raw(arrow_end)
                .raw("\":true");
        }
        event = event.raw(",\"args\":{");
        for (key, text) in [("detail", slice.detail), ("error", slice.error)] {
            if let Some(text) = text {
                event = event.key(key).text(text);
            }
        }
        for (key, sizes) in [("global", slice.work.global), ("local", slice.work.local)] {
            if sizes[0] > 0 {
                event = event.key(key).raw("\"").number(sizes[0]);
                event = sizes[1..]
                    .iter()
                    .filter(|&&size| size > 0)
                    .fold(event, |event, &size| event.raw("x").number(size))
                    .raw("\"");
            }
        }
        if slice.bytes > 0 {
            event.key("bytes").number(slice.bytes);
        }
    }

    /// Ends the slice that `buffer` ends with.
    pub fn end(buffer: &'a mut Vec<u8>, stack: Option<&str>) {
        match stack {
            Some(stack) => Self(buffer).key("stack").text(stack),
            None => Self(buffer),
        }
        .raw("}}");
    }

    fn key(self, key: &str) -> Self {
        let start = if self.0.ends_with(b"{") { "\"" } else { ",\"" };
        self.raw(start).raw(key).raw("\":")
    }

    #[inline]
    fn raw(self, json: &str) -> Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    fn number(self, value: u64) -> Self {
        self.raw(itoa::Buffer::new().format(value))
    }

    fn microseconds(self, ns: u64) -> Self {
        let event = self.number(ns / 1000);
        let digit = |place: u64| b'0' + (ns / place % 10) as u8;
        event
            .0
            .extend_from_slice(&[b'.', digit(100), digit(10), digit(1)]);
        event
    }

    fn text(self, text: &str) -> Self {
        // Writing a string to a vector cannot fail.
        let _ = serde_json::to_writer(&mut *self.0, text);
        self
    }
}
