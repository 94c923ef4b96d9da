//! Lists a file's declarations for the wgpu target, which links WGSL as text.

use naga::{AddressSpace, ArraySize, Handle, StorageAccess, Type, TypeInner};

use super::composed::UnitId;
use super::file::WgslFile;
use super::lexer::span;
use super::naga::Parsed;
use super::references;
use super::scan::{self, Directive, Item};
use super::tokens::Tokens;
use super::uses::all_functions;
use crate::base::{Diagnostic, Map, Sort, TextFile};
use crate::webgpu::listing::{
    Declaration, Fingerprint, Function, Hole, Index, Kind, Listing, Override, Ty,
};

struct Lister<'a> {
    source: &'a WgslFile<'a>,
    module: &'a naga::Module,
    tokens: &'a Tokens<'a>,
    directives: Vec<Directive>,
    /// The declaration that each name means.
    indices: Map<&'a str, Index>,
    /// These are indexed like naga's types.
    fingerprints: Vec<Fingerprint>,
}

/// `number` gives the SPIR-V id of a named declaration. Returns `None` if we cannot scan the text.
pub(super) fn list(
    source: &WgslFile,
    parsed: &Parsed,
    faults: &[Diagnostic],
    no_spirv: Option<String>,
    number: impl Fn(&str) -> u32,
) -> Option<Listing> {
    let file = TextFile::new(source.request.name, &*parsed.edited.text);
    let tokens = &Tokens::of(&file);
    let mut items = Vec::from_iter(scan::items(tokens));
    let directives = items.iter().filter_map(Item::directive).collect();
    items.retain(|it| it.is_declaration && it.keyword != "const_assert");
    let names = items.iter().map(|it| it.name.text);
    let mut lister = Lister {
        source,
        module: &parsed.module,
        tokens,
        directives,
        indices: names.zip((0..).map(Index)).collect(),
        fingerprints: Vec::new(),
    };
    let mut kinds = lister.kinds();
    let declarations = items
        .iter()
        .map(|it| lister.declaration(it, kinds.remove(it.name.text), number(it.name.text)));
    let directives = |is_filter| {
        let all = lister.directives.iter();
        let chosen = all.filter(|it| it.rule.is_some() == is_filter);
        chosen.map(|it| it.text.clone()).collect()
    };
    Some(Listing {
        extensions: directives(false),
        filters: directives(true),
        declarations: declarations.collect::<Option<_>>()?,
        spirv_errors: faults.into(),
        no_spirv,
    })
}

fn fingerprint(description: std::fmt::Arguments) -> Fingerprint {
    bytemuck::pod_read_unaligned(&blake3::hash(description.to_string().as_bytes()).as_bytes()[..8])
}

