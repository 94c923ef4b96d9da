// The jobs of browser.rs. Each takes a device and one argument.

/** @type {(device: GPUDevice, sources: string[]) => Promise<(string | null)[]>} */
async function errors(device, sources) {
    const found = [];
    for (const code of sources) {
        device.pushErrorScope("validation");
        const info = await device.createShaderModule({ code }).getCompilationInfo();
        await device.popErrorScope();
        const error = info.messages.find((it) => it.type === "error");
        found.push(error ? `line ${error.lineNum}: ${error.message}` : null);
    }
    return found;
}

/** @type {(device: GPUDevice, job: { code: string, buffers: [number, number[]][] }) => Promise<number[]>} */
async function dispatch(device, { code, buffers }) {
    const { UNIFORM, STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    device.pushErrorScope("validation");
    const compute = { module: device.createShaderModule({ code }), entryPoint: "main" };
    const pipeline = device.createComputePipeline({ layout: "auto", compute });
    const entries = buffers.map(([binding, floats]) => {
        const buffer = device.createBuffer({ size: floats.length * 4, usage: UNIFORM | STORAGE | COPY_SRC | COPY_DST });
        device.queue.writeBuffer(buffer, 0, new Float32Array(floats));
        return { binding, resource: { buffer } };
    });

    const encoder = device.createCommandEncoder();
    const pass = encoder.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(1);
    pass.end();
    const results = entries[0].resource.buffer;
    const copy = device.createBuffer({ size: results.size, usage: COPY_DST | MAP_READ });
    encoder.copyBufferToBuffer(results, 0, copy, 0, results.size);
    device.queue.submit([encoder.finish()]);

    const error = await device.popErrorScope();
    if (error) throw error.message;
    await copy.mapAsync(GPUMapMode.READ);
    return Array.from(new Float32Array(copy.getMappedRange()));
}

/** @type {<T>(mark: string, job: (device: GPUDevice, argument: T) => Promise<unknown>, argument: T) => Promise<void>} */
async function answer(mark, job, argument) {
    let result;
    try {
        const adapter = await navigator.gpu.requestAdapter();
        result = { Ok: await job(await adapter.requestDevice({ requiredFeatures: adapter.features }), argument) };
    } catch (failure) {
        result = { Err: String(failure) };
    }
    console.log(mark + JSON.stringify(result) + mark);
}
