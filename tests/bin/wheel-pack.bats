# therock wheel pack
# shellcheck disable=SC2016,SC2154 # $ORIGIN is for the loader; bats sets stderr

load wheel

setup() {
	isolate
	need cc readelf
	need_python wheel
	mkdir -p stage/demo
	echo 'x = 1' >stage/demo/__init__.py
}

# no_wheel STATUS MESSAGE [OPTION...]
no_wheel() {
	refused "$1" "$2" pack stage -d dist "${@:3}"
	[[ ! -e dist ]]
}

@test "each binary gets the list for its own depth, and the tree is not changed" {
	local file
	for file in top.so demo/one.so demo/a/b/three.so demo.data/platlib/demo/c/two.so; do
		binary "stage/$file" '/tmp/sandbox:$ORIGIN/../_solib_k8'
	done
	cp -r stage before
	run -0 --separate-stderr pack stage -d dist
	same "$output" "dist/$WHEEL"
	unpack "dist/$WHEEL"
	has_list unpacked/top.so 0
	has_list unpacked/demo/one.so 1
	has_list unpacked/demo-1.0.data/platlib/demo/c/two.so 2
	has_list unpacked/demo/a/b/three.so 3
	diff -r stage before
}

@test "object files, static programs and excluded files are packed as they are" {
	echo 'void _start(void) { for (;;); }' >start.c
	cc -c start.c -o stage/demo/start.o
	cc -nostdlib -fPIE -static-pie start.c -o stage/demo/static
	binary stage/demo/libfixture.so /kept
	pack stage --exclude='libfix*'
	unpack "$WHEEL"
	diff -r stage/demo unpacked/demo
}

@test "the metadata holds the requirements, the git hash and the release flag" {
	need jq
	pack stage --gpu-platform=ROCm --platform-version=7.10 --git-hash=1a2b3c4d \
		'--requires=rocm[libraries]==7.10.*' '--requires=pytest>=8,<9; extra == "Dev_Tools"'
	unpack "$WHEEL"
	same "$(cat unpacked/*.dist-info/METADATA)" 'Metadata-Version: 2.1
Name: demo
Version: 1.0
Requires-Dist: rocm[libraries]==7.10.*
Requires-Dist: pytest>=8,<9; extra == "Dev_Tools"
Provides-Extra: dev-tools'
	has "$(cat unpacked/*.dist-info/WHEEL)" $'Root-Is-Purelib: false\nTag: py3-none-'"$PLATFORM"
	same "$(jq -c . unpacked/*.dist-info/build-info.json)" \
		'{"format":1,"release":true,"git_hash":"1a2b3c4d","gpu_platform":"rocm","platform_version":"7.10"}'
	same "$(members "$WHEEL" m.filename | tail -n 1)" demo-1.0.dist-info/RECORD
	unpack "$(therock wheel pack stage --name=demo --wheel-version=1.0 --version-suffix=.dev1 --pure)"
	same "$(jq .release unpacked/demo-1.0.dev1.dist-info/build-info.json)" false
	has "$(cat unpacked/*.dist-info/WHEEL)" "Root-Is-Purelib: true"
}

@test "a staged .dist-info adds to the metadata, however it was saved" {
	mkdir stage/Demo-0.1.dist-info
	cd stage/Demo-0.1.dist-info
	printf '\xef\xbb\xbf\r\nmetadata-version: 2.4\r\nNAME: x\r\nLicense: MIT \r\n and more\r\n\r\nText' >METADATA
	echo '[console_scripts]' >entry_points.txt
	echo stale | tee RECORD >WHEEL
	cd ../..
	pack stage --requires=numpy
	unpack "$WHEEL"
	same "$(cat unpacked/demo-1.0.dist-info/METADATA)" \
		$'Metadata-Version: 2.4\nName: demo\nVersion: 1.0\nLicense: MIT\n and more\nRequires-Dist: numpy\n\nText'
	[[ -f unpacked/demo-1.0.dist-info/entry_points.txt ]]
	printf '\xff\xfeN\0' >stage/Demo-0.1.dist-info/METADATA
	no_wheel 1 UTF-16
	mv stage/Demo-0.1.dist-info stage/other-1.dist-info
	no_wheel 1 "another project"
}

