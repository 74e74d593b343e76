//! One event of the JSON array, formatted without allocating.

use super::Slice;

/// An event whose object is still open. The comma comes before it, so the file never ends in one.
pub struct Record<'a>(&'a mut Vec<u8>);

impl<'a> Record<'a> {
    pub fn first(buffer: &'a mut Vec<u8>, pid: u32) -> Self {
        Self(buffer).raw("[\n{\"pid\":").number(pid.into())
    }

    pub fn next(buffer: &'a mut Vec<u8>, pid: u32, thread_id: u32) -> Self {
        Self(buffer)
            .raw(",\n{\"pid\":")
            .number(pid.into())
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

    pub fn slice(self, category: &str, arrow_end: &str, slice: &Slice) {
        let mut record = self
            .raw(",\"ph\":\"X\",\"cat\":\"")
            .raw(category)
            .raw("\",\"name\":")
            .text(slice.name);
        record = record
            .raw(",\"ts\":")
            .microseconds(slice.start_ns)
            .raw(",\"dur\":")
            .microseconds(slice.duration_ns);
        if let Some(id) = slice.arrow {
            record = record
                .raw(",\"bind_id\":")
                .number(id)
                .raw(",\"")
                .raw(arrow_end)
                .raw("\":true");
        }
        match (slice.detail, slice.error) {
            (None, None) => record,
            (Some(detail), None) => record.raw(",\"args\":{\"detail\":").text(detail).raw("}"),
            (None, Some(error)) => record.raw(",\"args\":{\"error\":").text(error).raw("}"),
            (Some(detail), Some(error)) => record
                .raw(",\"args\":{\"detail\":")
                .text(detail)
                .raw(",\"error\":")
                .text(error)
                .raw("}"),
        }
        .raw("}");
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
        let record = self.number(ns / 1000);
        let digit = |place: u64| b'0' + (ns / place % 10) as u8;
        record
            .0
            .extend_from_slice(&[b'.', digit(100), digit(10), digit(1)]);
        record
    }

    fn text(self, text: &str) -> Self {
        // Writing a string to a vector cannot fail.
        let _ = serde_json::to_writer(&mut *self.0, text);
        self
    }
}
