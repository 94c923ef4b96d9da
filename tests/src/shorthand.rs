//! SPIR-V assembly without the boilerplate, for tests of the linker.
//!
//! Statements end at a line break or `;`, and stand in any order outside functions. Common types
//! and constants are declared when first named: `%f32`, `%vec4`, `%f_2`, `%u_3`, `%Private_f32`.
//! Functions, variables, structs and specialization constants are named after their ids.
//!
//! | Statement | Means |
//! |---|---|
//! | `version 1.5` | The module's version; 1.3 by default |
//! | `fn %f %RETURN %x:%TYPE…` to `end` | A function; one of `%void` returns by itself |
//! | `import fn …`, `export fn …`, `once fn …`, `weak fn …` | With linkage; an import has no `end` |
//! | `import %v`, `export %v`, `once %v`, `weak %v` | Linkage for a variable |
//! | `compute %main`, `fragment …`, `vertex …` to `end` | An entry point that lists its variables |
//! | `var %v CLASS %TYPE [%INITIAL]` | A variable |
//! | `uniform %v SET BINDING` | A block of one float, which `%x = read %v` loads |
//! | `put N %x` | Stores a float in `%results`, a buffer at set 0, binding 0 |
//! | `%x = call %f %ARGUMENT…` | A call that gives a float |

use std::collections::BTreeSet;

use crate::tools;

/// In the order of a module.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Capability,
    Extension,
    Import,
    Model,
    Entry,
    Mode,
    Source,
    Name,
    Decoration,
    Global,
    Declaration,
    Code,
}

#[derive(Default)]
struct Expander {
    sections: [Vec<String>; Section::Code as usize + 1],
    defined: BTreeSet<String>,
    minor: u32,
    /// The return type of the open function.
    open: Option<String>,
    /// Each global variable with its class.
    variables: Vec<(String, String)>,
    /// The start of each `OpEntryPoint`.
    entries: Vec<String>,
    temporaries: u32,
}

/// The binary module for `text`.
#[track_caller]
pub fn module(text: &str) -> Vec<u8> {
    tools::assemble(&expand(text))
}

/// `text` in the syntax of `spirv-as`.
pub fn expand(text: &str) -> String {
    let mut expander = Expander {
        minor: 3,
        ..Expander::default()
    };
    for statement in text.split(['\n', ';']) {
        expander.statement(statement);
    }
    expander.finish()
}

fn linkage_type(word: &str) -> Option<&'static str> {
    match word {
        "import" => Some("Import"),
        "export" => Some("Export"),
        "once" => Some("LinkOnceODR"),
        // Raw, since older assemblers lack the name.
        "weak" => Some("!3"),
        _ => None,
    }
}

