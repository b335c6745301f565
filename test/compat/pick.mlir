// RUN: tac-opt %s -split-input-file -verify-diagnostics -tfl-pick-subgraphs | FileCheck %s

// Moving a tensor of this type costs 30.
!t = tensor<1xf32>

// The last call is faster on the CPU, but by less than the move there costs.
// CHECK-LABEL: @chain
// CHECK-NEXT: call @f0_GPU(%arg0) {tac.device = "GPU", tac.inference_type = "FLOAT"
// CHECK-NEXT: call @f1_GPU
// CHECK-NEXT: call @f2_GPU
func.func @chain(%x: !t) -> !t {
  %0 = call @f0_CPU(%x) {tac.interface_name = "f0"} : (!t) -> !t
  %1 = call @f1_CPU(%0) {tac.interface_name = "f1"} : (!t) -> !t
  %2 = call @f2_CPU(%1) {tac.interface_name = "f2"} : (!t) -> !t
  return %2 : !t
}

// One producer has readers that are best on different devices. An op that is not raised is on the host.
// CHECK-LABEL: @fork
// CHECK-NEXT: call @f0_GPU
// CHECK-NEXT: call @f1_GPU
// CHECK-NEXT: call @f3_CPU
// CHECK-NEXT: tfl.neg
// CHECK-NEXT: call @f4_CPU
func.func @fork(%x: !t) -> (!t, !t, !t) {
  %0 = call @f0_CPU(%x) {tac.interface_name = "f0"} : (!t) -> !t
  %1 = call @f1_CPU(%0) {tac.interface_name = "f1"} : (!t) -> !t
  %3 = call @f3_CPU(%0) {tac.interface_name = "f3"} : (!t) -> !t
  %n = "tfl.neg"(%3) : (!t) -> !t
  %4 = call @f4_CPU(%n) {tac.interface_name = "f4"} : (!t) -> !t
  return %1, %3, %4 : !t, !t, !t
}

func.func private @f0_CPU(!t) -> !t attributes {tac.interface_name = "f0", tac.device = "CPU", tac.inference_type = "FLOAT", tac.cost = 100.0 : f32}
func.func private @f0_GPU(!t) -> !t attributes {tac.interface_name = "f0", tac.device = "GPU", tac.inference_type = "FLOAT", tac.cost = 1.0 : f32}
func.func private @f1_CPU(!t) -> !t attributes {tac.interface_name = "f1", tac.device = "CPU", tac.inference_type = "FLOAT", tac.cost = 40.0 : f32}
func.func private @f1_GPU(!t) -> !t attributes {tac.interface_name = "f1", tac.device = "GPU", tac.inference_type = "FLOAT", tac.cost = 9.0 : f32}
func.func private @f2_CPU(!t) -> !t attributes {tac.interface_name = "f2", tac.device = "CPU", tac.inference_type = "FLOAT", tac.cost = 1.0 : f32}
func.func private @f2_GPU(!t) -> !t attributes {tac.interface_name = "f2", tac.device = "GPU", tac.inference_type = "FLOAT", tac.cost = 9.0 : f32}
func.func private @f3_CPU(!t) -> !t attributes {tac.interface_name = "f3", tac.device = "CPU", tac.inference_type = "FLOAT", tac.cost = 1.0 : f32}
func.func private @f3_GPU(!t) -> !t attributes {tac.interface_name = "f3", tac.device = "GPU", tac.inference_type = "FLOAT", tac.cost = 500.0 : f32}
func.func private @f4_CPU(!t) -> !t attributes {tac.interface_name = "f4", tac.device = "CPU", tac.inference_type = "FLOAT", tac.cost = 20.0 : f32}
func.func private @f4_GPU(!t) -> !t attributes {tac.interface_name = "f4", tac.device = "GPU", tac.inference_type = "FLOAT", tac.cost = 1.0 : f32}

// -----

// expected-error@+1 {{run -tfl-compute-cost first}}
func.func private @f_CPU() attributes {tac.interface_name = "f", tac.device = "CPU", tac.inference_type = "FLOAT"}

// -----

func.func private @f_CPU() attributes {tac.interface_name = "f", tac.device = "CPU", tac.inference_type = "FLOAT", tac.cost = 1.0 : f32}
// expected-error@+1 {{the versions of one interface must have one type}}
func.func private @f_GPU(tensor<1xf32>) attributes {tac.interface_name = "f", tac.device = "GPU", tac.inference_type = "FLOAT", tac.cost = 1.0 : f32}

// -----

func.func private @f()
func.func @main() {
  // expected-error@+1 {{no function has the interface name "f"}}
  call @f() {tac.interface_name = "f"} : () -> ()
  return
}
