#!/usr/bin/env bash
# Installs what is missing, builds gocore, crashes a sample program and analyzes its core.
# Usage: tools/setup/demo.sh [PROGRAM]    PROGRAM is a folder in testcores/programs.
set -euo pipefail
# shellcheck source=tools/setup/steps.sh
source "$(dirname "$0")/steps.sh"

install_packages build
# Where the kernel sends cores out of reach, gdb makes one.
if grep -q '^[|/]' /proc/sys/kernel/core_pattern; then apt_install gdb; fi
use_go
build build gocore
# The rest of what `cmake --install` copies.
cmake --build build --target libgocore gocore_manuals

sample=$(python3 -m testcores make "${1:-nilfield}")
printf '\n$ build/gocore analyze %s/core %s/prog\n\n' "$sample" "$sample"
build/gocore analyze "$sample/core" "$sample/prog"
