//! Another program's config file, changed without disturbing how it was saved.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{bail, ensure};
use tempfile::NamedTempFile;

const BOM: &str = "\u{feff}";

pub(super) struct ConfigFile {
    pub(super) path: PathBuf,
    /// `None` where there is no such file.
    pub(super) text: Option<String>,
}

impl ConfigFile {
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        ensure!(path.is_file() || !path.exists(), "it is not a file");
        let text = match fs::read_to_string(path) {
            Ok(text) => Some(text),
            Err(error) => match error.kind() {
                ErrorKind::NotFound if path.is_symlink() => bail!("it is a link to nothing"),
                ErrorKind::NotFound => None,
                ErrorKind::InvalidData => bail!("it is not UTF-8"),
                _ => bail!(error),
            },
        };
        Ok(Self { path: path.into(), text })
    }

    /// Writes the new text beside the file, with the file's permissions and attributes.
    pub(super) fn stage(&self, text: Option<&str>) -> io::Result<Option<NamedTempFile>> {
        // A link belongs to the user even when nothing is left behind it.
        let is_json = self.path.extension().is_some_and(|it| it == "json" || it == "jsonc");
        let empty = if is_json { "{}\n" } else { "" };
        let Some(text) = text.or(self.path.is_symlink().then_some(empty)) else { return Ok(None) };
        let target = self.target();
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        // Unlike a usual temporary file, a new config gets the umask's mode.
        let mut staged =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        if let Ok(metadata) = fs::metadata(&target) {
            warden_edits::copy_attributes(&target, staged.as_file())?;
            staged.as_file().set_permissions(metadata.permissions())?;
        }
        staged.write_all(text.as_bytes())?;
        warden_edits::flush(staged.as_file())?;
        Ok(Some(staged))
    }

    /// Puts a staged text in place. Without one it deletes the file, and of so many `folders` above
    /// it those that held nothing else.
    pub(super) fn replace_with(
        &self,
        staged: Option<NamedTempFile>,
        folders: usize,
    ) -> io::Result<()> {
        let target = self.target();
        match staged {
            // A rename would part it from its other names.
            Some(staged)
                if fs::metadata(&target)
                    .is_ok_and(|it| warden_edits::has_hard_links(&target, &it)) =>
            {
                fs::write(target, fs::read(staged)?)
            }
            Some(staged) => Ok(staged.persist(target).map(drop)?),
            None => {
                fs::remove_file(&self.path)?;
                let _ = self.path.ancestors().skip(1).take(folders).try_for_each(fs::remove_dir);
                Ok(())
            }
        }
    }

    fn target(&self) -> PathBuf {
        fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone())
    }
}

/// Runs `change` on the text without its BOM and with plain line ends, and puts both back.
pub(super) fn edit(
    text: &str,
    change: impl FnOnce(&str) -> anyhow::Result<Option<String>>,
) -> anyhow::Result<Option<String>> {
    let (bom, body) = text.strip_prefix(BOM).map_or(("", text), |body| (BOM, body));
    let all_crlf =
        body.contains('\n') && body.matches('\n').count() == body.matches("\r\n").count();
    let newline = if all_crlf { "\r\n" } else { "\n" };
    let changed = change(&body.replace(newline, "\n"))?;
    Ok(changed.map(|body| format!("{bom}{}", body.replace('\n', newline))))
}
