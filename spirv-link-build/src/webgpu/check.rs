//! Loads a module with naga as wgpu will, and traces a refusal back to the user's source.

use std::cell::Cell;

use naga::back::pipeline_constants::process_overrides;
use naga::front::spv;
use naga::valid::{
    Capabilities, FunctionError, ModuleInfo, ValidationError, ValidationFlags, Validator,
};
use spirv::{BuiltIn, Dim, ExecutionMode, GlslStd450Op, Op, StorageClass};

use super::naga_messages::{causes_of, reword};
use super::unsupported;
use crate::base::{Diagnostic, ErrorKind, Location, Result, Set, catch_panic};
use crate::module::{HEADER_WORDS, Id, Module, grammar};

/// The device is not known yet, so whatever a feature can grant is allowed.
pub(super) const GRANTABLE: Capabilities =
    Capabilities::all().difference(Capabilities::CULL_DISTANCE);

/// Why naga refused a module.
#[derive(Default)]
struct Refusal {
    /// naga's error message.
    cause: String,
    /// The construct, if the error names one.
    construct: Option<String>,
    /// The position of a word within the instruction at fault.
    position: Option<usize>,
    /// The stage and name of the entry point at fault.
    entry_point: Option<(naga::ShaderStage, String)>,
    /// Whether naga refused a capability or extension, which does not show where it is used.
    is_declaration: bool,
}

impl Refusal {
    fn new(cause: String, construct: Option<&str>) -> Box<Self> {
        Box::new(Self {
            cause,
            construct: construct.map(String::from),
            ..Self::default()
        })
    }
}

/// A module that naga has validated.
pub(super) struct Loaded {
    pub module: naga::Module,
    pub info: ModuleInfo,
}

/// Changes what naga has read, before it is validated.
type Repair<'a> = &'a dyn Fn(&mut naga::Module);

/// naga gives each function of a SPIR-V module its own copy of every constant and variable. This refuses a
/// module that needs more than `most` such copies, each of which takes about 100 bytes.
pub(super) fn check_size(module: &Module, most: usize) -> Result<()> {
    let values = module
        .globals
        .iter()
        .filter(|it| !grammar::info(it.op).name.starts_with("Type"))
        .count();
    let functions = module.functions.len();
    if functions * values <= most {
        return Ok(());
    }
    let message = format!(
        "with {functions} functions and {values} constants and variables, the SPIR-V is too large for naga to read"
    );
    let note = format!(
        "its time and memory grow with the product of the two, which may be at most {most}"
    );
    let mut fault = Diagnostic::new(ErrorKind::Limit, message).note(note);
    fault.location = module
        .entry_points
        .first()
        .map(|it| module.location(it.function));
    Err(fault.into())
}

/// Loads the module without its names, unless `debug_info` keeps them. Errors have them anyway.
pub(super) fn load(module: &Module, debug_info: bool, repair: Repair) -> Result<Loaded> {
    check_size(module, 16_000_000)?;
    let mut shipped = module.clone();
    if !debug_info {
        shipped.strip_debug();
    }
    let (words, numbers) = shipped.write();
    let refusal = match try_load(&words, module.entry_points.len(), repair) {
        Ok(loaded) => return Ok(loaded),
        Err(refusal) => refusal,
    };
    if refusal.is_declaration {
        // Without the declarations, naga goes on to what needs them.
        shipped.capabilities.clear();
        shipped.extensions.clear();
        let (words, numbers) = shipped.write();
        if let Err(deeper) = try_load(&words, module.entry_points.len(), repair) {
            let needs = refusal.construct.unwrap_or_default();
            let fault = explain(module, &words, &numbers, *deeper);
            return Err(fault
                .note(format!(
                    "the module also declares {needs}, which wgpu refuses"
                ))
                .into());
        }
    }
    Err(explain(module, &words, &numbers, *refusal).into())
}

