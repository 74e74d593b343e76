//! A stored summary, read as plain JSON so that the tests hold the format to its documentation.

use std::ops::Deref;

use serde_json::Value;

#[derive(Debug)]
pub struct Summary(pub Value);

impl Deref for Summary {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Summary {
    pub fn commands(&self) -> &[Value] {
        self["device"].as_array().unwrap()
    }

    #[track_caller]
    pub fn command(&self, name: &str) -> &Value {
        self.only("device", name)
    }

    #[track_caller]
    pub fn call(&self, name: &str) -> &Value {
        self.only("host", name)
    }

    #[track_caller]
    pub fn zone(&self, name: &str) -> &Value {
        self.only("zones", name)
    }

    #[track_caller]
    pub fn site(&self, name: &str) -> &Value {
        self.only("sites", name)
    }

    pub fn findings(&self, kind: &str) -> Vec<&Value> {
        let all = self["findings"].as_array().unwrap().iter();
        all.filter(|finding| finding["kind"] == kind).collect()
    }

    /// How many commands of that name were enqueued, and how many timed.
    #[track_caller]
    pub fn counts(&self, name: &str) -> (u64, u64) {
        let figure = |key| self.command(name)[key].as_u64().unwrap();
        (figure("count"), figure("timed"))
    }

    #[track_caller]
    fn only(&self, list: &str, name: &str) -> &Value {
        let entries = self[list].as_array().unwrap();
        let found: Vec<_> = entries.iter().filter(|one| one["name"] == name).collect();
        let names: Vec<_> = entries.iter().map(|one| &one["name"]).collect();
        assert_eq!(found.len(), 1, "{name:.100} among {names:?}");
        found[0]
    }
}
