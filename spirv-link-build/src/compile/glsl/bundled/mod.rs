//! Runs the glslang that the feature `bundled-glslang` builds in.
//!
//! The `glslang` crate would spare us the `unsafe`, but it cannot keep uncalled functions.
#![allow(unsafe_code)]

mod limits;

use std::ffi::{CStr, CString, c_char};
use std::ptr;
use std::sync::Once;

use glslang_sys as sys;

use super::job::{CompilerOutput, Job};
use crate::base::{DebugInfo, Result, Stage, Version, on_large_stack};
use crate::compile::request::{Request, Stop};
use crate::compile::text::fault;
use crate::host::{Digest, Jobs, Observations, digest_of};

pub(super) struct Glslang {
    pub release: Digest,
}

impl Glslang {
    pub fn find(_: &Observations) -> Result<Self> {
        let mut version = sys::glslang_version_t {
            major: 0,
            minor: 0,
            patch: 0,
            flavor: ptr::null(),
        };
        // SAFETY: the call only fills in the struct.
        unsafe { sys::glslang_get_version(&mut version) };
        let release = digest_of(("bundled", version.major, version.minor, version.patch));
        Ok(Self { release })
    }

    /// Nothing is ever queued, since glslang builds its symbol tables only once in this process.
    pub fn run_queued(&self, _: &Jobs) {}

    pub fn run(&self, job: &Job) -> Result<CompilerOutput, Stop> {
        static START: Once = Once::new();
        // SAFETY: no other call of glslang's runs before this one has returned.
        START.call_once(|| unsafe {
            sys::glslang_initialize_process();
        });
        let code = CString::new(job.text).map_err(|_| fault("the source holds a NUL byte"))?;
        let (request, stage) = (job.request, job.stage);
        Ok(on_large_stack("glslang", || {
            Ok(compile(&code, request, stage))
        })?)
    }
}

fn compile(code: &CStr, request: &Request, stage: Stage) -> CompilerOutput {
    let input = input(code, request, stage);
    // SAFETY: all zeros are valid options: no flag set and no string given.
    let mut options: sys::glslang_spv_options_t = unsafe { std::mem::zeroed() };
    options.generate_debug_info = request.debug_info == DebugInfo::Lines;
    options.emit_nonsemantic_shader_debug_info = request.debug_info == DebugInfo::Source;
    options.disable_optimizer = true;
    // SAFETY: `input` and `code` outlive the shader, and the shader outlives the program. Each log
    // is copied before the next call, and `words` has the size that glslang gives.
    unsafe {
        let shader = sys::glslang_shader_create(&input);
        // Parsing preprocesses as well, so a separate pass would only cost time.
        sys::glslang_shader_set_preprocessed_code(shader, code.as_ptr());
        let parsed = sys::glslang_shader_parse(shader, &input) != 0;
        let mut log = text(sys::glslang_shader_get_info_log(shader));
        let mut words = None;
        if parsed {
            let program = sys::glslang_program_create();
            sys::glslang_program_add_shader(program, shader);
            let linked = sys::glslang_program_link(program, input.messages.0) != 0;
            log += &text(sys::glslang_program_get_info_log(program));
            if linked {
                sys::glslang_program_set_source_file(program, input.stage, c"unit".as_ptr());
                sys::glslang_program_SPIRV_generate_with_options(
                    program,
                    input.stage,
                    &mut options,
                );
                log += &text(sys::glslang_program_SPIRV_get_messages(program));
                let module = words.insert(vec![0; sys::glslang_program_SPIRV_get_size(program)]);
                sys::glslang_program_SPIRV_get(program, module.as_mut_ptr());
            }
            sys::glslang_program_delete(program);
        }
        sys::glslang_shader_delete(shader);
        CompilerOutput { words, log }
    }
}

/// # Safety
///
/// `pointer` is null, or points at a C string.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(pointer) }
        .to_string_lossy()
        .into_owned()
}

fn input(code: &CStr, request: &Request, of: Stage) -> sys::glslang_input_t {
    use sys::{
        glslang_messages_t as Messages, glslang_target_client_version_t as Client,
        glslang_target_language_version_t as Spirv,
    };
    let mut messages = Messages::SPV_RULES | Messages::VULKAN_RULES | Messages::KEEP_UNCALLED;
    if request.debug_info.has_lines() {
        messages |= Messages::DEBUG_INFO;
    }
    sys::glslang_input_t {
        language: sys::glslang_source_t::GLSL,
        stage: stage(of),
        client: sys::glslang_client_t::Vulkan,
        client_version: match request.target.vulkan_minor() {
            0 => Client::Vulkan1_0,
            1 => Client::Vulkan1_1,
            2 => Client::Vulkan1_2,
            _ => Client::Vulkan1_3,
        },
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: match request.target.compile_version() {
            Version::V1_0 => Spirv::SPIRV1_0,
            Version::V1_1 => Spirv::SPIRV1_1,
            Version::V1_2 => Spirv::SPIRV1_2,
            Version::V1_3 => Spirv::SPIRV1_3,
            Version::V1_4 => Spirv::SPIRV1_4,
            Version::V1_5 => Spirv::SPIRV1_5,
            Version::V1_6 => Spirv::SPIRV1_6,
        },
        code: code.as_ptr(),
        default_version: 100,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages,
        resource: &limits::LIMITS,
        callbacks: sys::glsl_include_callbacks_t {
            include_system: None,
            include_local: None,
            free_include_result: None,
        },
        callbacks_ctx: ptr::null_mut(),
    }
}

fn stage(stage: Stage) -> sys::glslang_stage_t {
    use sys::glslang_stage_t as Sys;
    match stage {
        Stage::Vertex => Sys::Vertex,
        Stage::TessellationControl => Sys::TesselationControl,
        Stage::TessellationEvaluation => Sys::TesselationEvaluation,
        Stage::Geometry => Sys::Geometry,
        Stage::Task => Sys::Task,
        Stage::Mesh => Sys::Mesh,
        Stage::Fragment => Sys::Fragment,
        Stage::Compute | Stage::Kernel => Sys::Compute,
        Stage::RayGeneration => Sys::RayGeneration,
        Stage::Intersection => Sys::Intersect,
        Stage::AnyHit => Sys::AnyHit,
        Stage::ClosestHit => Sys::ClosestHit,
        Stage::Miss => Sys::Miss,
        Stage::Callable => Sys::Callable,
    }
}
