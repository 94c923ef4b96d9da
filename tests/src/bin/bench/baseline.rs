//! This checkout beside the one that `BASELINE` names, to find what a change costs.

use std::fs;
use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{Cost, Goal, Profile, measure, print_ratio, product, product_in};
use spirv_link_tests::project::Project;

use crate::{incremental, link, synthetic};

pub fn run(corpus: &Path) {
    let Some(other) = std::env::var_os("BASELINE") else {
        return println!("  not run: BASELINE names no other checkout");
    };
    let links = [
        ("300 real shaders", link::real_work(corpus)),
        (
            "1,000 libraries",
            link::Work::new((0..1000).map(synthetic::module)),
        ),
    ];
    let (wgsl, glsl) = (incremental::wgsl_project(200), Project::new(&[]));
    for index in 0..20 {
        glsl.write(
            format!("shaders/s{index}.frag"),
            incremental::glsl_shader(index, incremental::GLSL_IMPORT),
        );
    }
    glsl.write(
        "shaders/shade.glsl",
        format!("#version 450{}", incremental::glsl_library(0)),
    );
    for profile in [Profile::Release, Profile::Debug] {
        println!("  {profile:?}, in times the baseline's CPU time");
        // How a program's file came into the page cache changes its start by up to a tenth of a
        // link, so both sides run from fresh copies.
        let built = [product_in(other.as_ref(), profile), product(profile)];
        let programs = [0, 1].map(|side| {
            let copy = wgsl.beside(&format!("{profile:?}-{side}"));
            fs::copy(&built[side], &copy).unwrap();
            copy
        });
        let compare = |what: &str, rounds, run: &mut dyn FnMut(usize, Command) -> Cost| {
            let mut ratios = Vec::from_iter((0..rounds).map(|round| {
                // The sides take turns at going first.
                let mut times = [0.0; 2];
                for side in [round % 2, 1 - round % 2] {
                    times[side] = run(side, Command::new(&programs[side])).time();
                }
                times[1] / times[0]
            }));
            ratios.sort_by(f64::total_cmp);
            print_ratio(what, ratios[rounds / 2], Goal::AtMost(1.1));
        };
        for (what, work) in &links {
            compare(what, 81, &mut |_, mut command| {
                command.arg("link");
                work.measure(command)
            });
        }
        let build = |project: &Project, side: usize, mut command: Command, is_cold: bool| {
            let out = project.beside(&format!("out{side}"));
            if is_cold {
                let _ = fs::remove_dir_all(&out);
            }
            measure(
                command
                    .current_dir(project.dir())
                    .args(["build", "--out-dir"])
                    .arg(out),
            )
        };
        compare("20 GLSL shaders, cold", 15, &mut |side, command| {
            build(&glsl, side, command, true)
        });
        compare("200 WGSL shaders, cold", 41, &mut |side, command| {
            build(&wgsl, side, command, true)
        });
        let mut edits = 0;
        compare("a library edited", 41, &mut |side, command| {
            edits += 1;
            wgsl.write("shaders/lib/damp.wgsl", incremental::wgsl_library(edits));
            build(&wgsl, side, command, false)
        });
        compare("nothing changed", 201, &mut |side, command| {
            build(&wgsl, side, command, false)
        });
    }
}
