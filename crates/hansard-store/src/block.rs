//! Event text, compressed in blocks.
//!
//! An entry is four check bytes, the event's details as one line of JSON, and its text. The check ties the entry to
//! its row, which has no checksum of its own; zstd's checksum covers the rest.

use std::cell::RefCell;
use std::ops::Range;

use hansard_model::{Details, Event, Kind, Time, Uid};
use zstd::bulk::Compressor;
use zstd::zstd_safe::CParameter;

use crate::sql::damaged;
use crate::{EventRow, Record, Result};

/// Larger blocks compress better, but every hit that is shown decompresses one.
const BLOCK_BYTES: usize = 112 << 10;
const LEVEL: i32 = 3;

/// Events with their compressed form, made before a transaction so that it stays short.
pub struct Packed {
    pub(crate) events: Vec<Event>,
    pub(crate) spans: Vec<Range<usize>>,
    pub(crate) data: Vec<u8>,
}

fn check(uid: Uid, kind: Kind, time: Time) -> [u8; 4] {
    let bytes = uid.0.into_iter().chain(time.0.to_le_bytes()).chain([kind as u8]);
    bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)).to_le_bytes()
}

impl Packed {
    /// Cuts the events into blocks, in order.
    pub fn all(events: Vec<Event>) -> Result<Vec<Self>> {
        let (mut blocks, mut open, mut bytes) = (Vec::new(), Vec::new(), 0);
        for event in events {
            if !open.is_empty() && bytes + event.text.len() > BLOCK_BYTES {
                blocks.push(Self::one(std::mem::take(&mut open))?);
                bytes = 0;
            }
            bytes += event.text.len() + 64;
            open.push(event);
        }
        if !open.is_empty() {
            blocks.push(Self::one(open)?);
        }
        Ok(blocks)
    }

    pub(crate) fn one(events: Vec<Event>) -> Result<Self> {
        thread_local!(static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) });
        let mut plain = Vec::with_capacity(events.iter().map(|event| event.text.len() + 128).sum());
        let mut spans = Vec::with_capacity(events.len());
        for event in &events {
            let start = plain.len();
            plain.extend(check(event.uid, event.kind, event.time));
            serde_json::to_writer(&mut plain, &event.details)?;
            plain.push(b'\n');
            plain.extend(event.text.as_bytes());
            spans.push(start..plain.len());
        }
        let mut compressor = COMPRESSOR.take().map_or_else(|| Compressor::new(LEVEL), Ok)?;
        compressor.set_parameter(CParameter::ChecksumFlag(true))?;
        let data = compressor.compress(&plain)?;
        COMPRESSOR.set(Some(compressor));
        Ok(Self { events, spans, data })
    }

    /// Changes the events, and compresses them again.
    pub fn edit(&mut self, change: impl FnMut(&mut Event)) -> Result<()> {
        let mut events = std::mem::take(&mut self.events);
        events.iter_mut().for_each(change);
        *self = Self::one(events)?;
        Ok(())
    }

    /// The size of the text before compression.
    pub fn bytes(&self) -> usize {
        self.spans.last().map_or(0, |span| span.end)
    }
}

impl Record {
    /// Call this while the statement that gave `row` is still open, so that both come from one state of the record.
    pub(crate) fn unpack(&self, row: &EventRow) -> Result<Event> {
        let mut cached = self.block.borrow_mut();
        if cached.0 != row.block {
            let read = |stored: &rusqlite::Row| Ok(stored.get_ref(0)?.as_blob().ok().and_then(decompress));
            let plain = self.first("SELECT data FROM blocks WHERE id = ?", [row.block], read)?.flatten();
            *cached = (
                row.block,
                plain.ok_or_else(|| damaged(format!("block {} is missing or fails its checksum", row.block)))?,
            );
        }
        let entry = cached.1.get(row.start..row.start.saturating_add(row.len));
        let decoded = entry.and_then(|entry| {
            let (details, text) = simdutf8::basic::from_utf8(entry.strip_prefix(&check(row.uid, row.kind, row.time))?)
                .ok()?
                .split_once('\n')?;
            Some((serde_json::from_str::<Details>(details).ok()?, text.to_owned()))
        });
        let (details, text) = decoded.ok_or_else(|| damaged(format!("event {} does not match its block", row.seq)))?;
        Ok(Event { uid: row.uid, kind: row.kind, time: row.time, text, details })
    }
}

fn decompress(data: &[u8]) -> Option<Vec<u8>> {
    thread_local!(static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
    const IMPLAUSIBLE: u64 = 2 << 30;
    let size = zstd::zstd_safe::get_frame_content_size(data).ok()?.filter(|size| *size < IMPLAUSIBLE)?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(data, size as usize).ok())
}
