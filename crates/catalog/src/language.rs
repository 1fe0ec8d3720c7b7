//! The one list of languages.

use serde::Deserialize;

macro_rules! languages {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Files whose declarations can refer to each other. In a config file its name is in lower case.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum Language {
            $($(#[$doc])* $name,)*
        }

        impl Language {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

languages! {
    /// Python, with its stubs and Jupyter notebooks.
    Python,
    /// TypeScript, JavaScript, Vue, Svelte and Astro.
    TypeScript,
    /// Go.
    Go,
    /// Rust.
    Rust,
    /// C, C++, Objective-C and CUDA, with the files that they include.
    C,
    /// Java.
    Java,
    /// C#.
    CSharp,
    /// PHP.
    Php,
    /// Ruby.
    Ruby,
    /// Dart.
    Dart,
}
