// Ops that stand for tensors which no operator computes. They are not operators of the file.

include "dialect/Operator.td"

class TFL_SourceOp<string mnemonic, list<Trait> traits = [TFL_Stateless]>
    : Op<TFL_Dialect, mnemonic, traits # [TFL_Source]> {
  let results = (outs TFL_Data:$output);
}

def TFL_ConstOp : TFL_SourceOp<"pseudo_const"> {
  let summary = "A constant";
  let description = [{
    A `dense_resource` value holds the bytes as the file stores them: packed below 8 bits, a table
    for strings, and perhaps longer than the shape needs.
  }];
  let arguments = (ins ElementsAttr:$value);
  let hasVerifier = 1;
}

def TFL_QConstOp : TFL_SourceOp<"pseudo_qconst"> {
  let summary = "A quantized constant, whose value holds the stored integers";
  let arguments = (ins TypeAttr:$qtype, ElementsAttr:$value);
  let hasVerifier = 1;
}

defvar TFL_SparseArguments = (ins OptionalAttr<ElementsAttr>:$value, TFL_SparsityAttr:$s_param,
                                  ElementsAttr:$compressed_data);

def TFL_SparseConstOp : TFL_SourceOp<"pseudo_sparse_const"> {
  let summary = "A sparse constant. `value` is never read";
  let arguments = TFL_SparseArguments;
}

def TFL_SparseQConstOp : TFL_SourceOp<"pseudo_sparse_qconst"> {
  let summary = "A sparse, quantized constant";
  let arguments = !con((ins TypeAttr:$qtype), TFL_SparseArguments);
}

def TFL_ExternalConstOp : TFL_SourceOp<"external_const"> {
  let summary = "A constant whose bytes are in another file";
  let arguments = (ins TFL_ExternalBufferAttr:$external_buffer);
}

def TFL_EmptyOp : TFL_SourceOp<"pseudo_empty"> {
  let summary = "A tensor with no data and no producer: one of no elements, scratch, or unused";
}

def TFL_VariableOp : TFL_SourceOp<"pseudo_variable", [TFL_CreatesState]> {
  let summary = "A tensor that its users update in place, and that lasts between calls";
}

def TFL_NoValueOp : TFL_SourceOp<"no_value"> {
  let summary = "An absent operand";
  let arguments = (ins UnitAttr:$value);
  let results = (outs NoneType:$output);
}
