//! A work-group size that `--apply` has put in the place of the program's.

/// Each record of a launch has the size that it ran with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Applied {
    /// The kernel's, with its variant's id.
    pub name: String,
    pub program: String,
    pub device: String,
    /// Empty where the program left the choice to the driver.
    pub from: Vec<u64>,
    pub local: Vec<u64>,
}

impl Applied {
    /// A sentence. The name is not escaped.
    pub fn describe(&self) -> String {
        let [from, local] = [&self.from, &self.local]
            .map(|sizes| Vec::from_iter(sizes.iter().map(u64::to_string)).join("x"));
        let from = if from.is_empty() {
            "the driver's choice"
        } else {
            &from
        };
        let name = crate::text::truncated(&self.name, 200);
        format!("Applied: {name} runs in work-groups of {local}, in place of {from}.")
    }
}
