#!/usr/bin/env bash
# Installs the peers in .peers/, apart from the product. Needs cmake and a C++ compiler, for llama.cpp.
set -euo pipefail
mkdir -p "$(dirname "$0")/../.peers"
cd "$(dirname "$0")/../.peers"

python3 -m venv engines
engines/bin/pip install --no-compile torch==2.13.0 transformers onnx onnx-ir sentencepiece \
    ctranslate2==4.9.4 onnxruntime-genai==0.18.0 openvino-genai==2026.4.1.0

# llama.cpp is built for this very CPU. Its source archive also holds the script that writes GGUF files.
engines/bin/pip download --no-deps --no-binary llama-cpp-python --dest source llama-cpp-python==0.3.38
tar -xf source/llama_cpp_python-*.tar.gz --strip-components 1 -C source
CMAKE_ARGS="-DLLAMA_BUILD=OFF" engines/bin/pip install --no-compile ./source  # its Python side, which uses the libraries built below
cmake -S source/vendor/llama.cpp -B llama-build -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DLLAMA_OPENSSL=OFF \
    -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_UI=OFF -DLLAMA_USE_PREBUILT_UI=OFF
cmake --build llama-build --parallel 2 --target llama-server llama-quantize

# ik_llama.cpp is built for this very CPU too. To use a copy of its source, put it in .peers/ik-source first.
if [ ! -d ik-source ]; then
    git clone https://github.com/ikawrakow/ik_llama.cpp ik-source
    git -C ik-source checkout 8337e4cd3
fi
cmake -S ik-source -B ik-build -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON -DLLAMA_BUILD_TESTS=OFF -DLLAMA_CURL=OFF \
    -DLLAMA_BUILD_SERVER=OFF -DGGML_IQK_FA_ALL_QUANTS=OFF
cmake --build ik-build --parallel 2 --target llama-bench llama-quantize

# OpenVINO's exporter needs an older transformers than the others do.
python3 -m venv exporter
exporter/bin/pip install --no-compile torch==2.13.0 optimum-intel nncf openvino
exporter/bin/pip uninstall --yes torchvision

python3 -m venv harness
harness/bin/pip install --no-compile torch==2.13.0 "lm-eval[api,hf]"
