enable f16;

const HALF_ONE = 1h;
struct Packed { normal: vec3h, bones: array<f16, 2> }
struct Terrain { heights: array<vec4f, 100000> }
struct Terrains { all: array<Terrain> }

