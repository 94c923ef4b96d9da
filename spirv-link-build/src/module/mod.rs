//! A SPIR-V module as flat words, with tables indexed by id.
//!
//! All instructions live in one arena, beside a flag for each word that says whether it is an id.
//! Code elsewhere reads an instruction through its [`View`]. Sections are lists of [`Inst`] handles
//! into it. To edit, make a new instruction and put its handle in a list; what no list holds is not
//! written. Names and decorations hang on their target, so they live and die with it. Writing
//! orders the globals and compacts the ids.
//!
//! Build scripts run this unoptimised, where an iterator adapter is a call per element. The loops
//! that see every word therefore index plain slices.

mod attached;
mod attached_lists;
mod bytes;

mod debug;
mod decode;
mod edit;
pub(crate) mod grammar;
mod inst;
mod linkage;
mod newer;
mod note;
mod order;
mod read;

mod string;

mod verify;
mod view;
mod write;

use std::fmt;

pub(crate) use attached::Decorate;
pub(crate) use bytes::{HEADER_WORDS, MAX_INSTRUCTION_WORDS, bytes_of, words_of};
pub(crate) use debug::debug_op;
pub use inst::Id;
pub(crate) use inst::{Function, Inst};
pub(crate) use linkage::{INITIALISER_PREFIX, Linkage};
pub(crate) use note::{Direction, Note, Role, Semantic, Sharing, SourceSymbol, without_positions};
pub(crate) use order::ordered_globals;
pub(crate) use read::{invalid, words_from_bytes};
pub(crate) use string::{decode_string, encode_string};
pub(crate) use verify::MAX_NESTING;
pub(crate) use view::{Field, Ids, ImageAccess, ImageUse, View};
pub(crate) use write::renumber;

use crate::base::{BindPoint, Formula, Map, Set, Stage, Version};

/// The largest id bound that every SPIR-V consumer must accept.
pub(crate) const PORTABLE_ID_BOUND: u32 = 0x3F_FFFF;

#[derive(Clone, Debug)]
pub(crate) struct EntryPoint {
    pub stage: Stage,
    /// The execution model as written: two models may share a stage.
    pub model: u32,
    pub function: Id,
    pub name: String,
    pub interface: Vec<Id>,
}

/// One file that was read into a module. Its words end where those of the next file start.
#[derive(Clone, Debug)]
pub(crate) struct InputFile {
    pub name: String,
    pub version: Version,
    pub addressing: u32,
    pub memory: u32,
    pub capabilities: Vec<u32>,
    /// Each `OpExtension`.
    pub extensions: Vec<Inst>,
    pub ids: std::ops::Range<u32>,
    pub first_word: u32,
    /// The languages that its `OpSource`s name.
    pub languages: Vec<u32>,
    pub has_entry_points: bool,
    /// Whether the file has nothing after its `OpMemoryModel`.
    pub is_header_only: bool,
}

impl InputFile {
    /// Whether it names a source language, and only such as are among `languages`.
    pub fn is_written_in(&self, languages: &[spirv::SourceLanguage]) -> bool {
        let is_among = |&word: &u32| languages.iter().any(|&it| it as u32 == word);
        !self.languages.is_empty() && self.languages.iter().all(is_among)
    }
}

/// One source file: the position of an input, and a number among the files it was linked from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TranslationUnit(pub Option<usize>, pub u32);

/// What the shaders declared, where a link has changed it. Reflection shows both, and a user can ask
/// the linked [`Module`] for that at any time, so the module has to carry this.
#[derive(Clone, Default)]
pub(crate) struct AsDeclared {
    /// The types that were made for wgpu to hold the bytes of a declared type.
    pub stand_ins: Map<Id, StandIn>,
    /// The module as it was before buffers were padded, which still has their declared types.
    pub unpadded: Option<Box<Module>>,
    pub moves: Map<Id, Move>,
    /// Whether the relocations of the link miss a resource, or put two on one slot.
    pub has_stray_relocations: bool,
    pub open: OpenConstants,
}

/// What an application can set in an output's WGSL, but not in SPIR-V that wgpu loads. Lowering has
/// given these sizes their defaults.
#[derive(Clone, Default)]
pub(crate) struct OpenConstants {
    /// The three sizes of each entry function.
    pub workgroup_sizes: Map<Id, Vec<Formula>>,
    /// The length of each `Workgroup` variable.
    pub lengths: Map<Id, Formula>,
    /// The specialization constants that these depend on, and those whose defaults follow others.
    pub constants: Vec<Id>,
    /// The ids of constants that have two defaults, of which WGSL can state neither.
    pub required: Set<u32>,
}

/// Ids that one phase records for a later one. They are in the module because `replace_ids` must
/// update them whenever two definitions are merged.
#[derive(Clone, Default)]
pub(crate) struct TrackedIds {
    /// Pairs of resources, or of specialization constants, that one file put on one slot.
    pub aliases: Vec<[Id; 2]>,
    /// The resources and specialization constants that a file with an entry point declares.
    pub declared_by_shaders: Vec<Id>,
    /// The id of each declaration of the WGSL inputs, in the order of their listings.
    pub wgsl_items: Vec<Id>,
    /// The overrides that the WGSL text declares. They count as used by every entry point.
    pub overrides: Vec<Id>,
}

