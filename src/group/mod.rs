//! Turns the reads' best overlaps into a graph of groups, which Python then contracts into bins.

pub mod assignment;
pub mod bin_links;
pub mod evidence;
pub mod features;
pub mod forest;
pub mod graph;
mod masses;
pub mod pairs;
mod records;
pub mod rings;
pub mod tiles;
