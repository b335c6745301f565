// Facts about ops that passes may ask for.

#ifndef TAC_DIALECT_INTERFACES_TD
#define TAC_DIALECT_INTERFACES_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TFL_OperatorInterface : OpInterface<"Operator"> {
  let cppNamespace = "::tac::tfl";
  let description = "An op that is one operator of a .tflite file.";
  let methods = [
    StaticInterfaceMethod<"What ODS states about this kind of op.",
      "const ::tac::tfl::OperatorFacts &", "getFacts">,
    StaticInterfaceMethod<"What its quantized kernels demand.",
      "const ::tac::tfl::QuantizationSpec &", "getQuantizationSpec">,
    InterfaceMethod<"The builtin's name in lower case, as configs spell it.",
      "::llvm::StringRef", "getBuiltinName", (ins), "", "return ConcreteOp::getFacts().builtin;">,
  ];
}

def TFL_HandleInterface : OpInterface<"HandleOp"> {
  let cppNamespace = "::tac::tfl";
  let description = [{
    An op that names a resource. Repeating it yields the same resource, anywhere in the model.
  }];
  let methods = [InterfaceMethod<"Equal for all handles of one resource.",
                                 "std::string", "getResourceKey">];
}

class TFL_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::tac::tfl::trait";
}

// Stands for a tensor that no operator computes.
def TFL_Source : TFL_Trait<"Source">;
// Of a constant, the result is a constant too: runtimes compute it once, at set-up.
def TFL_ExpandsConstant : TFL_Trait<"ExpandsConstant">;
// Changes how values are stored, so its types are its whole meaning.
def TFL_Converts : TFL_Trait<"Converts">;
// Computes each element of its result from the operands' elements at the same position.
def TFL_Elementwise : TFL_Trait<"Elementwise">;
// Its kernels broadcast their operands against each other, up to rank 4.
def TFL_Broadcasts : TFL_Trait<"Broadcasts">;
// Its f32 kernels do so up to rank 6.
def TFL_BroadcastsAtRank6 : TFL_Trait<"BroadcastsAtRank6">;
// Its quantized built-in kernels round in one way in their vector loop, and in another after it.
def TFL_RoundsByPosition : TFL_Trait<"RoundsByPosition">;
// Reads about as much of its largest operand as it writes.
def TFL_ReadsSelection : TFL_Trait<"ReadsSelection">;
// Its result's size depends on the values of its index operands; or of its data, if it has none.
def TFL_SizedByValues : TFL_Trait<"SizedByValues">;
// Reads its operand's shape, and none of its values.
def TFL_ReadsShapeOnly : TFL_Trait<"ReadsShapeOnly">;
// Its kernel sizes its results as it runs whenever its first operand has a dynamic dimension.
def TFL_SizedLateWhenDynamic : TFL_Trait<"SizedLateWhenDynamic">;
// Runs its body on the first call only.
def TFL_RunsOnce : TFL_Trait<"RunsOnce">;
// Runs its bodies once per trip.
def TFL_Loops : TFL_Trait<"Loops">;

// Any op may read or write a variable tensor, so its effects depend on its operands and results.
def TFL_VariableEffects : NativeOpTrait<"VariableEffects", [], [{
  void getEffects(::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
    ::tac::tfl::addVariableEffects(*this, effects);
  }
}]> {
  let cppNamespace = "::tac::tfl::trait";
}
// It has no state of its own, and so is pure unless one of its tensors is a variable.
def TFL_Stateless : TraitList<[AlwaysSpeculatableImplTrait, ConditionallySpeculatable,
                               MemoryEffectsOpInterface, TFL_VariableEffects]>;

// Implements InferTypeOpInterface, and so the verification of result types, by the op's rule in
// Results.td.
defvar TFL_InferenceParameters = [{
    ::mlir::MLIRContext *context, ::std::optional<::mlir::Location> location,
    ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
    ::mlir::OpaqueProperties properties, ::mlir::RegionRange,
    ::llvm::SmallVectorImpl<::mlir::Type> &types}];
def TFL_InferredResults : NativeOpTrait<"InferredResults", [], [{
  static ::llvm::LogicalResult inferReturnTypes(}] # !cast<string>(TFL_InferenceParameters) # [{) {
    return ::tac::tfl::inferResultTypes(
        {context, getOperationName(), location, operands, attributes, properties}, types);
  }
  static ::llvm::LogicalResult refineReturnTypes(}] # !cast<string>(TFL_InferenceParameters) # [{) {
    return ::tac::tfl::verifyResultTypes(
        {context, getOperationName(), location, operands, attributes, properties}, types);
  }
}]> {
  let cppNamespace = "::tac::tfl::trait";
}

// Effects on state that lasts between calls. They name no value, because two handles may stand for
// one resource. An op that declares none, such as a custom op or a loop, may have any effect.
defvar TFL_CreatesState = MemoryEffects<[MemAlloc]>;
defvar TFL_ReadsState = MemoryEffects<[MemRead]>;
defvar TFL_UpdatesState = MemoryEffects<[MemRead, MemWrite]>;

class TFL_HasRank<string operand, int rank> : PredOpTrait<
    operand # " has rank " # rank,
    CPred<"::tac::tfl::mayHaveRank($" # operand # ", " # rank # ")">>;

#endif
