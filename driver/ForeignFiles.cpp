#include "driver/ForeignFiles.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using llvm::StringRef;

namespace tac {

static constexpr StringRef kSavedModel =
    "this is a TensorFlow SavedModel, not a .tflite model; convert its folder with "
    "tf.lite.TFLiteConverter.from_saved_model";
static constexpr StringRef kKeras =
    "this is a Keras model, not a .tflite model; load it, and convert it with "
    "tf.lite.TFLiteConverter.from_keras_model";
static constexpr StringRef kOnnx =
    "this is an ONNX model, not a .tflite model; convert it with onnx2tf, or export the original "
    "model to .tflite";

/// A zip archive lists its members' names at its end.
static StringRef adviseOnZip(StringRef bytes, StringRef extension) {
  StringRef names = bytes.take_back(size_t{1} << 20);
  if (extension == ".task" || names.contains(".tflite") || names.contains("TF_LITE_"))
    return "this is a zip of models, such as a MediaPipe .task bundle; unzip it, and pass each "
           ".tflite model inside";
  if (extension == ".keras" || names.contains("model.weights."))
    return kKeras;
  if (names.contains("data.pkl"))
    return "this is a PyTorch checkpoint, not a .tflite model; load the model, and convert it with "
           "litert-torch";
  if (names.contains(".npy"))
    return "these are samples, not a model; they go to tac-runtime calibrate MODEL DATA";
  return "this is a zip archive; unzip it, and pass the .tflite model inside";
}

/// A protobuf has no magic number. Both formats start with a version field, which is 1 for a
/// SavedModel and at least 3 for ONNX, followed by a higher-numbered field.
static StringRef adviseOnProtobuf(StringRef bytes) {
  constexpr char kFirstField = 0x08;
  constexpr char kNewestOnnx = 32;
  if (bytes.size() < 3 || bytes[0] != kFirstField ||
      !StringRef("\x12\x1a\x22\x28\x32\x3a").contains(bytes[2]))
    return "";
  if (bytes[1] == 1)
    return kSavedModel;
  return bytes[1] >= 3 && bytes[1] <= kNewestOnnx ? kOnnx : "";
}

StringRef adviseOnFile(StringRef bytes, StringRef path) {
  std::string extension = llvm::sys::path::extension(path).lower();
  if (bytes.starts_with("version https://git-lfs"))
    return "this is a Git LFS pointer, not the model itself; run git lfs pull in its repository";
  if (bytes.starts_with("\x89HDF"))
    return kKeras;
  // MediaPipe pads the start, to align the members.
  if (bytes.take_front(16).ltrim('\0').starts_with("PK\3\4"))
    return adviseOnZip(bytes, extension);
  if (bytes.starts_with("LITERTLM"))
    return "this is a LiteRT-LM bundle; take the .tflite models out of it, and pass each";
  if (bytes.starts_with("\x1f\x8b"))
    return "this is compressed with gzip; unpack it, and pass the .tflite model inside";
  if (StringRef start = bytes.take_front(256).ltrim();
      start.starts_with_insensitive("<!doctype html") || start.starts_with_insensitive("<html"))
    return "this is a web page, not a model; download the raw file instead";
  if (llvm::sys::path::filename(path).starts_with("saved_model.pb"))
    return kSavedModel;
  return extension == ".onnx" ? kOnnx : adviseOnProtobuf(bytes);
}

StringRef adviseOnFolder(StringRef path) {
  auto holds = [&](StringRef name) { return llvm::sys::fs::exists(path + "/" + name); };
  if (holds("saved_model.pb") || holds("saved_model.pbtxt"))
    return kSavedModel;
  return holds("model.weights.h5") ? kKeras : "";
}

} // namespace tac
