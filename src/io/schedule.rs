//! Shares the reading of files, and the work on their records, among the pool's threads.
//!
//! A file is read by one thread at a time. Any thread takes any job, so all files are decompressed
//! at once where there are threads for it, and one thread alone uses one core. Threads beyond that
//! help to decompress each file.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};

use super::batch::{Batch, Keep};
use super::decode::{self, HELPER_BYTES, USUAL_WINDOW};
use super::lane::{Fragments, Lane, Layout};
use super::lock;
use super::parse::Format;
use super::reader::Reader;
use super::room::Room;
use super::source::Source;
use crate::control::Control;
use crate::error::{Error, Result};

/// The reads in one job, and so in one chunk of the store.
const JOB_READS: usize = 1 << 15;
/// How many batches a file may be read ahead of the work.
const READ_AHEAD: usize = 2;
/// The most lanes read at once, which bounds the open files.
const OPEN_LANES: usize = 16;
/// Reads compress some 4 to 10 times. Text past this ratio and length is not sequencing data.
const MAX_EXPANSION: u64 = 200;
const EXPANSION_GRACE: u64 = 128 << 20;

/// What a pass learns of a lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    pub fragments: usize,
    /// `None` if it has no records.
    pub format: Option<Format>,
    /// A hash of its files' text, whatever their compression.
    pub digest: u64,
}

/// Calls `work` on all the fragments of `lanes`. Calls start in order within a lane, and overlap.
///
/// Of several errors, the earliest in the input is returned.
pub fn for_each_batch(
    lanes: &[Lane],
    keep: Keep,
    room: &Room,
    control: &Control,
    work: impl Fn(&Fragments) -> Result<()> + Sync,
) -> Result<Vec<Contents>> {
    let threads = rayon::current_num_threads();
    let mut sources = lanes.iter().flat_map(|lane| &lane.sources);
    let wide = sources.any(|source| decode::window(&source.start()) > USUAL_WINDOW);
    let open_lanes = if wide { 1 } else { OPEN_LANES.min(threads) };
    let open = |number: usize, source| {
        let beside = lanes.chunks(open_lanes).nth(number / open_lanes);
        let helpers = helpers(source, beside.unwrap_or(lanes), threads, room);
        let text = decode::open(source, helpers, room, control)?;
        Reader::of_text(&source.name, text, keep)
    };
    let state = Mutex::new(State {
        open_lanes,
        lanes: lanes.iter().map(Progress::new).collect(),
        ..State::default()
    });
    let changed = Condvar::new();
    rayon::broadcast(|_| {
        let _guard = OnExit(&state, &changed, control);
        let mut now = lock(&state);
        while now.error.is_none() && now.finished < lanes.len() {
            let Some((number, job)) = now.next_job() else {
                if now.error.is_none() && now.finished < lanes.len() {
                    now = changed.wait(now).unwrap_or_else(PoisonError::into_inner);
                }
                continue;
            };
            drop(now);
            changed.notify_one();
            let lane = &lanes[number];
            match job {
                Job::Read(file, mut reader, mut batch) => {
                    let most = JOB_READS / lane.sources.len();
                    let source = &lane.sources[file];
                    let open = || open(number, source);
                    let read = read(source, &mut reader, open, control, &mut batch, most);
                    now = lock(&state);
                    now.lanes[number].feeds[file].receive(reader, read.map(|()| batch));
                }
                Job::Work(place, first, mut batches) => {
                    let outcome = work(&Fragments {
                        lane,
                        lane_number: number,
                        number: place,
                        first,
                        batches: &batches,
                    });
                    now = lock(&state);
                    now.spare.append(&mut batches);
                    if let Err(error) = outcome {
                        now.fail((number, first), error);
                    }
                }
            }
        }
    });
    let mut state = lock(&state);
    match state.error.take() {
        Some((_, error)) => Err(error),
        None => state.lanes.iter().map(Progress::contents).collect(),
    }
}