impl Expander {
    fn all(&mut self, statements: &str) {
        statements
            .split(';')
            .for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, text: &str) {
        match *text.split_whitespace().collect::<Vec<_>>() {
            [] => {}
            ["version", version] => self.minor = version[2..].parse().unwrap(),
            ["fn", id, returns, ref parameters @ ..] => self.function(id, returns, parameters, Section::Code),
            [kind, "fn", id, returns, ref parameters @ ..] => {
                self.statement(&format!("{kind} {id}"));
                let section = if kind == "import" { Section::Declaration } else { Section::Code };
                self.function(id, returns, parameters, section);
            }
            [kind, id] if linkage_type(kind).is_some() => {
                self.all(match kind {
                    "once" => "OpCapability Linkage; OpExtension \"SPV_KHR_linkonce_odr\"",
                    "weak" => "OpCapability Linkage; OpCapability !5181; OpExtension \"SPV_AMD_weak_linkage\"",
                    _ => "OpCapability Linkage",
                });
                let (name, kind) = (&id[1..], linkage_type(kind).unwrap());
                self.statement(&format!("OpDecorate {id} LinkageAttributes \"{name}\" {kind}"));
            }
            [stage @ ("compute" | "fragment" | "vertex"), id] => {
                let (model, mode) = match stage {
                    "compute" => ("GLCompute", format!("OpExecutionMode {id} LocalSize 1 1 1")),
                    "fragment" => ("Fragment", format!("OpExecutionMode {id} OriginUpperLeft")),
                    _ => ("Vertex", String::new()),
                };
                self.entries.push(format!("OpEntryPoint {model} {id} \"{}\"", &id[1..]));
                self.all(&format!("{mode}; fn {id} %void"));
            }
            ["end"] => {
                if self.open.as_deref() == Some("%void") {
                    self.statement("OpReturn");
                }
                self.statement("OpFunctionEnd");
            }
            ["var", id, class, ty, ref initial @ ..] => {
                self.statement(&format!("{id} = OpVariable %{class}_{} {class} {}", &ty[1..], initial.join(" ")));
            }
            ["uniform", id, set, binding] => self.all(&format!(
                "var {id} Uniform %Scalar; OpDecorate {id} DescriptorSet {set}; OpDecorate {id} Binding {binding}"
            )),
            [id, "=", "read", block] => {
                self.all(&format!("{id}_at = OpAccessChain %Uniform_f32 {block} %u_0; {id} = OpLoad %f32 {id}_at"));
            }
            [id, "=", "call", ref rest @ ..] => self.statement(&format!("{id} = OpFunctionCall %f32 {}", rest.join(" "))),
            ["put", index, value] => {
                self.temporaries += 1;
                let (at, class) = (format!("%at{}", self.temporaries), self.buffer().0);
                self.all(&format!("{at} = OpAccessChain %{class}_f32 %results %u_0 %u_{index}; OpStore {at} {value}"));
            }
            ref words => self.instruction(words, text.trim()),
        }
    }

    /// The storage class and the block decoration of a storage buffer.
    fn buffer(&self) -> (&'static str, &'static str) {
        if self.minor < 3 {
            ("Uniform", "BufferBlock")
        } else {
            ("StorageBuffer", "Block")
        }
    }

    fn function(&mut self, id: &str, returns: &str, parameters: &[&str], section: Section) {
        let parameters: Vec<(&str, &str)> = parameters
            .iter()
            .map(|one| one.split_once(':').unwrap())
            .collect();
        let types: Vec<&str> = [returns]
            .into_iter()
            .chain(parameters.iter().map(|one| one.1))
            .collect();
        let signature = format!("%fn{}", types.concat().replace('%', "_"));
        if !self.defined.contains(&signature) {
            self.statement(&format!("{signature} = OpTypeFunction {}", types.join(" ")));
        }
        self.name(id);
        let lines = &mut self.sections[section as usize];
        lines.push(format!("{id} = OpFunction {returns} None {signature}"));
        lines.extend(
            parameters
                .iter()
                .map(|(name, ty)| format!("{name} = OpFunctionParameter {ty}")),
        );
        if section == Section::Code {
            lines.push(format!("{id}_start = OpLabel"));
            self.open = Some(returns.to_owned());
        } else {
            lines.push("OpFunctionEnd".into());
        }
    }

    fn name(&mut self, id: &str) {
        let start = format!("OpName {id} ");
        if !self.sections[Section::Name as usize]
            .iter()
            .any(|line| line.starts_with(&start))
        {
            self.sections[Section::Name as usize].push(format!("{start}\"{}\"", &id[1..]));
        }
    }

