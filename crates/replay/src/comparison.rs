//! Compares one memory with what was saved of it, a piece at a time.

use saved::{Element, Image};

use crate::trial::{Difference, Place};

/// How an argument sees the memory.
#[derive(Clone)]
pub struct View {
    pub argument: String,
    pub offset: u64,
    pub element: Element,
    /// The type is only the user's word, so what looks like a NaN or a zero may be an integer.
    pub is_assumed: bool,
    pub image: Option<Image>,
}

pub struct Comparison {
    view: View,
    tolerance: f64,
    /// Numbers nearer to zero than this get the allowance of this one.
    floor: f64,
    count: u64,
    first: Option<Place>,
    /// With its distance, which is infinite where only one of the two is finite.
    largest: Option<(f64, Place)>,
}

impl Comparison {
    /// `magnitude` is that of the largest saved number.
    pub fn new(view: View, tolerance: f64, magnitude: f64) -> Self {
        let full_scale = view.image.and_then(|image| image.full_scale());
        let is_rounded = view.element.is_floating_point() || full_scale.is_some();
        Self {
            view,
            tolerance: if is_rounded { tolerance } else { 0.0 },
            floor: full_scale.unwrap_or(magnitude.min(1.0)),
            count: 0,
            first: None,
            largest: None,
        }
    }

    /// Both pieces start at byte `start` of the memory.
    pub fn add(&mut self, start: u64, saved: &[u8], found: &[u8]) {
        let (element, size) = (self.view.element, self.view.element.size());
        let pairs = saved.chunks(size).zip(found.chunks(size)).enumerate();
        for (index, (saved, found)) in pairs.filter(|(_, (saved, found))| saved != found) {
            let [old, new] = [saved, found].map(|bytes| element.number(bytes).unwrap_or(f64::NAN));
            // Drivers differ in the bits of a NaN, and in the sign of zero.
            let is_alike = old == new || old.is_nan() && new.is_nan();
            let is_float = element.is_floating_point() && saved.len() == size;
            let distance = match (new - old).abs() {
                _ if is_float && is_alike && !self.view.is_assumed => continue,
                distance if distance.is_nan() => f64::INFINITY,
                // A `double` does not tell neighbouring 64-bit integers apart.
                distance if !is_float => distance.max(1.0),
                distance => distance,
            };
            let place = || Place {
                at: self.view.describe(start + (index * size) as u64),
                saved: element.show(saved).unwrap_or_default(),
                found: element.show(found).unwrap_or_default(),
                distance: Some(distance).filter(|its| its.is_finite()),
            };
            let allowed = self.tolerance * old.abs().max(self.floor);
            if !(self.tolerance > 0.0 && distance.is_finite() && distance <= allowed) {
                self.count += 1;
                self.first.get_or_insert_with(place);
            }
            if self.largest.as_ref().is_none_or(|its| distance > its.0) {
                self.largest = Some((distance, place()));
            }
        }
    }

    pub fn conclude(self, bytes: u64) -> Option<Difference> {
        Some(Difference {
            total: (bytes - self.view.offset) / self.view.element.size() as u64,
            argument: self.view.argument,
            element: self.view.element,
            count: self.count,
            first: self.first,
            largest: self.largest?.1,
        })
    }
}

impl View {
    fn describe(&self, byte: u64) -> String {
        let byte = byte.saturating_sub(self.offset);
        let Some(image) = &self.image else {
            return match self.element {
                Element::Hex => format!("byte {byte}"),
                element => format!("element {}", byte / element.size() as u64),
            };
        };
        let (row, x) = (
            byte / image.row_bytes(),
            byte % image.row_bytes() / image.pixel_bytes(),
        );
        match image.size {
            [_, height, depth] if depth > 1 => {
                format!("pixel ({x}, {}, {})", row % height, row / height)
            }
            _ => format!("pixel ({x}, {row})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare(
        element: Element,
        saved: &str,
        found: &str,
        tolerance: f64,
        magnitude: f64,
    ) -> Option<Difference> {
        let view = View {
            argument: "x".into(),
            offset: 0,
            element,
            is_assumed: false,
            image: None,
        };
        let [saved, found] = [saved, found].map(|text| element.parse(text).unwrap());
        let mut comparison = Comparison::new(view, tolerance, magnitude);
        comparison.add(0, &saved, &found);
        comparison.conclude(saved.len() as u64)
    }

    #[test]
    fn the_first_and_the_largest_difference_are_named() {
        let found = compare(Element::Float, "1 2 3 4", "1 2.5 3 8", 0.0, 4.0).unwrap();
        assert_eq!((found.count, found.total), (2, 4));
        assert_eq!(found.first.unwrap().at, "element 1");
        assert_eq!(
            (&*found.largest.at, found.largest.distance),
            ("element 3", Some(4.0))
        );
    }

    #[test]
    fn the_integers_of_a_normalized_image_count_as_the_floats_that_they_stand_for() {
        let image = r#"{"shape": "CL_MEM_OBJECT_IMAGE2D", "order": "CL_R", "channel": "CL_UNORM_INT8", "size": [2, 2, 1]}"#;
        let view = View {
            argument: "x".into(),
            offset: 0,
            element: Element::Uchar,
            is_assumed: false,
            image: serde_json::from_str(image).unwrap(),
        };
        let mut comparison = Comparison::new(view, 0.005, 0.0);
        comparison.add(0, &[0, 9, 200, 255], &[1, 9, 202, 254]);
        let found = comparison.conclude(4).unwrap();
        assert_eq!(
            (found.count, &*found.first.unwrap().at),
            (1, "pixel (0, 1)")
        );
    }

    #[test]
    fn integers_that_are_taken_for_floats_do_not_pass_as_nans_or_zeros() {
        let view = View {
            argument: "x".into(),
            offset: 0,
            element: Element::Float,
            is_assumed: true,
            image: None,
        };
        let [saved, found] =
            ["-1 0", "-999 -2147483648"].map(|its| Element::Int.parse(its).unwrap());
        for (tolerance, count) in [(0.0, 2), (1e-3, 1)] {
            let mut comparison = Comparison::new(view.clone(), tolerance, 1.0);
            comparison.add(0, &saved, &found);
            assert_eq!(comparison.conclude(8).unwrap().count, count);
        }
    }

    #[test]
    fn a_tolerance_allows_rounding_and_nothing_else() {
        let beyond = |element, saved, found, magnitude| {
            compare(element, saved, found, 1e-3, magnitude)
                .unwrap()
                .count
        };
        assert_eq!(beyond(Element::Float, "1000 0", "1000.5 0.0005", 1000.0), 0);
        assert_eq!(beyond(Element::Float, "1e-9 2e-9", "0 0", 2e-9), 2);
        assert_eq!(beyond(Element::Float, "inf 1 NaN", "1 NaN 1", 1.0), 3);
        assert_eq!(
            beyond(
                Element::Ulong,
                "18446744073709551615",
                "18446744073709551614",
                1.0
            ),
            1
        );
        assert_eq!(compare(Element::Float, "NaN 0", "-NaN -0", 0.0, 0.0), None);
    }
}
