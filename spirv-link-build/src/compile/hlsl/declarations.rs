//! What a file declares. Slang's reflection tells that, and for DXC a scan of the text does.

use crate::base::{Location, Map, stored};
use crate::module::Direction;

#[derive(Clone)]
pub(super) struct Declaration {
    pub name: String,
    /// The namespaces and types around it, each followed by `::`.
    pub scope: String,
    pub location: Location,
    /// Whether the compiled file or one of its headers has it, and not a module that it imports.
    pub is_own: bool,
    pub kind: Kind,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Function {
        result: String,
        parameters: Vec<Parameter>,
    },
    Constant(TypeName),
    /// One value of the enum that is its scope.
    EnumValue,
    Struct,
    Variable(TypeName),
    Generic,
    /// The reason why other languages cannot import it.
    Unavailable(String),
}

/// A variable of this type is declared as `head NAME lengths`.
#[derive(Clone, Default, PartialEq)]
pub(super) struct TypeName {
    pub head: String,
    pub lengths: String,
}

#[derive(Clone, PartialEq)]
pub(super) struct Parameter {
    pub name: String,
    pub direction: Direction,
    pub ty: TypeName,
}

impl Declaration {
    /// What other languages call it, unless it lies in a namespace or a struct.
    pub fn item_name(&self) -> Option<String> {
        match self.kind {
            Kind::EnumValue => Some(self.scope.replace("::", "_") + &self.name),
            _ => self.scope.is_empty().then(|| self.name.clone()),
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.kind, Kind::Constant(_) | Kind::EnumValue)
    }
}

impl Kind {
    pub fn of_namespace() -> Self {
        Self::Unavailable("it is a namespace".into())
    }

    pub fn of_enum(name: &str) -> Self {
        Self::Unavailable(format!(
            "it is an enum, whose values are constants named `{name}_VALUE`"
        ))
    }

    pub fn of_interface() -> Self {
        Self::Unavailable("it is an interface, or takes or gives one".into())
    }
}

impl TypeName {
    pub fn new(head: String) -> Self {
        Self {
            head,
            lengths: String::new(),
        }
    }

    pub fn is_comparison_sampler(&self) -> bool {
        self.head.starts_with("SamplerComparisonState")
    }
}

/// The variables that are declared outside functions, by name.
pub(super) struct Variables<'a> {
    by_name: Map<&'a str, Vec<&'a Declaration>>,
    pub all: &'a [Declaration],
}

impl<'a> Variables<'a> {
    pub fn new(all: &'a [Declaration]) -> Self {
        let mut by_name = Map::<&str, Vec<&Declaration>>::new();
        for it in all.iter().filter(|it| matches!(it.kind, Kind::Variable(_))) {
            by_name.entry(&it.name).or_default().push(it);
        }
        Self { by_name, all }
    }

    pub fn named(&self, name: &str) -> &[&'a Declaration] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }
}

stored! {
    struct Location { file, line, column }
    struct Declaration { name, scope, location, is_own, kind }
    struct TypeName { head, lengths }
    struct Parameter { name, direction, ty }
}

stored! {
    enum Kind {
        0 => Function { result, parameters },
        1 => Constant(ty),
        2 => EnumValue,
        3 => Struct,
        4 => Variable(ty),
        5 => Generic,
        6 => Unavailable(reason),
    }
    enum Direction { 0 => In, 1 => Out, 2 => InOut, 3 => Pointer }
}
