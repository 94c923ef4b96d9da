//! The engine on a step that needs no compiler.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::*;
use crate::base::{Diagnostic, ErrorKind, Set};
use crate::host::{
    Cache, Console, Digest, FileNames, Jobs, Miss, Observations, OutDir, WatchList, digest_of,
    files,
};

/// Joins the words of a text. `@a` stands for the file `a`, and `$0` for the first setting.
#[derive(Clone)]
struct Expand<'a> {
    folder: &'a Path,
    text: &'a str,
    /// A setting that is `None` has to be waited for.
    settings: [Option<u32>; 2],
}

impl Step for Expand<'_> {
    type Output = String;
    type Need = u8;
    const ACTIVITY: &'static str = "Expanding";

    fn title(&self) -> (&'static str, &str) {
        ("expand", "it")
    }

    fn declare(&self, recorder: &mut Recorder) {
        recorder.value("the text", self.text);
    }

    fn variant(&self) -> Option<Digest> {
        Some(digest_of(self.settings[0]))
    }

    fn ask_again(&self, query: &[u8], recorder: &mut Recorder) -> Vec<u8> {
        let Some(value) = self.settings[usize::from(query[0])] else {
            return query.into();
        };
        recorder.answer(
            format!("setting {}", query[0]),
            query.into(),
            digest_of(value),
        );
        Vec::new()
    }

    fn run(&self, recorder: &mut Recorder) -> Outcome<String, u8> {
        let mut result = String::new();
        for word in self.text.split(' ') {
            match word.split_at(1) {
                ("@", name) => {
                    let bytes = files::read(&self.folder.join(name)).ok();
                    recorder.file(name, bytes.as_deref().map(blake3::hash));
                    result += &String::from_utf8(bytes.unwrap_or_default()).unwrap();
                }
                ("$", index) => {
                    let needs = self.ask_again(&[index.parse().unwrap()], recorder);
                    match self.settings[index.parse::<usize>().unwrap()] {
                        Some(value) => result += &value.to_string(),
                        None => return Outcome::Waiting(needs),
                    }
                }
                ("?", _) => recorder.mark_incomplete(),
                ("!", kept) => {
                    (kept == "kept").then(|| recorder.keep_failure());
                    return Outcome::Failed(Diagnostic::new(ErrorKind::Compile, "no").into());
                }
                _ => result += word,
            }
        }
        Outcome::Done(result)
    }
}

struct Project {
    folder: tempfile::TempDir,
    out: OutDir,
    cache: Cache,
}

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let out = OutDir::new(&folder.path().join("out"));
        out.create().unwrap();
        let cache = Cache::new(&out.state(), None, u64::MAX);
        Self { folder, out, cache }
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        files::write(&path, text.as_bytes()).unwrap();
        path
    }

    fn last_build(&self) -> LastBuild {
        LastBuild::new(&self.out, digest_of(()))
    }

    /// Builds `text` with each of `settings`. Returns each outcome, marked with `*` if its step
    /// ran, and the reason that the log would give for running the first.
    fn build(&self, text: &str, settings: &[[Option<u32>; 2]]) -> (String, String) {
        let (observed, jobs) = (Observations::default(), Jobs::new(Some(2), false));
        let (console, folder) = (Console::new(false, false, false), self.folder.path());
        let engine = Engine::new(&self.cache, &self.out, &observed, &jobs, &console);
        let steps = Vec::from_iter(settings.iter().map(|&settings| Expand {
            folder,
            text,
            settings,
        }));
        let attempts = engine.attempt(&steps, &FileNames::new(folder.into()));
        let reason = engine
            .history
            .explain(("expand", "it"), &attempts[0].inputs, Miss::Absent);
        self.last_build()
            .store(&engine, &HashSet::new(), &text.to_owned());
        let shown = attempts.into_iter().map(|attempt| {
            let mark = if attempt.is_reused { "" } else { "*" };
            match attempt.outcome {
                Outcome::Done(text) => format!("{text}{mark}"),
                Outcome::Failed(_) => format!("failed{mark}"),
                Outcome::Waiting(needs) => format!("waits for {needs:?}"),
            }
        });
        (Vec::from_iter(shown).join(" "), reason)
    }

    fn once(&self, text: &str) -> String {
        self.build(text, &[[Some(1), Some(2)]]).0
    }
}

