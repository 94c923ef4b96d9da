//! A cache entry for a whole build, with which the next one only reads and hashes files.

use std::sync::Arc;
use std::time::Duration;

use super::compiling::{Header, Objects};
use super::linking::Product;
use super::report::{Output, Reflections, Report};
use super::{OutDir, Setup};
use crate::base::{Diagnostic, Result};
use crate::emit::report::{self, Stats};
use crate::host::cache::{Digest, RecordReader, RecordWriter, key_of, naga_identity};
use crate::host::consulted::Consulted;
use crate::host::files;
use crate::project::crates::Packages;

/// The entries behind a stamp are marked as used at most this often, which takes a call for each.
const REFRESH: Duration = Duration::from_secs(60);

pub(super) struct Stamp<'a> {
    headers: Vec<Header>,
    outputs: Vec<Output>,
    /// The other files of the output folder, apart from the report.
    files: Vec<(&'a str, Digest)>,

    warnings: Vec<Diagnostic>,

    /// The list of the entries that the build used, left unread until they are marked.
    keys: RecordReader<'a>,
}

impl<'a> Stamp<'a> {
    /// Covers all that is known before compiling. The stamp itself lists the headers.
    pub(super) fn key(setup: &Setup, packages: &Packages, objects: &Objects) -> Digest {
        let manifests: Vec<_> = packages.manifests().map(|it| &it.file.text).collect();
        let passes: Vec<Digest> = setup.passes.iter().map(|pass| pass.key).collect();
        let settings = (manifests, setup.overrides, passes, naga_identity());
        key_of("build", (settings, objects.digest_of_inputs()))
    }

    /// `others` are the files that are neither modules nor the report.
    pub(super) fn store(
        key: Digest,
        objects: &Objects,
        products: &[Product],
        report: &Report,
        others: &[(&str, &[u8])],
        outputs_json: &[u8],
    ) {
        let Some(mut keys) = objects.keys() else {
            return;
        };
        keys.extend(products.iter().map(|product| product.key));
        let stats = report.stats;
        let mut out = RecordWriter::default();
        let (cache, results) = (
            &objects.build.setup.cache,
            stats.compiled + stats.linked + stats.cached,
        );
        let idle_report = blake3::hash(&report::report_json(idle(results), outputs_json));
        // Only the first build with nothing to do needs this: the others find their report written.
        cache.store(idle_report, outputs_json);
        keys.push(idle_report);
        out.digest(idle_report).number(results);
        out.list(&objects.all_headers(), |out, it| {
            out.bytes(&it.name).optional_digest(it.hash)
        });
        out.list(&report.outputs, |out, it| {
            out.bytes(&it.name).digest(it.contents).digest(it.interface)
        });
        out.list(others, |out, it| out.bytes(it.0).digest(blake3::hash(it.1)));
        out.json(&report.warnings);

        out.list(&keys, |out, &key| out.digest(key));
        cache.store(key, &out.0);
    }

    fn read(
        mut reader: RecordReader<'a>,
        out: &OutDir,
        reflections: &Arc<Reflections>,
    ) -> Option<Self> {
        Some(Self {
            headers: reader.list(|it| {
                let (name, hash) = (it.text()?.into(), it.optional_digest()?);
                Some(Header { name, hash })
            })?,
            outputs: reader.list(|it| {
                Some(Output::new(
                    out,
                    it.text()?,
                    it.digest()?,
                    it.digest()?,
                    reflections,
                ))
            })?,
            files: reader.list(|it| Some((it.text()?, it.digest()?)))?,

            warnings: reader.json()?,

            keys: reader,
        })
    }

    /// The report, if the output folder already holds the code and modules of this build.
    pub(super) fn reuse(
        key: Digest,
        objects: &Objects,
        consulted: &mut Consulted,
    ) -> Result<Option<Report>> {
        let Setup { cache, out, .. } = objects.build.setup;
        let Ok(entry) = cache.peek(key) else {
            return Ok(None);
        };
        let mut reader = RecordReader(&entry.payload);
        let (Some(idle_report), Some(results)) = (reader.digest(), reader.number()) else {
            return Ok(None);
        };
        let stats = idle(results);
        let written = out
            .read(report::FILE_NAME)
            .filter(|it| blake3::hash(it) == idle_report);
        let is_written = written.is_some();
        let fresh = || {
            Some(report::report_json(
                stats,
                &cache.load(idle_report).ok()?.payload,
            ))
        };
        let Some(reflections) = written.or_else(fresh).map(Reflections::new) else {
            return Ok(None);
        };
        let stamp = Stamp::read(reader, out, &reflections);
        let Some(mut stamp) = stamp.filter(|stamp| stamp.holds(objects)) else {
            return Ok(None);
        };
        objects.note_headers(&stamp.headers, consulted);
        if entry.idle > REFRESH {
            cache.touch(key);
            stamp
                .keys
                .list(|it| it.digest().map(|key| cache.touch(key)));
        }
        if !is_written {
            files::write(
                &out.real().join(report::FILE_NAME),
                &reflections.report_json,
            )?;
        }
        Ok(Some(Report {
            stats,
            outputs: stamp.outputs,
            warnings: stamp.warnings,
        }))
    }

    fn holds(&self, objects: &Objects) -> bool {
        let out = &objects.build.setup.out;
        let has = |name: &str, digest| out.read(name).is_some_and(|it| blake3::hash(&it) == digest);
        let is_current = |header: &Header| objects.header(&header.name).as_ref() == Some(header);
        self.headers.iter().all(is_current)
            && self.files.iter().all(|&(name, digest)| has(name, digest))
            && (self.outputs.iter()).all(|it| has(&OutDir::file_of(&it.name), it.contents))
    }
}

fn idle(results: usize) -> Stats {
    Stats {
        cached: results,
        ..Stats::default()
    }
}
