// The dialect, and the operand and attribute constraints that its ops use.

#ifndef TAC_DIALECT_BASE_TD
#define TAC_DIALECT_BASE_TD

include "mlir/IR/OpBase.td"

def TFL_Dialect : Dialect {
  let name = "tfl";
  let summary = "The operators of a .tflite model";
  let cppNamespace = "::tac::tfl";
  let dependentDialects = ["::mlir::func::FuncDialect", "::mlir::quant::QuantDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let extraClassDeclaration = [{
    /// Each family of ops is compiled on its own, and registers itself here.
    template <typename... Ops> void addFamily() { addOperations<Ops...>(); }

  private:
    void addOwnAttributes();
    void addOwnTypes();
    void addBytecodeInterface();

  public:
  }];
}

//===----------------------------------------------------------------------===//
// Operands and results. Each has a role, which capability checks and cost
// models read. Element types are left to targets.
//===----------------------------------------------------------------------===//

class TFL_Role<string name> {
  string role = "::tac::tfl::Role::" # name;
}

defvar TFL_IsTensor = CPred<"::llvm::isa<::mlir::TensorType>($_self)">;
defvar TFL_IsTensorOrNone = CPred<"::llvm::isa<::mlir::TensorType, ::mlir::NoneType>($_self)">;

class TFL_Tensor<string role>
    : Type<TFL_IsTensor, "tensor", "::mlir::TensorType">, TFL_Role<role>;
// An operand that may be absent, that is, the result of tfl.no_value.
class TFL_TensorOrNone<string role> : Type<TFL_IsTensorOrNone, "tensor or none">, TFL_Role<role>;
// An operand that may be absent, or omitted from the end of the operand list.
class TFL_Trailing<string role> : Optional<TFL_TensorOrNone<role>>, TFL_Role<role>;
class TFL_List<string role> : Variadic<TFL_TensorOrNone<role>>, TFL_Role<role>;

def TFL_Data : TFL_Tensor<"Data">;
def TFL_DataList : Variadic<TFL_Data>, TFL_Role<"Data">;
def TFL_DataOrNone : TFL_TensorOrNone<"Data">;
def TFL_AnyList : TFL_List<"Data">;
def TFL_Weights : TFL_Tensor<"Weights">;
def TFL_WeightsOrNone : TFL_TensorOrNone<"Weights">;
def TFL_BiasOrNone : TFL_TensorOrNone<"Bias">;
def TFL_TrailingBias : TFL_Trailing<"Bias">;
def TFL_Index : TFL_Tensor<"Index">;
def TFL_State : TFL_Tensor<"State">;

//===----------------------------------------------------------------------===//
// Attributes. They take the names of their option table's fields.
//===----------------------------------------------------------------------===//

class TFL_StringEnum<list<string> cases> : StringBasedAttr<
    CPred<"::llvm::isa<::mlir::StringAttr>($_self) && ::llvm::is_contained({\""
          # !interleave(cases, "\", \"") # "\"}, ::llvm::cast<::mlir::StringAttr>($_self).getValue())">,
    "one of " # !interleave(cases, ", ")>;

def TFL_Activation
    : TFL_StringEnum<["NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"]>;
def TFL_Padding : TFL_StringEnum<["SAME", "VALID"]>;

// Absent means the schema's default.
def TFL_OptionalBool : OptionalAttr<BoolAttr>;
def TFL_OptionalI32 : OptionalAttr<I32Attr>;
def TFL_OptionalF32 : OptionalAttr<F32Attr>;
def TFL_OptionalType : OptionalAttr<TypeAttr>;

def TFL_Bytes : Attr<CPred<"::tac::tfl::getBytes($_self).has_value()">, "bytes"> {
  let storageType = "::mlir::Attribute";
  let returnType = "::mlir::Attribute";
  let convertFromStorage = "$_self";
}

#endif
