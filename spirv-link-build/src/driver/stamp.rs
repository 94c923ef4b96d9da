//! A cache entry for a whole build, with which the next one only reads and hashes files.

use std::fs;
use std::time::Duration;

use super::compiling::{Header, Objects};
use super::linking::Product;
use super::{OutDir, Setup};
use crate::base::{Diagnostic, Result};
use crate::driver::report;
use crate::driver::report::{Output, Report, Stats};
use crate::host::cache::{Digest, Reader, Writer, key_of};
use crate::host::consulted::Consulted;
use crate::host::files;
use crate::project::crates::Packages;

/// The entries behind a stamp are marked as used at most this often, which takes a call for each.
const REFRESH: Duration = Duration::from_secs(60);

pub(super) struct Stamp<'a> {
    headers: Vec<Header>,
    /// Each output's name, contents and interface.
    outputs: Vec<(&'a str, Digest, Digest)>,
    /// The other files of the output folder, apart from the report.
    files: Vec<(&'a str, Digest)>,
    report_body: Digest,
    warnings: Vec<Diagnostic>,
    results: usize,
    keys: &'a [u8],
}

impl<'a> Stamp<'a> {
    /// Covers all that is known before compiling. The stamp itself lists the headers.
    pub(super) fn key(setup: &Setup, packages: &Packages, objects: &Objects) -> Digest {
        let manifests: Vec<_> = packages.manifests().map(|it| &it.file.text).collect();
        let passes: Vec<Digest> = setup.passes.iter().map(|pass| pass.key).collect();
        let units = objects.units.iter();
        let units: Vec<_> = units
            .map(|unit| (&unit.recipe, &unit.source.hash))
            .collect();
        let identities = objects.identities();
        key_of(
            "build",
            (manifests, setup.overrides, passes, units, identities),
        )
    }

    /// `others` are the files that are neither modules nor the report.
    pub(super) fn store(
        key: Digest,
        objects: &Objects,
        products: &[Product],
        report: &Report,
        others: &[(&str, &[u8])],
        report_body: &[u8],
    ) {
        if !objects.all_exact() {
            return;
        }
        let keys = objects
            .keys()
            .chain(products.iter().map(|product| product.key));
        let keys: Vec<[u8; blake3::OUT_LEN]> = keys.map(Into::into).collect();
        let stats = report.stats;
        let mut out = Writer::default();
        out.list(&objects.all_headers(), |out, it| {
            out.bytes(&it.name).optional_digest(it.hash)
        });
        out.list(&report.outputs, |out, it| {
            out.bytes(&it.name).digest(it.contents).digest(it.interface)
        });
        out.list(others, |out, it| out.bytes(it.0).digest(blake3::hash(it.1)));
        out.digest(blake3::hash(report_body)).json(&report.warnings);
        out.number(stats.compiled + stats.linked + stats.cached);
        out.bytes(keys.as_flattened());
        objects.session.setup.cache.store(key, &out.0);
    }

    fn read(mut reader: Reader<'a>) -> Option<Self> {
        Some(Self {
            headers: reader.list(|it| {
                let (name, hash) = (it.text()?.into(), it.optional_digest()?);
                Some(Header { name, hash })
            })?,
            outputs: reader.list(|it| Some((it.text()?, it.digest()?, it.digest()?)))?,
            files: reader.list(|it| Some((it.text()?, it.digest()?)))?,
            report_body: reader.digest()?,
            warnings: reader.json()?,
            results: reader.number()?,
            keys: reader.bytes()?,
        })
    }

    /// The report, if the output folder already holds just what this build would write.
    pub(super) fn reuse(
        key: Digest,
        objects: &Objects,
        consulted: &mut Consulted,
    ) -> Result<Option<Report>> {
        let Setup { cache, out, .. } = objects.session.setup;
        let entry = cache.peek(key);
        let report_path = out.real().join(report::FILE_NAME);
        let report_text = fs::read(&report_path).unwrap_or_default();
        let (Ok(entry), Some((head, body))) = (&entry, report::split(&report_text)) else {
            return Ok(None);
        };
        let stamp = Stamp::read(Reader(&entry.payload));
        let Some(stamp) = stamp.filter(|stamp| stamp.holds(objects, body)) else {
            return Ok(None);
        };
        for header in &stamp.headers {
            consulted.note(
                objects.session.names.path(&header.name),
                header.hash.is_some(),
            );
        }
        if entry.idle > REFRESH {
            cache.touch(key);
            let (keys, _) = stamp.keys.as_chunks();
            keys.iter().for_each(|&key| cache.touch(key.into()));
        }
        let stats = Stats {
            cached: stamp.results,
            ..Stats::default()
        };
        let new_head = report::head(stats);
        if head != new_head.as_bytes() {
            files::write(&report_path, &[new_head.as_bytes(), body].concat())?;
        }
        let outputs = stamp
            .outputs
            .iter()
            .map(|&(name, contents, interface)| Output {
                name: name.into(),
                path: out.path_of(name),
                contents,
                interface,
            });
        Ok(Some(Report {
            stats,
            outputs: outputs.collect(),
            warnings: stamp.warnings,
        }))
    }

    fn holds(&self, objects: &Objects, report_body: &[u8]) -> bool {
        let folder = objects.session.setup.out.real();
        let has = |name: &str, digest: Digest| {
            fs::read(folder.join(name)).is_ok_and(|bytes| blake3::hash(&bytes) == digest)
        };
        let is_current = |header: &Header| objects.header(&header.name).as_ref() == Some(header);
        self.headers.iter().all(is_current)
            && blake3::hash(report_body) == self.report_body
            && self.files.iter().all(|&(name, digest)| has(name, digest))
            && (self.outputs.iter()).all(|it| has(&OutDir::file_of(it.0), it.1))
    }
}
