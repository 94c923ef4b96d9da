struct Handles {
    StructuredBuffer<float>.Handle numbers;
    ConstantBuffer<Gain>.Handle gain;
    RWStructuredBuffer<float>.Handle result;
}
struct Gain { float factor; }
[[vk::push_constant]] ConstantBuffer<Handles> handles;

[shader("compute")] [numthreads(1, 1, 1)]
void main() {
    ConstantBuffer<Gain> gain = handles.gain;
    handles.result[0] = handles.numbers[1] * gain.factor;
}
