//! The record of a whole build: all that it found, and all that it wrote. While both hold, the
//! next build reads and hashes those files, and neither parses the manifest nor plans.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::compiling::Objects;
use super::report::{Output, Reflections, Report};
use super::{OutDir, Setup, excerpts};
use crate::base::{RecordReader, RecordWriter, Result, Set};
use crate::compile::{self, CompilerCommand, Language};
use crate::emit::report::{self, Stats};
use crate::host::cache::{Cache, Digest, digest_of, key_of, naga_identity};
use crate::host::consulted::{Consulted, read_file};
use crate::host::facts::{Listing, Probe, hash_file};
use crate::host::paths::FileNames;
use crate::host::program::variable;
use crate::host::walk::Walker;
use crate::host::{dependencies, files, paths};
use crate::project::crates::Packages;
use crate::project::discover::Discovery;

/// The entries behind a stamp are marked as used at most this often, which takes a call for each.
const REFRESH: Duration = Duration::from_secs(60);

/// Discovered files of which a build has learnt only that they are no shaders.
pub(super) type Unread = HashSet<PathBuf>;

pub(super) fn unread(discovery: Option<&Discovery>, objects: &Objects) -> Unread {
    let discovery = discovery.filter(|_| !objects.has_searched_reserves);
    let ids = discovery
        .iter()
        .flat_map(|it| it.reserves.iter().chain(&it.modules));
    let mut unread = Unread::from_iter(ids.map(|id| objects.actions[id.0].source.path.clone()));
    if !unread.is_empty() {
        for id in objects.results.keys() {
            unread.remove(&objects.actions[id.0].source.path);
        }
        for header in objects.all_headers() {
            unread.remove(&objects.names.path(&header.name));
        }
    }
    unread
}

/// Whether discovery would still set the file aside.
fn is_no_shader(path: &Path) -> bool {
    let name = paths::slashes(path.to_string_lossy().into());
    let found = Language::of_path(path, &[]).zip(read_file(path).ok());
    found.is_some_and(|(language, bytes)| {
        compile::is_header(&name, &language, &bytes) || compile::is_module(&name, &language, &bytes)
    })
}

/// The stamp holds this machine's paths, so it is the one entry of a cache in the output folder.
fn home(out: &OutDir) -> (Cache, Digest) {
    (
        Cache::new(&out.state().join("stamp"), None, 0),
        digest_of(()),
    )
}

/// Covers what a build is given.
fn key(setup: &Setup) -> Digest {
    let passes = Vec::from_iter(setup.passes.iter().map(|pass| pass.key));
    let places = (
        paths::absolute(&setup.manifest),
        &setup.manifest,
        setup.out.real(),
        setup.cache.folder(),
    );
    key_of(
        "build",
        (
            places,
            &setup.overrides,
            passes,
            naga_identity(),
            dependencies::environment(),
        ),
    )
}

/// Of the names that a build may care for. `claimed` has the extensions of `[compiler.*]` tables.
fn digest_of_shaders(listing: &Listing, claimed: &[Arc<CompilerCommand>]) -> Digest {
    let names = listing
        .names
        .iter()
        .filter(|it| Language::of_path(it.as_ref(), claimed).is_some());
    digest_of(Vec::from_iter(names))
}

/// What a finished build leaves for the next.
pub(super) struct Stamp<'a> {
    /// The cache entries that it used.
    pub keys: Vec<Digest>,
    pub report: &'a Report,
    pub outputs_json: &'a [u8],
    /// The files of the output folder that are neither modules nor the report.
    pub others: &'a [(&'a str, &'a [u8])],
    pub unread: Unread,
}

impl Stamp<'_> {
    /// Stores nothing if a path is not Unicode.
    pub(super) fn store(
        mut self,
        setup: &Setup,
        packages: &Packages,
        consulted: &Consulted,
    ) -> Option<()> {
        let (stats, mut out) = (self.report.stats, RecordWriter::default());
        let results = stats.compiled + stats.linked + stats.cached;
        let idle_report = blake3::hash(&report::report_json(idle(results), self.outputs_json));
        out.digest(key(setup)).digest(idle_report).number(results);

        let variables = Vec::from_iter(Set::<_>::from_iter(&consulted.search.variables));
        out.list(&variables, |out, name| {
            out.bytes(name).digest(digest_of(variable(name)))
        });
        let facts = consulted
            .facts
            .iter()
            .map(|it| (it.probe, &it.path, it.answer));
        let tried = consulted.search.tried.iter();
        let tried =
            tried.map(|(path, found)| (Probe::Executable, path, found.as_ref().map(digest_of)));
        let (mut listed, mut seen) = (Vec::new(), HashSet::new());
        for (probe, path, answer) in facts.chain(tried) {
            if seen.insert((probe as u8, path.as_os_str(), answer)) {
                listed.push((probe, path.to_str()?, answer, self.unread.contains(path)));
            }
        }
        out.list(&listed, |out, &(probe, path, answer, is_unread)| {
            out.value(&probe)
                .bytes(path)
                .optional_digest(answer)
                .value(&is_unread)
        });

        let claimed = Vec::from_iter(packages.manifests().flat_map(|it| it.compilers.clone()));
        out.list(
            &Vec::from_iter(claimed.iter().flat_map(|it| &it.extensions)),
            |out, it| out.bytes(it),
        );
        out.number(consulted.listings.len());
        for listing in &consulted.listings {
            out.bytes(listing.folder.to_str()?).value(&listing.depth);
            out.digest(digest_of(&listing.names))
                .digest(digest_of_shaders(listing, &claimed));
        }

        out.list(self.others, |out, it| {
            out.bytes(it.0).digest(blake3::hash(it.1))
        });
        out.list(&self.report.outputs, |out, it| {
            out.bytes(&it.name)
                .optional_digest(it.contents[0])
                .optional_digest(it.contents[1])
                .digest(it.interface)
        });
        out.value(&self.report.warnings);
        packages.names.write(&mut out)?;
        // Only the first build with nothing to do needs this: the others find their report written.
        setup.cache.store(idle_report, self.outputs_json);
        self.keys.push(idle_report);
        out.list(&self.keys, |out, &key| out.digest(key));
        let (home, key) = home(&setup.out);
        home.store(key, &out.0);
        Some(())
    }
}

