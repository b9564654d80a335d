// A pass that is named by its flag is preceded by what it needs, in plain sight.
// RUN: air-opt %s --converge-barriers --dump-pass-pipeline 2>&1 | FileCheck %s
// CHECK: structurize,
// CHECK-NEXT: converge-barriers
// CHECK: remark: --converge-barriers needs --structurize first, so that runs too

// What those need comes first in turn.
// RUN: air-opt %s --convert-air-to-spirv --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=CHAIN
// CHAIN: structurize,
// CHAIN-NEXT: expand-builtins,
// CHAIN-NEXT: work-around-drivers,
// CHAIN-NEXT: convert-air-to-spirv

// RUN: air-opt %s --structurize --converge-barriers 2>&1 | FileCheck %s --check-prefix=NAMED --implicit-check-not=remark
// NAMED: air.entry

// A pipeline runs as it is written.
// RUN: not air-opt %s --pass-pipeline='builtin.module(converge-barriers)' 2>&1 | FileCheck %s --check-prefix=EXACT
// EXACT: error: --converge-barriers needs --structurize first

air.entry kernel @two_blocks() {
  cf.br ^next
^next:
  air.barrier threadgroup flags none
  air.return
}
