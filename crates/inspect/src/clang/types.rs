//! Types, which clang's tree has only as text, such as `const __global float *restrict __private`.

use saved::Element;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Global,
    Local,
    Constant,
    Private,
    Generic,
}

impl Space {
    const ALL: [Self; 5] = [
        Self::Global,
        Self::Local,
        Self::Constant,
        Self::Private,
        Self::Generic,
    ];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Global => "__global",
            Self::Local => "__local",
            Self::Constant => "__constant",
            Self::Private => "__private",
            Self::Generic => "__generic",
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Printed")]
pub struct Type(Box<str>);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Printed {
    qual_type: String,
    desugared_qual_type: Option<String>,
}

impl From<Printed> for Type {
    fn from(printed: Printed) -> Self {
        Self(
            printed
                .desugared_qual_type
                .unwrap_or(printed.qual_type)
                .into(),
        )
    }
}

const VECTOR: &str = "__attribute__((ext_vector_type(";

fn is_qualifier(word: &str) -> bool {
    matches!(word, "const" | "volatile") || Space::ALL.iter().any(|its| its.keyword() == word)
}

impl Type {
    /// Puts its meaning in the place of the name that a pointer or an array is built on.
    pub(super) fn resolve<'a>(&mut self, meaning: impl Fn(&str) -> Option<&'a Self>) {
        let Some(end) = self.0.find(['*', '[', '(']) else {
            return;
        };
        let (qualifiers, names): (Vec<_>, Vec<_>) = self.0[..end]
            .split_whitespace()
            .partition(|its| is_qualifier(its));
        if let [name] = *names
            && let Some(meaning) = meaning(name)
        {
            self.0 = format!("{} {} {}", meaning.0, qualifiers.join(" "), &self.0[end..]).into();
        }
    }

    /// The words that concern the value itself, and not what it points to.
    fn own_words(&self) -> impl Iterator<Item = &str> {
        let own = self.0.rsplit('*').next().unwrap_or_default();
        let words = own.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.filter(|word| !word.is_empty())
    }

    /// Where a value of this type lies, if the text tells.
    pub fn space(&self) -> Option<Space> {
        let space = |word| Space::ALL.into_iter().find(|its| its.keyword() == word);
        self.own_words().find_map(space)
    }

    pub fn has(&self, qualifier: &str) -> bool {
        self.own_words().any(|word| word == qualifier)
    }

    pub fn is_pointer(&self) -> bool {
        let is_array = |rest: &str| rest.split(')').next().is_some_and(|its| its.contains('['));
        self.0
            .rsplit_once('*')
            .is_some_and(|(_, rest)| !is_array(rest))
    }

    pub fn is_image(&self) -> bool {
        self.own_words()
            .any(|word| word.starts_with("image") && word.ends_with("_t"))
    }

    pub fn pointee(&self) -> Self {
        Self(self.0.rsplit_once('*').unwrap_or_default().0.into())
    }

    /// What a number or a vector is made of, and of how many.
    pub fn elements(&self) -> Option<(Element, u64)> {
        if self.0.contains(['*', '[']) {
            return None;
        }
        let (scalar, vector) = self.0.split_once(VECTOR).unwrap_or((&self.0, "1)"));
        let is_name = |word: &&str| !is_qualifier(word) && *word != "signed";
        let name = Vec::from_iter(scalar.split_whitespace().filter(is_name)).join(" ");
        // Only a structure still has a name such as `half2` here.
        let element = Element::of_type(&name).filter(|_| !name.ends_with(char::is_numeric))?;
        Some((element, vector.split(')').next()?.parse().ok()?))
    }

    pub fn floats(&self) -> Option<(Element, u64)> {
        self.elements().filter(|its| its.0.is_floating_point())
    }

    pub fn is_double(&self) -> bool {
        matches!(self.elements(), Some((Element::Double, _)))
    }

    pub fn is_vector(&self) -> bool {
        self.elements().is_some_and(|(_, lanes)| lanes > 1)
    }

    /// A vector of three takes the room of four.
    pub fn bytes(&self) -> Option<u64> {
        (self.elements()).map(|(element, lanes)| element.size() as u64 * lanes.next_power_of_two())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_has_its_own_space_and_that_of_what_it_points_to() {
        let pointer = Type("const __global float *restrict __private".into());
        assert!(pointer.is_pointer() && pointer.has("restrict") && !pointer.has("const"));
        assert_eq!(pointer.space(), Some(Space::Private));
        assert_eq!(pointer.pointee().space(), Some(Space::Global));
        assert!(Type("__local float (*)[4]".into()).is_pointer());
        assert!(!Type("__global float *__private[4]".into()).is_pointer());
    }

    #[test]
    fn only_numbers_and_vectors_have_a_known_size() {
        let bytes = |text: &str| Type(text.into()).bytes();
        assert_eq!(bytes("const __global unsigned short"), Some(2));
        assert_eq!(
            bytes("float __global __attribute__((ext_vector_type(3)))"),
            Some(16)
        );
        for unknown in [
            "__global struct particle",
            "__local float[4]",
            "__global half2",
            "int *",
        ] {
            assert_eq!(bytes(unknown), None, "{unknown}");
        }
    }
}
