# Finishing a backend's wheel: repair's --add, --requires and --version-suffix, and excludes.
# shellcheck disable=SC2016,SC2154 # $ORIGIN is for the loader; bats sets stderr
# shellcheck disable=SC2030,SC2031 # each test has its own variables

load wheel

setup() {
	isolate
	need cc readelf
	need_python wheel pip
	stand_in_hip
	binary tree/demo/ext.so "" "$HIP"
}

# finished OPTION...: repairs $WHEEL into $result, sees that a repeat changes nothing, and unpacks it.
finished() {
	result=$(therock wheel repair "$@" "$WHEEL")
	cmp "$result" "$(therock wheel repair -d again "$@" "$result")"
	unpack "$result"
}

@test "--add reaches another package from each depth, in the files that need one" {
	binary site/torch/lib/libc10.so ""
	place "$HIP" site/_rocm_sdk_core/lib/libamdhip64.so.7
	binary tree/demo/ext.so "" "$HIP" site/torch/lib/libc10.so
	binary tree/demo/a/b/cpu.so "" site/torch/lib/libc10.so
	binary tree/demo/plain.so ""
	make_wheel "$WHEEL" tree
	finished '--add={site}/torch/lib:/opt/extra' '--add=$ORIGIN/more'
	same "$(search_list unpacked/demo/ext.so | tail -n 4 | paste -sd:)" \
		'/opt/rocm/lib:$ORIGIN/../torch/lib:/opt/extra:$ORIGIN/more'
	cmp {tree,unpacked}/demo/plain.so
	loads_in site "$result" demo/ext.so
	loads_in site "$result" demo/a/b/cpu.so
}

@test "--add says so if no file needs it, and refuses an entry that check would" {
	binary tree/demo/ext.so ""
	make_wheel "$WHEEL" tree
	run -0 therock wheel repair --add=/opt/extra "$WHEEL"
	has "$output" "give --all"
	finished --add=/opt/extra --all
	same "$(search_list unpacked/demo/ext.so | tail -n 1)" /opt/extra
	local entry
	for entry in lib /a: /../lib RIGIN/lib '{site}x'; do
		refused 2 "cannot add the entry" therock wheel repair -d out "--add=$entry" "$WHEEL"
	done
	[[ ! -e out ]]
}

@test "--requires adds to the backend's metadata, however it was saved" {
	mkdir tree/demo-1.0.dist-info
	printf '\xef\xbb\xbfMetadata-Version: 2.4\r\nname: Demo \r\nVersion: 1.0\r\nRequires-Dist: a\r\n\r\nText\r\n' \
		>tree/demo-1.0.dist-info/METADATA
	make_wheel "$WHEEL" tree
	finished --requires=a '--requires=rocm[libraries]==7.10.*' '--requires=b; extra == "dev"'
	same "$(cat unpacked/*.dist-info/METADATA)" 'Metadata-Version: 2.4
Name: Demo
Version: 1.0
Requires-Dist: a
Requires-Dist: rocm[libraries]==7.10.*
Requires-Dist: b; extra == "dev"
Provides-Extra: dev

Text'
	"$PYTHON" -m pip install -q --no-index --no-deps --target=site "$result"
	has "$(cd site && "$PYTHON" -c 'import importlib.metadata as m; print(*m.requires("demo"))')" \
		'a rocm[libraries]==7.10.* b;'
	refused 2 "not a requirement" therock wheel repair --requires=$'a\nName: b' "$WHEEL"
}

@test "--version-suffix renames the wheel and its directories, and pip installs that version" {
	mkdir -p tree/demo-1.0.data/scripts
	echo '#!/bin/sh' >tree/demo-1.0.data/scripts/tool
	binary tree/demo-1.0.data/platlib/demo/more.so "" "$HIP"
	make_wheel "$WHEEL" tree extra=demo-1.0.data/scripts/
	mv "$WHEEL" "demo-1.0-7-py3-none-$PLATFORM.whl"
	local WHEEL=demo-1.0-7-py3-none-$PLATFORM.whl
	finished --version-suffix=.dev2+ROCm-7.1
	same "$result" "wheelhouse/demo-1.0.dev2+rocm.7.1-7-py3-none-$PLATFORM.whl"
	omits demo-1.0.dist-info members "$result" m.filename
	omits demo-1.0.data members "$result" m.filename
	has_list unpacked/demo-1.0.dev2+rocm.7.1.data/platlib/demo/more.so 1
	therock check --strict "$result"
	"$PYTHON" -m pip install -q --no-index --target=site "$result"
	same "$(cd site && "$PYTHON" -c 'import importlib.metadata as m; print(m.version("demo"))')" \
		1.0.dev2+rocm.7.1
	[[ -f site/bin/tool && -f site/demo/more.so ]]
}

