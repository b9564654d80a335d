// RUN: air-opt %s --expand-matrices | FileCheck %s --implicit-check-not=air.matrix_multiply

#a = {kind = "buffer", name = "a", slot = 0}
#id = {kind = "builtin", builtin = "thread_position_in_grid", name = "id"}
!device = !air.ptr<device>

// CHECK-LABEL: @product
// CHECK: air.shuffle
// CHECK: air.store {{.*}} vector<2xf32>
air.entry kernel @product(%a: !device {air.info = #a}, %id: i32 {air.info = #id}) {
  %at = air.offset %a[%id * 8] : !device, i32
  %cells = air.load %at align 8 : !device, vector<2xf32>
  %product = air.matrix_multiply %cells, %cells, %cells
      : (vector<2xf32>, vector<2xf32>, vector<2xf32>) -> vector<2xf32>
  air.store %product, %at align 8 : !device, vector<2xf32>
  air.return
}
