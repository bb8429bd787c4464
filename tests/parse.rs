//! The parser, against records written in every accepted style and against a naive parser.

use std::io::Write;
use std::path::Path;

use fastrand::Rng;
use metabin_rs::error::Result;
use metabin_rs::io::{Batch, Keep, Pairing, Reader};
use metabin_rs::simd::at_each_level;

/// Each record's ID, bases and clean text.
fn parse(text: &[u8], batch_size: usize) -> Result<Vec<[Vec<u8>; 3]>> {
    let mut reader = Reader::new(Path::new("in"), Box::new(text), Keep::Record)?;
    let (mut records, mut batch) = (Vec::new(), Batch::default());
    loop {
        reader.fill(&mut batch, batch_size)?;
        if batch.is_empty() {
            return Ok(records);
        }
        let parts = |i| [batch.id(i), batch.bases(i), batch.text(i)].map(<[u8]>::to_vec);
        records.extend((0..batch.len()).map(parts));
    }
}

fn failure(text: &[u8]) -> String {
    parse(text, 8).unwrap_err().to_string()
}

#[test]
fn every_style_gives_the_clean_records_across_window_edges() {
    let rng = &mut Rng::with_seed(1);
    for style in 0..16 {
        let [fastq, crlf, wrapped, unended] = [1, 2, 4, 8].map(|bit| style & bit != 0);
        let newline: &[u8] = if crlf { b"\r\n" } else { b"\n" };
        let (mut text, mut expected) = (Vec::new(), Vec::new());
        for number in 0..6000 {
            let length = rng.usize(..200);
            let letters = b"ACGTACGTacgtNnURYkm";
            let bases: Vec<_> = (0..length).map(|_| *rng.choice(letters).unwrap()).collect();
            let qualities: Vec<_> = (0..length).map(|_| rng.u8(b'!'..=b'~')).collect();
            let id = format!("r{number}é");
            let comment = rng.choice(["", " 1:N:0 @+>", "\tBC:Z:A"]).unwrap();
            let header = format!("{}{id}{comment}", if fastq { '@' } else { '>' });
            let plus = format!("+{}", rng.choice(["", &id, &header[1..]]).unwrap());
            let lines = [header.as_bytes(), &bases, plus.as_bytes(), &qualities];
            let mut clean = Vec::new();
            for (i, line) in lines.iter().enumerate().take(if fastq { 4 } else { 2 }) {
                let width = if wrapped && i % 2 == 1 {
                    rng.usize(1..80)
                } else {
                    999
                };
                text.extend(line.chunks(width).collect::<Vec<_>>().join(newline));
                text.extend(newline);
                clean.extend([line, &b"\n"[..]].concat());
            }
            expected.push([id.into_bytes(), bases, clean]);
        }
        if unended {
            text.truncate(text.len() - newline.len());
        } else {
            text.extend(newline.repeat(3));
        }
        let records = parse(&text, rng.usize(1..500)).unwrap();
        assert!(records == expected, "style {style}");
    }
}

#[test]
fn every_byte_is_judged_at_every_place_as_a_naive_check_judges_it() {
    at_each_level(judge_every_byte);
}

fn judge_every_byte() {
    for byte in (0..=u8::MAX).filter(|byte| !b"\r\n".contains(byte)) {
        for place in [0, 15, 16, 39] {
            let mut line = [b'A'; 40];
            line[place] = byte;
            let accepted = |bases: &[u8], qualities: &[u8]| {
                // The first record sets the length that is expected of the second.
                let first = [&b"@q\n"[..], &[b'A'; 40], b"\n+\n", &[b'I'; 40], b"\n"].concat();
                parse(
                    &[&first, &b"@r\n"[..], bases, b"\n+\n", qualities, b"\n"].concat(),
                    2,
                )
                .is_ok()
            };
            let nucleotide = b"ACGTUNRYSWKMBDHVX.-".contains(&byte.to_ascii_uppercase());
            assert_eq!(accepted(&line, &[b'I'; 40]), nucleotide, "base {byte}");
            assert_eq!(accepted(&[b'A'; 40], &line), byte.is_ascii_graphic());
        }
    }
}

#[test]
fn a_fastq_file_cut_anywhere_inside_a_record_is_refused() {
    let text = b"@a\nACGT\n+\nIIII\n@b x\nACGT\n+b x\nIIII";
    for end in 16..text.len() {
        assert!(failure(&text[..end]).starts_with("in, record 2: the file ends inside"));
    }
}

