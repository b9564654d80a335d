// DEFINE: %{passes} = --neutralize-null-chains --resolve-pointers --alias-raw-words --buffers=words
// RUN: air-opt %s %{passes} --remarks-filter=neutralize-null-chains 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=NULL --implicit-check-not=remark:
// RUN: air-opt %s %{passes} --remarks-filter='alias.*' 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=WORDS --implicit-check-not=null-chains
// RUN: air-opt %s %{passes} --remarks-filter-missed='.*' 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=MISSED --implicit-check-not=Passed
// RUN: air-opt %s %{passes} --alias-raw-words --remarks-filter-missed='.*' 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=AGAIN

// Without a filter there are none, and a filter matches a whole flag.
// RUN: air-opt %s %{passes} 2>&1 >/dev/null | count 0
// RUN: air-opt %s %{passes} --remarks-filter=alias 2>&1 >/dev/null | count 0

// RUN: air-opt %s %{passes} --remarks-filter-passed='.*' --remark-format=yaml \
// RUN:   --remarks-output-file=%t.yaml 2>&1 >/dev/null | count 0
// RUN: FileCheck %s --check-prefix=YAML < %t.yaml
// RUN: air-opt %s %{passes} --remarks-filter-passed='.*' --remark-format=bitstream \
// RUN:   --remarks-output-file=%t.bitstream >/dev/null
// RUN: llvm-remarkutil bitstream2yaml %t.bitstream | diff - %t.yaml

// RUN: air-opt %s --neutralize-null-chains --neutralize-null-chains --remarks-filter='.*' \
// RUN:   2>&1 >/dev/null | grep never-null | count 4
// RUN: air-opt %s --neutralize-null-chains --neutralize-null-chains --remarks-filter='.*' \
// RUN:   --remark-policy=final 2>&1 >/dev/null | grep never-null | count 2

// RUN: not air-opt %s --remarks-filter='(' 2>&1 | FileCheck %s --check-prefix=MALFORMED
// MALFORMED: error: the remarks filter '(' is no regular expression
// RUN: air-opt %s --remark-format=yaml 2>&1 | FileCheck %s --check-prefix=UNUSED
// UNUSED: warning: --remark-format has no effect without --remarks-filter
// RUN: cp %s %t.mlir
// RUN: not air-opt %t.mlir --remarks-filter='.*' --remark-format=yaml \
// RUN:   --remarks-output-file=%t.mlir 2>&1 | FileCheck %s --check-prefix=INPUT
// INPUT: would replace the input

#id = #air.builtin<thread_position_in_grid>
#records = #air.declared<name = "records">
!device = !air.ptr<device>

air.entry kernel @nulls(%a: !device {air.role = #air.buffer<slot = 0>, air.declared = #records},
                        %id: i32 {air.role = #id}) {
  %null = air.null : !device
  // NULL: remarks.mlir:[[@LINE+9]]:10: remark: [Passed] fold-null-offset | Category:neutralize-null-chains | Function=nulls
  // NULL-SAME: pointer to null at byte 4n: became null
  // YAML:      --- !Passed
  // YAML-NEXT: Pass: neutralize-null-chains
  // YAML-NEXT: Name: fold-null-offset
  // YAML-NEXT: DebugLoc: { File: '{{.*}}remarks.mlir',
  // YAML:      Line: [[@LINE+3]],
  // YAML:      Function: nulls
  // YAML:      - Remark: 'pointer to null
  %far = air.offset %null[%id * 4] : !device, i32
  // NULL: remark: [Passed] drop-null-access {{.*}}load of i32 from null{{.*}}: became zero
  %zero = air.load %far align 4 : !device, i32
  %is = arith.cmpi eq, %id, %zero : i32
  %maybe = arith.select %is, %a, %null : !device
  // NULL: remark: [Passed] guard-null-access {{.*}}null or leads into 'records'
  air.store %id, %maybe align 4 : !device, i32
  %record = air.offset %a[%id * 80] : !device, i32
  %three = arith.constant 3 : i32
  %member = air.offset %record[%three * 4] : !device, i32
  // NULL: remark: [Missed] never-null {{.*}}store of i32 to 'records' at byte 12 + 80n: left
  // WORDS: [Passed] store-whole-words {{.*}}'records' at byte 12 + 80n: became a word of 4 bytes
  // MISSED: [Missed] never-null
  // AGAIN: [Missed] already-a-word {{.*}}store of i32 to 'records' at byte 12 + 80n
  air.store %id, %member align 4 : !device, i32
  air.return
}

// NULL: remark: [Missed] never-null {{.*}}entry 'words': left, since nothing in it makes a null
air.entry kernel @words(%a: !device {air.role = #air.buffer<slot = 1>}, %id: i32 {air.role = #id}) {
  // WORDS: [Passed] load-covering-words {{.*}}from buffer 1 at byte 0: became words of 4 + 4 bytes
  %pair = air.load %a align 8 : !device, vector<2xi32>
  air.store %pair, %a align 4 : !device, vector<2xi32>
  %anywhere = air.offset %a[%id * 1] : !device, i32
  // WORDS: [Missed] load-covering-words {{.*}}buffer 1 at byte n: it may start anywhere in a word
  // WORDS-SAME: known to be 0 modulo 1, and the narrowest word there has 4 bytes
  // WORDS: [Passed] load-shifted-words
  %byte = air.load %anywhere align 1 : !device, i8
  // WORDS: [Missed] store-whole-words {{.*}}store of i8 to buffer 1 at byte 0: it fills only part
  // WORDS: [Passed] store-into-shared-word
  air.store %byte, %a align 1 : !device, i8
  %one = arith.constant 1.0 : f32
  // WORDS: [Missed] atomic-float-add {{.*}}no float atomics
  // WORDS: [Passed] atomic-float-loop
  %old = air.atomic add %a (%one) : !device, (f32) -> f32
  air.return
}
