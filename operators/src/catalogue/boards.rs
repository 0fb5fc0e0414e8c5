//! The boards that one batch's events go to.

use hashbrown::HashMap;
use hotsieve_schemas::{BoardName, Digest, DigestKey, Event, Mark, OTHER_SEGMENTS};

use super::Catalogue;
use crate::Namespace;

/// Numbered boards. The first are the whole rankings, under their own numbers.
pub(crate) struct Boards<'a> {
    /// The token of the catalogue that they follow from.
    pub catalogue: String,
    pub names: Vec<BoardName>,
    /// Those that the catalogue does not have yet.
    pub new: Vec<BoardName>,
    /// By ranking and segment.
    numbers: HashMap<(u8, &'a str), usize>,
    key: DigestKey,
}

impl<'a> Boards<'a> {
    /// Gives each new segment among `events` a board while its ranking has room, in their order.
    pub fn of(
        namespace: &Namespace,
        catalogue: &Catalogue,
        events: impl Iterator<Item = &'a Event>,
    ) -> Self {
        let rankings: Vec<_> = namespace.rules().rankings.iter().collect();
        let mut boards = Self {
            catalogue: catalogue.token.clone(),
            names: rankings.iter().map(|(name, _)| BoardName::new(name, None)).collect(),
            new: Vec::new(),
            numbers: HashMap::new(),
            key: namespace.digest_key(),
        };
        if rankings.iter().all(|(_, ranking)| ranking.segment.is_none()) {
            return boards;
        }
        let mut added = vec![0; rankings.len()];
        for mark in events.flat_map(|event| &event.marks) {
            let Some(segment) = mark.segment() else { continue };
            if boards.numbers.contains_key(&(mark.ranking, segment)) {
                continue;
            }
            let (name, ranking) = rankings[usize::from(mark.ranking)];
            let (known, added) = (catalogue.segments(name), &mut added[usize::from(mark.ranking)]);
            let is_known = |segment| known.is_some_and(|known| known.contains(segment));
            let used = known.map_or(0, |known| known.len()) - usize::from(is_known(OTHER_SEGMENTS))
                + *added;
            let placed = if is_known(segment) || used < ranking.segment_cap() {
                segment
            } else {
                OTHER_SEGMENTS
            };
            let number = *boards.numbers.entry((mark.ranking, placed)).or_insert_with(|| {
                let board = BoardName::new(name, Some(placed));
                if !is_known(placed) {
                    *added += usize::from(placed != OTHER_SEGMENTS);
                    boards.new.push(board.clone());
                }
                boards.names.push(board);
                boards.names.len() - 1
            });
            boards.numbers.insert((mark.ranking, segment), number);
        }
        boards
    }

    /// The boards that `mark` goes to, each with the id under which it counts there only once.
    pub fn of_mark(&self, mark: &'a Mark) -> impl Iterator<Item = (usize, Option<Digest>)> {
        let once = mark.detail.as_ref().and_then(|detail| detail.once);
        let segment = mark.segment().map(|segment| {
            let number = self.numbers[&(mark.ranking, segment)];
            (number, once.map(|once| self.key.chain(once, self.names[number].as_str())))
        });
        [(usize::from(mark.ranking), once)].into_iter().chain(segment)
    }

    /// Adds to `ids` every id that the sieve will be asked about for `event`.
    pub fn collect_ids(&self, event: &'a Event, ids: &mut Vec<Digest>) {
        ids.extend(event.id);
        for mark in
            event.marks.iter().filter(|mark| mark.detail.as_ref().is_some_and(|d| d.once.is_some()))
        {
            ids.extend(self.of_mark(mark).filter_map(|(_, id)| id));
        }
    }
}
