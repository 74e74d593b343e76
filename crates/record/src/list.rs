//! Lists of what is in flight, which grow without doubling what each item costs.

use std::collections::VecDeque;

/// Room for this many items is not worth giving back.
const SMALL: usize = 1024;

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
    if from.len() > to.len() {
        std::mem::swap(to, from);
        while let Some(earlier) = from.pop_back() {
            make_room(to, 1);
            to.push_front(earlier);
        }
    } else if !from.is_empty() {
        make_room(to, from.len());
        to.append(from);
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
