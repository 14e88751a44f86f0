#!/usr/bin/env bash
# Run a command with a lab name that starts empty and is removed afterwards.
# Usage: in_new_lab.sh NAME COMMAND...
set -euo pipefail
export MESSINA_LAB=$1
unset MESSINA_LAB_CONVERGED
shift
messina-lab down
trap 'messina-lab down' EXIT
"$@"