/// The threads that may decompress `source`: its share by size among the lanes that are read with
/// it, of as many as a quarter of the room holds. It has one at least if that holds one for each.
fn helpers(source: &Source, beside: &[Lane], threads: usize, room: &Room) -> usize {
    let sources = beside.iter().flat_map(|lane| &lane.sources);
    let (files, most) = (sources.clone().count(), room.bytes() / 4 / HELPER_BYTES);
    let total: u64 = sources.filter_map(|source| source.size).sum();
    let share = source.size.unwrap_or(0) as f64 / total.max(1) as f64;
    ((share * threads.min(most) as f64).round() as usize).max(usize::from(files <= most))
}

fn read<'a>(
    source: &'a Source,
    reader: &mut Option<Box<Reader<'a>>>,
    open: impl FnOnce() -> Result<Reader<'a>>,
    control: &Control,
    batch: &mut Batch,
    most: usize,
) -> Result<()> {
    let before = reader.as_ref().map_or(0, |_| source.position());
    let reader = match reader {
        Some(reader) => reader,
        None => reader.insert(open()?.into()),
    };
    reader.fill(batch, most)?;
    batch.input_bytes = source.position() - before;
    if reader.length() > EXPANSION_GRACE.max(MAX_EXPANSION * source.position()) {
        return Err(Error::Limit(format!(
            "{}: it expands more than {MAX_EXPANSION} times, which sequencing reads never do; \
             decompress it first if it is what you meant",
            source.name.display()
        )));
    }
    control.check()
}

enum Job<'a> {
    /// Fill a batch from one of the lane's files, which has no reader until it is opened.
    Read(usize, Option<Box<Reader<'a>>>, Batch),
    /// Work on the batches of this number, which start at that fragment.
    Work(usize, usize, Vec<Batch>),
}

#[derive(Default)]
struct State<'a> {
    lanes: Vec<Progress<'a>>,
    open_lanes: usize,
    /// The number of leading lanes with no job left to give.
    finished: usize,
    spare: Vec<Batch>,
    /// The earliest error so far, with its lane and fragment.
    error: Option<((usize, usize), Error)>,
}

impl<'a> State<'a> {
    fn next_job(&mut self) -> Option<(usize, Job<'a>)> {
        while self.lanes.get(self.finished).is_some_and(Progress::done) {
            self.finished += 1;
        }
        for number in self.finished..self.lanes.len().min(self.finished + self.open_lanes) {
            match self.lanes[number].next_job(&mut self.spare) {
                Ok(None) => {}
                Ok(Some(job)) => return Some((number, job)),
                Err(error) => {
                    self.fail((number, self.lanes[number].fragments), error);
                    break;
                }
            }
        }
        None
    }

    fn fail(&mut self, mut place: (usize, usize), error: Error) {
        // One error interrupts the other jobs, which must not hide it.
        if matches!(error, Error::Interrupted) {
            place = (usize::MAX, 0);
        }
        if self.error.as_ref().is_none_or(|(first, _)| place < *first) {
            self.error = Some((place, error));
        }
    }
}

/// Wakes the other threads when one leaves, and stops them if it left on an error or a panic.
struct OnExit<'a, 'b>(&'a Mutex<State<'b>>, &'a Condvar, &'a Control);

impl Drop for OnExit<'_, '_> {
    fn drop(&mut self) {
        let mut state = lock(self.0);
        if std::thread::panicking() {
            state.fail((0, 0), Error::Interrupted);
        }
        if state.error.is_some() {
            self.2.cancel();
        }
        self.1.notify_all();
    }
}

/// How far one lane has come.
struct Progress<'a> {
    lane: &'a Lane,
    feeds: Vec<Feed<'a>>,
    batches: usize,
    fragments: usize,
}

impl<'a> Progress<'a> {
    fn new(lane: &'a Lane) -> Self {
        Self {
            lane,
            feeds: lane.sources.iter().map(|_| Feed::default()).collect(),
            batches: 0,
            fragments: 0,
        }
    }

    fn done(&self) -> bool {
        self.feeds.iter().all(Feed::exhausted)
    }

