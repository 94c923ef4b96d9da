//! The ash example.

mod common;

/// The pixel at a point from -1 to 1, worked out from the example's numbers; `None` near an edge.
fn expected(x: f32, y: f32) -> Option<[f32; 4]> {
    // Turned and shifted, the corners are (0.1, -0.8), (0.9, 0.8) and (-0.7, 0.8).
    let red = (0.8 - y) / 1.6;
    let green = (1.0 - red) / 2.0 + (x - 0.1) / 1.6;
    let blue = 1.0 - red - green;
    let grade = |weight: f32, gain: f32| (weight * gain + 0.05).sqrt();
    match red.min(green).min(blue) {
        ..-0.01 => Some([0.0; 4]),
        0.01.. => Some([grade(red, 0.9), grade(green, 0.7), grade(blue, 0.5), 0.8]),
        _ => None,
    }
}

#[test]
fn draws_the_right_pixels_with_the_validation_layer_silent() {
    let (printed, picture) = common::draw(env!("CARGO_BIN_EXE_ash-triangle"), &[]);
    assert!(
        printed.contains("The validation layer was silent"),
        "{printed}on Debian: apt-get install vulkan-validationlayers"
    );
    assert_eq!((picture.width, picture.height), (256, 256));
    for (index, pixel) in picture.pixels.chunks(4).enumerate() {
        let [x, y] = [index % 256, index / 256].map(|at| (at as f32 + 0.5) / 128.0 - 1.0);
        for (&got, wanted) in pixel.iter().zip(expected(x, y).into_iter().flatten()) {
            let difference = (f32::from(got) - wanted * 255.0).abs();
            assert!(difference < 1.5, "{pixel:?} at {x}, {y}");
        }
    }
}