/// The report, if the output folder already holds what a build would write. Only then is
/// `consulted` told what that build would look at.
pub(super) fn reuse(setup: &Setup, consulted: &mut Consulted) -> Result<Option<Report>> {
    let (Setup { cache, out, .. }, started) = (setup, SystemTime::now());
    let (home, own) = home(out);
    let Ok(entry) = home.peek(own) else {
        return Ok(None);
    };
    let (mut reader, mut found, mut buffer) =
        (RecordReader(&entry), Consulted::default(), Vec::new());
    let mut check = || {
        (reader.digest()? == key(setup)).then_some(())?;
        // Removing the cache is how a user has everything built again.
        let (idle_report, stats) = (reader.digest()?, idle(reader.number()?));
        let is_stale = cache.idle(idle_report)? > REFRESH;
        check_inputs(&mut reader, out, &mut found, &mut buffer)?;
        let written = out
            .read(report::FILE_NAME)
            .filter(|it| blake3::hash(it) == idle_report);
        let is_written = written.is_some();
        let fresh = || Some(report::report_json(stats, &cache.peek(idle_report).ok()?));
        let reflections = Reflections::new(written.or_else(fresh)?);
        let outputs = check_outputs(&mut reader, out, &reflections, &mut buffer)?;
        let mut report = Report {
            stats,
            outputs,
            warnings: reader.value()?,
        };
        excerpts::add_to_build(
            &mut report.warnings,
            &FileNames::read(&mut reader)?,
            &found,
            started,
        );
        Some((report, is_stale, (!is_written).then_some(reflections)))
    };
    let Some((report, is_stale, unwritten)) = check() else {
        return Ok(None);
    };
    *consulted = found;
    if is_stale {
        reader.list(|it| it.digest().map(|key| cache.touch(key)));
    }
    if let Some(reflections) = unwritten {
        files::write(
            &out.real().join(report::FILE_NAME),
            &reflections.report_json,
        )?;
    }
    Ok(Some(report))
}

fn check_inputs(
    reader: &mut RecordReader,
    out: &OutDir,
    found: &mut Consulted,
    buffer: &mut Vec<u8>,
) -> Option<()> {
    for _ in 0..reader.number()? {
        (digest_of(found.search.variable(reader.text()?)) == reader.digest()?).then_some(())?;
    }
    for _ in 0..reader.number()? {
        let (probe, path) = (reader.value::<Probe>()?, Path::new(reader.text()?));
        let (answer, is_unread) = (reader.optional_digest()?, reader.value::<bool>()?);
        (probe.ask(path, found, buffer).ok()? == answer || is_unread && is_no_shader(path))
            .then_some(())?;
    }
    let extensions = reader.value()?;
    let claimed = [Arc::new(CompilerCommand {
        extensions,
        ..CompilerCommand::default()
    })];
    let mut walker = Walker::new(out);
    for _ in 0..reader.number()? {
        let (folder, depth) = (Path::new(reader.text()?), reader.value()?);
        let listing = Listing::again(folder, depth, &mut walker, found)?;
        let (all, shaders) = (reader.digest()?, reader.digest()?);
        (digest_of(&listing.names) == all || digest_of_shaders(&listing, &claimed) == shaders)
            .then_some(())?;
    }
    Some(())
}

fn check_outputs(
    reader: &mut RecordReader,
    out: &OutDir,
    reflections: &Arc<Reflections>,
    buffer: &mut Vec<u8>,
) -> Option<Vec<Output>> {
    let mut check =
        |path: &Path, digest: Digest| (hash_file(path, buffer).ok()?? == digest).then_some(());
    reader.list(|it| check(&out.real().join(it.text()?), it.digest()?))?;
    reader.list(|it| {
        let (name, contents) = (it.text()?, [it.optional_digest()?, it.optional_digest()?]);
        let output = Output::new(out, name, contents, it.digest()?, reflections);
        if let Some(digest) = contents[0] {
            check(&output.path, digest)?;
        }
        if let (Some(path), Some(digest)) = (&output.wgsl_path, contents[1]) {
            check(path, digest)?;
        }
        Some(output)
    })
}

fn idle(results: usize) -> Stats {
    Stats {
        cached: results,
        ..Stats::default()
    }
}
