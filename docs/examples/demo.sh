#!/usr/bin/env bash
# demo.sh NEW-DIR: libtherock's main job on the distribution's HIP, with its commands on PATH.
set -euo pipefail

examples=$(cd "$(dirname "$0")" && pwd)
rm -rf "${1:?usage: demo.sh NEW-DIR}"/{examples,venv}
mkdir -p "$1"
cd "$1"
export THEROCK_CACHE_DIR=$PWD/cache

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

show therock-config --installs
export ROCM_PATH=/usr

printf '\n# Link an extension with the wheel RUNPATH\n'
cp -r "$examples" examples
chmod -R u+w examples
show make --no-print-directory -C examples/make
entries=$(readelf -dW examples/make/ext.so | sed -n 's/.*(RUNPATH).*\[\(.*\)\]/\1/p' | tr : '\n')
printf '\nIts RUNPATH has %d entries:\n%s\n...\n' "$(wc -l <<<"$entries")" "$(sed -n 1,4p <<<"$entries")"

printf "\n# Load it from a pip-style tree, made of copies of the distribution's HIP\n"
site=venv/lib/python3.12/site-packages
mkdir -p $site/{acme,_rocm_sdk_core/lib}
cp examples/make/ext.so $site/acme
cp -L "$(therock-config --libdir)"/lib{amdhip64,amd_comgr,hsa-runtime64}.so.? $site/_rocm_sdk_core/lib
cc "$examples/load.c" -ldl -o load
show ./load $site/acme/ext.so

printf '\n# Compile a kernel, which needs no GPU\n'
show therock compile -a gfx90a examples/saxpy.hip -o saxpy.hsaco
show therock inspect saxpy.hsaco