/// What an array or a struct that was made for wgpu represents in the shader's source.
#[derive(Clone, Copy, Debug)]
pub(crate) enum StandIn {
    Elements,
    Columns,
    Rows,
    /// This type of [`AsDeclared::unpadded`], with padding added.
    Padded(Id),
}

/// Where a resource or specialization constant was declared, and why it was moved.
#[derive(Clone)]
pub(crate) struct Move {
    pub declared: BindPoint,
    pub reason: String,
}

/// A SPIR-V module in memory.
#[derive(Clone)]
pub struct Module {
    pub(crate) version: Version,
    /// These are raw words, so that capabilities newer than the `spirv` crate pass through.
    pub(crate) capabilities: Set<u32>,
    pub(crate) extensions: Set<String>,
    /// Each `OpExtInstImport`.
    pub(crate) ext_sets: Vec<Inst>,
    pub(crate) addressing: u32,
    pub(crate) memory: u32,
    /// The operand of `OpSamplerImageAddressingModeNV`.
    pub(crate) handle_width: Option<u32>,
    pub(crate) entry_points: Vec<EntryPoint>,
    /// Each `OpExecutionMode` and `OpExecutionModeId`.
    pub(crate) modes: Vec<Inst>,
    /// Each `OpString`.
    pub(crate) strings: Vec<Inst>,
    /// Each `OpSource`, `OpSourceExtension` and `OpModuleProcessed`.
    pub(crate) history: Vec<Inst>,
    /// Each `OpTypeForwardPointer`; it is written where a type first needs it.
    pub(crate) forward_pointers: Vec<Inst>,
    /// Types, constants, variables and global debug information.
    pub(crate) globals: Vec<Inst>,
    pub(crate) functions: Vec<Function>,
    /// Non-semantic instructions that follow the functions.
    pub(crate) trailer: Vec<Inst>,
    /// The `OpLine` in force at a global or a function.
    pub(crate) lines: Map<Id, Inst>,
    pub(crate) notes: Map<Id, Note>,
    pub(crate) files: Vec<InputFile>,
    /// Maps an id that a pass has made to the id in an input file that it derives from.
    pub(crate) derived_from: Map<Id, Id>,
    pub(crate) declared: AsDeclared,
    pub(crate) tracked: TrackedIds,
    new_instructions: newer::NewInstructions,

    pub(crate) arena: Vec<u32>,
    /// For each word of the arena: whether it is an id, result ids included.
    pub(crate) is_id: Vec<bool>,
    /// The instruction that defines each id. It stays here even after it has left its section.
    pub(crate) defs: Vec<Inst>,
    pub(crate) attached: attached_lists::Attached,
}

impl Module {
    /// An empty module with logical addressing and the GLSL450 memory model.
    pub(crate) fn empty(version: Version) -> Self {
        Self {
            version,
            capabilities: Set::new(),
            extensions: Set::new(),
            ext_sets: Vec::new(),
            addressing: spirv::AddressingModel::Logical as u32,
            memory: spirv::MemoryModel::GLSL450 as u32,
            handle_width: None,
            entry_points: Vec::new(),
            modes: Vec::new(),
            strings: Vec::new(),
            history: Vec::new(),
            forward_pointers: Vec::new(),
            globals: Vec::new(),
            functions: Vec::new(),
            trailer: Vec::new(),
            lines: Map::new(),
            notes: Map::new(),
            files: Vec::new(),
            derived_from: Map::new(),
            declared: AsDeclared::default(),
            tracked: TrackedIds::default(),
            new_instructions: Map::new(),
            arena: Vec::new(),
            is_id: Vec::new(),
            defs: vec![Inst::NONE],
            attached: attached_lists::Attached::new(),
        }
    }

    /// One more than the highest id: the length of a table indexed by id.
    #[inline(always)]
    pub(crate) fn bound(&self) -> usize {
        self.defs.len()
    }

    #[inline(always)]
    pub(crate) fn def(&self, id: Id) -> Inst {
        let defs = self.defs.as_slice();
        if id.index() < defs.len() {
            defs[id.index()]
        } else {
            Inst::NONE
        }
    }

    /// All words of `inst`, numbered as the specification does: word 0 holds the opcode.
    #[inline(always)]
    pub(crate) fn words(&self, inst: Inst) -> &[u32] {
        &self.arena[inst.start as usize..inst.end as usize]
    }

    /// Word `index` of `inst`, or 0 if it has none.
    #[inline(always)]
    fn word(&self, inst: Inst, index: usize) -> u32 {
        let at = inst.start as usize + index;
        if at < inst.end as usize {
            self.arena.as_slice()[at]
        } else {
            0
        }
    }

    /// Word `index` of `inst` as an id, or [`Id::NONE`] if it is no id.
    #[inline(always)]
    fn id(&self, inst: Inst, index: usize) -> Id {
        let at = inst.start as usize + index;
        if at < inst.end as usize && self.is_id.as_slice()[at] {
            Id(self.arena.as_slice()[at])
        } else {
            Id::NONE
        }
    }

    /// The instructions of all functions.
    pub(crate) fn code(&self) -> impl Iterator<Item = Inst> {
        self.functions
            .iter()
            .flat_map(|function| &function.body)
            .copied()
    }

    pub(crate) fn has_capability(&self, capability: spirv::Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("version", &self.version)
            .field("entry_points", &self.entry_points)
            .finish_non_exhaustive()
    }
}