@test "a suffix goes to its place in a version that has a local part" {
	local old suffix new
	while read -r old suffix new; do
		make_wheel "demo-$old-py3-none-$PLATFORM.whl" tree
		same "$(therock wheel repair "--version-suffix=$suffix" "demo-$old-py3-none-$PLATFORM.whl")" \
			"wheelhouse/demo-$new-py3-none-$PLATFORM.whl"
	done <<-EOF
		1.0+g12 +rocm7 1.0+g12.rocm7
		1.0+g12 .dev3 1.0.dev3+g12
		1.0+xrocm7 +rocm7 1.0+xrocm7.rocm7
		1.1 .1 1.1.1
		1.0rc1 .post1 1.0rc1.post1
	EOF
	refused 1 "cannot follow the version 1.0rc1" therock wheel repair --version-suffix=a1 demo-1.0rc1-*
	refused 2 "not a valid version suffix" therock wheel repair --version-suffix=/x demo-1.0rc1-*
}

@test "a packed release with a suffix is no longer a release" {
	need jq
	pack tree
	finished --version-suffix=.dev1
	same "$(jq .release unpacked/demo-1.0.dev1.dist-info/build-info.json)" false
}

@test "excludes names what auditwheel would reach of ROCm and of a host, and nothing else" {
	need jq
	local sdk=$PWD/site/_rocm_sdk_core/lib
	binary "$sdk/libdeep.so.1" ""
	binary "$sdk/libnew.so.1" '$ORIGIN' "$sdk/libdeep.so.1"
	binary hip/librocblas.so.95 ""
	binary hip/libc10.so ""
	binary hip/libsycl.so.8 ""
	binary other/libmagma.so "" hip/librocblas.so.95
	binary tree/demo/ext.so "$sdk" "$HIP" "$sdk/libnew.so.1" other/libmagma.so hip/lib{c10.so,sycl.so.8}
	make_wheel "$WHEEL" tree
	same "$(LD_LIBRARY_PATH=other therock wheel excludes "$WHEEL")" \
		"--exclude libamdhip64.so.7 --exclude libc10.so --exclude libnew.so.1 --exclude librocblas.so.95"
	same "$(therock wheel excludes --json --gpu-platform=oneapi "$WHEEL" | jq -c .)" \
		'{"excludes":["libc10.so","libsycl.so.8"]}'
	refused 1 absent.whl therock wheel excludes "$WHEEL" absent.whl
	same "$output" ""
	refused 2 "needs a wheel" therock wheel excludes
	silent ls -A "$TMPDIR"
}

@test "the advice on a bundled ROCm works: auditwheel with the excludes, and then repair" {
	need_auditwheel
	binary other/libhelper.so.1 "$PWD/hip" "$HIP"
	binary tree/demo/ext.so "$PWD/other" other/libhelper.so.1
	make_wheel "$WHEEL" tree
	auditwheel repair -w bundled "$WHEEL"
	run -1 therock check -q bundled/*.whl
	has "$output" "therock wheel excludes"
	# shellcheck disable=SC2046 # as a user would write it
	auditwheel repair -w clean $(therock wheel excludes "$WHEEL") "$WHEEL"
	result=$(therock wheel repair clean/*.whl)
	therock check --strict "$result"
	rm -r other
	mkdir -p site/_rocm_sdk_core
	mv hip site/_rocm_sdk_core/lib
	loads_in site "$result" demo/ext.so
}

@test "the advice on RECORD, a renamed wheel and a damaged binary works" {
	need_auditwheel
	binary tree/demo/ext.so ""
	make_wheel "$WHEEL" tree extra=demo/unlisted
	run -1 therock check -q "$WHEEL"
	has "$output" "'therock wheel repair' writes"
	therock check --strict "$(therock wheel repair "$WHEEL")"
	make_wheel "$WHEEL" tree
	cp "$WHEEL" "${WHEEL/py3/cp311}"
	run -1 therock check -q "${WHEEL/py3/cp311}"
	has "$output" "python -m wheel tags"
	rm "${WHEEL/py3/cp311}"
	therock check --strict "$(python -m wheel tags --python-tag=cp311 "$WHEEL")"
	head -c 2000 tree/demo/ext.so >tree/demo/cut.so
	make_wheel "$WHEEL" tree
	refused 1 --exclude=PATTERN therock wheel repair "$WHEEL"
	finished --exclude=cut.so
	cmp {tree,unpacked}/demo/cut.so
}
