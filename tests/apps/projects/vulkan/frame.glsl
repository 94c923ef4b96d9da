#version 450
struct Gain { float factor; };
layout(set = 0, binding = 0) uniform Frame { Gain gains[2]; } frame;
layout(set = 0, binding = 1) buffer Totals { float totals[4]; };

float gain() { return frame.gains[1].factor; }
void put(int at, float value) { totals[at] = value; }
