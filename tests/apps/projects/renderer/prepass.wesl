import package::lib::geometry::{Vertex, object, place};

@vertex fn vs(vertex: Vertex) -> @builtin(position) vec4f { return place(vertex); }

@if(MASKED) @fragment fn mask() {
    if object.shade < 0.5 { discard; }
}