fn try_load(words: &[u32], entry_points: usize, repair: Repair) -> Result<Loaded, Box<Refusal>> {
    let options = spv::Options {
        adjust_coordinate_space: false,
        strict_capabilities: true,
        block_ctx_dump_prefix: None,
    };
    let read = Cell::new(0);
    let attempt = catch_panic(|| {
        let counted = words.iter().copied().inspect(|_| read.set(read.get() + 1));
        let mut parsed = spv::Frontend::new(counted, &options)
            .parse()
            .map_err(of_parser)?;
        if parsed.entry_points.len() < entry_points {
            let construct = "one function as several entry points";
            return Err(Refusal::new(String::new(), Some(construct)));
        }
        repair(&mut parsed);
        let validated = Validator::new(ValidationFlags::all(), GRANTABLE).validate(&parsed);
        let info = validated.map_err(|error| of_validator(&error, words))?;
        // wgpu does this for each pipeline, and it evaluates what the validator lets pass.
        let specialized = process_overrides(&parsed, &info, None, &Default::default());
        let construct = Some("a constant expression in this module");
        specialized.map_err(|error| Refusal::new(causes_of(&error), construct))?;
        Ok(Loaded {
            module: parsed,
            info,
        })
    });
    let outcome = attempt.unwrap_or_else(|| Err(Refusal::new("it crashed".into(), None)));
    outcome.map_err(|mut refusal| {
        // The parser reports no position, but it stops reading at the fault.
        if read.get() < words.len() {
            refusal.position = read.get().checked_sub(1);
        }
        refusal
    })
}

fn of_parser(error: spv::Error) -> Box<Refusal> {
    use spv::Error::*;
    const BUFFER_REFERENCE: &str = "a buffer reference (`PhysicalStorageBuffer`)";
    fn named(what: &str, name: Option<impl std::fmt::Debug>) -> Option<String> {
        name.map(|name| format!("the {what} `{name:?}`"))
    }
    let construct = match error {
        UnsupportedCapability(capability) => named("capability", Some(capability)),
        UnknownCapability(number) => named("capability", Some(number)),
        UnsupportedExtension(ref name) => Some(format!("the extension `{name}`")),
        UnsupportedExtSet(ref name) => Some(format!("the instruction set `{name}`")),
        UnsupportedExtInst(number) => named("function", GlslStd450Op::from_u32(number)),
        UnsupportedExecutionMode(number) => {
            named("execution mode", ExecutionMode::from_u32(number))
        }
        UnsupportedStorageClass(number) => match StorageClass::from_u32(number) {
            Some(StorageClass::Image) => Some("an atomic operation on an image".into()),
            Some(StorageClass::PhysicalStorageBuffer) => Some(BUFFER_REFERENCE.into()),
            other => named("storage class", other),
        },
        UnsupportedBuiltIn(number) => named("built-in", BuiltIn::from_u32(number)),
        UnsupportedImageDim(number) => match Dim::from_u32(number) {
            Some(Dim::DimSubpassData) => Some("a subpass input (`SubpassData`)".into()),
            Some(Dim::DimBuffer) => Some("a texel buffer".into()),
            other => named("image dimension", other),
        },
        UnsupportedInstruction(_, Op::TypeForwardPointer) => Some(BUFFER_REFERENCE.into()),
        UnsupportedInstruction(_, Op::TypeRayQueryKHR | Op::TypeAccelerationStructureKHR) => {
            Some("a ray query".into())
        }
        InvalidStorageImageWithoutFormat => Some("a storage image without a format".into()),
        InconsistentComparisonSampling(_) => {
            Some("an image or sampler that is sampled both with and without a comparison".into())
        }
        _ => None,
    };
    Box::new(Refusal {
        cause: reword(&error.to_string()),
        construct,
        is_declaration: matches!(
            error,
            UnsupportedCapability(_) | UnknownCapability(_) | UnsupportedExtension(_)
        ),
        ..Refusal::default()
    })
}

/// The position of the word that naga gives the offset `bytes`. It does not count the lists that end an
/// entry point, an execution mode or a function's type.
fn word_at(words: &[u32], bytes: usize) -> usize {
    let (mut position, mut at) = (bytes / 4, HEADER_WORDS);
    while let Some(&first) = words.get(at).filter(|_| at < position) {
        let count = (first as usize >> 16).max(1);
        let rest = words.get(at + 3..at + count).unwrap_or_default();
        let ends_name = |word: &u32| word.to_le_bytes().contains(&0);
        position += match Op::from_u32(first & 0xFFFF) {
            Some(Op::EntryPoint) => rest.iter().skip_while(|it| !ends_name(it)).skip(1).count(),
            Some(Op::ExecutionMode | Op::TypeFunction) => rest.len(),
            _ => 0,
        };
        at += count;
    }
    position
}

fn of_validator(error: &naga::WithSpan<ValidationError>, words: &[u32]) -> Box<Refusal> {
    let first: &dyn std::error::Error = error.as_inner();
    let spans = error.spans().filter_map(|(span, _)| span.to_range());
    let mut starts = spans
        .map(|bytes| word_at(words, bytes.start))
        .filter(|&word| word >= HEADER_WORDS);
    Box::new(Refusal {
        // The outermost error only gives naga's own number for the function or variable.
        cause: causes_of(first.source().unwrap_or(first)),
        construct: matches!(
            error.as_inner(),
            ValidationError::Function {
                source: FunctionError::InvalidDebugPrintfSpecifier(_),
                ..
            }
        )
        .then(|| "this format of a debug print".into()),
        position: match error.as_inner() {
            ValidationError::Function { .. } => starts.last(),
            _ => starts.next(),
        },
        entry_point: match error.as_inner() {
            ValidationError::EntryPoint { stage, name, .. } => Some((*stage, name.clone())),
            _ => None,
        },
        ..Refusal::default()
    })
}

