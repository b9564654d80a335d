// RUN: air-opt %s --set-options=settings=buffers=words,subgroup-size=64 | FileCheck %s
// RUN: not air-opt %s --set-options=settings=buffers=bytes 2>&1 | FileCheck %s --check-prefix=BAD

// What the module had stays, and what describes the device goes to its target.
// CHECK: air.options = ["assume-no-alias", "buffers=words"]
// CHECK-SAME: air.target = #air.target<subgroup_size = 64>
// BAD: error: --buffers: expected one of views, words, addresses, not 'bytes'
module attributes {air.options = ["assume-no-alias"]} {
  air.entry kernel @empty() {
    air.return
  }
}
