//! The one decoder: undoes whatever compression a file's first bytes show.

mod input;
mod parallel;

use std::io::{self, BufRead, Read};
use std::path::Path;

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;

use super::room::{Lease, Room};
use crate::error::Error;
use input::Input;
pub use parallel::{HELPER_BYTES, open};

/// Enough of a stream's start to tell its kind and its window.
pub const START: usize = 18;
/// A window up to zstd's at level 19 counts among a thread's buffers.
pub const USUAL_WINDOW: usize = 8 << 20;
/// The largest that zstd writes.
const ZSTD_WINDOW_LOG: u32 = 31;
/// That of `xz -9`.
const XZ_WINDOW: usize = 64 << 20;

pub type Bytes<'a> = Box<dyn Read + Send + 'a>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Gzip,
    Bzip2,
    Zstd,
    Xz,
}

impl Kind {
    fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            // The second is a skippable frame, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => None,
        }
    }
}

/// How much of its earlier text the decoder of a stream that starts so may keep.
pub fn window(start: &[u8]) -> usize {
    const SINGLE_SEGMENT: u8 = 1 << 5;
    match *start {
        [0x28, 0xb5, 0x2f, 0xfd, flags, size, ..] if flags & SINGLE_SEGMENT == 0 => {
            (128 << (size >> 3)) * usize::from(8 + (size & 7))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            let whole = zstd::zstd_safe::get_frame_content_size(start);
            whole.ok().flatten().unwrap_or(0).min(1 << ZSTD_WINDOW_LOG) as usize
        }
        _ if Kind::of(start) == Some(Kind::Xz) => XZ_WINDOW,
        _ => 0,
    }
}

/// Whether a stream is a BGZF member that holds text. Its header gives its size less one.
fn is_bgzf_text(start: &[u8]) -> bool {
    const EMPTY: [u8; 2] = [27, 0];
    matches!(start.get(12..18), Some([b'B', b'C', 2, 0, size @ ..]) if *size != EMPTY)
}

/// The text of `raw`, through all of its streams if it is compressed. Messages call it `name`.
pub fn decompress<'a>(name: &'a Path, raw: Bytes<'a>, room: &'a Room) -> io::Result<Bytes<'a>> {
    let mut input = Input::new(raw);
    if Kind::of(input.peek(START)?).is_none() {
        return Ok(Box::new(input));
    }
    let mut streams = Streams {
        name,
        room,
        decoder: None,
        window: None,
        bgzf: false,
        line_ended: true,
    };
    streams.begin(input)?;
    Ok(Box::new(streams))
}

/// An error of the source or of the room passes through. Any other is the decompressor's.
pub fn explain(place: impl std::fmt::Display, error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| {
        Error::Input(format!(
            "{place}: the compressed data is cut short or corrupt ({error})"
        ))
    })
}

enum Decoder<'a> {
    Gzip(Box<GzDecoder<Input<'a>>>),
    Bzip2(BzDecoder<Input<'a>>),
    Zstd(zstd::Decoder<'static, Input<'a>>),
    Xz(Box<XzReader<Input<'a>>>),
}

/// Compressed streams one after another, each of which may be padded with zeros.
struct Streams<'a> {
    name: &'a Path,
    room: &'a Room,
    /// `None` after the last.
    decoder: Option<Decoder<'a>>,
    window: Option<Lease<'a>>,
    /// Whether the latest stream is one that BGZF's end marker should follow.
    bgzf: bool,
    line_ended: bool,
}

impl<'a> Streams<'a> {
    fn begin(&mut self, mut input: Input<'a>) -> io::Result<()> {
        let start = input.peek(START)?;
        let kind = Kind::of(start).ok_or_else(|| io::Error::other("other data follows it"))?;
        let size = window(start);
        self.window = (size > USUAL_WINDOW).then(|| self.room.lease(size));
        self.bgzf = kind == Kind::Gzip && is_bgzf_text(start);
        self.decoder = Some(match (kind, self.decoder.take()) {
            (Kind::Gzip, Some(Decoder::Gzip(mut decoder))) => {
                decoder.reset(input);
                Decoder::Gzip(decoder)
            }
            (Kind::Gzip, _) => Decoder::Gzip(GzDecoder::new(input).into()),
            (Kind::Bzip2, _) => Decoder::Bzip2(BzDecoder::new(input)),
            (Kind::Xz, _) => Decoder::Xz(XzReader::new(input, false).into()),
            (Kind::Zstd, _) => {
                let mut decoder = zstd::Decoder::with_buffer(input)?.single_frame();
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Decoder::Zstd(decoder)
            }
        });
        Ok(())
    }

    /// Goes on from the end of a stream.
    fn next(&mut self, mut input: Input<'a>) -> io::Result<()> {
        self.window = None;
        while let [0, rest @ ..] = input.fill_buf()? {
            let zeros = 1 + rest.iter().take_while(|byte| **byte == 0).count();
            input.consume(zeros);
        }
        if !input.fill_buf()?.is_empty() {
            return self.begin(input);
        }
        self.decoder = None;
        // bcl2fastq writes no end marker, so its lack shows a cut only in the middle of a line.
        if self.bgzf && !self.line_ended {
            return Err(io::Error::other("the BGZF end marker is missing"));
        }
        Ok(())
    }

    fn too_wide(&self, window: usize) -> io::Error {
        io::Error::other(Error::Limit(format!(
            "{}: its compression has a window of {}M, which does not fit in the memory allowed; \
             allow that much more for each such file, or decompress it first",
            self.name.display(),
            window >> 20
        )))
    }
}

impl Read for Streams<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = self.decoder.as_mut().filter(|_| !buffer.is_empty()) {
            let (count, input) = match decoder {
                Decoder::Gzip(decoder) => (decoder.read(buffer)?, decoder.get_mut()),
                Decoder::Bzip2(decoder) => (decoder.read(buffer)?, decoder.get_mut()),
                Decoder::Zstd(decoder) => (decoder.read(buffer)?, decoder.get_mut()),
                Decoder::Xz(decoder) => (decoder.read(buffer)?, decoder.inner_mut()),
            };
            if count == 0 {
                let input = std::mem::take(input);
                self.next(input)?;
                continue;
            }
            if let Some(window) = &mut self.window
                && !window.fill(count)
            {
                let size = window.size;
                return Err(self.too_wide(size));
            }
            self.line_ended = buffer[count - 1] == b'\n';
            return Ok(count);
        }
        Ok(0)
    }
}