@test "a malformed requirement or hash is refused, and cannot add a field" {
	local bad
	for bad in 'numpy>>1' 'numpy 1.0' 'a,b' 'a; os == "x"' 'a; (extra == "x"' 'a[b' $'a\nName: b' 'a>=x'; do
		no_wheel 2 "not a requirement" "--requires=$bad"
	done
	no_wheel 2 "not a git hash" '--git-hash=abcd"'
	pack stage '--requires=a (>=1, !=1.5.*)' '--requires=b @ file:///b.whl ; "x" not in os_name' \
		"--requires=c;(python_version<'3.11' or os_name=='nt') and extra=='t'"
}

@test "a GPU wheel needs a platform version" {
	no_wheel 2 --platform-version --gpu-platform=rocm
	no_wheel 2 --gpu-platform --platform-version=7
	no_wheel 2 "did you mean rocm" --gpu-platform=rcom --platform-version=7
}

@test "the vendor's libraries are refused, unless allowed" {
	local vendor library
	while read -r vendor library; do
		binary "stage/demo/$library" ""
		no_wheel 1 "$library is one of the vendor's" "--gpu-platform=$vendor" --platform-version=7
		pack stage "--gpu-platform=$vendor" --platform-version=7 --allow-vendor-libraries
		rm "stage/demo/$library"
	done <<-EOF
		rocm librocblas.so.5
		rocm libamdhip64-1a2b3c4d.so.7.1
		oneapi libsycl.so.8
		cuda libcudart.so.12
	EOF
}

@test "the GPU platform chooses the profile, and CUDA has none" {
	binary stage/demo/ext.so /kept
	unpack "$(pack stage --gpu-platform=oneapi --platform-version=2025.1)"
	PROFILE=oneapi has_list unpacked/demo/ext.so 1
	unpack "$(pack stage --gpu-platform=cuda --platform-version=12)"
	cmp stage/demo/ext.so unpacked/demo/ext.so
}

@test "tags that the contents contradict are refused" {
	binary stage/demo/ext.cpython-311-linux-gnu.so ""
	local given=(therock wheel pack stage --name=demo --wheel-version=1.0)
	refused 1 "platform tag is any" "${given[@]}" --pure
	refused 1 "platform tag is linux_s390x" "${given[@]}" --python-version=3.11 --platform-tag=linux_s390x
	refused 1 "extension for cp311" "${given[@]}" --python-version=3.12 "--platform-tag=$PLATFORM"
	"${given[@]}" --python-version=3.11 "--platform-tag=$PLATFORM"
}

@test "pip installs an abi3 wheel into a later Python, and it holds no extension for one Python" {
	need_python pip
	binary stage/demo/ext.abi3.so ""
	local given=(therock wheel pack stage --name=demo --wheel-version=1.0 --python-version=3.6 --abi3
		"--platform-tag=$PLATFORM")
	run -0 "${given[@]}"
	same "$output" "./demo-1.0-cp36-abi3-$PLATFORM.whl"
	therock check --strict "$output"
	"$PYTHON" -m pip install -q --no-index --target=site "$output"
	[[ -f site/demo/ext.abi3.so ]]
	binary stage/demo/one.cpython-311-linux-gnu.so ""
	refused 1 "extension for cp311, but the wheel's tag is cp36-abi3" "${given[@]}"
}

