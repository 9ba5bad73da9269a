#!/usr/bin/env bats
# The headers, the exported symbols, the manual and the layers of the source agree.

load ../support/common

declared() {
	echo '#include <therock.h>' | cc -E -P -I"$TEST_SOURCE/include" -xc - | tr '\n' ' ' | tr ';' '\n' |
		grep 'visibility("default")' | grep -o 'therock_[a-z0-9_]*(' | tr -d '(' | sort
}

commands() {
	therock --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

option_names() {
	grep -oE '(^|[ ,"])--?[A-Za-z][-A-Za-z]*' | tr -d ' ,"' | sort -u
}

# help_options TITLE COMMAND...: the options under that title of its --help.
help_options() {
	"${@:2}" --help | sed -n "/^$1:/,/^\$/p" | grep '^  -' | cut -c3- | sed 's/  .*//' | option_names
}

# man_options SECTION PAGE: the options that head the section's paragraphs.
man_options() {
	sed -n "/^\\.SH $1\$/,/^\\.SH/p" "$TEST_SOURCE/docs/man/$2.1" |
		sed -n '/^\.T[PQ]/{n;s/\\-/-/g;s/\\f./ /g;p}' | option_names
}

@test "the headers, the version script and the library's exports agree" {
	[[ -e $TEST_LIBDIR/libtherock.so ]] || skip "the shared library was not built"
	same "$(grep -o 'therock_[^;]*' "$TEST_SOURCE/lib/libtherock.map" | sort)" "$(declared)"
	same "$(nm -D --defined-only "$TEST_LIBDIR/libtherock.so" | awk '$2 != "A" { print $3 }' | sed 's/@@.*//' | sort)" "$(declared)"
	same "$(grep -o '^ therock_[^@]*' "$TEST_SOURCE/debian/libtherock0.symbols" | tr -d ' ' | sort)" "$(declared)"
}

@test "the manual, the version script and Debian's symbols give each function the same release" {
	for header in "$TEST_SOURCE"/include/libtherock/*.h; do
		awk -v list=1 -f "$TEST_SOURCE/build-aux/man3.awk" "$header"
	done | sort >releases
	grep -qx 'therock_version 0.1.0' releases
	same "$(awk -F'[ \t;]+' '/^LIBTHEROCK_/ { node = substr($1, 12) } $2 ~ /^therock_/ { print $2, node ".0" }' \
		"$TEST_SOURCE/lib/libtherock.map" | sort)" "$(cat releases)"
	same "$(sed -n 's/^ \(therock_.*\)@LIBTHEROCK_\(.*\) \(\2\.0\)$/\1 \3/p' \
		"$TEST_SOURCE/debian/libtherock0.symbols" | sort)" "$(cat releases)"
	has "$(grep -A5 -F '\fBtherock_version\fP(' "$TEST_MANDIR/man3/therock_version.3")" "Since 0.1.0."
}

@test "each function has a man page that gives its prototype, and no other page is installed" {
	for name in $(declared); do
		grep -qF "\\fB$name\\fP(" "$TEST_MANDIR/man3/$name.3" || fail "$name has no page"
	done
	same "$(cd "$TEST_MANDIR/man3" && printf '%s\n' therock_*.3 | sed 's/\.3$//' | sort)" "$(declared)"
}

@test "each command's --help and its man page have the same options" {
	for command in $(commands); do
		same "$command: $(help_options Options therock "$command")" \
			"$command: $(man_options OPTIONS "therock-$command")"
		has "$(therock "$command" --help)" "Examples:"
		grep -qx ".B $command" "$TEST_SOURCE/docs/man/therock.1"
	done
	same "$(commands | wc -l)" 8
	same "$(help_options Options therock-config)" "$(man_options OPTIONS therock-config)"
	same "$(help_options 'The RUNPATH list' therock-config)" "$(man_options 'LIST OPTIONS' therock-config)"
	same "$(help_options 'Common options' therock-config)" "$(man_options 'COMMON OPTIONS' therock)"
}

@test "the man pages are well formed" {
	need mandoc
	find "$TEST_MANDIR" -type f -exec mandoc -Tlint -Wwarning {} +
}

@test "each header compiles alone, as strict C and C++" {
	need c++
	for header in "$TEST_SOURCE"/include/{.,libtherock}/*.h; do
		echo "#include \"$header\"" >use.c
		cc -std=c99 -pedantic-errors -Wall -Wextra -Werror -I"$TEST_SOURCE/include" -fsyntax-only use.c
		c++ -std=c++11 -pedantic-errors -Wall -Wextra -Werror -I"$TEST_SOURCE/include" -fsyntax-only -xc++ use.c
	done
}

@test "the commands use only the public API and lib/wheel" {
	declared >allowed
	nm --defined-only "$TEST_BUILD"/lib/.libs/libwheel.a | awk '{ print $3 }' >>allowed
	find "$TEST_BUILD/bin" -name '*.o' ! -path '*/bin/worker/*' -exec nm -u {} + | awk '$2 ~ /^therock_/ { print $2 }' | sort -u >used
	[ -s used ]
	same "$(grep -vxFf allowed used)" ""
}

@test "a folder of lib uses only the folders above it" {
	allowed=
	for folder in core target install rpath elf gpu loader check patch cache hsaco rtc store wheel; do
		allowed+="${allowed:+|}$folder"
		same "$(grep -r '^#include "' "$TEST_SOURCE/lib/$folder" --include='*.[ch]' | grep -vE "\"($allowed)/")" ""
	done
}

@test "the library has only our names, and never exits, aborts or prints" {
	archive=$TEST_BUILD/lib/.libs/libinternal.a
	same "$(nm -g --defined-only "$archive" | awk 'NF == 3 && $3 !~ /^(therock_|__)/ && $3 !~ /\./')" ""
	same "$(nm -u "$archive" | awk '{ print $2 }' |
		grep -xE '(__)?(exit|abort|assert_fail|v?f?printf|f?puts|perror|std(out|err)|(put|set|unset)env|signal|system)(_chk)?')" ""
}

@test "the library needs neither ROCm nor a zip library, and nothing of ours has a RUNPATH" {
	[[ -e $TEST_LIBDIR/libtherock.so ]] || skip "the shared library was not built"
	same "$(readelf -d "$TEST_LIBDIR/libtherock.so" | grep -E 'NEEDED.*(hip|comgr|zip|json)')" ""
	lacks "$(readelf -d "$TEST_LIBDIR/libtherock.so" "$TEST_PREFIX"/bin/*)" PATH
}

@test "the commands, pkg-config and the packages have one version" {
	use_installed
	version=$(therock --version)
	same "$(therock-config --version)" "$version"
	same "$(pkg-config --modversion therock)" "$version"
	has "$(head -n 1 "$TEST_SOURCE/debian/changelog")" "($version"
	grep -qx "Version: *$version" "$TEST_SOURCE/rpm/libtherock.spec"
}

@test "an unknown command gets the nearest" {
	refused 2 "did you mean compile" therock compil
	refused 2 "a command is needed" therock
}