/// The instruction that holds a word of the output, in the module's own ids.
#[derive(Default)]
struct Site {
    op: Option<Op>,
    /// The function around it, or else its result or the first id that it names.
    owner: Option<Id>,
    line: Option<Location>,
}

fn site(module: &Module, words: &[u32], numbers: &[u32], position: usize) -> Site {
    let own = |number: u32| Some(Id(numbers.iter().position(|&it| it == number)? as u32));
    let (mut at, mut function, mut line) = (HEADER_WORDS, None, None);
    while let Some(&first) = words.get(at) {
        let end = at + (first as usize >> 16).max(1);
        let (inst, op) = (
            words.get(at..end).unwrap_or_default(),
            Op::from_u32(first & 0xFFFF),
        );
        match (op, inst) {
            (Some(Op::Function), &[_, _, id, ..]) => (function, line) = (Some(id), None),
            (Some(Op::Line), &[_, file, row, column]) => line = Some((file, row, column)),
            _ => {}
        }
        if position < end {
            let subject = match op {
                Some(Op::Capability | Op::Extension) | None => None,
                Some(op) => inst.get(grammar::info(op).result.max(1)).copied(),
            };
            let line = line.and_then(|(file, row, column)| {
                let file = module.text(module.def(own(file)?));
                Some(Location::new(file, row, column))
            });
            let owner = function.or(subject).and_then(own);
            return Site { op, owner, line };
        }
        at = end;
    }
    Site::default()
}

/// The first variable or function that needs a type or constant. Unlike those, it belongs to one
/// file.
fn first_user(module: &Module, global: Id) -> Id {
    let mut needing = Set::from_iter([global]);
    let needs = |needing: &Set<Id>, inst| module.used_ids(inst).any(|id| needing.contains(&id));
    if module.def(global).is_variable() || module.def(global).op == Op::Function {
        return global;
    }
    // New types stand last, so one pass may not reach everything that is built on them.
    for &inst in module.globals.iter().chain(&module.globals) {
        if needs(&needing, inst) {
            if inst.is_variable() {
                return inst.id;
            }
            needing.insert(inst.id);
        }
    }
    let mut functions = module.functions.iter();
    let user = functions.find(|function| function.body.iter().any(|&inst| needs(&needing, inst)));
    user.map_or(global, |function| function.def.id)
}

fn explain(module: &Module, words: &[u32], numbers: &[u32], refusal: Refusal) -> Diagnostic {
    let site = refusal
        .position
        .map_or_else(Site::default, |at| site(module, words, numbers, at));
    let entry = module.entry_points.iter().find(|entry| {
        (refusal.entry_point.as_ref()).is_none_or(|(stage, name)| {
            *name == entry.name && format!("{stage:?}").eq_ignore_ascii_case(entry.stage.name())
        })
    });
    let in_entry = entry.filter(|_| refusal.entry_point.is_some());
    let owner = match in_entry {
        Some(entry) => Some(entry.function),
        None => site.owner.map(|owner| first_user(module, owner)),
    };
    let variable = owner
        .filter(|&id| module.def(id).is_variable())
        .map(|id| module.display_name(id));
    let construct = match (refusal.construct, in_entry, site.op) {
        (Some(construct), ..) => construct,
        (_, Some(entry), _) => format!(
            "the interface of the {} stage `{}`",
            entry.stage, entry.name
        ),
        _ if variable.is_some() => "this declaration".into(),
        (.., Some(Op::Function)) => "this function".into(),
        (.., Some(op)) => format!("this use of `Op{}`", grammar::info(op).name),
        _ => "this module".into(),
    };
    let owner = owner
        .or(entry.map(|entry| entry.function))
        .unwrap_or(Id::NONE);
    let mut fault = unsupported(module, owner, &construct);
    if let Some(variable) = variable {
        fault = fault.note(format!("in the declaration of `{variable}`"));
    }
    if let Some(line) = site.line {
        fault = fault.only_at(line);
    }
    match &*refusal.cause {
        "" => fault,
        cause => fault.note(format!(
            "naga, which wgpu loads SPIR-V with, refuses it: {cause}"
        )),
    }
}
