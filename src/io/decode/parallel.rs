//! Decompresses one large gzip or bzip2 file faster, with more threads or more memory.
//!
//! The serial decoder reads the start of the file, and takes over again at anything unusual. So
//! what is accepted, and every message, is the same with any number of threads.

use std::fs::File;
use std::io::{self, Read};

use mibz2::BzReader;

use super::{Bytes, Kind, decompress, explain};
use crate::control::Control;
use crate::error::Result;
use crate::io::room::{Lease, Room};
use crate::io::source::Source;

/// What each helping thread holds, with the text that it has ready.
pub const HELPER_BYTES: usize = 24 << 20;
/// Helpers start after so much text, which also shows how well the file is compressed.
const SERIAL_TEXT: u64 = 4 << 20;
/// Inflating from the middle of a stream is slower, so that fewer helpers would gain nothing.
const LEAST_GZIP_HELPERS: usize = 6;

/// Starts a pass over the text of `source`, which up to `helpers` threads decompress.
pub fn open<'a>(
    source: &'a Source,
    helpers: usize,
    room: &'a Room,
    control: &'a Control,
) -> Result<Bytes<'a>> {
    let serial = decompress(&source.name, source.open(control)?, room);
    let serial = serial.map_err(|error| explain(source.name.display(), error))?;
    let kind = match Kind::of(&source.start()) {
        Some(Kind::Gzip) if helpers >= LEAST_GZIP_HELPERS => Kind::Gzip,
        Some(Kind::Bzip2) if helpers > 0 => Kind::Bzip2,
        _ => return Ok(serial),
    };
    Ok(Box::new(Helped {
        source,
        room,
        control,
        plan: Some((kind, helpers)),
        serial,
        serial_text: 0,
        parallel: None,
        text: 0,
        packing: 0.0,
        line_ended: true,
    }))
}

struct Helped<'a> {
    source: &'a Source,
    room: &'a Room,
    control: &'a Control,
    /// The helpers, until they start.
    plan: Option<(Kind, usize)>,
    serial: Bytes<'a>,
    serial_text: u64,
    parallel: Option<(Bytes<'a>, Lease<'a>)>,
    /// The bytes given out.
    text: u64,
    /// Bytes of the file to a byte of text, at its start.
    packing: f64,
    line_ended: bool,
}

fn start(kind: Kind, file: File, helpers: usize, skipped: u64) -> io::Result<Bytes<'static>> {
    let mut text: Bytes = match (kind, helpers) {
        (Kind::Bzip2, 1) => Box::new(BzReader::new(file)),
        (Kind::Bzip2, _) => Box::new(BzReader::parallel(file, helpers)),
        _ => {
            let decoder = rapidgzip_core::Decoder::builder().decoder_threads(helpers);
            let decoder = decoder.build().map_err(io::Error::other)?;
            Box::new(decoder.reader(file).map_err(io::Error::other)?)
        }
    };
    skip(&mut text, skipped)?;
    Ok(text)
}

fn skip(text: &mut Bytes, count: u64) -> io::Result<()> {
    if io::copy(&mut text.take(count), &mut io::sink())? < count {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(())
}

impl Read for Helped<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some((kind, helpers)) = self.plan.take_if(|_| self.text >= SERIAL_TEXT) {
            self.packing = self.source.position() as f64 / self.text as f64;
            let mut lease = self.room.lease(helpers * HELPER_BYTES);
            let file = self.source.reopen().filter(|_| lease.fill(lease.size));
            let text = file.and_then(|file| start(kind, file, helpers, self.text).ok());
            self.parallel = text.map(|text| (text, lease));
        }
        if let Some((parallel, _)) = &mut self.parallel {
            match parallel.read(buffer) {
                Ok(0) if self.line_ended => return Ok(0),
                Ok(count @ 1..) => {
                    self.text += count as u64;
                    self.line_ended = buffer[count - 1] == b'\n';
                    let position = (self.text as f64 * self.packing) as u64;
                    let reached = self.source.reach(position, self.control);
                    return reached.map(|()| count).map_err(io::Error::other);
                }
                _ => {
                    self.parallel = None;
                    skip(&mut self.serial, self.text - self.serial_text)?;
                }
            }
        }
        let count = self.serial.read(buffer)?;
        self.text += count as u64;
        self.serial_text = self.text;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// The serial decoder would hide a failure here from any test of whole files.
    #[test]
    fn helpers_read_on_from_where_the_serial_decoder_stopped() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let text: Vec<_> = (0..9_000_000).map(|_| rng.u8(b'!'..b'~')).collect();
        let file = tempfile::tempfile().unwrap();
        let mut encoder = flate2::write::GzEncoder::new(file, flate2::Compression::fast());
        encoder.write_all(&text).unwrap();
        let mut rest = start(Kind::Gzip, encoder.finish().unwrap(), 8, 1000).unwrap();
        let mut found = Vec::new();
        rest.read_to_end(&mut found).unwrap();
        assert!(found == text[1000..]);
    }

    #[test]
    fn helpers_read_joined_bzip2_streams() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let text: Vec<_> = (0..500_000).map(|_| rng.u8(..)).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        for part in [&text[..400_000], &[], &text[400_000..]] {
            let mut encoder = bzip2::write::BzEncoder::new(&file, bzip2::Compression::fast());
            encoder.write_all(part).unwrap();
            encoder.finish().unwrap();
        }
        for helpers in [1, 3] {
            let mut found = Vec::new();
            let mut rest = start(Kind::Bzip2, file.reopen().unwrap(), helpers, 1000).unwrap();
            rest.read_to_end(&mut found).unwrap();
            assert!(found == text[1000..]);
        }
    }
}
