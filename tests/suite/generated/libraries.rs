//! The constants and structs of libraries, in `shaders::modules`.

use super::{generated, kernel, project, runs};

#[test]
fn items_that_no_shader_reads_reach_rust_in_every_language() {
    let wesl = "
        import package::lib::units::METRE;
        const RANGE = 10.0 * METRE;
        private const HIDDEN = 1;
        struct Lamp { at: vec3f, @align(32) power: f32, turn: mat2x2f }
        struct Varyings { @builtin(position) at: vec4f }
        struct Switches { on: bool }
        const NEEDS_DEFINE = constants::MISSING;
        const FOLLOWS = NEEDS_DEFINE + 1;
        @if(OFF) const GONE = 1;
        const NEEDS_GONE = GONE;
        fn one() -> f32 { return 1.0; }
        fn broken() { nothing(); }";
    let glsl = "#version 450\nconst int TAPS = 9;\nstruct Fog { float density; vec3 color; };\nfloat two() { return 2.0; }";
    let slang = "public static const float GRAVITY = 9.5;\npublic struct Wind { public float2 way; public float gust; };\n\
        public float three() { return 3.0; }";
    let body = "_ = package::lib::light::one() + package::fog::two() + package::wind::three();";
    let project = project(
        "",
        &[
            ("main.wesl", &kernel("", body)),
            ("lib/light.wesl", wesl),
            ("lib/units.wesl", "const METRE = 0.5;"),
            ("fog.glsl", glsl),
            ("wind.slang", slang),
        ],
    );
    let code = generated(&project);
    for absent in ["HIDDEN", "Varyings", "Switches", "NEEDS_", "FOLLOWS"] {
        assert!(!code.contains(absent), "{absent}");
    }
    runs(&project, "
        use modules::{fog, lib::light, wind};
        assert_eq!((light::RANGE, fog::TAPS, wind::GRAVITY), (5.0, 9, 9.5));
        assert_eq!((light::Lamp::SIZE, std::mem::offset_of!(light::Lamp, turn)), (64, 40));
        assert_eq!((fog::Fog::SIZE, std::mem::offset_of!(fog::Fog, color), wind::Wind::SIZE), (32, 16, 16));", &[]);

    project.edit("shaders/lib/units.wesl", "0.5", "2.0");
    assert!(generated(&project).contains("pub const RANGE: f32 = 20.0;"));
    project.assert_as_if_clean();
}

#[test]
fn an_item_that_defines_change_is_left_to_each_output() {
    let manifest =
        "[link.main]\ninputs = ['main.wesl']\npermutations = { TAPS = [1, 3], OTHER = [0, 2] }";
    let library = "const TAPS = 1; const SAME = 4; struct Kernel { weights: array<f32, TAPS> } struct Size { width: u32 }";
    let main = kernel(
        "const OTHER = 0; @group(0) @binding(0) var<uniform> size: package::lib::Size;",
        "_ = package::lib::TAPS + OTHER; _ = size;",
    );
    let project = project(manifest, &[("main.wesl", &main), ("lib.wesl", library)]);
    let code = generated(&project);
    assert!(!code.contains("pub const TAPS") && !code.contains("Kernel {"));
    runs(
        &project,
        "
        let size: main::types::Size = modules::lib::Size { width: 4 };
        assert_eq!(size.width, modules::lib::SAME as u32);
        assert_eq!(Vec::from_iter(main::Key::all().map(main::constants::taps)), [1, 1, 3, 3]);",
        &[],
    );
}

#[test]
fn doc_comments_come_along_and_stay_text() {
    let library = "
        /// The speed of <light>, see [this] and `array<f32>`.
        /// ```
        ///     panic!(); \u{202E}
        /// ```
        /// - a list
        /// that goes on */
        const SPEED = 3.0;
        // No doc comment.
        const PLAIN = 1;
        /**
         * A lamp.
         */
        @if(!OFF)
        struct Lamp {
            /// In watts.
            @size(8) power: f32,
            hue: f32,
        }
        /// Of a function.
        fn one() { const PLAIN = 2; }";
    let project = project(
        "",
        &[
            ("main.wesl", &kernel("", "package::lib::one();")),
            ("lib.wesl", &library.replace('\n', "\r\n")),
        ],
    );
    let code =
        Vec::from_iter(generated(&project).lines().map(|it| it.trim().to_owned())).join("\n");
    for expected in [
        "/// The speed of \\<light>, see \\[this] and `array<f32>`.\n/// '''\n/// panic!();",
        "/// `PLAIN`.\n",
        "/// A lamp.\npub type Lamp",
        "/// A lamp.\n///\n/// `Lamp`, 12 bytes.",
        "/// In watts.\n///\n/// `power`, at 0.",
    ] {
        assert!(code.contains(expected), "{expected}\n{code}");
    }
    runs(&project, "assert_eq!(modules::lib::SPEED, 3.0);", &[]);
}

#[test]
fn a_library_whose_declarations_fail_says_why() {
    let library = "const BAD: u32 = 1.5; fn one() {}";
    let project = project(
        "",
        &[
            ("main.wesl", &kernel("", "package::lib::one();")),
            ("lib.wesl", library),
        ],
    );
    assert!(generated(&project).contains("They do not compile by themselves"));
}
