// Resource variables, hash tables and random numbers.

include "dialect/Operator.td"

let results = (outs TFL_State:$handle) in {
  def TFL_VarHandleOp : TFL_EffectfulOp<"var_handle", "VarHandleOptions", (ins),
      (ins OptionalAttr<StrAttr>:$container, OptionalAttr<StrAttr>:$shared_name),
      [TFL_HandleInterface, TFL_CreatesState]> {
    let ownDeclarations = [{
      std::string getResourceKey() {
        std::string container = getContainer().value_or("").str();
        return "variable " + std::to_string(container.size()) + " " + container +
               getSharedName().value_or("").str();
      }
    }];
  }

  def TFL_HashtableOp : TFL_EffectfulOp<"hashtable", "HashtableOptions", (ins),
      (ins I32Attr:$table_id, TypeAttr:$key_dtype, TypeAttr:$value_dtype),
      [TFL_HandleInterface, TFL_CreatesState]> {
    let ownDeclarations = [{
      std::string getResourceKey() { return "table " + std::to_string(getTableId()); }
    }];
  }
}

def TFL_ReadVariableOp : TFL_EffectfulOp<"read_variable", "ReadVariableOptions",
    (ins TFL_State:$handle), (ins), [TFL_ReadsState]>;
def TFL_HashtableFindOp : TFL_EffectfulOp<"hashtable_find", "HashtableFindOptions",
    (ins TFL_State:$handle, TFL_Data:$keys, TFL_Data:$default_value), (ins), [TFL_ReadsState]>;
def TFL_HashtableSizeOp : TFL_EffectfulOp<"hashtable_size", "HashtableSizeOptions",
    (ins TFL_State:$handle), (ins), [TFL_ReadsState]>;

let results = (outs) in {
  def TFL_AssignVariableOp : TFL_EffectfulOp<"assign_variable", "AssignVariableOptions",
      (ins TFL_State:$handle, TFL_Data:$value), (ins), [TFL_UpdatesState]>;
  def TFL_HashtableImportOp : TFL_EffectfulOp<"hashtable_import", "HashtableImportOptions",
      (ins TFL_State:$handle, TFL_Data:$keys, TFL_Data:$values), (ins), [TFL_UpdatesState]>;
}

class TFL_RandomOp<string mnemonic, dag operands = (ins TFL_Index:$shape)>
    : TFL_EffectfulOp<mnemonic, "RandomOptions", operands,
                      (ins OptionalAttr<I64Attr>:$seed, OptionalAttr<I64Attr>:$seed2),
                      [TFL_UpdatesState]>;

def TFL_RandomStandardNormalOp : TFL_RandomOp<"random_standard_normal">;
def TFL_RandomUniformOp : TFL_RandomOp<"random_uniform">;
def TFL_MultinomialOp : TFL_RandomOp<"multinomial", (ins TFL_Data:$logits, TFL_Index:$num_samples)>;
