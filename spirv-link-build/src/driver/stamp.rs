//! A cache entry for a whole build, with which the next one only reads and hashes files.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::compiling::Objects;
use super::imports::{self, Answer, Question, Subject};
use super::objects::Header;
use super::report::{Output, Reflections, Report};
use super::scheduling::Lookups;
use super::{OutDir, Setup};
use crate::base::{Diagnostic, Result};
use crate::emit::report::{self, Stats};
use crate::host::cache::{Digest, RecordReader, RecordWriter, key_of, naga_identity};
use crate::host::files;
use crate::project::crates::Packages;

/// The entries behind a stamp are marked as used at most this often, which takes a call for each.
const REFRESH: Duration = Duration::from_secs(60);

pub(super) struct Stamp<'a> {
    headers: Vec<Header>,
    /// About modules. They come first, since the names of headers may be of their crates.
    answers: Vec<Answer>,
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

    /// `later_keys` are the entries of all but compilations. `others` are the files that are neither modules nor the report.
    pub(super) fn store(
        key: Digest,
        objects: &Objects,
        later_keys: impl Iterator<Item = Digest>,
        report: &Report,
        others: &[(&str, &[u8])],
        outputs_json: &[u8],
    ) {
        let Some(mut keys) = objects.keys() else {
            return;
        };
        keys.extend(later_keys);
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
        // The sources of imported modules are no part of the key, as no plan lists them.
        let modules = objects
            .unplanned
            .iter()
            .map(|(_, id)| &objects.actions[id.0].source);
        let modules = Vec::from_iter(modules.map(|it| Header {
            name: objects.names.name(&it.path),
            hash: Some(it.hash),
        }));
        out.list(&answers(objects), |out, (question, digest)| {
            question.write(out).optional_digest(*digest)
        });
        out.list(
            &[objects.all_headers(), modules.iter().collect()].concat(),
            |out, it| out.bytes(&it.name).optional_digest(it.hash),
        );
        out.list(&report.outputs, |out, it| {
            out.bytes(&it.name)
                .optional_digest(it.contents[0])
                .optional_digest(it.contents[1])
                .digest(it.interface)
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
            answers: reader.list(|it| Some((Question::read(it)?, it.optional_digest()?)))?,
            headers: reader.list(|it| {
                let (name, hash) = (it.text()?.into(), it.optional_digest()?);
                Some(Header { name, hash })
            })?,
            outputs: reader.list(|it| {
                Some(Output::new(
                    out,
                    it.text()?,
                    [it.optional_digest()?, it.optional_digest()?],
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
        objects: &mut Objects,
        lookups: &mut Lookups,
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
        let Some(mut stamp) = stamp.filter(|stamp| {
            stamp
                .answers
                .iter()
                .all(|it| ask_again(&it.0, objects, lookups) == it.1)
                && stamp.holds(objects)
        }) else {
            return Ok(None);
        };
        objects.note_inputs(&stamp.headers, lookups.consulted);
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
            && (self.outputs.iter()).all(|it| {
                let mut files = OutDir::files_of(&it.name).into_iter().zip(it.contents);
                files.all(|(name, digest)| digest.is_none_or(|digest| has(&name, digest)))
            })
    }
}

/// Where the build found crates and modules, and the compilers of those that it compiled.
fn answers(objects: &Objects) -> Vec<Answer> {
    let crates = objects.modules.crates.iter().map(|((user, name), found)| {
        let question = Question {
            subject: Subject::Crate,
            package: user.clone(),
            path: vec![name.clone()],
        };
        (
            question,
            found.as_ref().ok().map(|it| imports::digest_of_package(it)),
        )
    });
    let files = objects
        .answers()
        .filter(|it| it.0.subject == Subject::File)
        .cloned();
    let compilers = objects.unplanned.iter().map(|(file, _)| {
        let identity = objects
            .identity(&file.language)
            .and_then(|it| it.as_ref().ok());
        (Question::of(Subject::Compiler, file), identity.copied())
    });
    let mut seen = HashSet::new();
    crates
        .chain(files)
        .chain(compilers)
        .filter(|it| seen.insert(it.0.clone()))
        .collect()
}

fn ask_again(
    Question {
        subject,
        package,
        path,
    }: &Question,
    objects: &mut Objects,
    lookups: &mut Lookups,
) -> Option<Digest> {
    if *subject == Subject::Crate {
        return objects
            .find_crate(package, &path[0], lookups)
            .ok()
            .map(|it| imports::digest_of_package(&it));
    }
    let file = objects
        .modules
        .folders
        .find(objects.modules.packages.get(package)?, path, &objects.names)
        .ok()?;
    match subject {
        Subject::Compiler => objects.identify(&file.language, lookups.consulted),
        _ => Some(imports::digest_of_file(&file)),
    }
}

fn idle(results: usize) -> Stats {
    Stats {
        cached: results,
        ..Stats::default()
    }
}
