#ifndef TAC_DIALECT_ATTRIBUTES_TD
#define TAC_DIALECT_ATTRIBUTES_TD

include "dialect/Base.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

class TFL_Attr<string name, string keyword> : AttrDef<TFL_Dialect, name> {
  let mnemonic = keyword;
}

class TFL_Enum<string name, list<string> names> : I32EnumAttr<
    name, name, !foreach(i, !range(names), I32EnumAttrCase<names[i], i>)> {
  let cppNamespace = "::tac::tfl";
  let genSpecializedAttr = 0;
}

// Cases are in the order of their values in the file.
def TFL_MirrorPadMode : TFL_Enum<"MirrorPadMode", ["REFLECT", "SYMMETRIC"]>;
def TFL_LstmKernel : TFL_Enum<"LstmKernel", ["FULL", "BASIC"]>;
def TFL_DimensionFormat : TFL_Enum<"DimensionFormat", ["DENSE", "SPARSE_CSR"]>;

def TFL_MirrorPadModeAttr : EnumAttr<TFL_Dialect, TFL_MirrorPadMode, "mirror_pad_attr">;
def TFL_LstmKernelAttr : EnumAttr<TFL_Dialect, TFL_LstmKernel, "lstm_kernel_type_attr">;

def TFL_ConstBytesAttr : TFL_Attr<"ConstBytes", "const_bytes"> {
  let summary = "Opaque bytes, written in hexadecimal";
  let parameters = (ins StringRefParameter<>:$value);
  let hasCustomAssemblyFormat = 1;
}

def TFL_I32List : ArrayRefParameter<"int32_t"> {
  let parser = "::tac::tfl::parseI32List($_parser)";
  let printer = "$_printer << '[' << $_self << ']'";
}

def TFL_DimensionMetadataAttr : TFL_Attr<"DimensionMetadata", "dimension_metadata"> {
  let summary = "How one dimension of a sparse constant is stored";
  let description = [{
    `segments` and `indices` are lists of integers, or elements of type ui8, ui16 or i32, which
    keep the width that the file had.
  }];
  let parameters = (ins EnumParameter<TFL_DimensionFormat>:$format, "int32_t":$dense_size,
                        "::mlir::Attribute":$segments, "::mlir::Attribute":$indices);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def TFL_SparsityAttr : TFL_Attr<"Sparsity", "sparsity_parameter"> {
  let summary = "The layout of a sparse constant";
  let parameters = (ins TFL_I32List:$traversal_order, TFL_I32List:$block_map,
                        ArrayRefParameter<"DimensionMetadataAttr">:$dim_metadata);
  let assemblyFormat = [{
    `<` `traversal_order` `=` $traversal_order `,` `block_map` `=` $block_map `,`
    `dim_metadata` `=` $dim_metadata `>`
  }];
}

def TFL_ExternalBufferAttr : TFL_Attr<"ExternalBuffer", "external_buffer"> {
  let summary = "Where a constant's bytes are, outside the model";
  let description = "An `id` of 0 is chosen on export.";
  let parameters = (ins "::mlir::StringAttr":$group_name, "uint64_t":$offset, "uint64_t":$length,
                        "::mlir::StringAttr":$packing, DefaultValuedParameter<"uint32_t", "0">:$id);
  let assemblyFormat = "`<` struct(params) `>`";
}

#endif
