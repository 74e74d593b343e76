//! The connection: items go out in compressed frames, and the viewer's queries come back.
//!
//! A viewer has no more queries under way than its socket holds, so one thread can serve both directions.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;

use super::handshake::ViewerError;
use super::kinds::{Dialect, Kind};
use super::names::Names;

const MAX_FRAME: usize = 256 << 10;
const USUAL_FRAME: usize = 128 << 10;
const QUERY_BYTES: usize = 13;
const MAX_FILE_NAME: usize = 1 << 10;

mod query {
    pub const TERMINATE: u8 = 0;
    pub const STRING: u8 = 1;
    pub const THREAD_STRING: u8 = 2;
    pub const SOURCE_LOCATION: u8 = 3;
    pub const PLOT_NAME: u8 = 4;
    pub const DISCONNECT: u8 = 9;
    pub const SOURCE_CODE: u8 = 13;
    pub const DATA_TRANSFER: u8 = 14;
    pub const DATA_TRANSFER_PART: u8 = 15;
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    /// The viewer has said that it wants no more.
    Ended,
    Broken,
}

pub struct Link {
    socket: TcpStream,
    pub dialect: Dialect,
    pub names: Names,
    state: State,
    frame: Vec<u8>,
    /// The start of a query.
    received: Vec<u8>,
    /// The name of the file that the viewer is about to ask for.
    file_name: Vec<u8>,
}

impl Link {
    pub fn new(socket: TcpStream, dialect: Dialect) -> Self {
        Self {
            socket,
            dialect,
            names: Names::default(),
            state: State::Open,
            frame: Vec::new(),
            received: Vec::new(),
            file_name: Vec::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    #[inline]
    pub fn put(&mut self, kind: Kind, fields: &[&[u8]]) {
        let size: usize = fields.iter().map(|field| field.len()).sum();
        if self.frame.len() + size >= MAX_FRAME {
            self.send();
        }
        self.frame.push(kind.number(self.dialect));
        for field in fields {
            self.frame.extend_from_slice(field);
        }
    }

    /// Call it often, but not between items that belong together.
    #[inline]
    pub fn keep_up(&mut self) {
        if self.frame.len() >= USUAL_FRAME {
            self.send();
            self.answer_queries(false);
        }
    }

    /// Says goodbye, and answers until the viewer has all its names.
    pub fn finish(mut self) -> Result<(), ViewerError> {
        self.answer_queries(false);
        if !self.is_open() {
            return Err(ViewerError::Left);
        }
        self.put(Kind::TERMINATE, &[]);
        while self.is_open() {
            self.send();
            self.answer_queries(true);
        }
        match self.state {
            State::Ended => Ok(()),
            _ => Err(ViewerError::Left),
        }
    }

    fn send(&mut self) {
        if self.is_open() && !self.frame.is_empty() {
            let packed = lz4_flex::block::compress(&self.frame);
            let frame = [&(packed.len() as u32).to_le_bytes(), &packed[..]].concat();
            if self.socket.write_all(&frame).is_err() {
                self.state = State::Broken;
            }
        }
        self.frame.clear();
    }

    fn answer_queries(&mut self, waits: bool) {
        if self.is_open() && self.receive(waits).is_err() {
            self.state = State::Broken;
        }
        let received = std::mem::take(&mut self.received);
        let (queries, rest) = received.as_chunks::<QUERY_BYTES>();
        queries.iter().for_each(|query| self.answer(query));
        self.received = rest.into();
    }

    fn receive(&mut self, waits: bool) -> io::Result<()> {
        let mut buffer = [0; 1 << 15];
        self.socket.set_nonblocking(!waits)?;
        match self.socket.read(&mut buffer) {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(size) => self.received.extend(&buffer[..size]),
            Err(error) => match error.kind() {
                ErrorKind::WouldBlock | ErrorKind::Interrupted => {}
                _ => return Err(error),
            },
        }
        self.socket.set_nonblocking(false)
    }

    fn answer(&mut self, &[kind, ref data @ ..]: &[u8; QUERY_BYTES]) {
        let key = u64::from_le_bytes(*data.first_chunk().unwrap_or(&[0; 8]));
        match kind {
            query::TERMINATE => self.state = State::Ended,
            query::DISCONNECT => self.state = State::Broken,
            query::STRING => self.put_text(Kind::STRING_DATA, key, &self.names.text(key)),
            query::PLOT_NAME => self.put_text(Kind::PLOT_NAME, key, &self.names.text(key)),
            query::THREAD_STRING => {
                let name = self.names.threads.get(&(key as u32)).cloned();
                self.put_text(Kind::THREAD_NAME, key, &name.unwrap_or_default());
            }
            query::SOURCE_LOCATION => self.put_location(key),
            query::SOURCE_CODE => self.put_file(key),
            _ => {
                if kind == query::DATA_TRANSFER {
                    self.file_name.clear();
                } else if kind == query::DATA_TRANSFER_PART && self.file_name.len() < MAX_FILE_NAME
                {
                    self.file_name.extend(data);
                }
                self.put(Kind::ACK_SERVER_QUERY_NOOP, &[]);
            }
        }
    }

    fn put_text(&mut self, kind: Kind, key: u64, text: &str) {
        let length = (text.len() as u16).to_le_bytes();
        self.put(kind, &[&key.to_le_bytes(), &length, text.as_bytes()]);
    }

    fn put_location(&mut self, key: u64) {
        let Some((location, line)) = self.names.location(key) else {
            return self.state = State::Broken;
        };
        let (texts, color) = (
            location.texts.map(u64::to_le_bytes),
            location.color.to_le_bytes(),
        );
        let fields = [texts.as_flattened(), &line.to_le_bytes(), &color[..3]];
        self.put(Kind::SOURCE_LOCATION, &fields);
    }

    /// Only kernels' code is served, and no file from the disk.
    fn put_file(&mut self, key: u64) {
        let name = self.file_name.split(|&byte| byte == 0).next();
        let name = String::from_utf8_lossy(name.unwrap_or_default());
        match self.names.file(&name) {
            Some(text) => {
                let length = (text.len() as u32).to_le_bytes();
                let fields = [&key.to_le_bytes()[..], &length, text.as_bytes()];
                self.put(Kind::SOURCE_CODE, &fields)
            }
            None => {
                let key = (key as u32).to_le_bytes();
                self.put(Kind::ACK_SOURCE_CODE_NOT_AVAILABLE, &[&key])
            }
        }
    }
}
