//! A place where a language keeps what it has found out, in a type of its own.

use std::any::Any;

#[derive(Default)]
pub(crate) struct Notes(Option<Box<dyn Any + Send>>);

impl Notes {
    pub(crate) fn get<T: Any + Default + Send>(&mut self) -> &mut T {
        let notes = self.0.get_or_insert_with(|| Box::new(T::default()));
        notes.downcast_mut().expect("an index is of one language")
    }
}
