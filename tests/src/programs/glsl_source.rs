//! Makes up a program, declaration by declaration, in the order that the one file has them.
//!
//! All arithmetic is on `uint`s, so that the results are exact, and each statement has at most one side
//! effect. A name such as `own0@2` is `own0` in file 2, and stays unique in the one file.

use fastrand::Rng;

pub struct Program {
    pub whole: String,
    /// Each name with its text.
    pub files: Vec<(String, String)>,
    /// In the order in which their initialisers run.
    pub libraries: Vec<String>,
    /// The uniform buffers, which `whole` has on the bindings from 1.
    pub uniforms: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Scalar,
    Vector,
    Array,
    Struct(usize),
}

/// Something that an expression can read.
#[derive(Clone)]
struct Value {
    name: String,
    ty: Type,
    is_writable: bool,
    /// Whether it has no value until `main` gives it one.
    is_late: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    /// Each with its qualifier.
    parameters: Vec<(&'static str, Type)>,
    result: Type,
    /// The only file that may call it.
    private_to: Option<usize>,
    is_late: bool,
}

/// A header or a source file.
#[derive(Clone, Default)]
struct File {
    text: String,
    values: Vec<Value>,
    headers: Vec<usize>,
}

/// Where code is being written.
struct Scope {
    file: Option<usize>,
    values: Vec<Value>,
    allows_late: bool,
    is_late: bool,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    structs: Vec<Vec<Type>>,
    functions: Vec<Function>,
    uniforms: Vec<String>,
    /// The one file's globals, and its functions, which follow them.
    globals: String,
    bodies: String,
    /// What `main` starts with.
    late_values: String,
    count: usize,
}

const RESULTS: &str = "layout(binding = 0) buffer Results { float v[12]; uint tally; } results;\n";

pub fn generate(rng: &mut Rng) -> Program {
    let mut it = Generator {
        rng,
        structs: Vec::new(),
        functions: Vec::new(),
        uniforms: Vec::new(),
        globals: String::new(),
        bodies: String::new(),
        late_values: String::new(),
        count: 0,
    };
    let types = String::from_iter((0..it.rng.usize(2..5)).map(|_| it.structure())) + RESULTS;
    let mut headers: Vec<Option<File>> = vec![None; it.rng.usize(1..4)];
    let mut files = vec![File::default(); it.rng.usize(2..5)];
    let main = files.len() - 1;
    let mut called = Vec::new();
    for (index, file) in files.iter_mut().enumerate() {
        for (at, header) in headers.iter_mut().enumerate() {
            if index == main || it.rng.u8(..3) > 0 {
                let header = header.get_or_insert_with(|| it.header());
                file.values.extend(header.values.clone());
                file.headers.push(at);
            }
        }
        for _ in 0..it.rng.usize(2..8) {
            if it.rng.bool() {
                it.global(file, Some(index));
            } else {
                let is_private = it.rng.u8(..4) == 0;
                it.function(file, index, is_private);
            }
        }
        it.function(file, index, false);
        called.push(it.functions.len() - 1);
    }
    // These can call back into the shader, and into later libraries.
    for _ in 0..it.rng.usize(..4) {
        let index = it.rng.usize(..files.len());
        it.function(&mut files[index], index, false);
        called.push(it.functions.len() - 1);
    }
    it.main(&mut files[main], main, called);
    it.assemble(&types, headers, files)
}

impl Generator<'_> {
    fn ty(&mut self) -> Type {
        match self.rng.u8(..6) {
            0 => Type::Vector,
            1 => Type::Array,
            2..4 if !self.structs.is_empty() => Type::Struct(self.rng.usize(..self.structs.len())),
            _ => Type::Scalar,
        }
    }

    /// Half of them look like an earlier one.
    fn structure(&mut self) -> String {
        let members = match self.structs.last() {
            Some(last) if self.rng.bool() => last.clone(),
            _ => Vec::from_iter((0..self.rng.usize(1..4)).map(|_| self.ty())),
        };
        let list = String::from_iter(
            members
                .iter()
                .enumerate()
                .map(|(at, &ty)| format!("{} m{at}; ", spell(ty))),
        );
        self.structs.push(members);
        format!("struct S{} {{ {list}}};\n", self.structs.len() - 1)
    }

