tac_tablegen(generated Base.td Dialect.h.inc -gen-dialect-decls)
tac_tablegen(generated Base.td Dialect.cpp.inc -gen-dialect-defs)
tac_tablegen(generated Interfaces.td Interfaces.h.inc -gen-op-interface-decls)
tac_tablegen(generated Interfaces.td Interfaces.cpp.inc -gen-op-interface-defs)
tac_tablegen(generated Attributes.td Enums.h.inc -gen-enum-decls)
tac_tablegen(generated Attributes.td Enums.cpp.inc -gen-enum-defs)
tac_tablegen(generated Attributes.td Attributes.h.inc -gen-attrdef-decls)
tac_tablegen(generated Attributes.td Attributes.cpp.inc -gen-attrdef-defs)
tac_tablegen(generated Types.td Types.h.inc -gen-typedef-decls)
tac_tablegen(generated Types.td Types.cpp.inc -gen-typedef-defs)
tac_tablegen(generated KernelLimits.td KernelLimits.inc -gen-searchable-tables
             -I${LLVM_INCLUDE_DIR})

tac_tablegen(generated compat/TensorFlowTypes.td compat/Types.h.inc -gen-typedef-decls)
tac_tablegen(generated compat/TensorFlowTypes.td compat/Types.cpp.inc -gen-typedef-defs)
tac_tablegen(generated compat/TensorFlowTypes.td compat/Attributes.h.inc -gen-attrdef-decls)
tac_tablegen(generated compat/TensorFlowTypes.td compat/Attributes.cpp.inc -gen-attrdef-defs)
foreach(pair TensorFlow:tf TensorFlowTypes:tf_type QuantFork:quantfork StableHLO:stablehlo)
  string(REPLACE ":" ";" pair ${pair})
  list(POP_FRONT pair file dialect)
  set(flags -dialect=${dialect})
  tac_tablegen(generated compat/${file}.td compat/${file}Dialect.h.inc -gen-dialect-decls ${flags})
  tac_tablegen(generated compat/${file}.td compat/${file}Dialect.cpp.inc -gen-dialect-defs ${flags})
endforeach()

tac_tablegen(generated decomp/Ops.td decomp/Dialect.h.inc -gen-dialect-decls -dialect=decomp)
tac_tablegen(generated decomp/Ops.td decomp/Dialect.cpp.inc -gen-dialect-defs -dialect=decomp)
foreach(pair Types:typedef Attributes:attrdef Ops:op)
  string(REPLACE ":" ";" pair ${pair})
  list(POP_FRONT pair file kind)
  tac_tablegen(generated decomp/Ops.td decomp/${file}.h.inc -gen-${kind}-decls)
  tac_tablegen(generated decomp/Ops.td decomp/${file}.cpp.inc -gen-${kind}-defs)
endforeach()

set(families ControlFlow Conversion Elementwise Indexing Layers Layout Opaque Recurrent Reduction
             Sources State)
list(TRANSFORM families PREPEND ops/ OUTPUT_VARIABLE op_files)
foreach(file ${op_files} compat/TensorFlow compat/QuantFork compat/StableHLO)
  tac_tablegen(generated ${file}.td ${file}.h.inc -gen-op-decls)
  tac_tablegen(generated ${file}.td ${file}.cpp.inc -gen-op-defs)
endforeach()

# One translation unit per family, so that an edit to its ODS rebuilds only that family.
foreach(family ${families})
  set(source ${TAC_GENERATED_DIR}/dialect/ops/${family}Family.cpp)
  configure_file(ops/Family.cpp.in ${source} @ONLY)
  list(APPEND family_sources ${source})
  string(APPEND family_list "TAC_OP_FAMILY(${family})\n")
endforeach()
file(CONFIGURE OUTPUT ${TAC_GENERATED_DIR}/dialect/ops/Families.def CONTENT "${family_list}")

tac_library(tac_dialect USES_MLIR
  GENERATED ${family_sources} ${generated}
  LINKS tac_support MLIRArithDialect MLIRFuncDialect MLIRInferTypeOpInterface MLIRIR
        MLIRFuncInlinerExtension MLIRQuantDialect MLIRSCFDialect)
