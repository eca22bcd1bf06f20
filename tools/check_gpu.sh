#!/bin/sh
# Run the suites, tests and benchmarks that need an NVIDIA GPU. `make gpu` installs what this needs.
set -u
cd "$(dirname "$0")/.."

conformance=../shared/conformance
# Named, so that a broken driver cannot leave the jobs to one that runs on the CPU.
device=${DEVICE:-nvidia}
processes=$(getconf _NPROCESSORS_ONLN)
export __GL_SHADER_DISK_CACHE=0
status=0

# run SUITES TARGET [OPTION...]
run() {
    suites=$1 target=$2
    shift 2
    echo "== $target $*"
    $conformance/check $suites -j "$processes" --target "$target" --options="--device '$device' $*" && return
    status=1
    return 1
}

# A loop that the driver miscompiles may hang the GPU, so the tangled ones first pass with a limit.
run_with_care() {
    run "$@" --loop-limit 50000 && run "$@"
}

nvidia-smi --query-gpu=name,driver_version --format=csv,noheader || exit

gcn="gcn-instructions gcn-kernels gcn-scenes gcn-stages"
maxwell="maxwell-hardware maxwell-kernels maxwell-flow maxwell-piglit maxwell-scenes"
for target in glasm spirv glsl; do
    run_with_care gcn-flow $target
done
run "gcn-kernels gcn-flow gcn-scenes --basic" glasm --float-mode fast
pytest -q -n "$processes" --nvidia "$device" tests/features tests/graphics \
    tests/gcn/test_gds.py tests/gcn/test_geometry.py tests/gcn/test_pictures.py tests/gcn/test_tessellation.py ||
    status=1
for target in glasm spirv glsl; do
    run "$gcn $maxwell" $target
done
# OpenGL promises GLSL no reconvergence, so a loop that waits for other lanes may never end.
run "$maxwell --basic" glsl --dialect opengl

jobs=$(mktemp -d)
trap 'rm -rf "$jobs"' EXIT
$conformance/check maxwell-scenes --unpack "$jobs" || exit
python3 benchmarks/load_times.py --device "$device" "$jobs"/*/*.json || status=1
python3 benchmarks/native_speed.py --device "$device" $conformance/perf || status=1

run "$gcn gcn-flow $maxwell" glasm --storage-pointers --loop-limit 1000000
exit $status
