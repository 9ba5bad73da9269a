#!/usr/bin/env bash
# The CPU time of therock-config, beside pkgconf and hipconfig.
# shellcheck source=common.bash
. "$(dirname "$0")/common.bash"
need pkgconf hipconfig

echo "therock-config, CPU ms"
measure 5 hipconfig --cpp_config 2>/dev/null
hipconfig=$cpu
for option in --rpaths --libs; do
	measure 500 pkgconf --libs libelf
	pkgconf=$cpu
	measure 500 therock-config $option
	report "$option / pkgconf --libs" "$cpu" "$pkgconf" at-most 1.5
	report "hipconfig / $option" "$hipconfig" "$cpu" at-least 40
done
