#!/usr/bin/env bash
# Installs the four peers in .peers/, apart from the product. Needs cmake and a C++ compiler, for llama.cpp.
set -euo pipefail
mkdir -p "$(dirname "$0")/../.peers"
cd "$(dirname "$0")/../.peers"

python3 -m venv engines
engines/bin/pip install torch==2.13.0 transformers ctranslate2 onnxruntime-genai onnx onnx-ir openvino-genai sentencepiece

# llama.cpp is built for this very CPU. Its source archive also holds the script that writes GGUF files.
engines/bin/pip download --no-deps --no-binary llama-cpp-python --dest source llama-cpp-python
tar -xf source/llama_cpp_python-*.tar.gz --strip-components 1 -C source
CMAKE_ARGS="-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF" engines/bin/pip install ./source

# OpenVINO's exporter needs an older transformers than the others do.
python3 -m venv exporter
exporter/bin/pip install torch==2.13.0 optimum-intel nncf openvino
exporter/bin/pip uninstall --yes torchvision
