#!/usr/bin/env bats
# The table of layouts in docs/runpath.md, run by the real ld.so in a small root of its own.
# shellcheck disable=SC2046 # flags must split

load ../support/common

in_root() {
	if ((EUID == 0)); then chroot root "$@"; else unshare --map-root-user --root=root "$@"; fi
}

setup() {
	isolate
	mkdir root
	echo 'int rocm(void) { return 7; }' | cc -shared -fPIC -xc - -Wl,-soname,librocm.so.1 -o librocm.so.1
	echo 'int rocm(void); int ext(void) { return rocm(); }' | cc -c -fPIC -xc - -o ext.o
	cc -xc - -ldl -o root/load <<-'EOF'
		#include <dlfcn.h>
		#include <stdio.h>
		int main(int argc, char **argv) { return puts(argc < 2 || dlopen(argv[1], RTLD_NOW) ? "loads" : "no") < 0; }
	EOF
	for library in $(ldd root/load | grep -o '/[^ ]*'); do
		place "$library" "root$library"
	done
	in_root /load || missing "permission to change root"
}

# try EXTENSION FILE DIR: puts EXTENSION at FILE and the library in DIR, and loads FILE.
try() {
	local site=/venv/lib/python3.12/site-packages
	local file=${2/SITE/$site} dir=${3/SITE/$site}
	file=${file/USER//home/u/.local/lib/python3.12/site-packages}
	dir=${dir/USER//home/u/.local/lib/python3.12/site-packages}
	rm -rf root/{venv,home,opt,src,usr/local,usr/lib/python*}
	if [[ $file == *linked* ]]; then
		mkdir -p root/src/linked "root$site" && ln -s /src/linked "root$site"
		cp "$1" root/src/linked/ext.so
	else
		place "$1" "root$file"
	fi
	place librocm.so.1 "root$dir/librocm.so.1"
	in_root /load "$file"
}

@test "each layout loads, or does not, as the manual's table says" {
	for profile in rocm rocm-portable; do
		cc -shared ext.o librocm.so.1 $(therock-config --rpaths --profile=$profile) -o $profile.so
	done
	rows=0
	while IFS='|' read -r _ name file dir rocm portable _; do
		read -r file dir rocm portable <<<"${file//\`/} ${dir//\`/} $rocm $portable"
		same "$name: $(try rocm.so "$file" "$dir") $(try rocm-portable.so "$file" "$dir")" \
			"$name: $rocm $portable"
		rows=$((rows + 1))
	done < <(grep -E '^\|.*\| (loads|no) \| (loads|no) \|' "$TEST_SOURCE/docs/runpath.md")
	((rows >= 20))
}