    fn header(&mut self) -> File {
        let mut header = File::default();
        for _ in 0..self.rng.usize(1..5) {
            self.global(&mut header, None);
        }
        header
    }

    /// `owner` is `None` for a header.
    fn global(&mut self, file: &mut File, owner: Option<usize>) {
        self.count += 1;
        let mut name = match owner {
            Some(index) => format!("own{}@{index}", file.text.lines().count()),
            None => format!("g{}", self.count),
        };
        let (mut ty, kind, number) = (self.ty(), self.rng.u8(..9), self.rng.u32(1..100));
        let mut scope = Scope {
            file: owner,
            values: file.values.clone(),
            allows_late: false,
            is_late: false,
        };
        let mut in_whole = None;
        let text = match kind {
            0 => {
                ty = Type::Scalar;
                format!("const uint {name} = {number}u;")
            }
            1 => {
                ty = Type::Scalar;
                let declare = |id: usize| {
                    format!("layout(constant_id = {id}) const uint {name} = {number}u;")
                };
                in_whole = Some(declare(self.count));
                declare(owner.map_or(self.count, |_| 100 + file.text.lines().count()))
            }
            2 if self.uniforms.len() < 5 => {
                let (count, member) = (self.count, spell(ty));
                let declare = |binding: usize| {
                    format!(
                        "layout(binding = {binding}) uniform U{count} {{ float pad; {member} value; }} u{count};"
                    )
                };
                self.uniforms.push(format!("u{count}"));
                (name, in_whole) = (
                    format!("u{count}.value"),
                    Some(declare(self.uniforms.len())),
                );
                // Two on one slot of one file would be aliases. Those of two files collide.
                declare(owner.map_or(self.uniforms.len(), |_| {
                    6 + file.text.matches("uniform").count()
                }))
            }
            3 | 4 if owner.is_none() => {
                scope.values.clear();
                let value = self.expression(ty, &mut scope);
                self.late_values += &format!("{name} = {value}; ");
                scope.is_late = true;
                format!(
                    "{}{} {name};",
                    if kind == 3 { "shared " } else { "" },
                    spell(ty)
                )
            }
            _ => {
                let call = self
                    .callable(&scope, |it| it.result == ty)
                    .filter(|_| kind > 5)
                    .and_then(|it| self.call(&it, &mut scope));
                format!(
                    "{} {name} = {};",
                    spell(ty),
                    call.unwrap_or_else(|| self.expression(ty, &mut scope))
                )
            }
        };
        self.globals += &(in_whole.unwrap_or(text.clone()) + "\n");
        file.text += &(text + "\n");
        file.values.push(Value {
            name,
            ty,
            is_writable: kind > 2,
            is_late: scope.is_late,
        });
    }

    fn function(&mut self, file: &mut File, index: usize, is_private: bool) {
        let name = match is_private {
            true => format!("_helper@{index}"),
            false => format!("f{}", self.rng.u8(..2)),
        };
        let mut parameters = Vec::new();
        let is_taken = |all: &[Function], own: &[(&str, Type)]| {
            all.iter().any(|it| {
                it.name == name
                    && it
                        .parameters
                        .iter()
                        .map(|it| it.1)
                        .eq(own.iter().map(|it| it.1))
            })
        };
        while self.rng.u8(..3) == 0 || is_taken(&self.functions, &parameters) {
            parameters.push((
                self.rng.choice(["", "", "const ", "inout "]).unwrap(),
                self.ty(),
            ));
        }
        let mut scope = Scope {
            file: Some(index),
            values: file.values.clone(),
            allows_late: self.rng.u8(..3) == 0,
            is_late: false,
        };
        for (at, &(qualifier, ty)) in parameters.iter().enumerate() {
            scope.values.push(Value {
                name: format!("p{at}"),
                ty,
                is_writable: qualifier != "const ",
                is_late: false,
            });
        }
        let (result, count) = (self.ty(), self.rng.usize(1..5));
        let statements = String::from_iter((0..count).map(|_| self.statement(&mut scope)));
        scope.values.push(Value {
            name: "sum".into(),
            ty: Type::Scalar,
            is_writable: false,
            is_late: false,
        });
        let returned = self
            .expression(result, &mut scope)
            .replacen(" + ", " + sum + ", 1);
        let function = Function {
            name,
            parameters,
            result,
            private_to: is_private.then_some(index),
            is_late: scope.is_late,
        };
        let text = format!(
            "{} {{ uint sum = {}u; {statements}return {returned}; }}\n",
            head(&function),
            self.functions.len()
        );
        self.bodies += &text;
        file.text += &text;
        self.functions.push(function);
    }

