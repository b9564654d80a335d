// Runs WGSL that air-opt wrote, and binds by the reflection beside it. See docs/webgpu.md.

/** A shader: the files `path`.wgsl and `path`.json. */
export async function load(path) {
  const get = async (url) => {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url}: ${response.statusText}`);
    return response.text();
  };
  return { code: await get(`${path}.wgsl`), reflection: JSON.parse(await get(`${path}.json`)) };
}

/** A device with the features and limits that the shaders need. */
export async function requestDevice(shaders) {
  const adapter = await navigator.gpu?.requestAdapter();
  if (!adapter) throw new Error("This browser has no WebGPU.");
  const requiredFeatures = [], requiredLimits = {};
  for (const { reflection: { webgpu, simd, name } } of shaders) {
    requiredFeatures.push(...webgpu.requiredFeatures);
    for (const [limit, needed] of Object.entries(webgpu.requiredLimits))
      requiredLimits[limit] = Math.max(requiredLimits[limit] ?? 0, needed);
    const { subgroupMinSize, subgroupMaxSize } = adapter.info;
    if (simd?.subgroup_size && [subgroupMinSize, subgroupMaxSize].some((n) => n !== simd.subgroup_size))
      throw new Error(`${name} needs subgroups of exactly ${simd.subgroup_size} lanes.`);
  }
  return adapter.requestDevice({ requiredFeatures, requiredLimits });
}

export function upload(device, data, usage = GPUBufferUsage.COPY_SRC) {
  const size = Math.max(Math.ceil(data.byteLength / 16), 1) * 16;
  usage |= GPUBufferUsage.STORAGE | GPUBufferUsage.UNIFORM;
  const buffer = device.createBuffer({ size, usage, mappedAtCreation: true });
  new Uint8Array(buffer.getMappedRange()).set(new Uint8Array(data.buffer ?? data, data.byteOffset, data.byteLength));
  buffer.unmap();
  return buffer;
}

export async function download(device, buffer) {
  const copy = device.createBuffer({ size: buffer.size, usage: GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
  device.queue.submit([encoder.finish()]);
  await copy.mapAsync(GPUMapMode.READ);
  return copy.getMappedRange();
}

/** A kernel, or a vertex and a fragment function. */
export class Pipeline {
  /** `state` is WebGPU's descriptor, without the layout, modules and entry points. */
  static async create(device, shaders, state = {}) {
    const groups = [], descriptor = { ...state };
    for (const { code, reflection } of shaders) {
      const stage = reflection.stage === "kernel" ? "compute" : reflection.stage;
      const module = device.createShaderModule({ code });
      descriptor[stage] = { ...state[stage], module, entryPoint: reflection.entry_point };
      reflection.webgpu.bindGroupLayouts.forEach(({ entries }, group) => {
        const known = (groups[group] ??= new Map());
        for (const entry of entries) {
          const visibility = entry.visibility | known.get(entry.binding)?.visibility;
          known.set(entry.binding, { ...entry, visibility });
        }
      });
    }
    const layouts = groups.map((known) => device.createBindGroupLayout({ entries: [...known.values()] }));
    descriptor.layout = device.createPipelineLayout({ bindGroupLayouts: layouts });
    const pipeline = await device[descriptor.compute ? "createComputePipelineAsync" : "createRenderPipelineAsync"](descriptor);
    return Object.assign(new Pipeline(), { device, shaders, layouts, pipeline });
  }

  /** Binds as `bind` does, and dispatches so many workgroups. */
  dispatch(pass, resources, x, y = 1, z = 1) {
    this.bind(pass, resources, x * y * z);
    pass.dispatchWorkgroups(x, y, z);
  }

  /**
   * Sets the pipeline and its bind groups in a pass. `resources` has a value for each of Metal's
   * names: a GPUBuffer or {buffer, offset, size}, a view, a sampler, or an array of these.
   * It may also be a function of reflection's resource and binding.
   */
  bind(pass, resources, workgroups) {
    const given = typeof resources === "function" ? resources
      : ({ name }, { element }) => (element === undefined ? resources[name] : resources[name]?.[element]);
    const find = (resource, place) => {
      if (resource.data) return upload(this.device, Uint8Array.from(atob(resource.data), (c) => c.charCodeAt(0)));
      if (resource.kind !== "threadgroup_buffer") return given(resource, place);
      return this.device.createBuffer({ size: resource.size * workgroups, usage: GPUBufferUsage.STORAGE });
    };
    const groups = this.layouts.map(() => new Map());
    for (const { reflection } of this.shaders) this.#gather(reflection, find, groups);
    pass.setPipeline(this.pipeline);
    groups.forEach((bound, group) => {
      const entries = [...bound].map(([binding, resource]) => ({ binding, resource }));
      pass.setBindGroup(group, this.device.createBindGroup({ layout: this.layouts[group], entries }));
    });
  }

  #gather({ resources, webgpu }, find, groups) {
    const { device } = this;
    const table = new Uint32Array(8 * (1 + Math.max(0, ...resources.map((each) => each.table_index ?? 0))));
    for (const { group, binding, descriptor } of webgpu.samplers)
      groups[group].set(binding, device.createSampler(descriptor));
    for (const resource of resources.filter(({ kind, state }) => kind !== "buffer_table" && !state))
      for (const place of resource.bindings) {
        let value = find(resource, place);
        if (!value) throw new Error(`Nothing is bound to ${resource.name}.`);
        if (value instanceof GPUBuffer) value = { buffer: value };
        const other = groups[place.set].get(place.binding);
        if (other?.buffer !== undefined && other.buffer !== value.buffer)
          throw new Error(`${resource.name} shares a binding, and must be in the same GPUBuffer as the others.`);
        if (resource.table_index !== undefined) {
          // The whole buffer is bound, and the table says where this one lies in it.
          const { buffer, offset = 0, size = buffer.size - offset } = value;
          const isShared = resources.some((each) => each !== resource && each.set === resource.set && each.binding === resource.binding);
          table.set([size, 0, isShared ? offset : 0], 8 * resource.table_index + 2);
          if (isShared) value = { buffer };
        }
        groups[place.set].set(place.binding, value);
      }
    for (const place of resources.find(({ kind }) => kind === "buffer_table")?.bindings ?? [])
      groups[place.set].set(place.binding, { buffer: upload(device, table) });
  }
}
