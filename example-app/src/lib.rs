//! What the two examples have in common.

#![forbid(unsafe_code)]

use std::error::Error;
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;

/// Any failure ends an example.
pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What to tell a user whose machine cannot draw.
pub const DRIVER_HELP: &str = "\
A software Vulkan driver (lavapipe) is enough to draw with:
  Debian, Ubuntu  apt-get install mesa-vulkan-drivers libvulkan1
  Fedora          dnf install mesa-vulkan-drivers vulkan-loader
  Arch            pacman -S vulkan-swrast vulkan-icd-loader";

/// Rows of RGBA bytes, from the top.
pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<u8>,
}

impl Picture {
    /// Writes a PNG to the path on the command line, or else to `default`.
    pub fn save(&self, default: &str) -> Result<()> {
        let mut paths = std::env::args_os()
            .skip(1)
            .filter(|it| !it.as_encoded_bytes().starts_with(b"--"));
        let path = PathBuf::from(paths.next().unwrap_or(default.into()));
        let file = File::create(&path)
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
        let mut encoder = png::Encoder::new(file, self.width, self.height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.pixels)?;
        writer.finish()?;
        println!("Wrote {}", path.display());
        Ok(())
    }
}

/// Prints a failure, and gives the exit status.
pub fn finish(outcome: Result<()>) -> ExitCode {
    let Err(cause) = outcome else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {cause}");
    ExitCode::FAILURE
}

/// These pages take their examples from these two programs.
#[cfg(all(doctest, feature = "ash"))]
#[doc = include_str!("../../docs/generated-code.md")]
struct GeneratedCode;

#[cfg(all(doctest, feature = "ash"))]
#[doc = include_str!("../../docs/vulkan.md")]
struct VulkanEngines;

#[cfg(all(doctest, feature = "ash"))]
#[doc = include_str!("../../docs/live-reload.md")]
struct LiveReload;
