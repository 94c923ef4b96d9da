//! The ash example.

mod common;

/// The pixel at a point from -1 to 1, worked out from the example's numbers; `None` near an edge.
fn expected(x: f32, y: f32) -> Option<[f32; 4]> {
    let triangles = [
        (-0.6, [0.8, 0.2, 0.2, 0.8]),
        (0.0, [0.2, 0.8, 0.2, 0.8]),
        (0.6, [0.2, 0.4, 1.0, 0.8]),
    ];
    let (middle, color) = triangles[((x + 0.9) / 0.6).clamp(0.0, 2.0) as usize];
    let half_width = 0.3 * (y + 0.8) / 1.6;
    match (half_width - (x - middle).abs()).min(0.8 - y) {
        ..-0.01 => Some([0.0; 4]),
        0.01.. => Some(color),
        _ => None,
    }
}

#[test]
fn draws_the_right_pixels_with_the_validation_layer_silent() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_ash-triangle"));
    // Debian's lavapipe is too old for a bindless table, so `tests/install.sh` names a current one.
    if let Ok(folder) = std::env::var("CURRENT_VULKAN") {
        command.env("VK_ICD_FILENAMES", format!("{folder}/driver.json"));
        command.env("VK_LAYER_PATH", format!("{folder}/layers"));
    }
    let (printed, picture) = common::draw(&mut command);
    assert!(
        printed.contains("The validation layer was silent"),
        "{printed}on Debian: apt-get install vulkan-validationlayers"
    );
    assert_eq!((picture.width, picture.height), (256, 256));
    for (index, pixel) in picture.pixels.chunks(4).enumerate() {
        let [x, y] = [index % 256, index / 256].map(|at| (at as f32 + 0.5) / 128.0 - 1.0);
        for (&got, wanted) in pixel.iter().zip(expected(x, y).into_iter().flatten()) {
            let difference = (f32::from(got) - wanted * 255.0).abs();
            assert!(difference < 2.0, "{pixel:?} at {x}, {y}");
        }
    }
}
