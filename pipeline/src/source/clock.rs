//! A partition's time: the median of its recent events, which a few wrong dates cannot move.

use std::collections::VecDeque;

use hotsieve_schemas::Millis;

/// With fewer events than this, one of them could be the median alone.
const FEWEST: usize = 3;

/// Events of earlier batches make up this number, so that a quiet partition keeps up.
const SHORTEST_MEMORY: usize = 5;
const LONGEST_MEMORY: usize = 101;

#[derive(Default)]
pub struct Clock {
    /// Newest first.
    recent: VecDeque<Millis>,
}

impl Clock {
    /// The time after a batch whose events have these `times`, if it can be told.
    pub fn follow(&mut self, times: impl DoubleEndedIterator<Item = Millis>) -> Option<Millis> {
        let newest: Vec<Millis> = times.rev().take(LONGEST_MEMORY).collect();
        newest.iter().rev().for_each(|&time| self.recent.push_front(time));
        self.recent.truncate(newest.len().max(SHORTEST_MEMORY));
        let mut sorted = Vec::from(self.recent.clone());
        sorted.sort_unstable();
        (sorted.len() >= FEWEST).then(|| sorted[(sorted.len() - 1) / 2])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_never_sets_the_time_even_alone_in_its_batch() {
        let mut clock = Clock::default();
        let batches: [&[Millis]; 5] = [&[900], &[1, 2], &[3, 4, 5], &[900], &[10, 11, 12]];
        let times = batches.map(|batch| clock.follow(batch.iter().copied()));
        assert_eq!(times, [None, Some(2), Some(3), Some(4), Some(11)]);
    }
}
