//! Tests through the public interface, on small repositories written as text.

mod c;
mod contained;
mod declarations;
mod extents;
mod fixture;
mod go;
mod impact;
mod imported;
mod index;
mod mentions;
mod others;
mod properties;
mod python;
mod python_move;
mod relocate;
mod rings;
mod rust;
mod script;
mod script_move;
mod signatures;
