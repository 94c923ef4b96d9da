// The side of the square that the relief map covers, around the origin. The lake is at height 0.
const WORLD_SIZE = 12.0;

// A point of the world, on its way from a vertex stage to a fragment stage.
struct Point {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
}
