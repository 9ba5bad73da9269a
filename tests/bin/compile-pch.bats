#!/usr/bin/env bats
# The precompiled header changes the time of a compile, and nothing else.
# shellcheck disable=SC2154 # bats sets stderr

load ../support/common
load ../rtc/common

# goes with|without ARGUMENT...: compiles k.hip afresh, with the precompiled header or not.
goes() {
	run -0 --separate-stderr therock compile -v --no-cache -a gfx90a k.hip -o k.hsaco "${@:2}"
	has "$(grep compiling <<<"$stderr" | tail -n 1)" "compiling $1 the precompiled"
}

@test "each kernel comes out the same with it" {
	local kernels=("$TEST_SOURCE"/tests/rtc/kernels/*.hip)
	((${#kernels[@]} >= 12))
	while next_rocm; do
		therock compile -j1 --no-cache --no-pch -a gfx90a -d without "${kernels[@]}"
		run -0 therock compile -v -j1 --no-cache -a gfx90a -d with "${kernels[@]}"
		lacks "$output" "without the precompiled"
		diff -r without with
	done
}

@test "each set of options gives the same code with it, though all share one cache" {
	while next_rocm; do
		cat "$TEST_SOURCE"/tests/rtc/kernels/{math,templates,half,atomics,warp,globals}.hip >k.hip
		cp k.hip again.hip
		while read -r target options; do
			read -ra raw <<<"$options"
			therock compile --no-cache --no-pch -a "$target" k.hip -o without -- "${raw[@]}"
			run -0 therock compile -v -j1 --no-cache -a "$target" k.hip again.hip -- "${raw[@]}"
			lacks "$output" "without the precompiled"
			cmp without "again.$target.hsaco"
		done <<-END
			gfx90a -O2 -std=c++17 -Wall
			gfx90a -O2 -std=c++17 -Wall -munsafe-fp-atomics
			gfx90a:xnack+ -O1 -ffast-math -DNDEBUG -DT=int
			gfx1030 -Os -mwavefrontsize64 -ffp-contract=off -fgpu-flush-denormals-to-zero
		END
	done
}

@test "the second compile builds it, other processes share it, and damage is mended" {
	need jq
	while next_rocm; do
		kernel 1 >k.hip
		goes without
		same "$(counted precompiled_headers)" 0
		cp k.hsaco wanted
		goes with
		has "$stderr" "built the precompiled header"
		goes with -DUNSEEN=1 -DN=2 -I .
		lacks "$stderr" "built the"
		printf X | dd of="$(echo "$THEROCK_CACHE_DIR"/pch/*.entry)" bs=1 seek=99999 conv=notrunc status=none
		goes without
		cmp wanted k.hsaco
		goes with
		cmp wanted k.hsaco
	done
}

@test "what it would change rules it out" {
	any_rocm
	kernel 1 | tee k.hip >again.hip
	echo 'struct unguarded {};' >first.h
	for options in -O0 -g '-include first.h'; do
		read -ra raw <<<"$options"
		run -0 therock compile -v -j1 -a gfx90a k.hip again.hip -- "${raw[@]}"
		has "$output" "${raw[0]} rules out the precompiled header"
		lacks "$output" "with the precompiled"
	done
}

@test "a macro that the built-in header tests gets a header of its own" {
	need_conda_rocm
	any_rocm
	kernel 1 >k.hip
	goes without
	goes with
	kernel '__shfl_sync(~0ULL, *x, 0)' >k.hip
	goes without -DHIP_ENABLE_WARP_SYNC_BUILTINS
	goes with -DHIP_ENABLE_WARP_SYNC_BUILTINS
}

@test "one that passes its checksum but that the compiler rejects is done without" {
	need sha256sum
	while next_rocm; do
		kernel 1 >k.hip
		goes without
		goes with
		cp k.hsaco wanted
		entry=$(echo "$THEROCK_CACHE_DIR"/pch/*.entry)
		head -c -32 "$entry" | sed 's/CPCH/XXXX/' >body
		{ cat body && printf %b "$(sha256sum body | cut -c -64 | sed 's/../\\x&/g')"; } >"$entry"
		goes without
		has "$stderr" "compiling with the"
		cmp wanted k.hsaco
	done
}
