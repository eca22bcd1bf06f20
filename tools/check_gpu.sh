#!/bin/sh
# Run the Maxwell suites on an NVIDIA GPU, with every target. `make gpu` installs what this needs.
set -u
cd "$(dirname "$0")/.."

check=../shared/conformance/check
suites="maxwell-hardware maxwell-kernels maxwell-flow maxwell-piglit maxwell-scenes"
# Named, so that a broken driver cannot leave the jobs to one that runs on the CPU.
device=${DEVICE:-nvidia}
export __GL_SHADER_DISK_CACHE=0
status=0

run() {
    target=$1
    shift
    echo "== $target $*"
    $check $suites -j 16 --basic --target "$target" --options="--device '$device' $*" || status=1
}

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader || exit
jobs=$(mktemp -d)
trap 'rm -rf "$jobs"' EXIT
$check maxwell-scenes --unpack "$jobs" || exit
python3 tools/load_times.py --device "$device" "$jobs"/*/*.json || status=1

run glasm
run glasm --storage-pointers
run spirv
run glsl --dialect vulkan
run glsl --dialect opengl
exit $status