    /// Reading comes first, since it cannot be shared.
    fn next_job(&mut self, spare: &mut Vec<Batch>) -> Result<Option<Job<'a>>> {
        let feeds = self.feeds.iter_mut().enumerate();
        let hungry = feeds.filter(|(_, f)| !f.busy && !f.ended && f.queue.len() < READ_AHEAD);
        if let Some((file, feed)) = hungry.min_by_key(|(_, feed)| feed.queue.len()) {
            feed.busy = true;
            let batch = spare.pop().unwrap_or_default();
            return Ok(Some(Job::Read(file, feed.reader.take(), batch)));
        }
        for feed in &mut self.feeds {
            if let Some(error) = feed.error.take_if(|_| feed.queue.is_empty()) {
                return Err(error);
            }
        }
        let lengths = self.feeds.iter().map(|f| f.queue.front().map(Batch::len));
        let Some(mut records) = lengths.min().flatten() else {
            return self.check_ends().map(|()| None);
        };
        let per_fragment = self.lane.layout.mates() / self.feeds.len();
        records -= records % per_fragment;
        if records == 0 {
            let id = self.feeds[0].queue[0].id(0);
            return Err(self.lane.unmatched(0, 2 * self.fragments + 1, id, b""));
        }
        let batches = self.feeds.iter_mut().map(|feed| feed.take(records, spare));
        let job = Job::Work(self.batches, self.fragments, batches.collect());
        self.batches += 1;
        self.fragments += records / per_fragment;
        Ok(Some(job))
    }

    /// Fails if one file of mates has ended before the other.
    fn check_ends(&self) -> Result<()> {
        if self.lane.layout == Layout::Paired {
            for (file, feed) in self.feeds.iter().enumerate() {
                let other = &self.feeds[1 - file];
                if let Some(batch) = feed.queue.front().filter(|_| other.exhausted()) {
                    let record = self.fragments + 1;
                    return Err(self.lane.unmatched(file, record, batch.id(0), &other.last));
                }
            }
        }
        Ok(())
    }

    fn contents(&self) -> Result<Contents> {
        let format = self.feeds[0].format;
        if self.feeds.iter().any(|feed| feed.format != format) {
            return Err(Error::Input(format!(
                "{}: one file of mates is FASTA and the other is FASTQ",
                self.lane.name()
            )));
        }
        let mix = |digest: u64, feed: &Feed| digest.rotate_left(1) ^ feed.digest;
        Ok(Contents {
            fragments: self.fragments,
            format,
            digest: self.feeds.iter().fold(0, mix),
        })
    }
}

/// One file's batches that wait for work.
#[derive(Default)]
struct Feed<'a> {
    reader: Option<Box<Reader<'a>>>,
    busy: bool,
    ended: bool,
    queue: VecDeque<Batch>,
    /// What ended the file, to be reported after the batches before it.
    error: Option<Error>,
    /// The ID of the last record read.
    last: Vec<u8>,
    format: Option<Format>,
    digest: u64,
}

impl<'a> Feed<'a> {
    fn exhausted(&self) -> bool {
        self.ended && self.queue.is_empty() && self.error.is_none()
    }

    fn receive(&mut self, reader: Option<Box<Reader<'a>>>, batch: Result<Batch>) {
        self.busy = false;
        match batch {
            Ok(batch) if !batch.is_empty() => {
                batch.id(batch.len() - 1).clone_into(&mut self.last);
                self.queue.push_back(batch);
                self.reader = reader;
            }
            end => {
                self.ended = true;
                self.error = end.err();
                if let Some(reader) = reader {
                    (self.format, self.digest) = (reader.format(), reader.digest());
                }
            }
        }
    }

    /// The next `records` records, which the first batch must hold.
    fn take(&mut self, records: usize, spare: &mut Vec<Batch>) -> Batch {
        let mut batch = self.queue.pop_front().expect("a batch is waiting");
        if batch.len() > records {
            let mut rest = spare.pop().unwrap_or_default();
            rest.clear();
            batch.split_into(records, &mut rest);
            self.queue.push_front(rest);
        }
        batch
    }
}
