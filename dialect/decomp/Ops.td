// Functions that describe an op in simpler ops. docs/reference/decompositions.md is the guide.
//
// Nothing of this dialect reaches a model. Each value is known at compile time as an attribute: a
// tensor as a reference that carries its type, and a list as an array. So most ops are folds.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Decomp_Dialect : Dialect {
  let name = "decomp";
  let summary = "Ops described in terms of simpler ops";
  let cppNamespace = "::tac::decomp";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

class Decomp_Type<string name, string keyword, string text> : TypeDef<Decomp_Dialect, name> {
  let mnemonic = keyword;
  let summary = text;
}
def Decomp_Tensor : Decomp_Type<"AnyTensor", "tensor", "tensor of any shape and element type">;
def Decomp_List : Decomp_Type<"TensorList", "list", "list of tensors">;
def Decomp_Attr : Decomp_Type<"AnyAttr", "attr", "number, text, element type, or list of those">;
def Decomp_Known : AnyTypeOf<[Decomp_Attr, I1, I64, F32, F64]>;

def Decomp_Resizable : AttrDef<Decomp_Dialect, "Resizable"> {
  let mnemonic = "resizable";
  let summary = "A value that follows from a size which changes if an input is resized";
  let parameters = (ins "::mlir::Attribute":$stored);
  let assemblyFormat = "`<` $stored `>`";
}

def Decomp_TensorRef : AttrDef<Decomp_Dialect, "TensorRef"> {
  let mnemonic = "ref";
  let summary = "A tensor, while a function is expanded. An absent one has the type none";
  let parameters = (ins "unsigned":$number, "::mlir::Type":$tensorType);
  let assemblyFormat = "`<` $number `,` $tensorType `>`";
}

class Decomp_Op<string mnemonic, string text, list<Trait> traits = []>
    : Op<Decomp_Dialect, mnemonic, traits> {
  let summary = text;
}
class Decomp_FoldedOp<string mnemonic, string text, list<Trait> traits = []>
    : Decomp_Op<mnemonic, text, traits # [Pure]> {
  let hasFolder = 1;
}

defvar Decomp_Values = "custom<Values>($values, type($values))";
// A literal, or a value.
defvar Decomp_GivenArguments = (ins Optional<Decomp_Known>:$given, OptionalAttr<AnyAttr>:$literal);
defvar Decomp_Given = "custom<Given>($given, type($given), $literal)";
defvar Decomp_OptionArguments = (ins Variadic<Decomp_Known>:$option_values,
                                     StrArrayAttr:$option_names, DictionaryAttr:$option_literals);
defvar Decomp_Options =
    " custom<Options>($option_values, type($option_values), $option_names, $option_literals)";

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

def Decomp_FuncOp : Decomp_Op<"func", "A function over tensors, a list and attributes", [
    IsolatedFromAbove, Symbol, HasParent<"::mlir::ModuleOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let description = [{
    With `builtin`, `custom` or `composite` it stands for such ops, where `when` holds. `layout`
    gives the fields of a custom op's options, if they are a C struct and not a FlexBuffer.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
                       DictionaryAttr:$type_variables, DictArrayAttr:$parameters,
                       StrArrayAttr:$result_variables, OptionalAttr<StrAttr>:$builtin,
                       OptionalAttr<StrAttr>:$custom, OptionalAttr<StrAttr>:$composite,
                       OptionalAttr<StrAttr>:$when, OptionalAttr<DictArrayAttr>:$layout,
                       UnitAttr:$changes_results);
  let regions = (region SizedRegion<1>:$body);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    Parameter getParameter(size_t position);
    bool standsForOp() { return getBuiltin() || getCustom() || getComposite(); }
  }];
}

def Decomp_ReturnOp : Decomp_Op<"return", "Ends a function",
                                [Pure, Terminator, HasParent<"FuncOp">]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = !strconcat(Decomp_Values, " attr-dict");
  let hasVerifier = 1;
}

