//! SVM and USM get other addresses in a replay, so the pointers to them must move too.

#[derive(Default)]
pub struct Addresses {
    /// The saved address of each allocation, its present one, and its size.
    pub all: Vec<(u64, u64, u64)>,
}

impl Addresses {
    pub fn to_present(&self, bytes: &mut [u8]) {
        move_pointers(bytes, self.all.iter().copied());
    }

    /// The reverse, for the words that are not as `expected`. Any that is may only look like a pointer.
    pub fn to_saved(&self, bytes: &mut [u8], expected: &[u8]) {
        if self.all.is_empty() {
            return;
        }
        let pairs = bytes.chunks_mut(8).zip(expected.chunks(8));
        for (word, _) in pairs.filter(|(word, expected)| word != expected) {
            move_pointers(
                word,
                self.all
                    .iter()
                    .map(|&(saved, present, size)| (present, saved, size)),
            );
        }
    }
}

fn move_pointers(bytes: &mut [u8], moves: impl Iterator<Item = (u64, u64, u64)> + Clone) {
    let lowest = moves.clone().map(|(from, ..)| from).min();
    let highest = moves.clone().map(|(from, _, size)| from + size).max();
    let Some((lowest, highest)) = lowest.zip(highest) else {
        return;
    };
    for word in bytes.as_chunks_mut::<8>().0 {
        let pointer = u64::from_le_bytes(*word);
        // A pointer may be one past the end, which may also be the start of the next allocation.
        if (lowest..=highest).contains(&pointer)
            && let Some((from, to, size)) = moves.clone().filter(|its| its.0 <= pointer).max()
            && pointer - from <= size
        {
            *word = (to + (pointer - from)).to_le_bytes();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Addresses;

    #[test]
    fn pointers_move_there_and_back_and_other_words_stay() {
        let all = vec![(1000, 5000, 100), (1100, 9000, 100)];
        let words = |words: [u64; 5]| words.map(u64::to_le_bytes).concat();
        let (addresses, saved) = (Addresses { all }, words([999, 1008, 1100, 1200, 5016]));
        let mut bytes = saved.clone();
        addresses.to_present(&mut bytes);
        assert_eq!(bytes, words([999, 5008, 9000, 9100, 5016]));
        addresses.to_saved(&mut bytes, &saved);
        assert_eq!(bytes, saved);
    }
}
