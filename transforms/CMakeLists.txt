tac_tablegen(generated Passes.td Passes.h.inc -gen-pass-decls -name Tac)

tac_tablegen(generated compat/Passes.td compat/Passes.h.inc -gen-pass-decls -name Compat)

tac_tablegen(generated quantize/Passes.td quantize/Passes.h.inc -gen-pass-decls -name Quantize)

tac_library(tac_transforms USES_MLIR
  SOURCES Annotate.cpp ApplyRewrites.cpp Calls.cpp CompilePartitions.cpp FoldConstants.cpp
          InlineCalls.cpp Normalize.cpp Outline.cpp Outliner.cpp Passes.cpp Place.cpp
          RegionsToFunctions.cpp RemoveDeadArguments.cpp
          compat/Alternatives.cpp compat/Costs.cpp compat/Filter.cpp
          compat/FoldConstantsToSubgraph.cpp compat/Passes.cpp compat/PickSubgraphs.cpp
          compat/RaiseTargetSubgraphs.cpp compat/TargetAnnotation.cpp
          composites/Hazards.cpp composites/Mending.cpp composites/WrapComposites.cpp
          decompose/Apply.cpp decompose/Arguments.cpp decompose/Catalog.cpp decompose/Emitter.cpp
          decompose/Expander.cpp decompose/Integers.cpp decompose/Library.cpp
          placement/Counterfactual.cpp placement/Limits.cpp
          placement/Exclusions.cpp placement/Judge.cpp placement/Offers.cpp placement/Problem.cpp
          placement/Rewrites.cpp placement/Settings.cpp placement/State.cpp placement/Stops.cpp
          placement/Trial.cpp placement/Weights.cpp placement/Wires.cpp
          quantize/Calibration.cpp quantize/ChoosePrecision.cpp quantize/CompressWeights.cpp
          quantize/Conversions.cpp quantize/Eligibility.cpp quantize/Form.cpp quantize/Fuse.cpp
          quantize/Hazards.cpp quantize/LoopControl.cpp quantize/NumericChecks.cpp
          quantize/Passes.cpp quantize/PrecisionProblem.cpp quantize/Quantize.cpp
          quantize/Scales.cpp
          rewrites/Arithmetic.cpp rewrites/Collapse.cpp rewrites/Layers.cpp rewrites/Layout.cpp
          rewrites/Means.cpp rewrites/Restatement.cpp rewrites/Rewrite.cpp rewrites/Shape.cpp
          rewrites/Slices.cpp rewrites/ToFloat.cpp
          ${generated}
  LINKS tac_cost_models tac_quantization tac_solver MLIRParser MLIRPass MLIRTransformUtils
        ${FLATBUFFERS_LIBRARY})