    fn instruction(&mut self, words: &[&str], text: &str) {
        let (result, op) = if words.get(1) == Some(&"=") {
            (Some(words[0]), words[2])
        } else {
            (None, words[0])
        };
        self.defined.extend(result.map(str::to_owned));
        for word in words.iter().filter(|word| word.starts_with('%')) {
            self.declare(word);
        }
        let section = match op {
            "OpCapability" => Section::Capability,
            "OpExtension" => Section::Extension,
            "OpExtInstImport" => Section::Import,
            "OpMemoryModel" => Section::Model,
            "OpEntryPoint" => Section::Entry,
            "OpExecutionMode" | "OpExecutionModeId" => Section::Mode,
            "OpString" | "OpSource" => Section::Source,
            "OpName" | "OpMemberName" => Section::Name,
            _ if op.contains("Decorat") => Section::Decoration,
            _ if self.open.is_some() => Section::Code,
            _ => Section::Global,
        };
        match (op, section, result) {
            ("OpFunctionEnd", ..) => self.open = None,
            ("OpName", ..) => self.sections[section as usize]
                .retain(|line| !line.starts_with(&format!("OpName {} ", words[1]))),
            ("OpVariable", Section::Global, Some(id)) => {
                self.variables.push((id.to_owned(), words[4].to_owned()));
                self.name(id);
            }
            ("OpTypeStruct" | "OpSpecConstant", _, Some(id)) => self.name(id),
            _ => {}
        }
        let lines = &mut self.sections[section as usize];
        if !matches!(section, Section::Capability | Section::Extension)
            || !lines.iter().any(|line| line == text)
        {
            lines.push(text.to_owned());
        }
    }

    /// Declares `id` if it is one of the common ones, and new.
    fn declare(&mut self, id: &str) {
        if self.defined.contains(id) {
            return;
        }
        let (class, block) = self.buffer();
        let definition = match (&id[1..], id[1..].split_once('_')) {
            ("void", _) => "OpTypeVoid".into(),
            ("bool", _) => "OpTypeBool".into(),
            ("true", _) => "OpConstantTrue %bool".into(),
            ("f32", _) => "OpTypeFloat 32".into(),
            ("f64", _) => "OpTypeFloat 64; OpCapability Float64".into(),
            ("u32", _) => "OpTypeInt 32 0".into(),
            ("i32", _) => "OpTypeInt 32 1".into(),
            ("u64", _) => "OpTypeInt 64 0; OpCapability Int64".into(),
            ("vec2" | "vec3" | "vec4", _) => format!("OpTypeVector %f32 {}", &id[4..]),
            ("uvec3", _) => "OpTypeVector %u32 3".into(),
            ("Scalar", _) => {
                "OpTypeStruct %f32; OpDecorate %Scalar Block; OpMemberDecorate %Scalar 0 Offset 0"
                    .into()
            }
            ("floats", _) => "OpTypeRuntimeArray %f32; OpDecorate %floats ArrayStride 4".into(),
            ("Results", _) => format!(
                "OpTypeStruct %floats; OpDecorate %Results {block}; OpMemberDecorate %Results 0 Offset 0"
            ),
            ("results", _) => format!(
                "OpVariable %{class}_Results {class}; OpDecorate %results DescriptorSet 0; OpDecorate %results Binding 0"
            ),
            (_, Some((kind @ ("f" | "u" | "i"), value))) if value.parse::<u32>().is_ok() => {
                format!("OpConstant %{kind}32 {value}")
            }
            (_, Some((class, pointee))) if class.starts_with(char::is_uppercase) => {
                format!("OpTypePointer {class} %{pointee}")
            }
            _ => return,
        };
        let open = self.open.take();
        self.all(&format!("{id} = {definition}"));
        self.open = open;
    }

    fn finish(mut self) -> String {
        if self.sections[Section::Model as usize].is_empty() {
            self.statement("OpMemoryModel Logical GLSL450");
        }
        if !self.sections[Section::Model as usize][0].ends_with("OpenCL") {
            self.statement("OpCapability Shader");
        }
        let listed = self
            .variables
            .iter()
            .filter(|(_, class)| self.minor >= 4 || class == "Input" || class == "Output");
        let interface: String = listed.map(|(id, _)| format!(" {id}")).collect();
        self.sections[Section::Entry as usize].extend(
            self.entries
                .iter()
                .map(|start| format!("{start}{interface}")),
        );
        format!(
            "; Version: 1.{}\n{}\n",
            self.minor,
            self.sections.concat().join("\n")
        )
    }
}
