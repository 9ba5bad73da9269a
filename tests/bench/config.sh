#!/usr/bin/env bash
# The CPU time of therock-config, beside pkgconf and hipconfig.
# shellcheck source=common.bash
. "$(dirname "$0")/common.bash"
need pkgconf hipconfig

peer() { measure 30 pkgconf --libs libelf; }
perl_peer() { measure 1 hipconfig --cpp_config; }
rpaths() { measure 30 therock-config --rpaths; }
libs() { measure 30 therock-config --libs; }

echo "therock-config, CPU ms"
turns 31 peer rpaths libs perl_peer
for option in rpaths libs; do
	report "--$option / pkgconf --libs" "$(of $option cpu)" "$(of peer cpu)" at-most 1.5
	report "hipconfig / --$option" "$(of perl_peer cpu)" "$(of $option cpu)" at-least 40
done
