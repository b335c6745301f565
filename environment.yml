# Everything that builds tac-opt, from conda-forge. It needs no root; docs/install.md has the steps.
name: tac-opt
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22
  - cmake>=3.22
  - flatbuffers
  - git
  - gtest
  - libhwy
  - eigen
  - libxml2-devel
  - lld=22
  - mlir=22
  - ninja
  - nlohmann_json
  - pip
  - python=3.11
  - zlib
  - zstd
