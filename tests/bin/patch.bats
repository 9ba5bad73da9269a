# therock patch: its options, what it keeps of a file, and what it refuses.
# shellcheck disable=SC2016,SC2154 # $ORIGIN is for the loader; bats sets stderr

load patch

setup() {
	isolate
	need cc readelf
	echo 'int f(void) { return 1; }' >f.c
}

# library FILE [LIST [LINKER-FLAG]]
library() {
	cc -shared -fPIC f.c -o "$1" "-Wl,${3:---enable-new-dtags}" ${2:+"-Wl,-rpath,$2"}
}

# unchanged STATUS MESSAGE FILE [OPTION...]: patching FILE is refused, and leaves nothing behind.
unchanged() {
	cp "$3" .copy
	refused "$1" "$2" therock patch "${@:3}"
	cmp "$3" .copy
	silent find . -name '.therock-tmp-*'
}

@test "with a profile the sandbox's entries go and the wheel's come" {
	library ext.so '$ORIGIN/../_solib_k8/_Urocm:/tmp/build/lib:$ORIGIN/ext.so.runfiles/x:lib::RIGIN/..'
	run -0 --separate-stderr therock patch ext.so
	same "$output" ""
	has "$stderr" "ext.so: dropped 'lib', '', 'RIGIN/..' (empty, relative"
	has "$stderr" "'/tmp/build/lib', '\$ORIGIN/ext.so.runfiles/x' (only the build machine"
	same "$(search_list ext.so)" "$(expected_list rocm)"
}

@test "entries that reach the package's own libraries stay, in front" {
	library ext.so '/opt/rocm/lib:$ORIGIN:${ORIGIN}/../pkg.libs:$ORIGIN/../torch/lib:$ORIGIN'
	therock patch ext.so
	same "$(search_list ext.so)" \
		"$(printf '%s\n' '$ORIGIN' '${ORIGIN}/../pkg.libs' '$ORIGIN/../torch/lib' && expected_list rocm)"
}

@test "one profile replaces another" {
	local profile
	library ext.so '$ORIGIN/lib'
	for profile in rocm-portable rocm oneapi rocm-multiarch rocm; do
		therock patch "--profile=$profile" ext.so
		same "$(search_list ext.so)" \
			"$(echo '$ORIGIN/lib' && therock-config --rpaths --format=list "--profile=$profile")"
	done
}

@test "a known depth drops what climbs out of site-packages, unless a needed library is there" {
	mkdir -p own a/b
	library own/libown.so
	cc -shared -fPIC f.c -o a/b/ext.so -Wl,--no-as-needed -Lown -lown \
		'-Wl,--enable-new-dtags,-rpath,$ORIGIN/../../build:$ORIGIN/../../own'
	therock patch --for=pkg/ext.so a/b/ext.so
	same "$(search_list a/b/ext.so)" \
		"$(echo '$ORIGIN/../../own' && therock-config --rpaths --format=list --depth=1)"
}

@test "an absolute entry stays if a library is found through it" {
	mkdir own
	library own/libown.so
	cc -shared -fPIC f.c -o ext.so -Wl,--no-as-needed -Lown -lown "-Wl,--enable-new-dtags,-rpath,/unused:$PWD/own"
	run -0 therock patch ext.so
	has "$output" "dropped '/unused'"
	has "$(ldd ext.so)" "$PWD/own/libown.so"
}

@test "a build directory that served is dropped with a note, whose advice works" {
	mkdir build
	library build/libown.so
	cc -shared -fPIC f.c -o ext.so -Wl,--no-as-needed -Lbuild -lown "-Wl,-rpath,$PWD/build"
	run -0 therock patch ext.so
	has "$output" "libown.so was found through '$PWD/build'"
	has "$(ldd ext.so)" "libown.so => not found"
	therock patch "--add=$PWD/build" ext.so
	has "$(ldd ext.so)" "$PWD/build/libown.so"
}

@test "a library with no list goes on inheriting the way to another package" {
	mkdir torch
	library torch/libc10.so
	cc -shared -fPIC f.c -o libmid.so -Wl,--no-as-needed -Ltorch -lc10
	cc -shared -fPIC f.c -o ext.so -Wl,--no-as-needed -L. -lmid '-Wl,--disable-new-dtags,-rpath,$ORIGIN:$ORIGIN/torch'
	therock patch libmid.so
	same "$(search_list libmid.so RPATH)" "$(expected_list rocm)"
	has "$(ldd ./ext.so)" "torch/libc10.so"
}

