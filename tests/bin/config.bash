# For the tests of therock-config's search: empty installs, and a sysroot that hides the machine's.
# shellcheck disable=SC2034 # the tests use SITE

SITE=lib/python3.12/site-packages

setup() {
	isolate
	mkdir root
}

config() {
	therock-config --sysroot=root "$@"
}

files() {
	local file
	for file; do
		mkdir -p "$(dirname "$file")" && touch "$file"
	done
}

# prefix DIR VERSION
prefix() {
	files "$1"/{lib/libamdhip64.so,include/hip/hip_runtime_api.h,.info/version}
	echo "$2" >"$1/.info/version"
}

# wheels SITE VERSION
wheels() {
	files "$1"/_rocm_sdk_core/{lib/libamdhip64.so.7,include/hip/hip_runtime_api.h} \
		"$1/rocm_sdk_core-$2.dist-info/METADATA"
}
