//! The vertices and instances of the scene, in the structs that the shaders declare.

use std::f32::consts::TAU;

use crate::shaders::terrain::{self, constants::WORLD_SIZE};
use crate::shaders::trees::vertex_grow::buffers::{Bough, TreeInstance};

/// A square grid of `side` vertices each way, with the rows that are nearest to the camera first.
pub fn grid(side: u32) -> (Vec<terrain::vertex::buffers::Vertex>, Vec<u32>) {
    let last = side - 1;
    let vertex = |index| terrain::vertex::buffers::Vertex {
        grid: [index % side, last - index / side].map(|at| at as f32 / last as f32),
    };
    let corners = (0..side * last).filter(|index| index % side != last);
    let square = |corner| [0, 1, side, 1, side + 1, side].map(|step| corner + step);
    (
        (0..side * side).map(vertex).collect(),
        corners.flat_map(square).collect(),
    )
}

/// Three cones on top of each other, one unit high.
pub fn fir() -> Vec<Bough> {
    const SIDES: u8 = 7;
    let mut boughs = Vec::new();
    for (bottom, top, radius) in [(0.0, 0.55, 0.24), (0.3, 0.8, 0.18), (0.58, 1.0, 0.12)] {
        for side in (0..SIDES).map(f32::from) {
            for (turn, height, radius) in [
                (0.0, bottom, radius),
                (1.0, bottom, radius),
                (0.5, top, 0.0),
            ] {
                let (x, z) = ((side + turn) / f32::from(SIDES) * TAU).sin_cos();
                boughs.push(Bough {
                    offset: [x * radius, height, z * radius],
                    normal: [x, 0.5, z],
                });
            }
        }
    }
    boughs
}

/// Trees all over the valley. The shader drops those that cannot grow.
pub fn forest(count: usize) -> Vec<TreeInstance> {
    let mut rng = fastrand::Rng::with_seed(1);
    let tree = |_| TreeInstance {
        place: [(rng.f32() - 0.5) * 0.45, rng.f32() * 0.4 - 0.13].map(|it| it * WORLD_SIZE),
        size: 0.035 + 0.035 * rng.f32(),
        tint: [
            rng.u8(50..130),
            rng.u8(150..240),
            rng.u8(40..80),
            rng.u8(..),
        ],
    };
    (0..count).map(tree).collect()
}
