//! Which elements of a vector a name such as `xy`, `s0f` or `odd` selects.

/// Of `elements`, which are themselves indexes into a vector. `None` if the name is not known.
pub fn select(elements: &[u64], name: &str) -> Option<Vec<u64>> {
    // A vector of three has the halves of one of four.
    let half = elements.len().div_ceil(2);
    let indexes: Vec<usize> = match name {
        "lo" => (0..half).collect(),
        "hi" => (half..elements.len()).collect(),
        "even" => (0..elements.len()).step_by(2).collect(),
        "odd" => (1..elements.len()).step_by(2).collect(),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits
                .chars()
                .map(|its| Some(its.to_digit(16)? as usize))
                .collect::<Option<_>>()?,
            None => name
                .chars()
                .map(|its| "xyzw".find(its).or("rgba".find(its)))
                .collect::<Option<_>>()?,
        },
    };
    indexes
        .into_iter()
        .map(|index| elements.get(index).copied())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::select;

    #[test]
    fn each_way_to_name_elements_selects_them() {
        let sixteen = Vec::from_iter(0..16);
        assert_eq!(select(&sixteen, "s0aF"), Some(vec![0, 10, 15]));
        assert_eq!(select(&sixteen[..4], "wzr"), Some(vec![3, 2, 0]));
        assert_eq!(
            select(&select(&sixteen[..8], "hi").unwrap(), "odd"),
            Some(vec![5, 7])
        );
        assert_eq!(select(&sixteen[..3], "hi"), Some(vec![2]));
        assert_eq!(select(&sixteen[..2], "z"), None);
    }
}
