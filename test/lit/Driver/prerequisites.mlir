// A pass that is named by its flag is preceded by what it needs, in plain sight.
// RUN: air-opt %s --converge-barriers --dump-pass-pipeline 2>&1 | FileCheck %s
// CHECK: structurize,
// CHECK-NEXT: converge-barriers
// CHECK: remark: --converge-barriers needs --structurize first, so that runs too

// What those need comes first in turn.
// RUN: air-opt %s --convert-air-to-spirv --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=CHAIN
// CHAIN: structurize,
// CHAIN-NEXT: keep-round-trips,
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

// RUN: air-opt %s --work-around-drivers
// RUN: air-opt %s --print-uniformity
// RUN: air-opt %S/../Import/null-chains.ll --print-word-layout

// A null access is neutralized, also where an option makes the null.
// RUN: air-opt %S/../Import/null-chains.ll --alias-raw-words 2>&1 | FileCheck %s --check-prefix=NULL
// RUN: air-opt %S/../../../examples/saxpy.ll --unbound-buffer=1 --resolve-pointers 2>&1 | FileCheck %s --check-prefix=NULL
// RUN: not air-opt %S/../Import/null-chains.ll -p structurize,resolve-pointers 2>&1 | FileCheck %s --check-prefix=NULL
// RUN: not air-opt %S/../Import/null-chains.ll --lower-air=neutralize-null-chains=false 2>&1 | FileCheck %s --check-prefix=NULL
// NULL: --resolve-pointers needs --neutralize-null-chains first
// RUN: air-opt %S/../../../examples/saxpy.ll --unbound-buffer=1 --structurize --neutralize-null-chains --resolve-pointers -o %t.spv
