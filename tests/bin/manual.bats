#!/usr/bin/env bats
# The README's commands work, and the manual points at what exists.
# shellcheck disable=SC2016,SC2046,SC2086 # Markdown's backticks, and flags that must split

load ../support/common

setup() {
	isolate
	use_installed
	ln -s "$TEST_SOURCE/docs" docs
}

# block LANGUAGE: the README's code in that language.
block() {
	sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$TEST_SOURCE/README.md"
}

@test "each of the README's commands succeeds" {
	need_debian_rocm
	block console | sed 's/^\$ //; s/^cc /$TEST_CC $TEST_CFLAGS /' >commands
	(($(wc -l <commands) >= 7))
	while read -r command; do
		bash -c "$command" </dev/null >output 2>&1 || fail "$command" "$(cat output)"
	done <commands
}

@test "the README's C compiles a kernel" {
	need_debian_rocm
	{
		echo '#include <stdio.h>' && block c | grep '^#'
		echo 'int main(void) { const char *source = "__global__ void k() {}";' && block c | grep -v '^#'
		echo 'puts(code ? "compiled" : ""); therock_hsaco_free(code); therock_ctx_free(ctx); }'
	} >readme.c
	$TEST_CC $TEST_CFLAGS readme.c $(pkg-config --cflags --libs therock) -o readme
	same "$(./readme)" compiled
}

@test "every link leads to a file, and the README lists every page" {
	grep -o '\]([^)#]\+' "$TEST_SOURCE"/{README,docs/*}.md >links
	while read -r link; do
		page=${link%%:](*} target=${link#*:](}
		[[ $target == https://* || -e $(dirname "$page")/$target ]] || fail "$page links to $target"
	done <links
	for page in docs/*.md; do
		grep -qF "($page)" "$TEST_SOURCE/README.md" || fail "the README does not list $page"
	done
}

@test "the troubleshooting page quotes messages that the source has" {
	find "$TEST_SOURCE"/{lib,bin} -name '*.[ch]' -exec cat {} + | tr -d '\\\n\t' | sed 's/" *"//g' >source
	sed -n '/^## From libtherock/,$p' docs/troubleshooting.md | cut -sd'|' -f2 | grep -o '`[^`]\+`' |
		tr -d '`' >messages
	(($(wc -l <messages) >= 10)) || fail "the page's table under 'From libtherock' was not found"
	while read -r message; do
		grep -qF -- "$message" source || echo "$message"
	done <messages >unknown
	[ ! -s unknown ] || fail "no message has:" "$(cat unknown)"
}