    fn main(&mut self, file: &mut File, index: usize, mut called: Vec<usize>) {
        let mut scope = Scope {
            file: Some(index),
            values: file.values.clone(),
            allows_late: true,
            is_late: false,
        };
        let mut text = format!("void main() {{ uint sum = 1u; {}\n", self.late_values);
        for (at, &ty) in [Type::Scalar, Type::Vector, Type::Array]
            .iter()
            .chain(&Vec::from_iter((0..self.structs.len()).map(Type::Struct)))
            .enumerate()
        {
            text += &format!(
                "{} l{at} = {}; ",
                spell(ty),
                self.expression(ty, &mut scope)
            );
            scope.values.push(Value {
                name: format!("l{at}"),
                ty,
                is_writable: true,
                is_late: false,
            });
        }
        self.rng.shuffle(&mut called);
        for (at, function) in called.into_iter().enumerate() {
            let function = self.functions[function].clone();
            let call = self.call(&function, &mut scope).unwrap();
            text += &format!(
                "\n{}{}results.v[{at}] = float(sum % 65521u);",
                self.absorb(&call, function.result),
                self.statement(&mut scope)
            );
        }
        for value in scope
            .values
            .iter()
            .filter(|_| self.rng.bool())
            .collect::<Vec<_>>()
        {
            text += &self.absorb(&value.name, value.ty);
        }
        text += "\nresults.v[11] = float((sum + results.tally) % 65521u); results.tally = 0u; }\n";
        self.bodies += &text;
        file.text += &text;
    }

    fn statement(&mut self, scope: &mut Scope) -> String {
        let kind = self.rng.u8(..8);
        if kind < 3
            && let Some(function) = self.callable(scope, |_| true)
            && let Some(call) = self.call(&function, scope)
        {
            return self.absorb(&call, function.result);
        }
        let target = match self.value(scope, |it| it.is_writable).filter(|_| kind < 7) {
            Some(value) => self.scalar_in(&value.name, value.ty),
            None => "results.tally".into(),
        };
        let value = self.expression(Type::Scalar, scope);
        format!("{target} = {target} * 3u + {value}; sum = sum * 5u + {target}; ")
    }

    /// A statement that evaluates `value` once, and mixes a part of it into `sum`.
    fn absorb(&mut self, value: &str, ty: Type) -> String {
        format!(
            "{{ {} got = {value}; sum = sum * 7u + {}; }} ",
            spell(ty),
            self.scalar_in("got", ty)
        )
    }

    fn callable(&mut self, scope: &Scope, fits: impl Fn(&Function) -> bool) -> Option<Function> {
        let is_visible = |it: &&Function| {
            (it.private_to.is_none() || it.private_to == scope.file)
                && (scope.allows_late || !it.is_late)
        };
        let all = Vec::from_iter(
            self.functions
                .iter()
                .filter(is_visible)
                .filter(|it| fits(it)),
        );
        self.rng.choice(all).cloned()
    }

    /// `None` if there is no variable for an `inout` parameter.
    fn call(&mut self, function: &Function, scope: &mut Scope) -> Option<String> {
        let arguments = function
            .parameters
            .iter()
            .map(|&(qualifier, ty)| match qualifier {
                "inout " => Some(self.value(scope, |it| it.is_writable && it.ty == ty)?.name),
                _ => Some(self.expression(ty, scope)),
            });
        let arguments = arguments.collect::<Option<Vec<_>>>()?;
        scope.is_late |= function.is_late;
        Some(format!("{}({})", function.name, arguments.join(", ")))
    }

