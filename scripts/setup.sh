#!/usr/bin/env bash
# What the Makefile needs on a fresh machine. Usage: setup.sh venv|compiler|jdk|jq|postgres ...
set -euo pipefail
cd "$(dirname "$0")/.."

apt_install() {
    if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
        echo "This machine lacks $*. Install that, or run make as root on Debian or Ubuntu." >&2
        exit 2
    fi
    echo "Installing with apt: $*"
    timeout 300 apt-get update -qq || true # One broken source need not hold the package.
    DEBIAN_FRONTEND=noninteractive timeout 900 apt-get install -qq --no-install-recommends "$@" >/dev/null
}

find_python() {
    # A distribution's build first: those of pyenv are not optimised, and run Ansible far slower.
    for python in /usr/bin/python3 python3 python3.13 python3.12 python3.11; do
        if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
}

venv() {
    if ! .venv/bin/python -c '' 2>/dev/null; then
        [ -n "$(find_python)" ] || apt_install python3-venv ca-certificates
        [ -n "$(find_python)" ] || apt_install python3.11-venv # Ubuntu 22.04's own is too old for Ansible.
        "$(find_python)" -m venv --clear .venv
    fi
    echo "Installing Messina and its locked dependencies into .venv"
    if [ ! -x .venv/bin/uv ]; then
        sed -n '/^uv==/,/[^\\]$/p' requirements.lock >.venv/uv.lock.txt
        .venv/bin/python -m pip install --quiet --disable-pip-version-check --requirement .venv/uv.lock.txt
    fi
    # uv reads none of pip's settings, so hand it the mirror and the certificates that pip uses.
    index=${PIP_INDEX_URL:-$(.venv/bin/python -m pip config get global.index-url 2>/dev/null || true)}
    [ -z "$index" ] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}
    export UV_SYSTEM_CERTS=true VIRTUAL_ENV=$PWD/.venv
    .venv/bin/uv pip sync --quiet --require-hashes requirements.lock
    .venv/bin/uv pip install --quiet --no-deps --no-build-isolation --editable .
}

compiler() {
    type -P cc >/dev/null || apt_install gcc libc6-dev libxxhash0
}

jdk() {
    javac --release 17 --version >/dev/null 2>&1 && return
    if apt-cache show openjdk-17-jdk-headless >/dev/null 2>&1; then
        apt_install openjdk-17-jdk-headless
    else
        apt_install default-jdk-headless
    fi
}

jq() {
    type -P jq >/dev/null || apt_install jq
}

postgres() {
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || type -P initdb >/dev/null && return
    # The tests start their own server. The package would also make one, and leave it running.
    local setting=/etc/postgresql-common/createcluster.d/no-cluster-for-tests.conf
    apt_install postgresql-common
    install -D --mode=644 /dev/stdin $setting <<<'create_main_cluster = false'
    (trap "rm $setting" EXIT && apt_install postgresql)
}

for step; do "$step"; done
