# What a manylinux tag lets a wheel take from the system, in check and in pack.
# shellcheck disable=SC2154 # bats sets stderr

load wheel

CPU=$(uname -m)

setup() {
	isolate
	need cc readelf
	need_python wheel
}

# needs_version FILE LIBRARY VERSION SYMBOL: FILE needs the symbol, in that version of the library.
needs_version() {
	echo "$3 { global: *; };" >version.map
	mkdir -p stubs "$(dirname "$1")"
	echo "int $4;" | cc -shared -fPIC -nostdlib "-Wl,-soname,$2,--version-script=version.map" -o "stubs/$2" -xc -
	echo "extern int $4; int *p = &$4;" | cc -shared -fPIC -nostdlib -o "$1" -xc - -xnone "stubs/$2"
}

# tagged TAG: makes $wheel of the tree.
tagged() {
	wheel=demo-1.0-py3-none-$1.whl
	make_wheel "$wheel" tree
}

pack_as() {
	run -0 --separate-stderr therock wheel pack tree --name=demo --wheel-version=1.0 --no-abi "--platform-tag=$1"
}

@test "a version past the tag is an error, and the tag that check names mends it" {
	need_auditwheel
	needs_version tree/demo/ext.so libstdc++.so.6 GLIBCXX_3.4.26 _ZNSt19_Sp_make_shared_tag5_S_eqERKSt9type_info
	tagged "manylinux_2_28_$CPU.manylinux2014_$CPU"
	run -1 therock check -q "$wheel"
	has "$output" GLIBCXX_3.4.26
	has "$output" "[tag-mismatch]"
	has "$output" "python -m wheel tags --platform-tag=manylinux_2_31_$CPU WHEEL"
	therock check --ignore=tag-mismatch "$wheel"
	therock check --strict "$(python -m wheel tags "--platform-tag=manylinux_2_31_$CPU" "$wheel")"
}

@test "the tag, and not this machine, says what the customer has" {
	needs_version tree/demo/ext.so libc.so.6 GLIBC_2.99 future
	binary stubs/libSM.so.6 ""
	binary tree/demo/x.so "" -nostdlib stubs/libSM.so.6
	tagged "manylinux_2_99_$CPU"
	therock check --strict "$wheel"
	rm tree/demo/*
	binary stubs/libelf.so.1 ""
	binary tree/demo/ext.so "" stubs/libelf.so.1
	tagged "manylinux_2_99_$CPU"
	run -1 therock check -q "$wheel"
	has "$output" libelf.so.1
	mkdir site
	run -1 therock check -q --site=site "$wheel"
	therock check --strict --provided='libelf*' "$wheel"
	tagged "linux_$CPU"
	therock check --strict "$wheel"
}

@test "pack names the true tag, and says nothing once it is given" {
	stand_in_hip
	binary tree/demo/gpu.so "" -nostdlib "$HIP"
	needs_version tree/demo/ext.so libc.so.6 GLIBC_2.33 fstatat
	pack_as "manylinux2014_$CPU"
	has "$stderr" "demo/ext.so needs GLIBC_2.33, which the tag manylinux2014_$CPU does not allow"
	has "$stderr" "--platform-tag=manylinux_2_34_$CPU"
	run -1 therock check -q "$output"
	has "$output" "which the tag manylinux2014_$CPU does not allow"
	pack_as "manylinux_2_34_$CPU"
	same "$stderr" ""
	therock check --strict "$output"
}

@test "pack notes a library outside the tag, and both ways out work" {
	binary other/libother.so.1 "" -nostdlib
	binary tree/demo/ext.so "" -nostdlib other/libother.so.1
	pack_as "manylinux2014_$CPU"
	has "$stderr" "needs libother.so.1, which is not in the wheel"
	has "$stderr" "--platform-tag=linux_$CPU"
	pack_as "linux_$CPU"
	same "$stderr" ""
	mv other tree/demo.libs
	pack_as "manylinux2014_$CPU"
	same "$stderr" ""
	therock check --strict "$output"
}

@test "pack does not advise to bundle libpython or PyTorch" {
	binary other/libc10.so "" -nostdlib
	binary other/libpython3.12.so.1.0 "" -nostdlib
	binary tree/demo/ext.so "" -nostdlib other/*
	pack_as "manylinux2014_$CPU"
	has "$stderr" "link it without that library: python supplies"
	lacks "$stderr" "put it in the tree"
	binary tree/demo/ext.so "" -nostdlib other/libc10.so
	pack_as "manylinux2014_$CPU"
	same "$stderr" ""
}

@test "the policy is data, however it was saved" {
	mkdir data
	export THEROCK_DATA_DIR=$PWD/data
	binary other/libother.so.1 "" -nostdlib
	binary tree/demo/ext.so "" -nostdlib other/libother.so.1
	tagged "manylinux2014_$CPU"
	printf '\xef\xbb\xbf# ours\r\n\r\n 2.17\t%s,other  libother.so.1 \r\n' "${CPU^^}" >data/manylinux
	therock check --strict "$wheel"
	printf '\n2.17 * libother\n' >data/manylinux
	refused 1 "manylinux:2: 'libother' is neither" therock check "$wheel"
}
