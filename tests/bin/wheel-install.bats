# From source to import: pip installs our wheels beside a ROCm, and that is the one that loads.

load wheel

MODULES=(ext demo.ext demo.a.ext demo.a.b.ext)

setup() {
	isolate
	need cc readelf
	need_python wheel pip venv setuptools
	read -r VERSION INCLUDE < <("$PYTHON" -c \
		'import sysconfig as s; print(s.get_python_version(), s.get_path("include"))')
	[[ -e $INCLUDE/Python.h ]] || missing "Python's headers (python3-dev)"
	"$PYTHON" -m venv --without-pip venv
	SITE=$(venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
	cp "$TEST_SOURCE/tests/wheel/extension.c" .
}

# stage FLAG...: the extension at depths 0 to 3, linked with a build path.
stage() {
	local module
	cc -shared -fPIC "-I$INCLUDE" extension.c "$@" "-Wl,-rpath,$PWD/build" -o ext.so
	for module in "${MODULES[@]}"; do place ext.so "stage/${module//.//}.so"; done
	rm ext.so
}

pack_stage() {
	therock wheel pack stage -d dist --name=demo --wheel-version=1.0 "--python-version=$VERSION" \
		"--platform-tag=$PLATFORM" "$@"
}

# setuptools_wheel FLAG...: the same four modules from a real backend, in dist.
setuptools_wheel() {
	cat >setup.py <<-EOF
		from setuptools import Extension, setup
		flags = "$* -Wl,-rpath,$PWD/build".split()
		setup(name="demo", version="1.0", packages=[], ext_modules=[
		    Extension(name, ["extension.c"], extra_compile_args=flags, extra_link_args=flags)
		    for name in "${MODULES[*]}".split()])
	EOF
	"$PYTHON" -W ignore setup.py -q bdist_wheel
}

# imports WHEEL LIBRARY DIRECTORY: each module, in a process of its own, maps LIBRARY from there.
imports() {
	local module
	unpack "$1"
	"$PYTHON" -m pip --python venv/bin/python install -q --no-index --no-compile "$1"
	for module in "${MODULES[@]}"; do
		venv/bin/python -I -c "import $module; print(open('/proc/self/maps').read())" >maps
		same "$(sed -n "s|^[^/]*\(/.*\)/$2.*|\1|p" maps | sort -u)" "$3"
	done
}

hip_flags() {
	need_debian_rocm
	pip_tree "$SITE"
	read -ra FLAGS < <(therock-config --rocm=/usr --cflags --libs)
}

stand_in_flags() {
	echo 'int stand_in(int *version) { return *version = 0; }' |
		cc -shared -fPIC -xc - -Wl,-soname,libstandin.so.1 -o venv/lib/libstandin.so.1
	FLAGS=(-DSTAND_IN "$PWD/venv/lib/libstandin.so.1")
}

@test "a packed wheel loads the venv's HIP at every depth, not the system's" {
	hip_flags
	stage "${FLAGS[@]}"
	imports "$(pack_stage --gpu-platform=rocm --platform-version=7)" libamdhip64 "$SITE/_rocm_sdk_core/lib"
}

@test "a setuptools wheel loads the system's HIP, and after repair the venv's" {
	hip_flags
	setuptools_wheel "${FLAGS[@]}"
	unpack dist/*.whl
	has "$(cd unpacked && "$PYTHON" -c "import ext; print(open('/proc/self/maps').read())" |
		grep libamdhip64)" " /usr/lib"
	imports "$(therock wheel repair dist/*.whl)" libamdhip64 "$SITE/_rocm_sdk_core/lib"
}

@test "a wheel packed for oneAPI loads from the venv's lib" {
	stand_in_flags
	stage "${FLAGS[@]}"
	imports "$(pack_stage --gpu-platform=oneapi --platform-version=2025)" libstandin "$PWD/venv/lib"
}

@test "a wheel repaired for oneAPI loads from the venv's lib" {
	stand_in_flags
	stage "${FLAGS[@]}"
	make_wheel "$WHEEL" stage
	imports "$(therock wheel repair --profile=oneapi "$WHEEL")" libstandin "$PWD/venv/lib"
}
