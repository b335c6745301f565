// The element types that TensorFlow spells in its tf_type dialect.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def TFType_Dialect : Dialect {
  let name = "tf_type";
  let cppNamespace = "::tac::tf";
  let useDefaultTypePrinterParser = 1;
  let useDefaultAttributePrinterParser = 1;
}

class TFType<string name, string keyword> : TypeDef<TFType_Dialect, name> {
  let mnemonic = keyword;
}

class TFType_Container<string name, string keyword> : TFType<name, keyword> {
  let parameters = (ins OptionalArrayRefParameter<"::mlir::TensorType">:$subtypes);
  let assemblyFormat = "(`<` $subtypes^ `>`)?";
}

def TFType_String : TFType<"String", "string">;
def TFType_Resource : TFType_Container<"Resource", "resource">;
def TFType_Variant : TFType_Container<"Variant", "variant">;

// Plain integers, as far as a .tflite file is concerned.
def TFType_Qint8 : TFType<"Qint8", "qint8">;
def TFType_Quint8 : TFType<"Quint8", "quint8">;
def TFType_Qint16 : TFType<"Qint16", "qint16">;
def TFType_Quint16 : TFType<"Quint16", "quint16">;
def TFType_Qint32 : TFType<"Qint32", "qint32">;

def TFType_Shape : AttrDef<TFType_Dialect, "Shape"> {
  let mnemonic = "shape";
  let summary = "A shape hint, such as `<?x4>` or `<*>`. Nothing reads it";
  let parameters = (ins ArrayRefParameter<"int64_t">:$sizes, "bool":$is_ranked);
  let hasCustomAssemblyFormat = 1;
}
