//! A slice's bloom filter, as Redis stores it.
//!
//! The bits are in blocks, and all of an id's bits lie in one block. Filters come only in sizes
//! that are powers of two, so that many share a size and can be probed together.

use hotsieve_schemas::Digest;

use super::slice::share;

pub(super) const BLOCK_BITS: usize = 1024;
pub(super) const BLOCK_BYTES: usize = BLOCK_BITS / 8;
pub(super) const PROBES: usize = 8;

/// Rounding the size up gives 14 to 28 bits an id, and a full slice about 19.
const FEWEST_BITS_AN_ID: usize = 14;

/// The bloom filter of one slice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter(pub(super) Vec<u8>);

impl Filter {
    /// The filter that holds `ids`.
    pub fn of(ids: &[Digest]) -> Self {
        let blocks = Self::blocks_for(ids.len());
        let mut bytes = vec![0; blocks * BLOCK_BYTES];
        for &id in ids {
            let (block, bits) = locate(id, blocks);
            for bit in bits {
                bytes[block * BLOCK_BYTES + bit / 8] |= 1 << (bit % 8);
            }
        }
        Self(bytes)
    }

    pub(super) fn blocks_for(ids: usize) -> usize {
        (ids * FEWEST_BITS_AN_ID).div_ceil(BLOCK_BITS).next_power_of_two()
    }
}

/// The block of `id`, and its bits in that block.
pub(super) fn locate(id: Digest, blocks: usize) -> (usize, [usize; PROBES]) {
    // Ids in a block share their high bits; the product spreads the others over 80 new ones.
    const ODD: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    let mixed = u128::from(id.cast_unsigned()).wrapping_mul(ODD);
    let bit = |probe| (mixed >> (118 - 10 * probe)) as usize % BLOCK_BITS;
    (share(id, blocks), std::array::from_fn(bit))
}
