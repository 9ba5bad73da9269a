#!/usr/bin/env bash
# therock wheel repair against wheel unpack, patchelf and wheel pack, on 300 MB with 30 MB of ELF.
# The rest is in turn noise, which is quickest to deflate, and pieces of a real library.
# shellcheck source=tests/bench/common.bash
. "$TEST_SOURCE/tests/bench/common.bash"

export python=/usr/bin/python3 patchelf=${TEST_CONDA_TOOLS:-TEST_CONDA_TOOLS}/bin/patchelf
export name=demo-1.0-py3-none-linux_x86_64.whl
need "$patchelf" "$python" cc "${TEST_CONDA_ROCM:-TEST_CONDA_ROCM}/lib/libamdhip64.so"
list=$(therock-config --rpaths --format=colon --depth=1)
export list
large=$(find "$TEST_CONDA_ROCM/lib" -name 'libLLVM*' -type f -size +100M -print -quit)
need "${large:-libLLVM}"

# piece MB SKIP: bytes of a real library, which compress as machine code and its tables do.
piece() {
	dd "if=$large" bs=1000000 "count=$1" "skip=$2" status=none
}

mkdir -p tree/demo/data tree/demo-1.0.dist-info
printf 'Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n' >tree/demo-1.0.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-linux_x86_64\n' \
	>tree/demo-1.0.dist-info/WHEEL
for i in 1 2 3; do
	piece 10 $((i * 35)) >code
	printf '%s\n' '__asm__(".section .rodata; .incbin \"code\"; .text");' |
		cc -shared -xc - -o "tree/demo/ext$i.so" -Wl,--no-as-needed,--allow-shlib-undefined \
			"-L$TEST_CONDA_ROCM/lib" -lamdhip64 -Wl,-rpath,/build
done

compare() {
	"$python" -m wheel pack tree >/dev/null
	# shellcheck disable=SC2016 # the inner shell expands them
	measure 1 --before 'rm -rf peer; mkdir peer' sh -ec '"$python" -m wheel unpack -d peer "$name"
		"$patchelf" --set-rpath "$list" peer/demo-1.0/demo/*.so
		"$python" -m wheel pack -d peer peer/demo-1.0'
	local peer_cpu=$cpu peer_wall=$wall
	measure 3 --before 'rm -rf wheelhouse; sync' therock wheel repair "$name"
	"$python" -m wheel unpack -d peer "wheelhouse/$name" >/dev/null
	[[ $("$patchelf" --print-rpath peer/demo-1.0/demo/ext1.so) == "$list" ]]

	echo "repair, $1: 300 MB in a wheel of $(($(stat -c %s "$name") / 1000000)) MB"
	report "repair, $1: the three tools' wall time / ours" "$peer_wall" "$wall" at-least 5
	report "repair, $1: their CPU time / ours" "$peer_cpu" "$cpu" as-is
	report "repair, $1: memory in MB" "$memory" 1 at-most 64
}

for i in {1..90}; do head -c 3000000 /dev/urandom >"tree/demo/data/$i"; done
compare noise
for i in {1..90}; do piece 3 "$i" >"tree/demo/data/$i"; done
compare "real data"
