//! Lists of what is in flight, which grow without doubling what each item costs.

use std::collections::VecDeque;

/// Room for this many items is not worth giving back.
const SMALL: usize = 1024;
/// The same, for a list that has just been emptied into a growing one.
const TINY: usize = 128;

#[inline(always)]
pub fn push<T>(list: &mut VecDeque<T>, item: T) {
    if list.len() == list.capacity() {
        make_room(list, 1);
    }
    list.push_back(item);
}

/// Moves all of `from` to the end of `to`. Only the shorter is copied, so only one of them grows large.
#[inline]
pub fn append<T>(to: &mut VecDeque<T>, from: &mut VecDeque<T>) {
    if to.is_empty() && !from.is_empty() {
        std::mem::swap(to, from);
    } else if !from.is_empty() {
        join(to, from);
    }
}

fn join<T>(to: &mut VecDeque<T>, from: &mut VecDeque<T>) {
    let is_reversed = from.len() > to.len();
    if is_reversed {
        std::mem::swap(to, from);
    }
    let grows = to.capacity() - to.len() < from.len();
    make_room(to, from.len());
    if is_reversed {
        from.drain(..).rev().for_each(|item| to.push_front(item));
    } else {
        to.append(from);
    }
    // A backlog must not hold the room for its items twice. In a steady state nothing grows.
    if grows {
        from.shrink_to(TINY);
    }
}

pub fn trim<T>(list: &mut VecDeque<T>) {
    list.shrink_to(SMALL);
}

#[cold]
fn make_room<T>(list: &mut VecDeque<T>, more: usize) {
    if list.capacity() - list.len() < more {
        list.reserve_exact(more.max(list.len() / 8 + 16));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_lists_keep_their_order_and_hold_their_room_once() {
        for split in [0, 1, 2_000, 5_000, 8_000, 10_000] {
            let (mut to, mut from) = (VecDeque::new(), VecDeque::new());
            (0..split).for_each(|item| push(&mut to, item));
            (split..10_000).for_each(|item| push(&mut from, item));
            append(&mut to, &mut from);
            assert!(to.iter().copied().eq(0..10_000) && from.is_empty());
            let room = to.capacity() + from.capacity();
            assert!(room < 12_000, "{room} with a split at {split}");
        }
    }
}
