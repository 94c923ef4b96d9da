//! Runs an example and reads its picture.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::process::Command;

use example_app::Picture;

/// What the program prints, and what it draws.
pub fn draw(program: &mut Command) -> (String, Picture) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.png");
    let output = program.arg(&path).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && path.exists(), "{printed}");
    (printed, read(&path))
}

pub fn read(path: &Path) -> Picture {
    let file = BufReader::new(File::open(path).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    assert_eq!(frame.color_type, png::ColorType::Rgba);
    Picture {
        width: frame.width,
        height: frame.height,
        pixels,
    }
}
