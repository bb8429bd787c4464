//! Stops the first pass as soon as the reads cannot fit, and says what would hold them.

use crate::error::{Error, Result};
use crate::store::{Chunk, MAX_READS};

/// The memory that reading needs before any read: the interpreter, its libraries and our buffers.
const FIXED_BYTES: usize = 100 << 20;
/// What the allocator adds to the store, as a factor.
const OVERHEAD: f64 = 1.15;
/// The least that later stages need for each read, beside the store.
const BYTES_PER_READ: usize = 4;
/// The advice leaves this much for later stages, however few the reads.
const ADVISED_BYTES: usize = 300 << 20;
/// And this much for each base: where most genomes are deep, and where most are barely covered.
const ADVISED_PER_BASE: [f64; 2] = [0.25, 3.5];
/// So much of the store is always filled, to have a fair sample to extrapolate from.
const SAMPLE_BYTES: usize = 8 << 20;
/// Added to an extrapolated need, since the rest of the input may compress better.
const SAFETY: f64 = 1.1;

pub struct Budget {
    memory: usize,
    /// The size of the whole input, if it is known.
    size: Option<u64>,
    reads: usize,
    bases: usize,
    bytes: usize,
    input_bytes: u64,
}

impl Budget {
    pub fn new(memory: usize, size: Option<u64>) -> Self {
        Self {
            memory,
            size,
            reads: 0,
            bases: 0,
            bytes: 0,
            input_bytes: 0,
        }
    }

    /// Charges for a chunk and the list of its cuts, which came from `input_bytes` of the files.
    pub fn add(&mut self, chunk: &Chunk, cuts: &[[u16; 2]], input_bytes: u64) -> Result<()> {
        self.reads += chunk.reads();
        self.bases += chunk.bases();
        let held = (chunk.bytes() + size_of_val(cuts)) as f64 * OVERHEAD;
        self.bytes += held as usize + BYTES_PER_READ * chunk.reads();
        self.input_bytes += input_bytes;
        if self.bytes < SAMPLE_BYTES {
            return Ok(());
        }
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        if self.reads > MAX_READS {
            return Err(Error::Limit(format!(
                "the input has more than {MAX_READS} reads; bin its samples in smaller sets"
            )));
        }
        if FIXED_BYTES + self.bytes <= self.memory {
            return Ok(());
        }
        let advice = match self.size {
            Some(size) => {
                let scale = (size as f64 / self.input_bytes.max(1) as f64).max(1.0);
                let [deep, shallow] = ADVISED_PER_BASE.map(|per_base| {
                    let sample = self.bytes as f64 + per_base * self.bases as f64;
                    (ADVISED_BYTES + (sample * scale * SAFETY) as usize).div_ceil(1 << 20)
                });
                format!("about {deep}M would do, or {shallow}M if many genomes are under 10x")
            }
            None => format!("it was full after {} reads", self.reads),
        };
        Err(Error::Limit(format!(
            "the reads do not fit in the {}M of memory allowed; {advice}",
            self.memory >> 20
        )))
    }
}
