//! Structs with the types and traits of bytemuck, glam, mint and serde.

mod with_glam {
    include!(concat!(env!("OUT_DIR"), "/glam/shaders.rs"));
}

mod with_mint {
    include!(concat!(env!("OUT_DIR"), "/mint/shaders.rs"));
}

use glam::{IVec2, Mat3A, Mat4, UVec3, Vec2, Vec3, Vec4};

fn scene() -> with_glam::types::Scene {
    let lamp = with_glam::types::Lamp {
        place: Vec3::X,
        cone: IVec2::new(-1, 2),
        power: 7.0,
        ..Default::default()
    };
    with_glam::types::Scene {
        view: Mat4::from_translation(Vec3::new(1.0, 2.0, 3.0)),
        normals: Mat3A::from_diagonal(Vec3::new(4.0, 5.0, 6.0)),
        turn: [Vec2::X, Vec2::NEG_Y],
        tint: Vec4::splat(8.0),
        corners: [UVec3::ZERO.into(), UVec3::new(9, 10, 11).into()],
        lamps: [Default::default(), lamp],
    }
}

#[test]
fn glam_types_lie_where_the_shader_reads_them() {
    let scene = scene();
    assert_eq!(scene.as_bytes().as_ptr(), std::ptr::from_ref(&scene).cast());
    for bytes in [scene.as_bytes().to_vec(), scene.to_bytes()] {
        let word = |at: usize| bytemuck::pod_read_unaligned::<u32>(&bytes[at..at + 4]);
        assert_eq!(
            [52, 84, 124, 128, 248].map(|at| f32::from_bits(word(at))),
            [2.0, 5.0, -1.0, 8.0, 7.0]
        );
        assert_eq!((word(164), word(240), bytes.len()), (10, u32::MAX, 272));
        assert_eq!(with_glam::types::Scene::from_bytes(&bytes), Some(scene));
    }
}

#[test]
fn a_vector_that_glam_would_align_too_far_is_an_array() {
    let trail = with_glam::types::Trail {
        origin: [1.0; 4],
        count: 2,
    };
    let vertex = with_glam::blocks::vertex::Vertex {
        place: Vec3::Y,
        color: [0.5; 4],
    };
    assert_eq!((trail.as_bytes().len(), vertex.as_bytes().len()), (20, 28));
}

#[test]
fn mint_types_hold_the_same_bytes_and_take_further_derives() {
    let read = with_mint::types::Scene::from_bytes(&scene().to_bytes()).unwrap();
    assert_eq!(read.view.w, mint::Vector4::from([1.0, 2.0, 3.0, 1.0]));
    assert_eq!((read.corners[1].value.z, read.lamps[1].cone.x), (11, -1));
    assert!(read > Default::default());
    assert_eq!(read.to_bytes(), scene().to_bytes());
}

#[test]
fn serde_leaves_out_padding_and_takes_long_arrays() {
    let json = serde_json::to_value(scene()).unwrap();
    assert_eq!(json["corners"][1], serde_json::json!([9, 10, 11]));
    assert_eq!(json["lamps"][1].as_object().unwrap().len(), 3);
    assert_eq!(
        serde_json::from_value::<with_glam::types::Scene>(json).unwrap(),
        scene()
    );

    let mut tables = with_mint::types::Tables::default();
    (tables.long[39], tables.nested[1][32]) = (1.5, 7);
    let mut json = serde_json::to_value(tables).unwrap();
    assert_eq!(json["long"][39], 1.5);
    assert_eq!(
        serde_json::from_value::<with_mint::types::Tables>(json.clone()).unwrap(),
        tables
    );
    json["long"].as_array_mut().unwrap().pop();
    assert!(serde_json::from_value::<with_mint::types::Tables>(json).is_err());
}