@test "--set, --add and --remove do as they say" {
	library ext.so /a:/b
	therock patch --add=/c:/a --add=/d ext.so
	same "$(list_of ext.so)" /a:/b:/c:/d
	therock patch --set=/z ext.so
	same "$(list_of ext.so)" /z
	therock patch --remove ext.so
	omits PATH readelf -d ext.so
	therock patch --add=/again ext.so
	same "$(list_of ext.so)" /again
}

@test "a file keeps its tag unless --dtags is given" {
	library ext.so /a --disable-new-dtags
	therock patch ext.so
	same "$(search_list ext.so RPATH)" "$(expected_list rocm)"
	omits RUNPATH readelf -d ext.so
	therock patch --dtags=runpath ext.so
	same "$(search_list ext.so)" "$(expected_list rocm)"
	omits RPATH readelf -d ext.so
}

@test "a repeat does not touch the file" {
	library ext.so '$ORIGIN:/build'
	therock patch ext.so
	local before
	before=$(stat -c '%i %y' ext.so)
	therock patch ext.so
	therock patch --add=/opt/rocm/lib ext.so
	same "$(stat -c '%i %y' ext.so)" "$before"
}

@test "-o leaves the input alone, and writes even an unchanged file" {
	library ext.so /a
	cp ext.so original
	therock patch --set=/longer -o out.so ext.so
	same "$(list_of out.so)" /longer
	[[ -x out.so ]]
	therock patch --set=/a -o same.so ext.so
	cmp same.so original
	ln ext.so link.so
	therock patch --set=/b -o link.so ext.so
	cmp ext.so original
}

@test "--dry-run shows what goes and comes, and writes nothing" {
	library ext.so /a:/b
	cp ext.so original
	run -0 therock patch --dry-run --set=/b:/c -o out.so ext.so
	same "$output" $'ext.so: would get this runpath\n- /a\n  /b\n+ /c'
	cmp ext.so original
	[[ ! -e out.so ]]
}

@test "--json reports each file, and one failure does not stop the rest" {
	need jq
	library ext.so /a
	run -1 --separate-stderr therock patch --json --set=/b f.c ext.so
	same "$(jq -c '.files' <<<"$output")" \
		'[{"path":"f.c","error":"f.c is not an ELF file"},{"path":"ext.so","changed":true,"tag":"runpath","before":["/a"],"after":["/b"],"dropped":["/a"]}]'
}

@test "odd names and entries stay text" {
	need jq
	local name=$'a "b" $c #d,\n\e.so' entry=$'/x y/\'q\'/#,\n$z'
	library "$name" /a
	run -0 therock patch --dry-run "--set=$entry"$'\xff' "$name"
	has "$output" '#d,\x0a\x1b.so'
	has "$output" '\x0a$z\xff'
	therock patch "--set=$entry" "$name"
	same "$(therock patch --json --dry-run "$name" | jq -r '.files[0].before[0]')" "$entry"
}

@test "what a shell left of \$ORIGIN gets a note" {
	library ext.so
	run -0 therock patch --set=/../lib ext.so
	has "$output" "single quotes"
	run -0 therock patch --set=lib ext.so
	has "$output" "working directory"
	therock patch --set='$ORIGIN/../lib' ext.so
	therock check --strict ext.so
}

@test "options that conflict are refused" {
	library ext.so
	unchanged 2 conflict ext.so --set=/a --add=/b
	unchanged 2 conflict ext.so --set=/a --profile=rocm
	unchanged 2 conflict ext.so --remove --dtags=rpath
	unchanged 2 "one file" ext.so -o out f.c
	unchanged 2 "did you mean" ext.so --profile=rocn
	refused 2 "a file to patch" therock patch
}

@test "mode, owner and extended attributes stay" {
	need setfattr getfattr
	library ext.so
	setfattr -n user.note -v kept ext.so || skip "the file system has no extended attributes"
	((EUID)) || chown 1234:4321 ext.so
	chmod 6551 ext.so
	local before
	before=$(stat -c '%a %u %g' ext.so)
	therock patch ext.so
	same "$(search_list ext.so)" "$(expected_list rocm)"
	same "$(stat -c '%a %u %g' ext.so)" "$before"
	same "$(getfattr --only-values -n user.note ext.so)" kept
}

