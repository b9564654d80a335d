// RUN: air-opt %s --lift-embedded-resources --verify-diagnostics

#filter = #air.member<offset = 0, size = 8, kind = sampler>
#structs = #air.member<offset = 0, size = 8, count = 70000, members = [#filter]>
#many = #air.buffer<slot = 0, layout = <members = [#structs]>>

// expected-error @below {{argument buffers hold more than the limit of 65536 textures and samplers}}
air.entry kernel @too_many(%many: !air.ptr<constant> {air.role = #many}) {
  air.return
}
