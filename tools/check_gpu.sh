#!/bin/sh
# Run the suites and the benchmarks that need an NVIDIA GPU. `make gpu` installs what this needs.
set -u
cd "$(dirname "$0")/.."

conformance=../shared/conformance
# Named, so that a broken driver cannot leave the jobs to one that runs on the CPU.
device=${DEVICE:-nvidia}
export __GL_SHADER_DISK_CACHE=0
status=0

run() {
    target=$1
    shift
    echo "== $target $*"
    $conformance/check $suites -j 16 --target "$target" --options="--device '$device' $*" || status=1
}

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader || exit
jobs=$(mktemp -d)
trap 'rm -rf "$jobs"' EXIT
$conformance/check maxwell-scenes --unpack "$jobs" || exit
python3 benchmarks/load_times.py --device "$device" "$jobs"/*/*.json || status=1
python3 benchmarks/native_speed.py --device "$device" $conformance/perf || status=1

suites="maxwell-hardware maxwell-kernels maxwell-flow maxwell-piglit maxwell-scenes"
run glasm
run glasm --storage-pointers
run spirv
run glsl --dialect vulkan
suites="$suites --basic"
run glsl --dialect opengl

suites="gcn-instructions gcn-kernels gcn-scenes gcn-stages"
run glasm
run spirv

# Where the driver miscompiles a loop, only a limit keeps it from hanging the GPU.
suites=gcn-flow
run glasm --loop-limit 50000
run spirv --loop-limit 50000
exit $status