#[test]
fn one_list_gives_the_key_the_reason_the_watch_list_and_the_no_change_check() {
    let project = Project::new();
    let (path, settings) = (project.write("a", "x"), &[[Some(1), None]]);
    let check = || {
        project
            .last_build()
            .check::<String>(&project.cache, &project.out, &|_| false)
    };
    assert_eq!(
        project.build("@a @b", settings),
        ("x*".into(), "expand it: first build".into())
    );
    assert_eq!(project.build("@a @b", settings).0, "x");
    let watched = WatchList::of(&check().unwrap().1);
    assert_eq!(
        (watched.files, watched.absent),
        (vec![path.clone()], vec![path.with_file_name("b")])
    );

    project.write("b", "y");
    assert!(check().is_none());
    assert_eq!(
        project.build("@a @b", settings),
        ("xy*".into(), "expand it: b is new".into())
    );
    project.write("a", "z");
    assert_eq!(
        project.build("@a @b", settings),
        ("zy*".into(), "expand it: a changed".into())
    );
    project.write("a", "x");
    assert_eq!(project.build("@a @b", settings).0, "xy");
    assert_eq!(check().unwrap().0, "@a @b");
}

#[test]
fn a_step_is_keyed_only_on_the_settings_that_it_reads() {
    let project = Project::new();
    let all = [[1, 1], [1, 2], [2, 1], [2, 2]].map(|it| it.map(Some));
    assert_eq!(project.build("plain", &all).0, "plain* plain plain plain");
    assert_eq!(project.build("$0", &all).0, "1* 1 2* 2");
    assert_eq!(project.build("$1", &all).0, "1* 2* 1 2");
    assert_eq!(project.build("$0 $1", &all).0, "11* 12* 21* 22*");
    assert_eq!(project.build("$0 $1", &all).0, "11 12 21 22");
    assert_eq!(project.build("$0", &[[Some(2), Some(9)]]).0, "2");
}

#[test]
fn a_step_that_waits_leaves_no_result_and_holds_up_no_other() {
    let project = Project::new();
    let settings = [[Some(1), None], [Some(2), Some(5)]];
    assert_eq!(project.build("$0 $1", &settings).0, "waits for [1] 25*");
    assert_eq!(project.once("$0 $1"), "12*");
    assert_eq!(project.build("$0 $1", &settings).0, "waits for [1] 25");
}

#[test]
fn only_what_is_known_to_repeat_is_cached() {
    let project = Project::new();
    assert_eq!(
        [project.once("!"), project.once("!")],
        ["failed*", "failed*"]
    );
    assert_eq!(
        [project.once("!kept"), project.once("!kept")],
        ["failed*", "failed"]
    );
    assert_eq!(project.build("? a", &[[None; 2]; 3]).0, "a* a* a*");
    assert_eq!(project.once("? a"), "a*");
}

#[test]
fn the_schedule_runs_a_batch_last_and_breaks_a_cycle() {
    let mut schedule = Schedule::new([1, 2]);
    assert_eq!(schedule.next(), Some(Next::Attempt(vec![1, 2])));
    schedule.wait_for(1, Set::from_iter([2, 3]));
    schedule.wait_for_batch(2);
    assert_eq!(schedule.next(), Some(Next::Attempt(vec![3])));
    schedule.wait_for(3, Set::from_iter([1]));
    assert_eq!(schedule.next(), Some(Next::RunBatch));
    assert_eq!(schedule.next(), Some(Next::Attempt(vec![2])));
    schedule.finish(2);
    assert_eq!(schedule.next(), Some(Next::Cycle(vec![1, 3])));
    for step in [3, 1] {
        assert_eq!(schedule.next(), Some(Next::Attempt(vec![step])));
        schedule.finish(step);
    }
    assert_eq!(schedule.next(), None);
}
