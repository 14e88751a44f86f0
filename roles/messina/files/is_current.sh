#!/bin/sh
# Usage: is_current.sh COMPARE_INPUTS PACKAGE_ID UNITS INSTALLED FILE...
#
# Exit with 3 unless that package is installed, and each unit runs on the present files.
set -eu
compare_inputs=$1 package_id=$2 units=$3
shift 3
grep -qsx "$package_id" "$1" || exit 3
for unit in $units; do
    sh -c "$compare_inputs" compare_inputs "/var/lib/messina-started/$unit" \
        "/etc/systemd/system/$unit.service" "$@" >/dev/null 2>&1 || exit 3
    systemctl is-active --quiet "$unit" && [ -f "$CONFIG" ] || exit 3
done
# The vendor's connector has a timer that names its tables.
[ ! -e /etc/systemd/system/timers.target.wants/messina-repair-sources.timer ] || exit 3
