//! Which of the user's files an id comes from.

use spirv::SourceLanguage;

use crate::base::{Location, Map};
use crate::module::{Id, InputFile, Module, Sharing, TranslationUnit};

impl Module {
    /// The position in `files` of the file that `id` comes from, if it comes from one.
    pub(crate) fn file_of(&self, id: Id) -> Option<usize> {
        let files = self.files.as_slice();
        let (mut low, mut high) = (0, files.len());
        while low < high {
            let middle = (low + high) / 2;
            match &files[middle].ids {
                ids if id.0 < ids.start => high = middle,
                ids if id.0 >= ids.end => low = middle + 1,
                _ => return Some(middle),
            }
        }
        self.file_of(*self.derived_from.get(&id)?)
    }

    /// The file that `id` comes from, if it comes from one.
    pub(crate) fn input_of(&self, id: Id) -> Option<&InputFile> {
        self.files.get(self.file_of(id)?)
    }

    /// Whether the file that `id` comes from names a source language, and none but `languages`.
    pub(crate) fn is_written_in(&self, id: Id, languages: &[SourceLanguage]) -> bool {
        self.input_of(id)
            .is_some_and(|it| it.is_written_in(languages))
    }

    /// naga names no language, so this is false for WGSL.
    pub(crate) fn is_from_c_like_source(&self, id: Id) -> bool {
        use SourceLanguage::{ESSL, GLSL, HLSL, Slang};
        self.is_written_in(id, &[GLSL, ESSL, HLSL, Slang])
    }

    /// Whether `id` is a resource or a specialization constant of a language that need not number them.
    /// Each file that imports it may then give it another number.
    pub(crate) fn may_be_renumbered(&self, id: Id) -> bool {
        let languages = [SourceLanguage::Slang, SourceLanguage::HLSL];
        self.bind_point(self.def(id)).is_some() && self.is_written_in(id, &languages)
    }

    /// Which file declared `id`, even within a library that was linked from several.
    pub(crate) fn unit_of(&self, id: Id) -> TranslationUnit {
        TranslationUnit(
            self.file_of(id),
            self.notes.get(&id).map_or(0, |note| note.unit),
        )
    }

    pub(crate) fn sharing(&self, id: Id) -> Sharing {
        self.notes.get(&id).map_or(Sharing::Alike, |it| it.sharing)
    }

    /// Whether two globals that are declared alike may become one. `files` is as in `LinkOptions`.
    pub(crate) fn may_share(&self, pair: [Id; 2], files: &Map<String, String>) -> bool {
        pair.map(|id| self.sharing(id)) == [Sharing::Alike; 2]
            || self.declaring_file(pair[0], files) == self.declaring_file(pair[1], files)
    }

    /// One name for the file that declares `id`, by whichever path it was reached.
    ///
    /// A stored library names a file by its path in another project. That means the file of this
    /// build with the same base name, if there is just one.
    pub(crate) fn declaring_file(&self, id: Id, files: &Map<String, String>) -> String {
        let name = self.location(id).file;
        if let Some(known) = files.get(&name) {
            return known.clone();
        }
        let base = name.rsplit('/').next();
        let matches = files.iter().filter(|it| it.0.rsplit('/').next() == base);
        let mut matches = matches.map(|it| it.1);
        let only = matches
            .next()
            .filter(|&first| matches.all(|it| it == first));
        only.cloned().unwrap_or(name)
    }

    /// Where the user declared `id`, as closely as is known: at least the file.
    pub(crate) fn location(&self, id: Id) -> Location {
        if let Some(note) = self.notes.get(&id) {
            return note.location.clone();
        }
        let source = self.files.get(self.file_of(id).unwrap_or(0));
        Location::file(source.map_or("the module", |source| &source.name))
    }
}
