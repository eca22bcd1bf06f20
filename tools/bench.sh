#!/bin/sh
# The figures of docs/performance.md that need no GPU. `make bench` runs this on the compiled build.
set -u
cd "$(dirname "$0")/.."
status=0

run() {
    echo "== $*"
    python "$@" || status=1
}

run ../shared/conformance/speed --min 1 --smaller
run ../shared/conformance/speed --min 1 --target glsl
run ../shared/conformance/speed --min 1 --target glasm
for benchmark in scaling spills startup parallel round_trip; do
    run benchmarks/$benchmark.py
done
exit $status
