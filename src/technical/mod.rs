//! Finds in each lane's own reads what its library's making added to them, and cuts that off.
//!
//! Fixed sequences, such as primers and unlisted adapters, are found as [`tags`]. What is left, such
//! as UMIs and short barcodes, is found by the [`cycles`] at which reads stop matching others.

mod cycles;
mod mates;
mod tags;

use std::ops::Range;

use rayon::prelude::*;

pub use cycles::Clips;
pub use tags::Tag;

use crate::control::Control;
use crate::error::Result;
use crate::store::{Chunk, Kept, Store, losses};

/// What was found in one lane.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub tags: Vec<Tag>,
    pub clips: Clips,
}

/// The reads of one chunk that were cut, each with the bases that it lost. One may be listed twice.
pub type Cuts = Vec<[u16; 2]>;

/// Cuts the reads of `store`, whose `lanes` are runs of chunks. Returns each chunk's cuts too.
pub fn cut(
    store: &mut Store,
    lanes: &[Range<usize>],
    control: &Control,
) -> Result<(Vec<Findings>, Vec<Cuts>)> {
    let learn = |lane: &Range<usize>| {
        control.check()?;
        Ok(tags::learn(&store.chunks()[lane.clone()]))
    };
    let tags: Vec<_> = lanes.par_iter().map(learn).collect::<Result<_>>()?;
    let numbered = lanes.iter().enumerate();
    let lane_of: Vec<_> = numbered
        .flat_map(|(number, lane)| lane.clone().map(move |_| number))
        .collect();
    let mut cuts = vec![Cuts::new(); lane_of.len()];
    let mut cut_all = |store: &mut Store, kept: &(dyn Fn(&Chunk, usize) -> Kept + Sync)| {
        let chunks = store.chunks_mut().par_iter_mut();
        chunks
            .zip(&mut cuts)
            .zip(&lane_of)
            .try_for_each(|((chunk, cuts), lane)| {
                let kept = kept(chunk, *lane);
                if !kept.is_empty() {
                    cuts.extend(losses(chunk, &kept));
                    *chunk = chunk.cut(&kept);
                }
                control.check()
            })
    };
    cut_all(store, &|chunk, lane| tags::kept(&tags[lane], chunk))?;
    let clips = cycles::measure(store, lanes, &lane_of, control)?;
    cut_all(store, &|chunk, lane| clips[lane].kept(chunk))?;
    let findings = tags.into_iter().zip(clips);
    let findings = findings.map(|(tags, clips)| Findings { tags, clips });
    Ok((findings.collect(), cuts))
}
