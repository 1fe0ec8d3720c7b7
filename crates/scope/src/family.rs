//! Which files can refer to each other.

use std::path::Path;

/// Files whose declarations can refer to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Family {
    /// Python, with its stubs and Jupyter notebooks.
    Python,
    /// TypeScript, JavaScript, Vue, Svelte and Astro.
    Script,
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
    /// Any language without a grammar. A change reaches the files that share its rarer words.
    Plain,
}

impl Family {
    /// The family that a file's extension or name shows. Never [`Self::Plain`].
    pub fn of_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.as_encoded_bytes();
        let Some(dot) = memchr::memrchr(b'.', name) else {
            return matches!(name, b"Rakefile" | b"Gemfile" | b"Guardfile").then_some(Self::Ruby);
        };
        Some(match &name[dot + 1..] {
            b"py" | b"pyi" | b"pyw" | b"ipynb" => Self::Python,
            b"ts" | b"tsx" | b"mts" | b"cts" | b"js" | b"jsx" | b"mjs" | b"cjs" | b"vue"
            | b"svelte" | b"astro" => Self::Script,
            b"go" => Self::Go,
            b"rs" => Self::Rust,
            b"c" | b"h" | b"cc" | b"cpp" | b"cxx" | b"c++" | b"C" | b"hh" | b"hpp" | b"hxx"
            | b"h++" | b"H" | b"m" | b"mm" | b"cu" | b"cuh" | b"inc" | b"inl" | b"tpp" | b"ipp"
            | b"tcc" | b"cppm" | b"ixx" => Self::C,
            b"java" => Self::Java,
            b"cs" | b"csx" => Self::CSharp,
            b"php" | b"phtml" => Self::Php,
            b"rb" | b"rbi" | b"rake" | b"gemspec" | b"ru" => Self::Ruby,
            _ => return None,
        })
    }

    /// The family that a file's first 256 bytes show, by a `#!` line or by `<?php`.
    pub fn of_head(head: &[u8]) -> Option<Self> {
        let head = &head[..head.len().min(256)];
        let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
        if head.trim_ascii_start().starts_with(b"<?php") {
            return Some(Self::Php);
        }
        let line = head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
        String::from_utf8_lossy(line).split_whitespace().find_map(|argument| {
            let program = argument.rsplit('/').next()?;
            match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
                "python" | "pypy" | "uv" => Some(Self::Python),
                "node" | "nodejs" | "deno" | "bun" | "tsx" | "ts-node" | "zx" => Some(Self::Script),
                "php" => Some(Self::Php),
                "ruby" | "jruby" => Some(Self::Ruby),
                _ => None,
            }
        })
    }

    /// Whether any number of files can declare one namespace.
    pub(crate) fn shares_namespaces(self) -> bool {
        matches!(self, Self::C | Self::CSharp | Self::Php)
    }

    /// Whether a member is always written after its receiver, even in its own class.
    pub(crate) fn needs_receiver(self) -> bool {
        matches!(self, Self::Python | Self::Script | Self::Go)
    }

    /// Whether a file sees only the names that it imports from other files.
    pub(crate) fn imports_names(self) -> bool {
        matches!(self, Self::Python | Self::Script)
    }
}
