#!/bin/sh
# Install those of the named Debian packages that are missing.
set -eu

if ! command -v apt-get >/dev/null; then
    [ $# -eq 0 ] || echo "No apt-get here; assuming that the equivalents of these are installed: $*" >&2
    exit 0
fi

missing=
for package; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo
echo "Installing$missing"
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
