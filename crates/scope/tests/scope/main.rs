//! Tests through the public interface, on small repositories written as text.

mod c;
mod declarations;
mod fixture;
mod go;
mod index;
mod mentions;
mod others;
mod properties;
mod python;
mod rings;
mod rust;
mod script;
