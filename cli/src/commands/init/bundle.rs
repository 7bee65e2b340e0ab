//! Finding what is to be deployed, and making sure that a bundle is whole.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, ensure};
use flate2::read::GzDecoder;
use sha2::{Digest, Sha256};
use tar::Archive;

use crate::exit::usage;

const CHECKSUMS: &str = "SHA256SUMS";

pub enum Source {
    /// The folder of a release bundle.
    Bundle(PathBuf),
    /// This folder is the project's own, and `sam build` must compile the functions.
    Checkout,
}

impl Source {
    pub fn find(given: Option<&Path>) -> anyhow::Result<Self> {
        let path = given.unwrap_or(Path::new("."));
        if given.is_none() && !path.join(CHECKSUMS).exists() {
            if path.join("functions/archive-to-s3").exists() {
                return Ok(Self::Checkout);
            }
            return Err(usage(
                "pass --bundle with the path of a release bundle; `make dist` builds one",
            ));
        }
        let folder = if path.is_dir() { Ok(path.to_owned()) } else { unpack(path) };
        let folder = folder.and_then(|folder| verify(&folder).map(|()| folder));
        let context = || format!("{} cannot be used as a release bundle", path.display());
        Ok(Self::Bundle(folder.with_context(context)?))
    }
}

/// Into this folder, unless an earlier run has done so. Returns the bundle's own folder.
fn unpack(path: &Path) -> anyhow::Result<PathBuf> {
    let open = || File::open(path).map(|file| Archive::new(GzDecoder::new(file)));
    let mut checksums = None;
    // A first pass, so that some other archive, or half of one, leaves nothing here.
    for entry in open()?.entries()? {
        let entry = entry?;
        let name = entry.path()?.into_owned();
        if name.ends_with(CHECKSUMS) && name.components().count() == 2 {
            checksums = Some((name, io::read_to_string(entry)?));
        }
    }
    let (name, sums) = checksums.with_context(|| format!("it has no {CHECKSUMS}"))?;
    let folder = name.parent().unwrap_or(&name).to_owned();
    if !folder.exists() {
        let mut archive = open()?;
        archive.set_overwrite(false);
        archive.unpack(".")?;
    }
    let is_this_one = fs::read_to_string(&name).is_ok_and(|found| found == sums);
    ensure!(is_this_one, "the folder {} has something else; move it", folder.display());
    Ok(folder)
}

fn verify(folder: &Path) -> anyhow::Result<()> {
    let read = |name: &str| {
        let path = folder.join(name);
        fs::read(&path).with_context(|| path.display().to_string())
    };
    let sums = String::from_utf8(read(CHECKSUMS)?)?;
    let listed: Vec<_> = sums.lines().filter_map(|line| line.split_once("  ")).collect();
    ensure!(listed.iter().any(|(_, name)| *name == "template.json"), "it has no template.json");
    for (sum, name) in listed {
        let is_same = hex::encode(Sha256::digest(read(name)?)) == sum;
        ensure!(
            is_same,
            "{} has been changed; unpack the bundle again",
            folder.join(name).display()
        );
    }
    Ok(())
}
