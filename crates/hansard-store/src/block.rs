//! Event text, compressed in blocks.
//!
//! An entry is four check bytes, the event's details as one line of JSON, and its text. The check ties the entry to
//! its row, which has no checksum of its own; zstd's checksum covers the rest.

use std::cell::RefCell;
use std::ops::Range;

use hansard_model::{Details, Event, Kind, Time, Uid};
use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::CParameter;

use crate::error::{Error, Result};

/// Larger blocks compress better, but every hit that is shown decompresses one.
const BLOCK_BYTES: usize = 112 << 10;
const LEVEL: i32 = 3;
/// What an entry is taken to hold besides its text, when events are cut into blocks.
const ENTRY_OVERHEAD_BYTES: usize = 64;
/// A block that claims to be this large is damaged, and no memory is set aside for it.
const IMPLAUSIBLE_BYTES: u64 = 2 << 30;

/// Events with their compressed form, made before a transaction so that it stays short.
pub struct Packed {
    pub(crate) events: Vec<Event>,
    /// Where each event's entry is in the block, once that is decompressed.
    pub(crate) spans: Vec<Range<usize>>,
    pub(crate) data: Vec<u8>,
}

/// The FNV-1a hash of what an event's row says of it.
pub(crate) fn check_bytes(uid: Uid, kind: Kind, time: Time) -> [u8; 4] {
    const OFFSET_BASIS: u32 = 0x811c_9dc5;
    const PRIME: u32 = 0x0100_0193;
    let bytes = uid.0.into_iter().chain(time.0.to_le_bytes()).chain([kind as u8]);
    bytes.fold(OFFSET_BASIS, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(PRIME)).to_le_bytes()
}

impl Packed {
    /// Cuts the events into blocks, in order.
    pub fn all(events: Vec<Event>) -> Result<Vec<Self>> {
        let mut blocks = Vec::new();
        let mut open = Vec::new();
        let mut bytes = 0;
        for event in events {
            if !open.is_empty() && bytes + event.text.len() > BLOCK_BYTES {
                blocks.push(Self::one(std::mem::take(&mut open))?);
                bytes = 0;
            }
            bytes += event.text.len() + ENTRY_OVERHEAD_BYTES;
            open.push(event);
        }
        if !open.is_empty() {
            blocks.push(Self::one(open)?);
        }
        Ok(blocks)
    }

    /// Packs the events into a single block, however large.
    pub(crate) fn one(events: Vec<Event>) -> Result<Self> {
        thread_local!(static COMPRESSOR: RefCell<Option<Compressor<'static>>> = const { RefCell::new(None) });
        let mut plain =
            Vec::with_capacity(events.iter().map(|event| event.text.len() + 2 * ENTRY_OVERHEAD_BYTES).sum());
        let mut spans = Vec::with_capacity(events.len());
        for event in &events {
            let start = plain.len();
            plain.extend(check_bytes(event.uid, event.kind, event.time));
            serde_json::to_writer(&mut plain, &event.details)?;
            plain.push(b'\n');
            plain.extend(event.text.as_bytes());
            spans.push(start..plain.len());
        }
        let mut compressor = match COMPRESSOR.take() {
            Some(compressor) => compressor,
            None => Compressor::new(LEVEL)?,
        };
        compressor.set_parameter(CParameter::ChecksumFlag(true))?;
        let data = compressor.compress(&plain)?;
        COMPRESSOR.set(Some(compressor));
        Ok(Self { events, spans, data })
    }

    /// Packs the events for which `is_kept` has true.
    pub(crate) fn selected(events: Vec<Event>, is_kept: Vec<bool>) -> Result<Self> {
        let kept = events.into_iter().zip(is_kept).filter(|(_, is_kept)| *is_kept);
        Self::one(kept.map(|(event, _)| event).collect())
    }

    /// Leaves out the events that `keep` rejects. It compresses again only if there are any.
    pub fn retain<E: From<Error>>(&mut self, keep: impl FnMut(&Event) -> Result<bool, E>) -> Result<(), E> {
        let is_kept = self.events.iter().map(keep).collect::<Result<Vec<_>, E>>()?;
        if is_kept.contains(&false) {
            *self = Self::selected(std::mem::take(&mut self.events), is_kept)?;
        }
        Ok(())
    }

    /// Changes the events, and compresses them again.
    pub fn edit(&mut self, mut change: impl FnMut(&mut Event)) -> Result<()> {
        let mut events = std::mem::take(&mut self.events);
        for event in &mut events {
            change(event);
        }
        *self = Self::one(events)?;
        Ok(())
    }

    /// The size of the text before compression.
    pub fn bytes(&self) -> usize {
        self.spans.last().map_or(0, |span| span.end)
    }
}

/// An entry's details and text. None if it does not start with `check`, or is malformed.
pub(crate) fn decode_entry(entry: &[u8], check: [u8; 4]) -> Option<(Details, String)> {
    let content = simdutf8::basic::from_utf8(entry.strip_prefix(&check)?).ok()?;
    let (details, text) = content.split_once('\n')?;
    Some((serde_json::from_str(details).ok()?, text.to_owned()))
}

/// None if the block is damaged.
pub(crate) fn decompress(data: &[u8]) -> Option<Vec<u8>> {
    thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
    let size = zstd::zstd_safe::get_frame_content_size(data).ok()?.filter(|size| *size < IMPLAUSIBLE_BYTES)?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(data, size as usize).ok())
}
