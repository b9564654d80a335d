// RUN: air-opt %s --converge-barriers | FileCheck %s --match-full-lines --strict-whitespace

#a = {kind = "buffer", name = "a", slot = 0}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// The indentation shows what encloses each operation.

//      CHECK:  air.entry kernel @divergent{{.*}}
//      CHECK:      air.store {{.*}}
//      CHECK:    air.barrier threadgroup flags 2
air.entry kernel @divergent(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %odd = arith.trunci %id : i32 to i1
  cf.cond_br %odd, ^some, ^done
^some:
  air.store %id, %a align 4 : !device, i32
  air.barrier threadgroup flags 2
  cf.br ^done
^done:
  air.return
}

//      CHECK:  air.entry kernel @uniform_is_left_alone{{.*}}
//  CHECK-NOT:{{.*}}air.variable{{.*}}
//      CHECK:      air.barrier threadgroup flags 2
air.entry kernel @uniform_is_left_alone(%setting: !air.ptr<constant> {air.info = #a}) {
  %word = air.load %setting align 4 : !air.ptr<constant>, i32
  %wanted = arith.trunci %word : i32 to i1
  cf.cond_br %wanted, ^all, ^done
^all:
  air.barrier threadgroup flags 2
  cf.br ^done
^done:
  air.return
}