@test "a platform version that the binaries contradict gets a note with the true one" {
	echo 'hip_6.2 { global: f; };' >hip.map
	binary hip/libamdhip64.so.6 "" -Wl,--version-script=hip.map
	echo 'int f(void); int g(void) { return f(); }' | cc -shared -fPIC -o stage/demo/ext.so -xc - -xnone hip/*.6
	local version
	for version in 5.7 6.1.3 7; do
		run -0 --separate-stderr pack stage --gpu-platform=rocm "--platform-version=$version"
		has "$stderr" "which rocm $version does not have"
		has "$stderr" --platform-version=6.2
	done
	for version in 6 6.2 6.10.1; do
		run -0 --separate-stderr pack stage --gpu-platform=rocm "--platform-version=$version"
		same "$stderr" ""
	done
}

@test "the bytes depend on neither times, zone, umask nor the number of cores" {
	need taskset
	binary stage/demo/ext.so /a
	seq 700000 >stage/demo/several-blocks
	pack stage -d first
	find stage -exec touch -d yesterday {} +
	chmod -R go= stage
	TZ=XYZ-9 taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" \
		therock wheel pack stage -d second --name=demo --wheel-version=1.0 --no-abi "--platform-tag=$PLATFORM"
	cmp {first,second}/"$WHEEL"
	unpack "first/$WHEEL"
	cmp {stage,unpacked}/demo/several-blocks
	TZ=XYZ-9 SOURCE_DATE_EPOCH=1700000000 pack stage
	same "$(members "$WHEEL" m.date_time | sort -u)" "(2023, 11, 14, 22, 13, 20)"
	SOURCE_DATE_EPOCH=soon no_wheel 2 SOURCE_DATE_EPOCH
}

@test "links are followed, modes kept, and the wheel is left out of itself" {
	mkdir elsewhere
	echo '#!/bin/sh' >elsewhere/run
	chmod 700 elsewhere/run
	: >elsewhere/empty
	ln -s ../../elsewhere stage/demo/linked
	mkfifo stage/demo/fifo
	pack stage -d stage
	run -0 pack stage -d stage
	has "$output" "fifo is not a regular file"
	same "$(members "stage/$WHEEL" 'm.filename, oct(m.external_attr >> 16)' | grep -v dist-info)" \
		$'demo/__init__.py 0o100644\ndemo/linked/empty 0o100644\ndemo/linked/run 0o100755'
	unpack "stage/$WHEEL"
}

@test "a loop, a dangling link, deep nesting and an empty tree are refused" {
	ln -s .. stage/demo/link
	no_wheel 1 "loop of symbolic links"
	ln -sfn nowhere stage/demo/link
	no_wheel 1 "stage/demo/link"
	rm -r stage/demo
	no_wheel 1 "holds no files"
	mkdir -p "stage/$(printf 'd/%.0s' {1..70})"
	no_wheel 1 "64 inside each other"
}

@test "odd names stay text in RECORD, or are refused" {
	local name='stage/demo/a "b", $c #é.txt'
	echo odd >"$name"
	unpack "$(pack stage)"
	cmp "$name" "unpacked/${name#stage/}"
	echo odd >stage/$'a\nb'
	no_wheel 1 "control character"
	mv stage/$'a\nb' stage/$'\xff'
	no_wheel 1 "not UTF-8"
}

@test "--editable writes a directory, and replaces only its own" {
	binary stage/demo/ext.so /a
	run -0 --separate-stderr pack stage -d dist --editable
	same "$output" dist/demo-1.0
	unpack "$(pack stage)"
	diff -r unpacked dist/demo-1.0
	rm stage/demo/ext.so
	pack stage -d dist --editable
	same "$(ls -A dist) $(ls -A dist/demo-1.0/demo)" "demo-1.0 __init__.py"
	refused 1 "is the staged tree" pack dist/demo-1.0 -d dist --editable
	mkdir demo-1.0
	refused 1 "not an editable build" pack stage --editable
}

@test "a member over 4 GB is packed and repaired in bounded memory" {
	[[ -n ${TEST_LARGE-} ]] || skip "it takes minutes; set TEST_LARGE=1"
	stand_in_hip
	binary stage/demo/large.so /build "$HIP"
	truncate -s 4300M stage/demo/large.so
	sanitized || ulimit -v 262144
	pack stage --exclude=large.so
	therock wheel repair "$WHEEL"
	(($(members "wheelhouse/$WHEEL" m.file_size | sort -n | tail -n 1) > 4300 << 20))
	"$PYTHON" -c 'import sys, wheel.wheelfile as w
with w.WheelFile(sys.argv[1]) as archive, archive.open("demo/large.so") as member:
    while member.read(1 << 20): pass' "wheelhouse/$WHEEL"
}