def Decomp_CallOp : Decomp_Op<"call", "Inlines a function. Arguments left off take their defaults",
                              [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$values);
  let results = (outs Variadic<AnyType>:$outputs);
  let assemblyFormat =
      !strconcat("$callee `(` ", Decomp_Values, " `)` custom<Results>(type($outputs)) attr-dict");
}

def Decomp_RequireOp : Decomp_Op<"require", "Leaves the op as it is unless the condition holds"> {
  let arguments = (ins I1:$condition, StrAttr:$need);
  let assemblyFormat = "$condition `,` $need attr-dict";
}

def Decomp_ComputesInHalfOp : Decomp_Op<"computes_in_f16",
    "Whether the new ops are for a device that computes floats in f16", [Pure]> {
  let results = (outs I1:$output);
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

def Decomp_BuiltinOp : Decomp_Op<"op", "Adds a builtin to the model", [AttrSizedOperandSegments]> {
  let arguments = !con((ins StrAttr:$builtin,
                            Variadic<AnyTypeOf<[Decomp_Tensor, Decomp_List]>>:$values),
                       Decomp_OptionArguments);
  let results = (outs Variadic<AnyTypeOf<[Decomp_Tensor, Decomp_List]>>:$outputs);
  let assemblyFormat = !strconcat("$builtin `(` ", Decomp_Values, " `)`", Decomp_Options,
                                  " custom<Results>(type($outputs)) attr-dict");
  let hasVerifier = 1;
}

def Decomp_TensorOp : Decomp_Op<"tensor", "A constant tensor, from a number or nested lists",
                                [Pure, AttrSizedOperandSegments]> {
  let arguments = !con(Decomp_GivenArguments, (ins Optional<Decomp_Tensor>:$like),
                       Decomp_OptionArguments);
  let results = (outs Decomp_Tensor:$output);
  let assemblyFormat = !strconcat(Decomp_Given, " (`like` $like^)?", Decomp_Options, " attr-dict");
  let hasVerifier = 1;
}

def Decomp_CastOp : Decomp_FoldedOp<"cast", "Passes a tensor to or from ops of the tfl dialect"> {
  let arguments = (ins AnyTypeOf<[Decomp_Tensor, AnyTensor]>:$input);
  let results = (outs AnyTypeOf<[Decomp_Tensor, AnyTensor]>:$output);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($output)";
}

def Decomp_ResultOp : Decomp_Op<"result", "A result of the op replaced, to be asked about", [Pure]> {
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$position);
  let results = (outs Decomp_Tensor:$output);
  let assemblyFormat = "$position attr-dict";
}

let arguments = (ins Decomp_Tensor:$tensor), assemblyFormat = "$tensor attr-dict" in {
  let results = (outs Decomp_Attr:$output) in {
    def Decomp_ShapeOp : Decomp_FoldedOp<"shape", "A tensor's sizes, with -1 for an open one">;
    def Decomp_StoredShapeOp : Decomp_Op<"stored_shape",
        "The sizes that the file stores, whether or not they can change", [Pure]>;
    def Decomp_ElementTypeOp : Decomp_FoldedOp<"element_type", "With any scales and zero points">;
    def Decomp_ValuesOp : Decomp_Op<"values", "A constant's stored numbers, flattened", [Pure]>;
  }
  let results = (outs I1:$output) in {
    def Decomp_IsPresentOp : Decomp_FoldedOp<"is_present", "Whether an optional tensor is there">;
    def Decomp_HasFixedShapeOp : Decomp_Op<"has_fixed_shape",
        "Whether no size of a tensor changes when an input is resized", [Pure]>;
  }
  let results = (outs Decomp_Tensor:$output) in
    def Decomp_RawDataOp : Decomp_Op<"raw_data", "A quantized tensor's stored integers, as i32">;
  let results = (outs Decomp_Attr:$scale, Decomp_Attr:$zero_point, I64:$axis) in
    def Decomp_QuantizationOp : Decomp_FoldedOp<"quantization",
        "Two numbers and -1, or two lists and their axis">;
}

//===----------------------------------------------------------------------===//
// Attributes and lists
//===----------------------------------------------------------------------===//

