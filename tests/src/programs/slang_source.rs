//! Makes up Slang modules that use the same few names, and the one file that means the same.
//!
//! All results are whole numbers, so that they are exact. A name such as `count#` is `count` in its module,
//! and gets the module's number in the one file. `$` stands for that number in both.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Importer {
    Slang,
    Glsl,
    Wesl,
}

pub struct Program {
    pub whole: String,
    /// Each name with its text.
    pub files: Vec<(String, String)>,
    /// The one file has these on the bindings from 1.
    pub buffers: Vec<Buffer>,
}

pub struct Buffer {
    pub file: String,
    pub name: String,
    pub is_storage: bool,
}

/// A statement that leaves a float in `r`: as Slang and GLSL write it, and as WESL does.
type Call = (String, String);

struct Generator<'a> {
    rng: &'a mut Rng,
    importer: Importer,
    program: Program,
    /// What the main file can call.
    calls: Vec<Call>,
    number: usize,
    text: String,
    /// Expressions of type `uint` that the module's function adds up.
    terms: Vec<String>,
}

pub fn generate(rng: &mut Rng, importer: Importer) -> Program {
    let program = Program {
        whole: String::new(),
        files: Vec::new(),
        buffers: Vec::new(),
    };
    let mut it = Generator {
        rng,
        importer,
        program,
        calls: Vec::new(),
        number: 0,
        text: String::new(),
        terms: Vec::new(),
    };
    let count = it.rng.usize(2..=4);
    (0..count).for_each(|number| it.module(number));
    it.main(count);
    it.program
}

