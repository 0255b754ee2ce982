#!/usr/bin/env bash
# Uses an installed gocore as a user would. Usage: check.sh PREFIX DUMP, where DUMP holds nilfield's core and prog.
set -euo pipefail
prefix=$1 dump=$2
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
trap 'echo "check.sh: line $LINENO failed: $BASH_COMMAND" >&2' ERR

"$prefix/bin/gocore" analyze "$dump/core" "$dump/prog" --format json -o report.json
[[ $(jq -r .crash.frame.function report.json) == main.shippingZone ]]
python3 -W ignore -m jsonschema --instance report.json "$prefix/share/gocore/report.schema.json"

grep -q '^\.SS gocore analyze' "$prefix/share/man/man1/gocore.1"
bash -n "$prefix/share/bash-completion/completions/gocore"
grep -q '^#compdef gocore' "$prefix/share/zsh/site-functions/_gocore"

PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name gocore.pc)")
export PKG_CONFIG_PATH
libdir=$(pkg-config --variable=libdir gocore)
read -ra flags < <(pkg-config --cflags --libs gocore)
cc -std=c99 -Wall -Wextra -Werror "$prefix/share/doc/gocore/examples/goroutines.c" "${flags[@]}" -o goroutines
LD_LIBRARY_PATH=$libdir ./goroutines "$dump/core" "$dump/prog" >listing.txt
[[ $(grep -c '^goroutine ' listing.txt) == $(jq '.goroutines | length' report.json) ]]
grep -q '^  main.shippingZone .*main.go:' listing.txt

# The library exports what the headers declare, and nothing else.
diff <(nm -D --defined-only "$libdir/libgocore.so" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort) \
    <(grep -h '^GOCORE_API' "$prefix"/include/gocore/*.h | grep -o 'gocore_[a-z_]*(' | tr -d '(' | sort)
