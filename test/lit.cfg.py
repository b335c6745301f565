import os

import lit.formats

config.name = "tac-opt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "fuzz", "saved"]
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = os.pathsep.join([*config.tools, config.environment["PATH"]])
config.substitutions.append(("%inputs", os.path.join(config.test_source_root, "Inputs")))