impl Generator<'_> {
    /// Adds a line that differs between the module and the one file.
    fn write_apart(&mut self, in_module: &str, in_whole: &str) {
        let number = self.number.to_string();
        self.text += &(in_module.replace('#', "").replace('$', &number) + "\n");
        self.program.whole += &(in_whole.replace(['#', '$'], &number) + "\n");
    }

    fn write(&mut self, line: &str) {
        self.write_apart(line, line);
    }

    fn offer(&mut self, c_like: &str, wesl: &str) {
        let [c_like, wesl] = [c_like, wesl].map(|it| it.replace('$', &self.number.to_string()));
        self.calls.push((c_like, wesl));
    }

    fn module(&mut self, number: usize) {
        (self.number, self.terms) = (number, Vec::new());
        self.write_apart("module m$;", "");
        for earlier in Vec::from_iter((0..number).filter(|_| self.rng.u8(..3) > 0)) {
            self.write_apart(&format!("import m{earlier};"), "");
            self.terms.push(format!("value{earlier}()"));
        }
        self.state();
        self.buffers();
        self.items();
        self.rng.shuffle(&mut self.terms);
        let terms = String::from_iter(
            self.terms
                .iter()
                .map(|it| format!("sum = sum * 5u + {it};\n")),
        );
        let local = match self.rng.u8(..3) {
            0 => "static uint count# = 3u; sum += count#++;",
            1 => "static uint a = 1u, b = 2u;\nif (sum > 0u) { a += b; b += 3u; sum += a; }",
            _ => "",
        };
        self.write(&format!(
            "public uint value$() {{ uint sum = 1u;\n{terms}{{ {local} }}\nreturn sum % 65521u; }}"
        ));
        for _ in 0..2 {
            self.offer("r = float(value$());", "r = f32(value$());");
        }
        let text = std::mem::take(&mut self.text);
        self.program.files.push((format!("m{number}.slang"), text));
    }

    fn state(&mut self) {
        let first = self.rng.u32(1..9);
        let choices = [
            (
                format!("static uint count# = {first}u < 5u ? {first}u : 2u, other# = 1u;"),
                "count#++ + other#++",
            ),
            (
                format!("namespace inner# {{ static uint count = {first}u; }}"),
                "inner#::count++",
            ),
            (
                format!("struct Tally# {{ static uint count = {first}u; }};"),
                "Tally#.count++",
            ),
        ];
        for (declaration, term) in choices {
            if self.rng.bool() {
                self.write(&declaration);
                self.terms.push(term.into());
            }
        }
    }

    /// Declares a buffer that the report calls `name`. Only the one file states its binding.
    fn buffer(&mut self, name: &str, in_module: &str, in_whole: &str) {
        self.program.buffers.push(Buffer {
            file: format!("m{}.slang", self.number),
            name: name.replace('$', &self.number.to_string()),
            is_storage: in_module.contains("StructuredBuffer"),
        });
        self.write_apart(
            in_module,
            &format!("[[vk::binding({})]] {in_whole}", self.program.buffers.len()),
        );
    }

    fn buffers(&mut self) {
        let members = [
            "float3 before;",
            "float weights[2];",
            "float3x3 turn;",
            "row_major float4x4 turn;",
            "float2 pairs[3];",
        ];
        let before = self.rng.choice(members).unwrap();
        self.write(&format!(
            "public struct Params$ {{ public {before} public float value; public float tail[2]; }};"
        ));
        if self.rng.bool() {
            let declaration = "ConstantBuffer<Params$> params#;";
            self.buffer("params", declaration, declaration);
            self.write("uint last#(Params$ it) { return uint(it.tail[1]); }");
            self.terms
                .extend(["uint(params#.value)", "last#(params#)"].map(String::from));
            self.terms.extend(
                before
                    .contains("turn")
                    .then(|| "uint(params#.turn[1][2])".into()),
            );
        }
        if self.rng.bool() {
            let declaration = "public StructuredBuffer<Params$> items$;";
            self.buffer("items$", declaration, declaration);
            self.terms.push("uint(items$[1].value)".into());
            self.offer("r = items$[1].tail[1];", "r = items$[1].tail[1];");
        }
        if self.rng.bool() {
            let declaration =
                "public cbuffer Frame$ { public float2 size$; public float steps$[2]; };";
            self.buffer("Frame$", declaration, declaration);
            self.terms.push("uint(steps$[1])".into());
            self.offer("r = size$.y;", "r = size$.y;");
        }
        // A Slang shader has all loose uniforms in one block, as slangc lays it out.
        if self.importer != Importer::Slang && self.rng.bool() {
            self.buffer(
                "globalParams",
                "uniform float gain$; uniform float3 tint$;",
                "cbuffer Loose$ { float gain$; float3 tint$; };",
            );
            self.terms.push("uint(gain$ + tint$.y)".into());
        }
    }

    fn items(&mut self) {
        let [a, b] = [(); 2].map(|()| self.rng.u32(1..9));
        let choices = [
            (
                format!("public static const float3 UP$ = -float3({a}, {b}, 1) * 2;"),
                "r = UP$.y;",
                "r = UP$.y;",
            ),
            (
                format!("public enum Mode$ {{ Near = {a}, Far }};"),
                "r = float(Mode$_Far);",
                "r = f32(Mode$_Far);",
            ),
            (
                "public float along$(float3 a, float3 b) { return dot(a, b); }".into(),
                "r = along$(vec3(1, 2, 3), vec3(r, 1, 2));",
                "r = along$(vec3f(1, 2, 3), vec3f(r, 1, 2));",
            ),
            (
                format!(
                    "public struct IPair$ {{ public float x; public float y; }};\npublic void shift$(inout float to, IPair$ by) {{ to += by.y * {a}; }}"
                ),
                "shift$(r, IPair$(1.0, 2.0));",
                "shift$(&r, IPair$(1.0, 2.0));",
            ),
            (
                format!(
                    "interface IGain# {{ float gain(); }}\nstruct Fixed# : IGain# {{ float gain() {{ return {b}; }} }};\n\
                    float of#(IGain# it) {{ return it.gain(); }}\npublic float fixed$() {{ Fixed# it; return of#(it); }}"
                ),
                "r = fixed$();",
                "r = fixed$();",
            ),
        ];
        for (declaration, c_like, wesl) in choices {
            if self.rng.bool() {
                self.write(&declaration);
                self.offer(c_like, wesl);
            }
        }
    }

    fn main(&mut self, modules: usize) {
        self.rng.shuffle(&mut self.calls);
        self.calls.truncate(self.rng.usize(3..24));
        let body = |spell: &dyn Fn(&Call) -> String| {
            String::from_iter(
                self.calls
                    .iter()
                    .enumerate()
                    .map(|(at, it)| format!("r = 4.0; {} results[{at}] = r;\n", spell(it))),
            )
        };
        let each = |line: &str| {
            String::from_iter((0..modules).map(|at| line.replace('$', &at.to_string())))
        };
        let slang = format!(
            "[[vk::binding(0)]] RWStructuredBuffer<float> results;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() {{ float r;\n{}}}\n",
            body(&|it| it.0.replace("vec3", "float3").replace("_Far", ".Far")),
        );
        let (name, text) = match self.importer {
            Importer::Slang => ("main.slang", each("import m$;\n") + &slang),
            Importer::Glsl => (
                "main.comp",
                format!(
                    "#version 450\n{}layout(binding = 0) buffer Results {{ float results[]; }};\nvoid main() {{ float r;\n{}}}\n",
                    each("#include <package/m$.h>\n"),
                    body(&|it| it.0.clone()),
                ),
            ),
            Importer::Wesl => (
                "main.wesl",
                format!(
                    "{}@group(0) @binding(0) var<storage, read_write> results: array<f32>;\n@compute @workgroup_size(1) fn main() {{ var r: f32;\n{}}}\n",
                    each("import package::m$::*;\n"),
                    body(&|it| it.1.clone()),
                ),
            ),
        };
        self.program.whole += &slang;
        self.program.files.push((name.into(), text));
    }
}
