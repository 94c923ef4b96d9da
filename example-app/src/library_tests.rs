//! Tests the functions of `shaders/lib` on a device.

use crate::shaders::testing::Device;
use crate::shaders::testing::lib::{atmosphere, camera, screen, sun};
use crate::shaders::types::{Camera, Sun};

fn noon() -> Sun {
    Sun {
        direction: [0.0, 2.0, 0.0],
        color: [1.0; 3],
        ..Default::default()
    }
}

#[test]
fn haze_grows_with_distance() {
    let gpu = Device::new();
    let blue_at = |distance| {
        atmosphere::through_haze(&gpu, [0.0; 3], [0.0; 3], [distance, 0.0, 0.0], &noon())[2]
    };
    assert!(0.0 < blue_at(10.0) && blue_at(10.0) < blue_at(20.0));
}

#[test]
fn the_suns_direction_has_length_one() {
    assert_eq!(sun::sun_direction(&Device::new(), &noon()), [0.0, 1.0, 0.0]);
}

#[test]
fn one_triangle_covers_the_screen() {
    let corners = screen::corner_batch(&Device::new(), &[0, 1, 2]);
    assert_eq!(
        Vec::from_iter(corners.iter().map(|it| it.screen)),
        [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]]
    );
}

#[test]
fn each_view_ray_leads_back_to_its_place_on_the_screen() {
    let camera = Camera {
        position: [0.0; 3],
        look_at: [1.0, 0.2, -2.0],
        focal_length: 2.5,
        aspect: 1.5,
    };
    let (gpu, mut random) = (Device::new(), fastrand::Rng::with_seed(1));
    let places = Vec::from_iter(
        (0..1_000_000).map(|_| [random.f32(), random.f32()].map(|it| it * 2.0 - 1.0)),
    );
    let rays = camera::view_ray_batch(&gpu, &places, &camera);
    let clips = camera::to_clip_batch(&gpu, &rays, &camera);
    assert_eq!(clips.len(), places.len());
    for ([x, y], clip) in places.iter().zip(clips) {
        assert!(
            (clip[0] / clip[3] - x).abs() < 1e-4 && (clip[1] / clip[3] - y).abs() < 1e-4,
            "{x}, {y}"
        );
    }
}