#[test]
fn a_gzip_file_cut_anywhere_is_refused() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&b">a\nACGT\n".repeat(20)).unwrap();
    let packed = encoder.finish().unwrap();
    assert_eq!(parse(&packed, 8).unwrap().len(), 20);
    for end in 2..packed.len() {
        assert!(failure(&packed[..end]).contains("cut short or corrupt"));
    }
}

#[test]
fn faults_are_named() {
    for (text, cause) in [
        ("@a\nACGT\n+\nIII\n@b\nA\n+\nI\n", "4 bases but 3 quality"),
        ("@a\nACGT\n+\nIIIII\n", "4 bases but 5 quality"),
        ("@ab\nACGT\n+a\nIIII\n", "names another read"),
        ("@a\nA\n+\nI\n>b\nA\n", "record 2: expected '@'"),
        (">a\nA\n@b\nA\n+\nI\n", "'@' in the sequence"),
        (">a\rACGT\r>b\rACGT\r", "carriage return"),
        (">a\nMENLNM\n", "protein"),
        ("@a\nT0123\n+\nIIIII\n", "'0' in the sequence"),
    ] {
        let message = failure(text.as_bytes());
        assert!(message.contains(cause), "{message}");
    }
}

/// The shared IDs, up to the first pair that has none.
fn shared_ids<'a>(pairs: &[[&'a str; 2]]) -> Vec<&'a str> {
    let mut pairing = Pairing::new(pairs.len(), |pair| pairs[pair].map(str::as_bytes));
    let ids = (0..pairs.len()).map_while(|pair| pairing.shared_id(pair));
    ids.map(|id| str::from_utf8(id).unwrap()).collect()
}

#[test]
fn the_marks_of_mates_are_learnt() {
    for [first, second, shared] in [
        ["r#", "r#", "r#"],
        ["r#/1", "r#/2", "r#"],
        ["r#/2", "r#/1", "r#"],
        ["SRR1.#.1", "SRR1.#.3", "SRR1.#"],
        ["r#_R1", "r#_R2", "r#"],
        ["r#_F3", "r#_R3", "r#_F3"],
        ["r#.forward", "r#.rev", "r#"],
        ["r#a", "r#b", "r#"],
        ["M:#.1:N:0/1", "M:#.2:N:0/2", "M:#.1:N:0"],
        ["soil_R1.#", "soil_R2.#", "soil_R1.#"],
        ["run7.1.#", "run7.2.#", "run7.1.#"],
    ] {
        let named = |name: &str| ["8", "9", "10"].map(|number| name.replace('#', number));
        let (first, second) = (named(first), named(second));
        let pairs: Vec<_> = first
            .iter()
            .zip(&second)
            .map(|(a, b)| [&a[..], b])
            .collect();
        assert_eq!(shared_ids(&pairs), named(shared));
    }
    let mixed = [
        ["a/1", "a/2"],
        ["", ""],
        ["b.f", "b.r"],
        ["c/1", "c/2"],
        ["d.f", "d.r"],
    ];
    assert_eq!(shared_ids(&mixed), ["a", "", "b", "c", "d"]);
}

#[test]
fn reads_out_of_step_or_of_other_runs_are_not_mates() {
    for pairs in [
        [["r1", "r2"], ["r1", "r2"]],
        [["r7/1", "r8/2"], ["r7/1", "r8/2"]],
        [["r7/1", "r7"], ["r8/1", "r8"]],
        [["SRR1.2", "SRR1.3"], ["SRR1.3", "SRR1.4"]],
        [["SRR1.2", "SRR1.3"], ["SRR1.3", "SRR1.2"]],
        [["SRR101.1", "SRR102.1"], ["SRR101.2", "SRR102.2"]],
        [["S1_7", "S2_7"], ["S1_8", "S2_8"]],
        [["read1", "read2"], ["read3", "read4"]],
        [["soil_1", "gut_1"], ["soil_2", "gut_2"]],
    ] {
        assert!(shared_ids(&pairs).is_empty(), "{pairs:?}");
    }
}

#[test]
fn a_header_with_the_mark_of_a_tar_archive_is_still_a_header() {
    let text = [&b">"[..], &[b'x'; 256], b"ustar  \0\nACGT\n"].concat();
    assert_eq!(parse(&text, 8).unwrap()[0][1], b"ACGT");
}
