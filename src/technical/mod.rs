//! Finds in each lane's own reads what its library's making added to them, and cuts that off.
//!
//! Fixed sequences, such as primers and unlisted adapters, are found as [`tags`], and tails of one
//! base as [`runs`]. What is left, such as UMIs and short barcodes, is found by the [`cycles`] at
//! which reads stop matching others, and cut from all reads or from the [`ragged`] ones.

mod copies;
mod cycles;
mod inner;
mod lanes;
mod mates;
mod patches;
mod ragged;
mod runs;
mod signs;
mod tags;
mod walks;

use std::iter::zip;
use std::ops::Range;

use rayon::prelude::*;

pub use runs::Run;
pub use signs::Signs;
pub use tags::{Cut, Tag};

use self::lanes::Lanes;
use self::patches::Hidden;
use crate::control::Control;
use crate::error::Result;
use crate::store::{Chunk, Kept, Store, losses};

/// Inner cycles are hidden in so many steps at most, the worst first.
const HIDINGS: usize = 3;

/// What was found in one lane.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub runs: Vec<Run>,
    pub tags: Vec<Tag>,
    pub hidden: Hidden,
    pub signs: Signs,
}

/// The reads of one chunk that were cut, each with the bases that it lost. One may be listed twice.
pub type Cuts = Vec<[u16; 2]>;

/// Cuts the reads of `store`, whose `lanes` are runs of chunks. Returns each chunk's cuts too.
///
/// Nothing depends on `index_bytes`, the memory that ragged ends may be sought in.
pub fn cut(
    store: &mut Store,
    lanes: &[Range<usize>],
    index_bytes: usize,
    control: &Control,
) -> Result<(Vec<Findings>, Vec<Cuts>)> {
    let lanes = &Lanes::new(lanes);
    let lane = |chunk: usize| lanes.of_chunk[chunk];
    let mut editor = Editor {
        cuts: vec![Cuts::new(); lanes.of_chunk.len()],
        store,
        lanes,
        control,
    };
    let mut runs = editor.cut_runs()?;
    let mut tags = editor.learn(tags::learn)?;
    if tags.iter().any(|tags| !tags.is_empty()) {
        inner::settle(editor.store, lanes, &mut tags, control)?;
        editor.cut(|chunk, at| tags::kept(&tags[lane(at)], chunk))?;
        editor.cut(|chunk, at| tags::excised(&tags[lane(at)], chunk))?;
        editor.hide(|chunk, at| tags::hidden(&tags[lane(at)], chunk));
        // A primer's tail of one base shows only now.
        for (known, mut more) in runs.iter_mut().zip(editor.cut_runs()?) {
            more.retain(|run| !known.contains(run));
            known.append(&mut more);
        }
    }
    let (hidden, signs) = editor.hide_patches()?;
    let mates = |chunk: usize| &signs[lane(chunk)].mates;
    editor.cut(|chunk, at| cycles::kept(mates(at), chunk))?;
    let zones = |chunk| mates(chunk).each_ref().map(|mate| mate.ragged);
    let zones: Vec<_> = (0..lanes.of_chunk.len()).map(zones).collect();
    if zones.iter().any(|zones| *zones != [[0; 2]; 2]) {
        let kept = ragged::kept(editor.store, &zones, index_bytes, control)?;
        editor.cut(|_, at| kept[at].clone())?;
    }
    for (number, chunk) in editor.store.chunks_mut().iter_mut().enumerate() {
        chunk.copied = signs[lane(number)].copies;
    }
    let findings = zip(zip(runs, tags), zip(hidden, signs));
    let findings = findings.map(|((runs, tags), (hidden, signs))| Findings {
        runs,
        tags,
        hidden,
        signs,
    });
    Ok((findings.collect(), editor.cuts))
}

/// Changes all chunks side by side, and notes what their reads lose.
struct Editor<'a> {
    store: &'a mut Store,
    lanes: &'a Lanes<'a>,
    cuts: Vec<Cuts>,
    control: &'a Control,
}

impl Editor<'_> {
    /// What `learn` makes of each lane's chunks.
    fn learn<T: Send>(&self, learn: fn(&[Chunk]) -> T) -> Result<Vec<T>> {
        let of_lane = |lane: &Range<usize>| {
            self.control.check()?;
            Ok(learn(&self.store.chunks()[lane.clone()]))
        };
        self.lanes.chunks.par_iter().map(of_lane).collect()
    }

    fn cut_runs(&mut self) -> Result<Vec<Vec<Run>>> {
        let (runs, lanes) = (self.learn(runs::learn)?, self.lanes);
        self.cut(|chunk, at| runs::kept(&runs[lanes.of_chunk[at]], chunk))?;
        Ok(runs)
    }

    /// Returns what is hidden in each lane, and the signs that are left.
    fn hide_patches(&mut self) -> Result<(Vec<Hidden>, Vec<Signs>)> {
        let (lanes, control) = (self.lanes, self.control);
        let mut hidden = vec![Hidden::default(); lanes.chunks.len()];
        let mut signs = signs::measure(self.store, lanes, control)?;
        for _ in 0..HIDINGS {
            if signs.iter().all(|lane| lane.patches == Hidden::default()) {
                break;
            }
            self.hide(|chunk, at| patches::places(&signs[lanes.of_chunk[at]].patches, chunk));
            let found = signs.into_iter().flat_map(|lane| lane.patches);
            for (known, more) in zip(hidden.as_flattened_mut(), found) {
                known.extend(more);
            }
            signs = signs::measure(self.store, lanes, control)?;
        }
        Ok((hidden, signs))
    }

    /// `kept` is given each chunk and its number.
    fn cut(&mut self, kept: impl Fn(&Chunk, usize) -> Kept + Sync) -> Result<()> {
        let chunks = self.store.chunks_mut().par_iter_mut().zip(&mut self.cuts);
        chunks.enumerate().try_for_each(|(number, (chunk, cuts))| {
            let kept = kept(chunk, number);
            if !kept.is_empty() {
                cuts.extend(losses(chunk, &kept));
                *chunk = chunk.cut(&kept);
            }
            self.control.check()
        })
    }

    fn hide(&mut self, hidden: impl Fn(&Chunk, usize) -> Kept + Sync) {
        let chunks = self.store.chunks_mut().par_iter_mut().enumerate();
        chunks.for_each(|(number, chunk)| chunk.hide(&hidden(chunk, number)));
    }
}
