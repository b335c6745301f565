// Ops that combine elements along axes or within segments.

include "dialect/Operator.td"

defvar TFL_AxisOperands = (ins TFL_Data:$input, TFL_Index:$axes);

class TFL_ReduceOp<string mnemonic>
    : TFL_Op<mnemonic, "ReducerOptions", TFL_AxisOperands, (ins BoolAttr:$keep_dims)>;

def TFL_MeanOp : TFL_ReduceOp<"mean">;
def TFL_ReduceAllOp : TFL_ReduceOp<"reduce_all">;
def TFL_ReduceAnyOp : TFL_ReduceOp<"reduce_any">;
def TFL_ReduceMaxOp : TFL_ReduceOp<"reduce_max">;
def TFL_ReduceMinOp : TFL_ReduceOp<"reduce_min">;
def TFL_ReduceProdOp : TFL_ReduceOp<"reduce_prod">;
def TFL_SumOp : TFL_ReduceOp<"sum">;

class TFL_ArgOp<string mnemonic, string table>
    : TFL_Op<mnemonic, table, TFL_AxisOperands, (ins TFL_OptionalType:$output_type)> {
  let results = (outs TFL_Index:$output);
  let impliedOption = "output_type";
}

def TFL_ArgMaxOp : TFL_ArgOp<"arg_max", "ArgMaxOptions">;
def TFL_ArgMinOp : TFL_ArgOp<"arg_min", "ArgMinOptions">;

def TFL_CumsumOp : TFL_Op<"cumsum", "CumsumOptions", TFL_AxisOperands,
    (ins TFL_OptionalBool:$exclusive, TFL_OptionalBool:$reverse)>;

def TFL_ReduceWindowOp : TFL_Op<"reduce_window", "ReduceWindowOptions",
    (ins TFL_Data:$input, TFL_Data:$init_value, TFL_Index:$window_shape, TFL_Index:$window_strides,
         TFL_Index:$window_dilations),
    (ins TFL_StringEnum<["UNSUPPORTED", "ADD", "MUL", "MINIMUM", "MAXIMUM", "ALL",
                         "ANY"]>:$reduce_function)>;

def TFL_SegmentSumOp
    : TFL_Op<"segment_sum", "SegmentSumOptions", (ins TFL_Data:$input, TFL_Index:$segment_ids)>;

class TFL_UnsortedSegmentOp<string mnemonic, string table> : TFL_Op<mnemonic, table,
    (ins TFL_Data:$input, TFL_Index:$segment_ids, TFL_Index:$num_segments)>;

def TFL_UnsortedSegmentMaxOp
    : TFL_UnsortedSegmentOp<"unsorted_segment_max", "UnsortedSegmentMaxOptions">;
def TFL_UnsortedSegmentMinOp
    : TFL_UnsortedSegmentOp<"unsorted_segment_min", "UnsortedSegmentMinOptions">;
def TFL_UnsortedSegmentProdOp
    : TFL_UnsortedSegmentOp<"unsorted_segment_prod", "UnsortedSegmentProdOptions">;
def TFL_UnsortedSegmentSumOp
    : TFL_UnsortedSegmentOp<"unsorted_segment_sum", "UnsortedSegmentSumOptions">;