def Decomp_ConstantOp : Decomp_FoldedOp<"constant", "An attribute", [ConstantLike]> {
  let arguments = (ins AnyAttr:$value);
  let results = (outs Decomp_Attr:$output);
  let assemblyFormat = "$value attr-dict";
}

def Decomp_EqualOp : Decomp_FoldedOp<"equal", "Compares attributes; numbers go by their value"> {
  let arguments = !con((ins Decomp_Known:$input), Decomp_GivenArguments);
  let results = (outs I1:$output);
  let assemblyFormat =
      !strconcat("custom<Known>($input, type($input)) `,` ", Decomp_Given, " attr-dict");
}

defvar Decomp_AnyList = AnyTypeOf<[Decomp_List, Decomp_Attr]>;

def Decomp_BuildListOp : Decomp_FoldedOp<"build_list",
    "A list of tensors or of attributes. Lists among the values are joined"> {
  let arguments = (ins Variadic<AnyTypeOf<[Decomp_Tensor, Decomp_List, Decomp_Known]>>:$values);
  let results = (outs Decomp_AnyList:$output);
  let assemblyFormat =
      !strconcat("`(` ", Decomp_Values, " `)` `->` custom<ShortType>(type($output)) attr-dict");
  let hasVerifier = 1;
}

def Decomp_LengthOp : Decomp_FoldedOp<"length", "Of a list"> {
  let arguments = (ins Decomp_AnyList:$list);
  let results = (outs I64:$output);
  let assemblyFormat = "custom<Known>($list, type($list)) attr-dict";
}

def Decomp_GetElementOp : Decomp_FoldedOp<"get_element", "A negative index counts from the end"> {
  let arguments = !con((ins Decomp_AnyList:$list), Decomp_GivenArguments);
  let results = (outs AnyTypeOf<[Decomp_Tensor, Decomp_Known]>:$output);
  let assemblyFormat = !strconcat("custom<Known>($list, type($list)) `,` ", Decomp_Given,
                                  " `->` custom<ShortType>(type($output)) attr-dict");
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Quantized arithmetic
//===----------------------------------------------------------------------===//

def Decomp_FromRawOp : Decomp_Op<"from_raw", "Stores integers in a quantized tensor, unclamped"> {
  let arguments = (ins Decomp_Tensor:$input, Decomp_Tensor:$like);
  let results = (outs Decomp_Tensor:$output);
  let assemblyFormat = "$input `like` $like attr-dict";
}

def Decomp_QuantizedTypeOp : Decomp_FoldedOp<"quantized_type", "An element type with one scale"> {
  let arguments = (ins TypeAttr:$storage, F64:$scale, I64:$zero_point);
  let results = (outs Decomp_Attr:$output);
  let assemblyFormat = "$storage `,` $scale `,` $zero_point attr-dict";
}

def Decomp_ScaleFactorOp : Decomp_FoldedOp<"scale_factor",
    "The scales of input x filter / output; a list if the filter has several"> {
  let arguments = (ins Decomp_Tensor:$input, Decomp_Tensor:$filter, Decomp_Tensor:$like);
  let results = (outs Decomp_Attr:$output);
  let assemblyFormat = "$input `,` $filter `,` $like attr-dict";
}

def Decomp_RescaleOp : Decomp_Op<"rescale",
    "Multiplies i32 values by a factor, or by a list along the last axis. Halves round up"> {
  let arguments = !con((ins Decomp_Tensor:$input), Decomp_GivenArguments);
  let results = (outs Decomp_Tensor:$output);
  let assemblyFormat = !strconcat("$input `by` ", Decomp_Given, " attr-dict");
}

def Decomp_ActivationRangeOp : Decomp_FoldedOp<"activation_range",
    "The least and greatest integers that a fused activation leaves in a quantized tensor"> {
  let arguments = !con(Decomp_GivenArguments, (ins Decomp_Tensor:$like));
  let results = (outs I64:$min, I64:$max);
  let assemblyFormat = !strconcat(Decomp_Given, " `in` $like attr-dict");
}
