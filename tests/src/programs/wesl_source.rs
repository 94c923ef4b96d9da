//! Makes up WESL modules that use the same few names, and the one file that means the same.
//!
//! All arithmetic is on `u32`s, so that the results are exact. A name such as `gain#` is `gain` in its
//! module, and gets the module's number in the one file. There a word in braces stands for what a
//! permutation makes of it.

use fastrand::Rng;

pub const QUALITIES: [&str; 3] = ["low", "medium", "high"];
const PATHS: [&str; 4] = ["sky", "lib/water", "lib/noise", "post/noise"];

pub struct Program {
    whole: String,
    /// Each name with its text.
    pub files: Vec<(String, String)>,
    /// The manifest's defines.
    pub defines: String,
    /// The file and the name of each uniform buffer. The one file has them on the bindings from 1.
    pub uniforms: Vec<(String, String)>,
    /// The file and the name of each override. In the one file, its position is its id.
    pub overrides: Vec<(String, String)>,
}

#[derive(Clone, Copy)]
pub struct Permutation {
    pub fog: bool,
    pub rain: bool,
    pub quality: usize,
}

impl Permutation {
    pub fn output_name(self) -> String {
        format!(
            "main_{}_{}_{}",
            u8::from(self.fog),
            u8::from(self.rain),
            QUALITIES[self.quality]
        )
    }
}

impl Program {
    pub fn whole(&self, permutation: Permutation) -> String {
        let text = self.whole.replace("{FOG}", &permutation.fog.to_string());
        let text = text.replace("{RAIN}", &permutation.rain.to_string());
        let text = text.replace("{QUALITY}", &permutation.quality.to_string());
        // wgpu panics on an override that comes after an array whose length is computed from another.
        let mut lines = Vec::from_iter(text.lines());
        lines.sort_by_key(|it| !it.contains("override "));
        lines.join("\n")
    }
}

/// The module that is being written.
#[derive(Default)]
struct Module {
    number: usize,
    file: String,
    text: String,
    /// Expressions of type `u32` that its functions can read.
    values: Vec<String>,
    /// Those that depend only on overrides, and are from 0 to a few dozen.
    sizes: Vec<String>,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    program: Program,
    /// What the manifest sets `TAPS` to, with `#` after each name.
    taps: &'static str,
    module: Module,
}

pub fn generate(rng: &mut Rng) -> Program {
    let taps = rng.choice(["6", "HIGH#", "HIGH# + LOW#"]).unwrap();
    let program = Program {
        whole: String::new(),
        files: Vec::new(),
        defines: format!("TAPS = '{}', TINT = 3", taps.replace('#', "")),
        uniforms: Vec::new(),
        overrides: Vec::new(),
    };
    let mut it = Generator {
        rng,
        program,
        taps,
        module: Module::default(),
    };
    // Each callable is its path in a module, and its name in the one file.
    let mut callable = Vec::from_iter((it.rng.u8(..3) == 0).then(|| it.glsl_module()));
    let mut paths = PATHS;
    it.rng.shuffle(&mut paths);
    for (number, path) in paths.into_iter().enumerate().take(it.rng.usize(2..=4)) {
        it.start(number, path);
        it.function(&callable);
        it.finish();
        callable.push((
            format!("package::{}::value", path.replace('/', "::")),
            format!("value_{number}"),
        ));
    }
    it.start(PATHS.len(), "main");
    it.function(&[]);
    it.main(callable);
    it.finish();
    it.program
}