    fn value(&mut self, scope: &mut Scope, fits: impl Fn(&Value) -> bool) -> Option<Value> {
        let all = Vec::from_iter(
            scope
                .values
                .iter()
                .filter(|it| (scope.allows_late || !it.is_late) && fits(it)),
        );
        let value = self.rng.choice(all)?.clone();
        scope.is_late |= value.is_late;
        Some(value)
    }

    fn expression(&mut self, ty: Type, scope: &mut Scope) -> String {
        if ty != Type::Scalar
            && self.rng.u8(..3) == 0
            && let Some(value) = self.value(scope, |it| it.ty == ty)
        {
            return value.name;
        }
        let parts = match ty {
            Type::Vector | Type::Array => vec![Type::Scalar; 2],
            Type::Struct(index) => self.structs[index].clone(),
            Type::Scalar => {
                let number = self.rng.u32(1..100);
                let Some(value) = self.value(scope, |_| true) else {
                    return format!("{number}u");
                };
                let read = self.scalar_in(&value.name, value.ty);
                return match self.rng.u8(..5) {
                    0 => format!("({read} % 2u == 0u ? {read} + 1u : {number}u)"),
                    _ => format!("({read} + {number}u)"),
                };
            }
        };
        let parts = Vec::from_iter(parts.into_iter().map(|it| self.expression(it, scope)));
        format!("{}({})", spell(ty), parts.join(", "))
    }

    fn scalar_in(&mut self, value: &str, ty: Type) -> String {
        match ty {
            Type::Scalar => value.into(),
            Type::Vector | Type::Array => format!("{value}[{}]", self.rng.u8(..2)),
            Type::Struct(index) => {
                let at = self.rng.usize(..self.structs[index].len());
                self.scalar_in(&format!("{value}.m{at}"), self.structs[index][at])
            }
        }
    }

    fn assemble(self, types: &str, headers: Vec<Option<File>>, files: Vec<File>) -> Program {
        let prototypes = |owner: Option<usize>| {
            String::from_iter(
                self.functions
                    .iter()
                    .filter(|it| it.private_to == owner)
                    .map(|it| head(it) + ";\n"),
            )
        };
        let common = types.to_owned() + &prototypes(None);
        let private = String::from_iter((0..files.len()).map(|index| prototypes(Some(index))));
        let whole = format!(
            "#version 450\n{common}{private}{}{}",
            self.globals, self.bodies
        )
        .replace('@', "in");
        let mut all = vec![("common.h".to_owned(), format!("#pragma once\n{common}"))];
        all.extend(
            headers
                .into_iter()
                .flatten()
                .enumerate()
                .map(|(at, it)| (format!("include/h{at}.h"), it.text)),
        );
        let mut libraries = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let includes = String::from_iter(
                file.headers
                    .iter()
                    .map(|at| format!("#include \"include/h{at}.h\"\n")),
            );
            let text = format!(
                "#version 450\n#include \"common.h\"\n{includes}{}",
                file.text.replace(&format!("@{index}"), "")
            );
            let name = if index + 1 == files.len() {
                "main.comp".into()
            } else {
                format!("lib{index}.glsl")
            };
            libraries.extend((index + 1 < files.len()).then(|| name.clone()));
            all.push((name, text));
        }
        Program {
            whole,
            files: all,
            libraries,
            uniforms: self.uniforms,
        }
    }
}

fn spell(ty: Type) -> String {
    match ty {
        Type::Scalar => "uint".into(),
        Type::Vector => "uvec2".into(),
        Type::Array => "uint[2]".into(),
        Type::Struct(index) => format!("S{index}"),
    }
}

fn head(function: &Function) -> String {
    let parameters = function
        .parameters
        .iter()
        .enumerate()
        .map(|(at, &(qualifier, ty))| format!("{qualifier}{} p{at}", spell(ty)));
    format!(
        "{} {}({})",
        spell(function.result),
        function.name,
        Vec::from_iter(parameters).join(", ")
    )
}
