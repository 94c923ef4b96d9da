struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) screen: vec2f,
}

// Of one triangle that covers the screen, infinitely far away.
fn corner(index: u32) -> Corner {
    let screen = vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Corner(vec4(screen, 0.0, 1.0), screen);
}
