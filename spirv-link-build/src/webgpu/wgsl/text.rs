//! The WGSL text of an output, and naga's check of it.

use naga::valid::{ValidationFlags, Validator};

use crate::base::{Diagnostic, ErrorKind, Result, catch_panic};
use crate::reflect::{Forms, Reflection, WgpuSource};
use crate::webgpu::check::{GRANTABLE, Loaded};
use crate::webgpu::features;
use crate::webgpu::naga_messages::{causes_of, reword};

pub(super) struct Text {
    pub code: String,
    /// The `enable` and `requires` directives in it.
    pub extensions: String,
}

/// A text, with what naga reads in it.
pub(super) struct Wgsl {
    text: Text,
    pub loaded: Loaded,
}

impl Wgsl {
    /// Records in `reflection` that wgpu is given this text, and returns it.
    pub fn finish(
        self,
        reflection: &mut Reflection,
        spirv: bool,
        because: Option<String>,
    ) -> String {
        reflection.wgpu_features = features::needed(&self.loaded, &self.text.extensions);
        super::needs::add(&self.loaded, reflection);
        reflection.forms = Some(Forms {
            spirv,
            wgsl: true,
            wgpu_source: WgpuSource::Wgsl,
            because,
        });
        self.text.code
    }
}

pub(super) fn read_back(text: Text) -> Result<Wgsl> {
    let read = catch_panic(|| {
        let module = naga::front::wgsl::parse_str(&text.code).map_err(|it| reword(it.message()))?;
        let info = Validator::new(ValidationFlags::all(), GRANTABLE).validate(&module);
        Ok(Loaded {
            info: info.map_err(|it| causes_of(it.as_inner()))?,
            module,
        })
    });
    match read.unwrap_or_else(|| Err(String::from("it crashed"))) {
        Ok(loaded) => Ok(Wgsl { text, loaded }),
        Err(cause) => {
            Err(inexpressible(format!("naga refuses the output as WGSL: {cause}")).into())
        }
    }
}

pub(super) fn inexpressible(message: String) -> Diagnostic {
    Diagnostic::new(ErrorKind::Unsupported, message)
}
