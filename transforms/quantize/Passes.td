// Quantization, and its steps one at a time. docs/reference/quantization.md shows how they fit.

include "dialect/PassBase.td"

defvar SchemeOption = Option<"scheme", "scheme", "std::string", "\"int8\"", "int8, uint8 or int16x8">;

def AttachCalibration : TacPass<"tac-attach-calibration"> {
  let summary = "Record the ranges, shapes and loop trips of a calibration file on the ops";
  let options = [Option<"file", "file", "std::string", "", "What tac-runtime calibrate wrote">];
  let constructor = "::tac::quantize::createAttachCalibration({})";
}

def Quantize : TacPass<"tac-quantize"> {
  let summary = "Quantize every eligible op with one scheme, and widen those that the floor needs";
  let options = [Option<"scheme", "scheme", "std::string", "\"int8\"", "As for --quantize">];
  let constructor = "::tac::quantize::createQuantize({})";
}

def Equalize : TacPass<"tac-equalize"> {
  let summary = "Scale and centre the channels of layers' inputs, where that lowers the noise";
  let description = [{
    Needs the statistics that `--calibration` attaches. Float results stay the same. `tac-quantize`
    does this too.
  }];
  let options = [Option<"scheme", "scheme", "std::string", "\"int8\"", "As for --quantize">];
  let constructor = "::tac::quantize::createEqualize({})";
}

def AbsorbTrainingOps : TacPass<"tac-absorb-training-ops"> {
  let summary = "Lower fake_quant to quantize/dequantize pairs, and fold quantize of constants";
}

def RangesToPairs : TacPass<"tac-ranges-to-pairs"> {
  let summary = "Insert a quantize/dequantize pair after each tensor whose range sets a scale";
  let options = [SchemeOption];
}

def PropagateScales : TacPass<"tac-propagate-scales"> {
  let summary = "Propagate scales between quantize/dequantize pairs, and add the missing pairs";
  let options = [SchemeOption];
}

def FusePairs : TacPass<"tac-fuse-pairs"> {
  let summary = "Fuse quantize/dequantize pairs into ops, and requantize where scales conflict";
  let options = [SchemeOption];
}

def FoldConversions : TacPass<"tac-fold-conversions"> {
  let summary = "Drop each quantize that only undoes another conversion";
}

def Dequantize : TacPass<"tac-dequantize"> {
  let summary = "Change quantized ops back to float";
}

def VerifyScales : TacPass<"tac-verify-scales"> {
  let summary = "Check the constraints on scales that the runtime does not enforce";
}
