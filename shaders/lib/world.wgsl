// The side of the square that the relief map covers, around the origin. The lake is at height 0.
fn world_size() -> f32 {
    return 12.0;
}
