// The page that browser.py drives: it asks for jobs, and runs each through the example's module.
import { Pipeline, download, requestDevice, upload } from "./air.js";

const { TEXTURE_BINDING, STORAGE_BINDING, RENDER_ATTACHMENT, COPY_SRC, COPY_DST } = GPUTextureUsage;
const plainDevice = await requestDevice([]);

/** WebGPU cannot copy into a depth texture, so a pass writes it. */
function toDepths(device, values) {
  const format = "depth32float", size = [values.width, values.height];
  const texture = device.createTexture({ size, format, usage: TEXTURE_BINDING | RENDER_ATTACHMENT });
  const module = device.createShaderModule({ code: `
    @group(0) @binding(0) var depths: texture_2d<f32>;
    @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
      return vec4f(f32(i & 1) * 4 - 1, f32(i >> 1) * 4 - 1, 0, 1);
    }
    @fragment fn fill(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
      return textureLoad(depths, vec2u(at.xy), 0).x;
    }` });
  const depthStencil = { format, depthWriteEnabled: true, depthCompare: "always" };
  const pipeline = device.createRenderPipeline({ layout: "auto", vertex: { module }, fragment: { module, targets: [] }, depthStencil });
  const encoder = device.createCommandEncoder();
  const depthStencilAttachment = { view: texture.createView(), depthLoadOp: "load", depthStoreOp: "store" };
  const pass = encoder.beginRenderPass({ colorAttachments: [], depthStencilAttachment });
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries: [{ binding: 0, resource: values.createView() }] }));
  pass.draw(3);
  pass.end();
  device.queue.submit([encoder.finish()]);
  return texture;
}

function createTexture(device, { levels, size, texelBytes, format, dimension, isDepth, isStorage, isTarget }) {
  const usage = TEXTURE_BINDING | COPY_SRC | COPY_DST | (isStorage && STORAGE_BINDING) | (isTarget && RENDER_ATTACHMENT);
  const texture = device.createTexture({ size, format, dimension, usage, mipLevelCount: levels.length });
  levels.forEach((data, mipLevel) => {
    const shrunk = size.map((length, axis) => (axis < 2 || dimension === "3d" ? Math.max(length >> mipLevel, 1) : length));
    const layout = { bytesPerRow: shrunk[0] * texelBytes, rowsPerImage: shrunk[1] };
    device.queue.writeTexture({ texture, mipLevel }, Uint8Array.fromBase64(data), layout, shrunk);
  });
  return isDepth ? toDepths(device, texture) : texture;
}

/** Rows are padded to 256 bytes. */
function copyOut(device, texture, { size, texelBytes }) {
  const bytesPerRow = Math.ceil((size[0] * texelBytes) / 256) * 256;
  const buffer = upload(device, new Uint8Array(bytesPerRow * size[1] * size[2]), GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST);
  const encoder = device.createCommandEncoder();
  encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow, rowsPerImage: size[1] }, size);
  device.queue.submit([encoder.finish()]);
  return buffer;
}

async function execute(device, job) {
  if (job.onlyModules) return Promise.all(job.shaders.map(({ code }) => device.createShaderModule({ code }).getCompilationInfo()));
  const pipeline = await Pipeline.create(device, job.shaders, job.state);
  if (!job.objects) return {};
  const objects = job.objects.map((object) =>
    object.levels ? createTexture(device, object)
    : object.sampler ? device.createSampler(object.sampler)
    : upload(device, Uint8Array.fromBase64(object.bytes).buffer, GPUBufferUsage.COPY_SRC | GPUBufferUsage.VERTEX));
  const encoder = device.createCommandEncoder();
  const attach = (index) => (index === null ? null : { view: objects[index].createView(), loadOp: "load", storeOp: "store" });
  const pass = job.groups ? encoder.beginComputePass() : encoder.beginRenderPass({ colorAttachments: job.targets.map(attach) });
  const find = (_, { shape, given: { index, offset, size } }) => {
    const object = objects[index];
    if (object instanceof GPUBuffer) return { buffer: object, offset, size };
    return shape ? object.createView({ dimension: shape.replace("_", "-") }) : object;
  };
  job.attributes?.forEach((index, slot) => pass.setVertexBuffer(slot, objects[index]));
  if (job.groups) {
    pipeline.dispatch(pass, find, ...job.groups);
  } else {
    pipeline.bind(pass, find);
    pass.draw(job.vertices);
  }
  pass.end();
  device.queue.submit([encoder.finish()]);
  const results = {};
  for (const [index, object] of objects.entries())
    if (job.objects[index].isRead) {
      const buffer = object instanceof GPUBuffer ? object : copyOut(device, object, job.objects[index]);
      results[index] = new Uint8Array(await download(device, buffer)).toBase64();
    }
  objects.forEach((object) => object.destroy?.());
  return results;
}

async function run(job) {
  const device = job.needsMore ? await requestDevice(job.shaders) : plainDevice;
  device.pushErrorScope("validation");
  const outcome = await execute(device, job).then((results) => ({ results }), (error) => ({ error: error.message }));
  const invalid = await device.popErrorScope();
  return invalid ? { error: invalid.message } : outcome;
}

for (let answer = {}; ; ) {
  const job = await (await fetch("/next", { method: "POST", body: JSON.stringify(answer) })).json();
  answer = await run(job).catch((error) => ({ error: String(error) }));
}
