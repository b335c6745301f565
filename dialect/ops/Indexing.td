// Ops that read or write chosen elements.

include "dialect/Operator.td"

class TFL_SelectionOp<string mnemonic, string table, dag operands, dag attributes = (ins),
                      list<Trait> traits = []>
    : TFL_Op<mnemonic, table, operands, attributes, traits # [TFL_ReadsSelection]>;

def TFL_SliceOp : TFL_SelectionOp<"slice", "SliceOptions",
    (ins TFL_Data:$input, TFL_Index:$begin, TFL_Index:$size), (ins),
    [TFL_SizedByValues, TFL_SizedLateWhenDynamic]>;
def TFL_StridedSliceOp : TFL_SelectionOp<"strided_slice", "StridedSliceOptions",
    (ins TFL_Data:$input, TFL_Index:$begin, TFL_Index:$end, TFL_Index:$strides),
    (ins I32Attr:$begin_mask, I32Attr:$end_mask, I32Attr:$ellipsis_mask, I32Attr:$new_axis_mask,
         I32Attr:$shrink_axis_mask, TFL_OptionalBool:$offset), [TFL_SizedByValues]>;
def TFL_GatherOp : TFL_SelectionOp<"gather", "GatherOptions",
    (ins TFL_Data:$params, TFL_Index:$indices), (ins I32Attr:$axis, TFL_OptionalI32:$batch_dims)>;
def TFL_GatherNdOp : TFL_SelectionOp<"gather_nd", "GatherNdOptions",
    (ins TFL_Data:$params, TFL_Index:$indices)>;

def TFL_EmbeddingLookupOp : TFL_SelectionOp<"embedding_lookup", "",
    (ins TFL_Index:$ids, TFL_Weights:$table)>;
def TFL_EmbeddingLookupSparseOp : TFL_SelectionOp<"embedding_lookup_sparse",
    "EmbeddingLookupSparseOptions",
    (ins TFL_Index:$ids, TFL_Index:$indices, TFL_Index:$dense_shape, TFL_Data:$weights,
         TFL_Weights:$table),
    (ins TFL_StringEnum<["SUM", "MEAN", "SQRTN"]>:$combiner)>;
def TFL_HashtableLookupOp : TFL_SelectionOp<"hashtable_lookup", "",
    (ins TFL_Index:$lookup, TFL_Index:$keys, TFL_Data:$values)> {
  let results = (outs TFL_Data:$output, TFL_Index:$hits);
}
def TFL_ConcatEmbeddingsOp : TFL_Op<"concat_embeddings", "ConcatEmbeddingsOptions",
    (ins TFL_AnyList:$inputs),
    (ins I32Attr:$num_channels, OptionalAttr<I64ArrayAttr>:$num_columns_per_channel,
         OptionalAttr<I64ArrayAttr>:$embedding_dim_per_channel)>;
def TFL_LshProjectionOp : TFL_Op<"lsh_projection", "LSHProjectionOptions",
    (ins TFL_Weights:$hash, TFL_Data:$input, TFL_Trailing<"Weights">:$weights),
    (ins TFL_StringEnum<["UNKNOWN", "SPARSE", "DENSE"]>:$type)>;
def TFL_SkipGramOp : TFL_UnaryOp<"skip_gram", "SkipGramOptions",
    (ins I32Attr:$ngram_size, I32Attr:$max_skip_size, BoolAttr:$include_all_ngrams)>;

def TFL_DynamicUpdateSliceOp : TFL_Op<"dynamic_update_slice", "DynamicUpdateSliceOptions",
    (ins TFL_Data:$input, TFL_Data:$update, TFL_Index:$start_indices)>;
def TFL_OneHotOp : TFL_Op<"one_hot", "OneHotOptions",
    (ins TFL_Index:$indices, TFL_Index:$depth, TFL_Data:$on_value, TFL_Data:$off_value),
    (ins I32Attr:$axis)>;
def TFL_ScatterNdOp : TFL_Op<"scatter_nd", "ScatterNdOptions",
    (ins TFL_Index:$indices, TFL_Data:$updates, TFL_Index:$shape), (ins), [TFL_SizedByValues]>;
def TFL_SparseToDenseOp : TFL_Op<"sparse_to_dense", "SparseToDenseOptions",
    (ins TFL_Index:$indices, TFL_Index:$output_shape, TFL_Data:$values, TFL_Data:$default_value),
    (ins TFL_OptionalBool:$validate_indices)>;

def TFL_WhereOp : TFL_UnaryOp<"where", "WhereOptions", (ins), [TFL_SizedByValues]> {
  let results = (outs TFL_Index:$indices);
}
def TFL_UniqueOp : TFL_UnaryOp<"unique", "UniqueOptions", (ins TFL_OptionalType:$idx_out_type),
    [TFL_SizedByValues]> {
  let results = (outs TFL_Data:$output, TFL_Index:$indices);
  let impliedOption = "idx_out_type";
}
def TFL_TopKV2Op : TFL_Op<"topk_v2", "TopKV2Options", (ins TFL_Data:$input, TFL_Index:$k),
    (ins), [TFL_SizedByValues, TFL_SizedLateWhenDynamic]> {
  let results = (outs TFL_Data:$values, TFL_Index:$indices);
}

defvar TFL_SuppressionOperands = (ins TFL_Data:$boxes, TFL_Data:$scores,
    TFL_Index:$max_output_size, TFL_Data:$iou_threshold, TFL_Data:$score_threshold);

def TFL_NonMaxSuppressionV4Op
    : TFL_Op<"non_max_suppression_v4", "NonMaxSuppressionV4Options", TFL_SuppressionOperands> {
  let results = (outs TFL_Index:$selected_indices, TFL_Index:$valid_outputs);
}
def TFL_NonMaxSuppressionV5Op : TFL_Op<"non_max_suppression_v5", "NonMaxSuppressionV5Options",
    !con(TFL_SuppressionOperands, (ins TFL_Data:$soft_nms_sigma))> {
  let results =
      (outs TFL_Index:$selected_indices, TFL_Data:$selected_scores, TFL_Index:$valid_outputs);
}
