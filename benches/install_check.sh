#!/usr/bin/env bash
# Checks that the wheel, the sdist and a git URL each install a working demo outside the checkout,
# and that the metadata is fit for PyPI. The git URL installs the last commit.
#
#     benches/install_check.sh [wheel] [sdist] [git]
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
[[ $# -gt 0 ]] || set -- wheel sdist git
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target} # dependencies compile once

"$python" -m venv "$scratch/tools"
"$scratch/tools/bin/pip" install --quiet maturin twine
cd "$checkout"
"$scratch/tools/bin/maturin" sdist --out "$scratch/dist"
"$scratch/tools/bin/maturin" build --release --locked --out "$scratch/dist"
cd "$scratch"
tools/bin/twine check --strict dist/*

for route in "$@"; do
    case $route in
        wheel) source=$(echo dist/*-abi3-*.whl) ;;
        sdist) source=$(echo dist/*.tar.gz) ;;
        git) source=git+file://$checkout ;;
        *) echo "expected wheel, sdist or git, not $route" >&2 && exit 2 ;;
    esac
    "$python" -m venv "$route"
    "$route/bin/pip" install --quiet "$source"
    "$route/bin/metabin-rs" demo -o "$route-out"
    test -s "$route-out/summary.json"
    echo "$route: the demo works"
done
