#!/usr/bin/env bash
# Installs what is missing, builds gocore and runs its tests with the installed Go.
# Usage: tools/setup/test.sh [PYTEST_OPTION...]    --matrix adds every Go release and target.
set -euo pipefail
# shellcheck source=tools/setup/steps.sh
source "$(dirname "$0")/steps.sh"

install_packages build test
use_go
use_python_packages
build build all

ctest --test-dir build --parallel "$(nproc)" --output-on-failure
python3 -m pytest --quiet --numprocesses "$(nproc)" --dist worksteal "$@"
