//! Many bloom filters, interleaved so that one probe asks them all.
//!
//! Filters of one size share a table. Each has a *lane*: row `r` of a block holds bit `r` of that
//! block of every filter, side by side. The AND of an id's eight rows leaves a bit for each filter
//! that may hold it, at the cost of eight memory reads for every 128 filters.

use std::collections::BTreeMap;

use hotsieve_schemas::Digest;

use super::filter::{BLOCK_BITS, BLOCK_BYTES, Filter, PROBES, bit};
use super::slice::share;

const IDS_AT_ONCE: usize = 256;

type Word = u128;

/// Rows are read a word at a time, so the last one needs this much slack after it.
const WORD: usize = size_of::<Word>();

/// Bloom filters, each with a label.
#[derive(Debug)]
pub struct Filters<T> {
    /// By the number of blocks.
    tables: BTreeMap<usize, Table<T>>,
}

#[derive(Debug)]
struct Table<T> {
    /// Separate allocations, so that widening the rows never holds the table twice.
    blocks: Vec<Box<[u8]>>,
    /// The label of each lane in use. A row has a byte for every eight lanes.
    lanes: Vec<Option<T>>,
}

impl<T> Default for Filters<T> {
    fn default() -> Self {
        Self { tables: BTreeMap::new() }
    }
}

impl<T> Filters<T> {
    /// Adds `filter`.
    pub fn insert(&mut self, label: T, filter: &Filter) {
        let blocks = filter.0.len() / BLOCK_BYTES;
        let empty = || Table { blocks: vec![Box::default(); blocks], lanes: Vec::new() };
        self.tables.entry(blocks).or_insert_with(empty).insert(label, filter);
    }

    /// Removes the filters whose labels `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(&T) -> bool) {
        self.tables.retain(|_, table| {
            for lane in &mut table.lanes {
                lane.take_if(|label| !keep(label));
            }
            table.lanes.iter().any(Option::is_some)
        });
    }

    /// The labels of all filters.
    pub fn labels(&self) -> impl Iterator<Item = &T> {
        self.tables.values().flat_map(|table| table.lanes.iter().flatten())
    }

    /// Each of `ids` that a filter may hold, with that filter's label.
    pub fn hits(&self, ids: &[Digest]) -> Vec<(Digest, &T)> {
        // Sorted ids walk through a table's pages in order, a few pages at a time.
        let (mut ids, mut hits) = (ids.to_vec(), Vec::new());
        ids.sort_unstable();
        for table in self.tables.values() {
            ids.chunks(IDS_AT_ONCE).for_each(|ids| table.probe(ids, &mut hits));
        }
        hits
    }
}

impl<T> Table<T> {
    fn row_bytes(&self) -> usize {
        self.lanes.len() / 8
    }

    fn insert(&mut self, label: T, filter: &Filter) {
        let lane = self.lanes.iter().position(Option::is_none).unwrap_or_else(|| self.widen());
        self.lanes[lane] = Some(label);
        let (row_bytes, shift) = (self.row_bytes(), lane % 8);
        for (block, bits) in self.blocks.iter_mut().zip(filter.0.chunks(BLOCK_BYTES)) {
            for (rows, byte) in block.chunks_exact_mut(8 * row_bytes).zip(bits) {
                for bit in 0..8 {
                    let cell = &mut rows[bit * row_bytes + lane / 8];
                    *cell = *cell & !(1 << shift) | (byte >> bit & 1) << shift;
                }
            }
        }
    }

    /// Adds eight lanes, and gives the first.
    fn widen(&mut self) -> usize {
        let (first, old) = (self.lanes.len(), self.row_bytes());
        for block in &mut self.blocks {
            let mut wider = vec![0; BLOCK_BITS * (old + 1) + WORD];
            // Whole words spill into the next row, which is written next, and into the new lanes.
            for row in 0..BLOCK_BITS {
                for at in (0..old).step_by(WORD) {
                    wider[row * (old + 1) + at..][..WORD]
                        .copy_from_slice(&block[row * old + at..][..WORD]);
                }
            }
            *block = wider.into();
        }
        self.lanes.resize_with(first + 8, || None);
        first
    }

    /// Takes one probe at a time for all ids, and keeps those that still have a lane. Nothing in
    /// the first loop depends on a row, so the processor waits for many rows at once.
    fn probe<'a>(&'a self, ids: &[Digest], hits: &mut Vec<(Digest, &'a T)>) {
        let row_bytes = self.row_bytes();
        let mut alive: Vec<(Digest, Word)> = Vec::with_capacity(ids.len());
        for (word, labels) in self.lanes.chunks(8 * WORD).enumerate() {
            let in_use =
                labels.iter().rev().fold(0, |mask, lane| mask << 1 | Word::from(lane.is_some()));
            alive.extend(ids.iter().map(|&id| (id, in_use)));
            for probe in 0..PROBES {
                for (id, lanes) in &mut alive {
                    let block = &self.blocks[share(*id, self.blocks.len())];
                    let row = block[bit(*id, probe) * row_bytes + word * WORD..].first_chunk();
                    *lanes &= row.copied().map_or(0, Word::from_le_bytes);
                }
                let mut kept = 0;
                for i in 0..alive.len() {
                    let entry = alive[i];
                    alive[kept] = entry;
                    kept += usize::from(entry.1 != 0);
                }
                alive.truncate(kept);
            }
            for (id, mut lanes) in alive.drain(..) {
                while lanes != 0 {
                    hits.extend(
                        labels[lanes.trailing_zeros() as usize].as_ref().map(|label| (id, label)),
                    );
                    lanes &= lanes - 1;
                }
            }
        }
    }
}
