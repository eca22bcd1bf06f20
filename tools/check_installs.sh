#!/bin/sh
# Installs the package with no C compiler, outside the checkout, from the wheel, the sdist and the last commit.
# Each must have all of the package's files, and write what the reference command writes.
#
# Usage: check_installs.sh REFERENCE_COMMAND DIST_FOLDER PYTHON...
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
reference=$(realpath "$1")
dist=$(realpath "$2")
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$root/examples" "$scratch"
cd "$scratch"
unset PYTHONPATH

translate() {
    for target in spirv glsl glasm ir; do
        "$1" compile examples/*.json -t $target -o "$2/$target" >/dev/null
    done
    "$1" explore examples/control_flow.cubin -o "$2/page.html" >/dev/null
}

translate "$reference" expected
for python; do
    for source in "$dist"/*-any.whl "$dist"/*.tar.gz "git+file://$root"; do
        "$python" -m venv --clear venv
        CC=false venv/bin/pip install --quiet --disable-pip-version-check "$source"
        diff -r -x __pycache__ "$root/src/shaderlift" venv/lib/python3*/site-packages/shaderlift
        translate venv/bin/shaderlift found
        diff -rq expected found
        rm -r found
        echo "the same: $(venv/bin/python --version), ${source##*/}"
    done
done
