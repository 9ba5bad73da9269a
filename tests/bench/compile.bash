# What the benchmarks of compiling share. Set ROCM_PATH, and then load it after common.bash.

libdir=$(dirname "$(compgen -G "$ROCM_PATH/lib/libhiprtc.so" || compgen -G "$ROCM_PATH/lib/*/libhiprtc.so")")
plain=("$TEST_BUILD/tests/rtc/plain" "$libdir"/lib{amd_comgr,hiprtc}.so plain.hsaco)
# shellcheck disable=SC2034 # the benchmarks use it
api=$TEST_BUILD/tests/bench/compile-api
arch=--offload-arch=gfx90a
ours=(therock compile "$arch")
operations=('x[i]' 'sinf(x[i])' 'x[i] * x[i]' 'expf(x[i])')
serial=0

# compare WHAT FUNCTION FUNCTION SENSE TARGET: the wall time is held to the target.
compare() {
	report "$1" "$(of "$2" wall)" "$(of "$3" wall)" "${@:4}"
	report "  the same in CPU time" "$(of "$2" cpu)" "$(of "$3" cpu)" as-is
}

# small NUMBER: prints a variant of saxpy.
small() {
	sed "s/saxpy(/kernel$1(/; s/a \* x\[i\]/(a + $1) * ${operations[$1 % 4]}/" "$TEST_SOURCE/docs/examples/saxpy.hip"
}

# Each round has ten sources that no round before had. @ in an option stands for the round.
ten_plain() {
	local i
	for i in {0..9}; do
		"$writer" $((++serial)) >"ten/$i.hip"
	done
	measure 1 "${plain[@]}" ten/*.hip -- "${options[@]//@/$serial}" $arch -fuse-cuid=none -cuid=
}

ten_ours() {
	measure 1 "${ours[@]}" -j1 -d out ten/*.hip -- "${options[@]//@/$serial}"
	cmp plain.hsaco out/9.gfx90a.hsaco
}

# ten WHAT TARGET WRITER [OPTION...]: ten kernels that WRITER prints, in one command with one worker,
# beside a loop over plain hipRTC. The first round starts from an empty cache, and is shown apart.
ten() {
	local writer=$3 options=("${@:4}")
	rm -rf cache ten_*
	mkdir -p ten
	turns 1 ten_plain ten_ours
	local first=("$(of ten_plain wall)" "$(of ten_ours wall)")
	rm ten_*
	turns 3 ten_plain ten_ours
	compare "$1" ten_plain ten_ours at-least "$2"
	report "  the first ten, from an empty cache" "${first[@]}" as-is
}