impl<'a> Lister<'a> {
    /// What naga knows of each declaration, by name.
    fn kinds(&mut self) -> Map<&'a str, Kind> {
        let (module, mut kinds) = (self.module, Map::new());
        let mut add =
            |name: &'a Option<String>, kind| kinds.extend(name.as_deref().map(|name| (name, kind)));
        for (_, ty) in module.types.iter() {
            let fingerprint = self.fingerprint(ty);
            self.fingerprints.push(fingerprint);
            if let TypeInner::Struct { members, .. } = &ty.inner {
                let members = members
                    .iter()
                    .map(|it| self.named(&it.name, it.ty))
                    .collect();
                let kind = Kind::Struct {
                    fingerprint,
                    members,
                };
                add(&ty.name, kind);
            }
        }
        for (_, variable) in module.global_variables.iter() {
            let (space, is_writable) = match variable.space {
                AddressSpace::Storage { access } => (None, access.contains(StorageAccess::STORE)),
                space => (Some(space), true),
            };
            let ty = self.fingerprints[variable.ty.index()];
            let fingerprint = fingerprint(format_args!("{space:?} {ty}"));
            add(
                &variable.name,
                Kind::Variable {
                    fingerprint,
                    is_writable,
                },
            );
        }
        for (_, it) in module.overrides.iter() {
            let is_own = self.source.origin_of(&it.name).unit == UnitId::ROOT;
            add(
                &it.name,
                Kind::Override(Override {
                    has_id: it.id.is_some(),
                    is_required: it.init.is_none(),
                    is_own,
                    default: 0,
                }),
            );
        }
        for function in all_functions(module) {
            let arguments = function.arguments.iter();
            let parameters = arguments.map(|it| self.named(&it.name, it.ty)).collect();
            let result = function.result.as_ref().map(|it| self.ty(it.ty));
            add(
                &function.name,
                Kind::Function(Function {
                    is_prototype: false,
                    parameters,
                    result,
                    body: 0,
                    filters: Vec::new(),
                }),
            );
        }
        for item in self.source.declared_with("fn") {
            if let Some(Kind::Function(function)) = kinds.get_mut(item.name.text) {
                function.is_prototype |= item.is_prototype();
            }
        }
        kinds
    }

    fn fingerprint(&self, ty: &Type) -> Fingerprint {
        let of = |ty: &Handle<Type>| self.fingerprints[ty.index()];
        match &ty.inner {
            TypeInner::Struct { members, span } => {
                let name = &self.source.origin_of(&ty.name).name;
                let members = members.iter();
                let members = Vec::from_iter(
                    members.map(|it| (&it.name, of(&it.ty), it.offset, &it.binding)),
                );
                fingerprint(format_args!("{name} {members:?} {span}"))
            }
            TypeInner::Array {
                base,
                size: ArraySize::Pending(_),
                ..
            } => fingerprint(format_args!("{} open", of(base))),
            TypeInner::Array { base, size, .. } => {
                fingerprint(format_args!("{} {size:?}", of(base)))
            }
            TypeInner::BindingArray { base, size } => {
                fingerprint(format_args!("{} bindings {size:?}", of(base)))
            }
            inner => fingerprint(format_args!("{inner:?}")),
        }
    }

    fn named(&self, name: &Option<String>, ty: Handle<Type>) -> (String, Ty) {
        (name.clone().unwrap_or_default(), self.ty(ty))
    }

    fn ty(&self, ty: Handle<Type>) -> Ty {
        let around = |inner, wrap: &dyn Fn(Box<Ty>) -> Ty| match self.ty(inner) {
            Ty::Plain => Ty::Plain,
            inner => wrap(Box::new(inner)),
        };
        let Type { name, inner } = &self.module.types[ty];
        match *inner {
            TypeInner::Struct { .. } => {
                let index = name.as_deref().and_then(|name| self.indices.get(name));
                index.map_or(Ty::Plain, |&it| Ty::Struct(it))
            }
            TypeInner::Array {
                base,
                size: ArraySize::Constant(count),
                ..
            } => around(base, &|it| Ty::Array(it, count.get())),
            TypeInner::Pointer { base, .. } => around(base, &Ty::Pointer),
            _ => Ty::Plain,
        }
    }

    fn declaration(&self, item: &Item, kind: Option<Kind>, number: u32) -> Option<Declaration> {
        let references = references::find(self.tokens, item).ok()?;
        let start = item.range().start;
        let within = |range: std::ops::Range<usize>| range.start - start..range.end - start;
        let mut kind = match (kind, span(item.value)) {
            (_, Some(ty)) if item.keyword == "alias" => Kind::Alias(within(ty)),
            (kind, _) => kind.unwrap_or(Kind::Constant),
        };
        if let Kind::Function(function) = &mut kind {
            let own = item.diagnostic_rules(false);
            let rules = self.directives.iter().filter_map(|it| it.rule.as_ref());
            let inherited = rules.enumerate().filter(|it| !own.contains(it.1));
            function.filters = inherited.map(|it| it.0).collect();
            function.body = item.stop.start - start;
        }
        if let (Kind::Override(facts), Some(value)) = (&mut kind, span(item.value)) {
            facts.default = value.start - start;
        }
        let arguments = [("group", Hole::Group), ("binding", Hole::Binding)].into_iter();
        let mut holes = Vec::from_iter(
            arguments.filter_map(|(name, hole)| Some((span(item.attribute(name)?)?, hole))),
        );
        if item.keyword == "override" {
            // An override can have no attribute other than `@id`.
            let attribute = self.tokens.slice(item.attributes.clone());
            holes.push((span(attribute).unwrap_or(start..start), Hole::Id));
        }
        let numbers = holes.len();
        holes.push((item.name.range(), Hole::Name(self.indices[item.name.text])));
        let mut predeclared = references.enumerants;
        predeclared.retain(|it| !self.indices.contains_key(&**it));
        for reference in &references.list {
            let name = &reference.path[0].text;
            let Some(&index) = self.indices.get(&**name) else {
                predeclared.push(name.clone());
                continue;
            };
            for site in &reference.sites {
                if !holes[..numbers].iter().any(|it| it.0.contains(&site.start)) {
                    holes.push((site.clone(), Hole::Name(index)));
                }
            }
        }
        holes.order_by_key(|it| (it.0.start, it.0.end));
        let mut locals = Vec::from_iter(references.locals);
        locals.order();
        Some(Declaration {
            name: item.name.text.into(),
            kind,
            number,
            text: self.tokens.file.text[item.range()].into(),
            holes: holes
                .into_iter()
                .map(|(range, hole)| (within(range), hole))
                .collect(),
            locals,
            predeclared,
        })
    }
}
