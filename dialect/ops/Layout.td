// Ops that rearrange, join, split, pad or describe tensors.

include "dialect/Operator.td"

def TFL_ReshapeOp : TFL_Op<"reshape", "ReshapeOptions",
    (ins TFL_Data:$input, TFL_Trailing<"Index">:$shape),
    (ins OptionalAttr<I64ArrayAttr>:$new_shape), [TFL_SizedByValues]> {
  let hasCanonicalizer = 1;
}
def TFL_SqueezeOp : TFL_UnaryOp<"squeeze", "SqueezeOptions",
    (ins OptionalAttr<I64ArrayAttr>:$squeeze_dims)>;

// An op on data, steered by one shape, axis or list of amounts.
class TFL_SteeredOp<string mnemonic, string table, string operand, dag attributes = (ins)>
    : TFL_Op<mnemonic, table, !con((ins TFL_Data:$input), !dag(ins, [TFL_Index], [operand])),
             attributes, [TFL_SizedByValues]>;

def TFL_BroadcastToOp : TFL_SteeredOp<"broadcast_to", "BroadcastToOptions", "shape"> {
  let firstVersion = 2;
}
def TFL_ExpandDimsOp : TFL_SteeredOp<"expand_dims", "ExpandDimsOptions", "dim">;
def TFL_MirrorPadOp : TFL_SteeredOp<"mirror_pad", "MirrorPadOptions", "padding",
    (ins TFL_MirrorPadModeAttr:$mode)>;
def TFL_ReverseSequenceOp : TFL_SteeredOp<"reverse_sequence", "ReverseSequenceOptions",
    "seq_lengths", (ins I32Attr:$seq_dim, I32Attr:$batch_dim)>;
def TFL_ReverseV2Op : TFL_SteeredOp<"reverse_v2", "ReverseV2Options", "axis">;
def TFL_TileOp : TFL_SteeredOp<"tile", "TileOptions", "multiples">;
def TFL_TransposeOp : TFL_SteeredOp<"transpose", "TransposeOptions", "perm"> {
  let hasFolder = 1;
  let hasCanonicalizer = 1;
}

// One kernel serves both, so either may have the fill value.
defvar TFL_PadOperands = (ins TFL_Data:$input, TFL_Index:$padding, TFL_Trailing<"Data">:$fill);

def TFL_PadOp : TFL_Op<"pad", "PadOptions", TFL_PadOperands, (ins), [TFL_SizedByValues]>;
def TFL_PadV2Op : TFL_Op<"padv2", "PadV2Options", TFL_PadOperands, (ins), [TFL_SizedByValues]>;
def TFL_DilateOp : TFL_Op<"dilate", "DilateOptions",
    (ins TFL_Data:$input, TFL_Index:$dilations, TFL_Data:$fill)>;

defvar TFL_BlockOperands = (ins TFL_Data:$input, TFL_Index:$block_shape, TFL_Index:$edges);

def TFL_BatchToSpaceNdOp : TFL_Op<"batch_to_space_nd", "BatchToSpaceNDOptions", TFL_BlockOperands,
    (ins), [TFL_SizedByValues]>;
def TFL_SpaceToBatchNdOp : TFL_Op<"space_to_batch_nd", "SpaceToBatchNDOptions", TFL_BlockOperands,
    (ins), [TFL_SizedByValues]>;
def TFL_DepthToSpaceOp
    : TFL_UnaryOp<"depth_to_space", "DepthToSpaceOptions", (ins I32Attr:$block_size)>;
def TFL_SpaceToDepthOp
    : TFL_UnaryOp<"space_to_depth", "SpaceToDepthOptions", (ins I32Attr:$block_size)>;

class TFL_Counts<string attribute, string count, string what> : PredOpTrait<
    attribute # " is the number of " # what,
    CPred<"::tac::tfl::attributeEquals(&$_op, \"" # attribute # "\", $_op." # count # "())">>;

def TFL_ConcatenationOp : TFL_Op<"concatenation", "ConcatenationOptions",
    (ins TFL_DataList:$values), !con(TFL_FusedActivation, (ins I32Attr:$axis)),
    [NativeOpTrait<"AtLeastNOperands<1>::Impl">]> {
  let hasFolder = 1;
}
def TFL_PackOp : TFL_Op<"pack", "PackOptions", (ins TFL_DataList:$values),
    (ins I32Attr:$values_count, I32Attr:$axis),
    [TFL_Counts<"values_count", "getNumOperands", "operands">]>;

let results = (outs TFL_DataList:$outputs) in {
  def TFL_SplitOp : TFL_Op<"split", "SplitOptions", (ins TFL_Index:$axis, TFL_Data:$input),
      (ins I32Attr:$num_splits), [TFL_Counts<"num_splits", "getNumResults", "results">]>;
  def TFL_SplitVOp : TFL_Op<"split_v", "SplitVOptions",
      (ins TFL_Data:$input, TFL_Index:$size_splits, TFL_Index:$axis), (ins I32Attr:$num_splits),
      [TFL_SizedByValues, TFL_Counts<"num_splits", "getNumResults", "results">]>;
  def TFL_UnpackOp : TFL_UnaryOp<"unpack", "UnpackOptions", (ins I32Attr:$num, I32Attr:$axis),
      [TFL_Counts<"num", "getNumResults", "results">]>;
}

def TFL_MatrixDiagOp : TFL_UnaryOp<"matrix_diag", "MatrixDiagOptions">;
def TFL_MatrixSetDiagOp : TFL_BinaryOp<"matrix_set_diag", "MatrixSetDiagOptions">;
def TFL_FillOp : TFL_Op<"fill", "FillOptions", (ins TFL_Index:$dims, TFL_Data:$value),
    (ins), [TFL_SizedByValues]>;
def TFL_RangeOp
    : TFL_Op<"range", "RangeOptions", (ins TFL_Data:$start, TFL_Data:$limit, TFL_Data:$delta),
             (ins), [TFL_SizedByValues]>;
def TFL_BroadcastArgsOp : TFL_BinaryOp<"broadcast_args", "">;

let results = (outs TFL_Index:$output) in {
  def TFL_RankOp : TFL_UnaryOp<"rank", "RankOptions", (ins), [TFL_ReadsShapeOnly]>;
  def TFL_ShapeOp : TFL_UnaryOp<"shape", "ShapeOptions", (ins TFL_OptionalType:$out_type),
      [TFL_ReadsShapeOnly]> {
    let impliedOption = "out_type";
  }
}
