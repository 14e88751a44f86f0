#!/bin/sh
# Usage: [MORE=TEXT] compare_inputs.sh RECORD FILE...
#
# Print one digest of the files and the text. Exit with 3 if RECORD holds another, and 1 if a file
# is missing.
set -eu
record=$1
shift
digests=$(sha256sum -- "$@")
digest=$(printf '%s\n' "$digests${MORE-}" | sha256sum | cut -d ' ' -f 1)
echo "$digest"
grep -qsx "$digest" "$record" || exit 3
