# shellcheck shell=bash
# Steps shared by demo.sh, test.sh and .ci/run. Each does nothing when its work is already done.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

OLDEST_GO_FOR_TESTS=25
GO_TO_FETCH=1.26

apt_install() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here, so these are taken to be installed: $*" >&2
        return
    fi
    local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    for package; do
        [[ $(dpkg-query -Wf '${Status}\n' "$package" 2>/dev/null) == *'ok installed'* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    echo "Installing ${missing[*]}"
    # One broken third-party source fails the update, though the lists that matter are fresh.
    "${as_root[@]}" apt-get -qq update || true
    "${as_root[@]}" apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends "${missing[@]}" >/dev/null
}

# install_packages GROUP...: those groups of packages.txt.
install_packages() {
    local packages
    mapfile -t packages < <(awk -v groups=" $* " \
        '/^[^#]/ && index(groups, " " (NF == 1 ? "build" : $2) " ") { print $1 }' tools/setup/packages.txt)
    apt_install "${packages[@]}"
}

# Puts a recent Go on PATH. Distributions ship old ones, which can fetch a newer one.
use_go() {
    command -v go >/dev/null || apt_install golang-go ca-certificates
    command -v python3 >/dev/null || apt_install python3
    if (($(go version | sed -E 's/.* go1\.([0-9]+).*/\1/') < OLDEST_GO_FOR_TESTS)); then
        PATH=$(python3 -m testcores goroot $GO_TO_FETCH)/bin:$PATH
        unset GOROOT
    fi
}

use_python_packages() {
    if ! cmp -s tools/setup/requirements.txt .venv/requirements.txt; then
        python3 -m venv .venv
        .venv/bin/pip install --quiet --disable-pip-version-check -r tools/setup/requirements.txt
        cp tools/setup/requirements.txt .venv/
    fi
    PATH=$PWD/.venv/bin:$PATH
}

# build FOLDER TARGET [CMAKE_OPTION...]
build() {
    local generator=(-G Ninja)
    [[ -e $1/CMakeCache.txt ]] && generator=()
    cmake -S . -B "$1" "${generator[@]}" --log-level=WARNING "${@:3}" >/dev/null
    cmake --build "$1" --parallel "$(nproc)" --target "$2"
}
