//! Tells from a file's first bytes what it is, and undoes its compression.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::Range;

use flate2::GzHeader;
use flate2::bufread::MultiGzDecoder;

use super::parse::Format;

/// Compressed bytes read at a time.
const INPUT_BUFFER: usize = 128 << 10;

/// What is given by mistake: the bytes that it starts with, and what to tell the user.
const STRANGERS: &[(&[u8], &str)] = &[
    (b"BAM\x01", "a BAM file (samtools fastq converts it)"),
    (b"CRAM", "a CRAM file (samtools fastq converts it)"),
    (b"@HD\tVN:", "a SAM file (samtools fastq converts it)"),
    (b"@SQ\tSN:", "a SAM file (samtools fastq converts it)"),
    (b"NCBI.sra", "an SRA archive (fasterq-dump converts it)"),
    (b"PK\x03\x04", "a zip archive (unpack it first)"),
    (b"\xfd7zXZ\0", "compressed with xz (pass it through xzcat)"),
    (b"\x1f\x8b", "compressed twice (unpack it once)"),
    (b"\xff\xfe", "UTF-16 text (save it as UTF-8)"),
    (b"\xfe\xff", "UTF-16 text (save it as UTF-8)"),
];

/// A tar archive starts with a file name, and is marked only here.
const TAR_MARK: Range<usize> = 257..262;

pub type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// The text of `raw`, through all of its streams if it is compressed.
pub fn decompress(mut raw: Bytes<'_>) -> io::Result<Bytes<'_>> {
    let mut magic = Vec::new();
    raw.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(raw);
    let buffered = |whole| BufReader::with_capacity(INPUT_BUFFER, whole);
    Ok(match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(Gzip(MultiGzDecoder::new(buffered(whole)))),
        [b'B', b'Z', b'h', _] => Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(whole))),
        // The second is a skippable frame, with which pzstd starts.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(zstd::Decoder::with_buffer(buffered(whole))?)
        }
        _ => Box::new(whole),
    })
}

/// Gzip of any number of members. BGZF cut between two is told by its lack of an empty last one.
struct Gzip<R>(MultiGzDecoder<R>);

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        /// A BGZF member's header gives its size less one, which is this if it is empty.
        const EMPTY: [u8; 2] = [27, 0];
        let count = self.0.read(buffer)?;
        match self.0.header().and_then(GzHeader::extra) {
            Some([b'B', b'C', 2, 0, size @ ..]) if count == 0 && *size != EMPTY => {
                Err(io::Error::other("the BGZF end marker is missing"))
            }
            _ => Ok(count),
        }
    }
}

/// The format of the text that starts so, `None` if it is blank, or else what it is instead.
pub fn recognise(start: &[u8]) -> Result<Option<Format>, &'static str> {
    let text = start.trim_ascii_start();
    if let Some((_, what)) = STRANGERS.iter().find(|(mark, _)| text.starts_with(mark)) {
        return Err(what);
    }
    match text.first() {
        None => Ok(None),
        Some(b'>') => Ok(Some(Format::Fasta)),
        Some(b'@') => Ok(Some(Format::Fastq)),
        _ if start.get(TAR_MARK) == Some(b"ustar") => Err("a tar archive (unpack it first)"),
        Some(_) => Err("something else, which starts with neither '>' nor '@'"),
    }
}
