//! Evaluates a perceptron on many rows at once, a row in each lane.

use std::ops::Range;

use super::dense::multiply;
use crate::simd::{apply, kernel};

/// The rows evaluated together. Their activations stay in the first-level cache.
const BATCH: usize = 32;

/// A perceptron with rectified hidden layers.
pub struct Network {
    /// The lowest and highest value of each input. It never sees past what it was fitted on.
    pub limits: Vec<[f32; 2]>,
    layers: Vec<Layer>,
}

struct Layer {
    blocks: Vec<Block>,
    biases: Vec<f32>,
}

/// Consecutive outputs that look at the same inputs only. In the mean of several fits, each fit's
/// inner layers are such a block.
struct Block {
    inputs: Range<usize>,
    outputs: Range<usize>,
    weights: Vec<f32>,
}

impl Layer {
    fn new((weights, biases): (Vec<f32>, Vec<f32>)) -> Self {
        let mut blocks = Vec::<Block>::new();
        for (output, row) in weights.chunks(weights.len() / biases.len()).enumerate() {
            let first = row.iter().position(|weight| *weight != 0.0).unwrap_or(0);
            let last = row.iter().rposition(|weight| *weight != 0.0).unwrap_or(0);
            let inputs = first..last + 1;
            if blocks.last().is_none_or(|block| block.inputs != inputs) {
                blocks.push(Block {
                    inputs: inputs.clone(),
                    outputs: output..output,
                    weights: Vec::new(),
                });
            }
            let block = blocks.last_mut().expect("one was just added");
            block.outputs.end += 1;
            block.weights.extend(&row[inputs]);
        }
        Self { blocks, biases }
    }
}

impl Network {
    /// `layers` has each one's weights, a row for each output, and its biases.
    pub fn new(limits: Vec<[f32; 2]>, layers: Vec<(Vec<f32>, Vec<f32>)>) -> Self {
        let layers = layers.into_iter().map(Layer::new).collect();
        Self { limits, layers }
    }

    pub fn outputs(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.biases.len())
    }

    /// The outputs of each of `rows` in turn. `input(column, first, lanes)` fills in a column's
    /// inputs from a first row on.
    pub fn evaluate(&self, rows: usize, input: impl Fn(usize, usize, &mut [f32])) -> Vec<f32> {
        let (mut found, outputs) = (Vec::with_capacity(rows * self.outputs()), self.outputs());
        let (mut values, mut spare) = (Vec::new(), Vec::new());
        for first in (0..rows).step_by(BATCH) {
            let count = BATCH.min(rows - first);
            values.resize(self.limits.len(), [0.0; BATCH]);
            for (column, lanes) in values.iter_mut().enumerate() {
                input(column, first, &mut lanes[..count]);
            }
            forward(self, &mut values, &mut spare);
            for lane in 0..count {
                found.extend(values[..outputs].iter().map(|lanes| lanes[lane]));
            }
        }
        found
    }
}

/// Replaces a batch's inputs by its outputs.
#[apply(kernel)]
fn forward(network: &Network, values: &mut Vec<[f32; BATCH]>, spare: &mut Vec<[f32; BATCH]>) {
    for (lanes, [low, high]) in values.iter_mut().zip(&network.limits) {
        for value in lanes {
            *value = value.max(*low).min(*high);
        }
    }
    for (depth, Layer { blocks, biases }) in network.layers.iter().enumerate() {
        spare.resize(biases.len(), [0.0; BATCH]);
        for block in blocks {
            let inputs = values[block.inputs.clone()].as_flattened();
            let outputs = spare[block.outputs.clone()].as_flattened_mut();
            multiply(&block.weights, inputs, BATCH, outputs);
        }
        let hidden = depth + 1 < network.layers.len();
        let floor = if hidden { 0.0 } else { f32::NEG_INFINITY };
        for (lanes, bias) in spare.iter_mut().zip(biases) {
            for value in lanes {
                *value = (*value + bias).max(floor);
            }
        }
        std::mem::swap(values, spare);
    }
}
