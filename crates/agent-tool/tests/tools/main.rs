//! The tools through the library's public interface.

mod embedding;