@test "a symbolic link stays a link, and other hard links keep the old file" {
	library libx.so.1 /a
	ln -s libx.so.1 libx.so
	ln libx.so.1 other
	run -0 therock patch --set=/b libx.so
	has "$output" "1 other hard link keeps the old RUNPATH"
	same "$(readlink libx.so)" libx.so.1
	same "$(list_of libx.so.1) $(list_of other)" "/b /a"
}

@test "data appended to a file stays, with a note" {
	library ext.so
	seq 1000 >>ext.so
	run -0 therock patch ext.so
	has "$output" "no longer at its end"
	grep -aqx 1000 ext.so
}

@test "a file that can have no list is refused" {
	echo 'void _start(void) { for (;;); }' >start.c
	cc -c f.c
	cc -nostdlib -static start.c -o static
	cc -nostdlib -fPIE -static-pie start.c -o static-pie
	library ext.so
	objcopy --only-keep-debug ext.so ext.debug
	cp "$(readelf -lW "$BASH" | sed -n 's/.*interpreter: \(.*\)\]/\1/p')" loader
	unchanged 1 "neither an executable nor" f.o
	unchanged 1 "linked statically" static
	unchanged 1 "linked statically" static-pie
	unchanged 1 "debugging symbols" ext.debug
	unchanged 1 "the loader itself" loader
}

@test "a GPU code object is refused" {
	need clang ld.lld
	echo 'kernel void k(void) {}' >k.cl
	clang --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -c k.cl
	ld.lld -shared k.o -o k.hsaco
	unchanged 1 "GPU code object" k.hsaco
}

@test "a file with its own data after the program headers is refused, unless the list fits" {
	library ext.so /some/directory
	reshape code-first ext.so
	unchanged 1 "directly follows its program headers" ext.so
	unchanged 1 "directly follows its program headers" ext.so --dry-run
	therock patch --set=/short ext.so
	same "$(list_of ext.so)" /short
}

@test "a truncated file, a FIFO, a directory and a loop of links are refused" {
	library ext.so
	truncate -s -100 ext.so
	unchanged 1 truncated ext.so
	mkfifo fifo
	ln -s loop loop
	refused 1 "not a regular file" capped therock patch fifo
	refused 1 "a directory" therock patch .
	refused 1 "symbolic links" therock patch loop
}

@test "a list past the limit is refused" {
	library ext.so
	local entry
	printf -v entry '%0100000d' 0
	unchanged 1 "limit of 256 KiB" ext.so "--add=/a$entry" "--add=/b$entry" "--add=/c$entry"
}

@test "the longest list that patch writes is one that check reads" {
	library ext.so
	therock patch "--set=$(seq -s: -f /d%g 4096)" ext.so
	therock check --strict ext.so
	unchanged 1 "limit of 4096 entries" ext.so --add=/one-more
}

@test "a file of 5 GB is patched in bounded memory, and keeps its holes" {
	sources
	build lib.so
	truncate -s 5G lib.so || skip "the file system cannot hold it"
	capped therock patch --set="$(long_list)" lib.so
	runs lib.so
	(($(stat -c %b lib.so) < 10000))
}

@test "a full disk leaves the old file" {
	library ext.so
	cp ext.so original
	local limit
	for limit in 1 $(($(size_of ext.so) / 1024 + 1)); do
		refused 1 "cannot write" bash -c "trap '' XFSZ; ulimit -f $limit; exec therock patch ext.so"
		cmp ext.so original
	done
	silent find . -name '.therock-tmp-*'
}

@test "kill -9 at any step leaves the old file or the new" {
	need strace
	strace -o /dev/null true || skip "processes cannot be traced here"
	library original /a
	therock patch -o wanted original
	local call
	for call in copy_file_range pwrite64:when=3 fchmod fsync linkat /^rename; do
		cp original ext.so
		run -137 strace -o /dev/null -e "inject=$call:signal=KILL" therock patch ext.so
		cmp -s ext.so original || cmp ext.so wanted
		[[ $call == /^rename || $call == linkat ]] || silent find . -name '.therock-tmp-*'
	done
}

@test "a closed stdout fails the report, and cannot harm the file" {
	library ext.so
	refused 1 "cannot write the output" bash -c 'therock patch --json ext.so >&-'
	same "$(search_list ext.so)" "$(expected_list rocm)"
}