impl Generator<'_> {
    /// Adds a line that differs between the module and the one file.
    fn write_apart(&mut self, in_module: &str, in_whole: &str) {
        self.module.text += &(in_module.replace('#', "") + "\n");
        self.program.whole += &(in_whole.replace('#', &format!("_{}", self.module.number)) + "\n");
    }

    fn write(&mut self, line: &str) {
        self.write_apart(line, line);
    }

    fn start(&mut self, number: usize, path: &str) {
        self.module = Module {
            number,
            file: format!("{path}.wesl"),
            values: vec!["1u".into()],
            ..Module::default()
        };
        self.constants();
        for name in ["gain", "scale", "side"] {
            if self.rng.u8(..3) > 0 {
                self.declare_override(name);
            }
        }
        if self.rng.bool() {
            self.uniform();
        }
    }

    fn finish(&mut self) {
        let Module { file, text, .. } = std::mem::take(&mut self.module);
        self.program.files.push((file, text));
    }

    /// Declares some of the constants that the manifest names.
    fn constants(&mut self) {
        let [low, high, private] = [(); 3].map(|()| self.rng.u32(2..9));
        self.write(&format!("const LOW# = {low}; const HIGH# = {high};"));
        let choices = [
            (
                "const TAPS = LOW;".into(),
                format!("const TAPS# = {};", self.taps),
                "u32(TAPS#)",
            ),
            (
                "const TINT = vec3(0.5);".into(),
                "const TINT# = vec3(3.0);".into(),
                "u32(dot(TINT#, TINT#))",
            ),
            (
                "const QUALITY = 7u;".into(),
                "const QUALITY# = {QUALITY}u;".into(),
                "QUALITY#",
            ),
            match self.rng.bool() {
                true => (
                    format!("private const FOG = {private};"),
                    format!("const FOG# = {private};"),
                    "u32(FOG#)",
                ),
                false => (
                    "const FOG = false;".into(),
                    "const FOG# = {FOG};".into(),
                    "u32(FOG#)",
                ),
            },
        ];
        for (in_module, in_whole, value) in choices {
            if self.rng.bool() {
                self.write_apart(&in_module, &in_whole);
                self.module.values.push(value.into());
            }
        }
    }

    fn declare_override(&mut self, name: &str) {
        let ty = self
            .rng
            .choice(["u32", "u32", "i32", "f32", "bool"])
            .unwrap();
        let default = match (self.rng.bool() && !self.module.sizes.is_empty(), ty) {
            (true, "bool") => format!("{} > 2u", self.size()),
            (true, _) => format!("{ty}({})", self.size()),
            (false, "bool") => self.rng.bool().to_string(),
            (false, _) => self.rng.u32(1..5).to_string(),
        };
        let stated = match self.rng.u8(..4) {
            0 => format!("@id({}) ", name.len() + usize::from(name == "side") * 2),
            _ => String::new(),
        };
        let (declaration, id) = (
            format!("override {name}#: {ty} = {default};"),
            self.program.overrides.len(),
        );
        self.write_apart(
            &(stated + &declaration),
            &format!("@id({id}) {declaration}"),
        );
        self.program
            .overrides
            .push((self.module.file.clone(), name.into()));
        let value = format!("u32({name}#)");
        // A driver cannot compute a size from a float.
        self.module
            .sizes
            .extend((ty != "f32").then(|| value.clone()));
        self.module.values.push(value);
    }

    /// An expression of overrides, from 1 to 16.
    fn size(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.rng.choice(&self.module.sizes).unwrap().clone());
        let inner = match self.rng.u8(..7) {
            0 => format!("{a} * 2u"),
            1 => format!("{a} + {b}"),
            2 => format!("u32(abs(i32({a}) - i32({b})))"),
            3 => format!("({a} << 1u) / 3u"),
            4 => format!("select({a}, u32(HIGH#), {b} == 2u)"),
            5 => format!("({a} | 4u) % 5u"),
            _ => a,
        };
        format!("clamp({inner}, 1u, 16u)")
    }

    /// All modules put one on the same slot.
    fn uniform(&mut self) {
        let padding = if self.rng.bool() { "first: f32, " } else { "" };
        self.write(&format!("struct Params# {{ {padding}value: f32 }}"));
        self.program
            .uniforms
            .push((self.module.file.clone(), "params".into()));
        self.write_apart(
            "@group(0) @binding(1) private var<uniform> params: Params;",
            &format!(
                "@group(0) @binding({}) var<uniform> params#: Params#;",
                self.program.uniforms.len()
            ),
        );
        self.module.values.push("u32(params#.value)".into());
    }

    /// A condition as `@if` has it, and as the one file has it.
    fn condition(&mut self) -> (&'static str, &'static str) {
        let choices = [
            ("true", "true"),
            ("FOG", "{FOG}"),
            ("!RAIN", "!{RAIN}"),
            ("QUALITY_HIGH || FOG", "{QUALITY} == 2 || {FOG}"),
            ("QUALITY_LOW", "{QUALITY} == 0"),
        ];
        self.rng.choice(choices).unwrap()
    }

    fn function(&mut self, callable: &[(String, String)]) {
        let length = (!self.module.sizes.is_empty() && self.rng.bool()).then(|| self.size());
        if let Some(length) = &length {
            self.write(&format!("var<workgroup> tile#: array<u32, {length}>;"));
        }
        self.write("fn value#() -> u32 { var sum = 1u;");
        if let Some(length) = length {
            self.write(&format!(
                "for (var i = 0u; i < {length}; i++) {{ tile#[i] = i + 1u; }}"
            ));
            self.write(&format!(
                "for (var i = 0u; i < {length}; i++) {{ sum = sum * 3u + tile#[i]; }}"
            ));
        }
        let own = self.module.values.iter().map(|it| (it.clone(), it.clone()));
        let calls = callable
            .iter()
            .map(|it| (format!("{}()", it.0), format!("{}()", it.1)));
        let mut terms = Vec::from_iter(own.chain(calls));
        self.rng.shuffle(&mut terms);
        for (in_module, in_whole) in terms {
            let (feature, condition) = self.condition();
            self.write_apart(
                &format!("@if({feature}) {{ sum = sum * 5u + {in_module}; }}"),
                &format!("if {condition} {{ sum = sum * 5u + {in_whole}; }}"),
            );
        }
        self.write("return sum % 65521u; }");
    }

    /// Each invocation marks its place, so the results show the workgroup size too.
    fn main(&mut self, mut callable: Vec<(String, String)>) {
        let size = match self.module.sizes.is_empty() || self.rng.bool() {
            true => "2".into(),
            false => self.size(),
        };
        self.write("@group(0) @binding(0) var<storage, read_write> results: array<f32, 48>;");
        self.write(&format!("@compute @workgroup_size({size}) fn main(@builtin(local_invocation_index) index: u32) {{"));
        self.write(
            "results[8u + index] = 1.0; if index > 0u { return; } results[7] = f32(value#());",
        );
        self.rng.shuffle(&mut callable);
        for (at, (in_module, in_whole)) in callable.into_iter().enumerate() {
            self.write_apart(
                &format!("results[{at}] = f32({in_module}());"),
                &format!("results[{at}] = f32({in_whole}());"),
            );
        }
        self.write("}");
    }

    /// A module whose preprocessor tests the defines. With it, wgpu's WGSL is translated and not composed.
    fn glsl_module(&mut self) -> (String, String) {
        let choices = [
            ("#ifdef FOG", "{FOG}"),
            ("#ifndef RAIN", "!{RAIN}"),
            ("#if defined(FOG) && RAIN", "{FOG} && {RAIN}"),
            (
                "#if !defined FOG || QUALITY_LOW",
                "!{FOG} || {QUALITY} == 0",
            ),
            ("#if QUALITY == QUALITY_HIGH", "{QUALITY} == 2"),
            ("#if AT_LEAST(QUALITY_MEDIUM)", "{QUALITY} >= 1"),
            ("#ifdef QUALITY_MEDIUM", "{QUALITY} == 1"),
            ("#if QUALITY_LOW != QUALITY", "{QUALITY} != 0"),
        ];
        let default = if self.rng.bool() {
            "#ifndef FOG\n#define FOG true\n#endif\n"
        } else {
            ""
        };
        let mut text = format!(
            "#version 450\n#define AT_LEAST(level) (QUALITY >= level)\n{default}uint value() {{ uint sum = uint(FOG);\n"
        );
        self.program.whole += "fn of_glsl() -> u32 { var sum = u32({FOG});\n";
        for _ in 0..4 {
            let (directive, condition) = self.rng.choice(choices).unwrap();
            text += &format!(
                "{directive}\nsum = sum * 3u + 1u;\n#else\nsum = sum * 3u + 2u;\n#endif\n"
            );
            self.program.whole += &format!("sum = sum * 3u + select(2u, 1u, {condition});\n");
        }
        self.program.whole += "return sum; }\n";
        self.program
            .files
            .push(("tone.glsl".into(), text + "return sum; }\n"));
        ("package::tone::value".into(), "of_glsl".into())
    }
}
