ACLOCAL_AMFLAGS = -I build-aux

# libtool's current:revision:age. docs/architecture.md says when each changes.
LIBTOOL_VERSION = 0:0:0
RELEASE_DATE = 2026-12-25

# Named for the SONAME, so that two major versions can be installed side by side.
workerdir = $(libexecdir)/libtherock0

AM_CPPFLAGS = \
	-include config.h -I$(top_srcdir)/include -I$(top_srcdir)/lib -I$(top_srcdir)/tests/support \
	-DPREFIX='"$(prefix)"' -DBINDIR='"$(bindir)"' -DLIBDIR='"$(libdir)"' \
	-DINCLUDEDIR='"$(includedir)"' -DDATADIR='"$(datadir)"' -DPKGLIBEXECDIR='"$(workerdir)"' \
	-DSYSCONFDIR='"$(sysconfdir)"' -DLOCALSTATEDIR='"$(localstatedir)"' \
	$(ELF_CFLAGS) $(NETTLE_CFLAGS) $(ZSTD_CFLAGS) $(ZLIB_CFLAGS) $(INIH_CFLAGS) \
	$(ZIP_CFLAGS) $(JSON_CFLAGS)
AM_CFLAGS = -std=gnu11 -fvisibility=hidden -ffunction-sections -fdata-sections \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla $(WERROR)
AM_LDFLAGS = -Wl,--gc-sections

EXTRA_DIST = .clang-format .clang-tidy .shellcheckrc build-aux/lint lib/libtherock.map
CLEANFILES =

# The library

include_HEADERS = include/therock.h
pkginclude_HEADERS = \
	include/libtherock/cache.h \
	include/libtherock/check.h \
	include/libtherock/compile.h \
	include/libtherock/core.h \
	include/libtherock/hsaco.h \
	include/libtherock/inspect.h \
	include/libtherock/install.h \
	include/libtherock/kernels.h \
	include/libtherock/patch.h \
	include/libtherock/rpath.h \
	include/libtherock/target.h

# The commands link this archive, which keeps them quick to start and lets a prefix move with no
# RUNPATH. tests/bin/interface.bats holds them to the public API all the same.
noinst_LTLIBRARIES = lib/libinternal.la lib/libwheel.la
lib_libinternal_la_SOURCES = \
	lib/core/base.c lib/core/base.h \
	lib/core/buffer.c lib/core/buffer.h \
	lib/core/context.c lib/core/context.h \
	lib/core/copy.c lib/core/copy.h \
	lib/core/dirs.c lib/core/dirs.h \
	lib/core/file.c lib/core/file.h \
	lib/core/hash.c lib/core/hash.h \
	lib/core/list.c lib/core/list.h \
	lib/core/map.c lib/core/map.h \
	lib/core/output.c lib/core/output.h \
	lib/core/path.c lib/core/path.h \
	lib/core/table.c lib/core/table.h \
	lib/core/text.c lib/core/text.h \
	lib/target/family.c \
	lib/target/gpu.c \
	lib/target/target.c lib/target/target.h \
	lib/install/component.c \
	lib/install/install.c lib/install/install.h \
	lib/install/probe.c lib/install/probe.h \
	lib/install/search.c \
	lib/install/version.c \
	lib/rpath/format.c \
	lib/rpath/profile.c lib/rpath/profile.h \
	lib/rpath/variables.c \
	lib/elf/audit-exports.c \
	lib/elf/audit-gpus.c \
	lib/elf/audit-installs.c \
	lib/elf/audit-lists.c \
	lib/elf/audit-missing.c \
	lib/elf/binary.c lib/elf/binary.h \
	lib/elf/bundle.c \
	lib/elf/checker.c lib/elf/checker.h \
	lib/elf/closure.c \
	lib/elf/code-object.c lib/elf/code-object.h \
	lib/elf/entry.c lib/elf/entry.h \
	lib/elf/file.c lib/elf/file.h \
	lib/elf/find.c \
	lib/elf/kernel.c \
	lib/elf/kpack.c \
	lib/elf/ld-cache.c \
	lib/elf/links.c \
	lib/elf/loader.c lib/elf/loader.h \
	lib/elf/lookup.c \
	lib/elf/machine.c lib/elf/machine.h \
	lib/elf/msgpack.c lib/elf/msgpack.h \
	lib/elf/patch.c lib/elf/patch.h \
	lib/elf/patch-attributes.c \
	lib/elf/patch-entries.c \
	lib/elf/places.c \
	lib/elf/report.c \
	lib/elf/rewrite.c lib/elf/rewrite.h \
	lib/elf/rewrite-layout.c \
	lib/elf/rewrite-strings.c \
	lib/elf/rewrite-verify.c \
	lib/elf/rewrite-write.c \
	lib/elf/rocm-dirs.c \
	lib/elf/stream.c lib/elf/stream.h \
	lib/elf/system.c lib/elf/system.h \
	lib/elf/view.c lib/elf/view.h \
	lib/rtc/batch.c \
	lib/rtc/cache.c lib/rtc/cache.h \
	lib/rtc/cache-upkeep.c \
	lib/rtc/compiler.c lib/rtc/compiler.h \
	lib/rtc/counters.c \
	lib/rtc/emit.c \
	lib/rtc/entry.c lib/rtc/entry.h \
	lib/rtc/hsaco.c lib/rtc/hsaco.h \
	lib/rtc/input.c lib/rtc/input.h \
	lib/rtc/job.c lib/rtc/job.h \
	lib/rtc/manifest.c lib/rtc/manifest.h \
	lib/rtc/manifest-recipe.c \
	lib/rtc/manifest-search.c \
	lib/rtc/pch.c lib/rtc/pch.h \
	lib/rtc/plan.c lib/rtc/plan.h \
	lib/rtc/process.c lib/rtc/process.h \
	lib/rtc/program.c \
	lib/rtc/protocol.c lib/rtc/protocol.h \
	lib/rtc/record.c lib/rtc/record.h \
	lib/rtc/results.c lib/rtc/results.h \
	lib/rtc/schedule.c \
	lib/rtc/store.c lib/rtc/store.h \
	lib/rtc/store-build.c \
	lib/rtc/store-lookup.c \
	lib/rtc/store-survey.c lib/rtc/store-survey.h
# It holds the configured directories.
lib/core/dirs.lo: Makefile
DEPENDENCY_LIBS = $(ELF_LIBS) $(NETTLE_LIBS) $(ZSTD_LIBS) $(ZLIB_LIBS) $(INIH_LIBS)

lib_LTLIBRARIES = libtherock.la
libtherock_la_SOURCES =
libtherock_la_LIBADD = lib/libinternal.la $(DEPENDENCY_LIBS)
libtherock_la_LDFLAGS = $(AM_LDFLAGS) -version-info $(LIBTOOL_VERSION) -no-undefined \
	-Wl,--version-script=$(top_srcdir)/lib/libtherock.map
EXTRA_libtherock_la_DEPENDENCIES = lib/libtherock.map

# Only therock links this, so that the library needs no zip library.
lib_libwheel_la_SOURCES = \
	lib/wheel/archive.c lib/wheel/archive.h \
	lib/wheel/contents.c lib/wheel/contents.h \
	lib/wheel/editable.c lib/wheel/editable.h \
	lib/wheel/layout.c lib/wheel/layout.h \
	lib/wheel/layout-place.c lib/wheel/layout-place.h \
	lib/wheel/mend.c lib/wheel/mend.h \
	lib/wheel/mend-list.c \
	lib/wheel/metadata.c lib/wheel/metadata.h \
	lib/wheel/name.c lib/wheel/name.h \
	lib/wheel/pack.c \
	lib/wheel/record.c lib/wheel/record.h \
	lib/wheel/repair.c \
	lib/wheel/requirement.c \
	lib/wheel/spool.c lib/wheel/spool.h \
	lib/wheel/stage.c lib/wheel/stage.h \
	lib/wheel/vendor.c \
	lib/wheel/verify.c \
	lib/wheel/version.c \
	lib/wheel/wheel.h \
	lib/wheel/zipfile.c lib/wheel/zipfile.h

# The commands

CLI_FILES = bin/cli.h bin/cli-installs.c bin/cli-options.c bin/cli-output.c

bin_PROGRAMS = bin/therock bin/therock-config
bin_therock_config_SOURCES = $(CLI_FILES) bin/therock-config.c
bin_therock_config_LDADD = lib/libinternal.la $(NETTLE_LIBS) $(JSON_LIBS)
bin_therock_SOURCES = \
	$(CLI_FILES) bin/batch.c bin/batch.h bin/cache.c bin/check-output.c bin/check.c bin/check.h \
	bin/commands.h bin/compile-output.c bin/compile.c bin/compile.h bin/doctor.c bin/inspect.c \
	bin/kernels.c bin/patch.c bin/progress.c bin/progress.h bin/therock.c bin/wheel.c
bin_therock_LDADD = lib/libwheel.la lib/libinternal.la $(DEPENDENCY_LIBS) $(ZIP_LIBS) $(JSON_LIBS)

# It links no zlib or zstd, so that an install's comgr gets its own copies of them.
worker_PROGRAMS = bin/therock-hiprtc-worker
bin_therock_hiprtc_worker_SOURCES = bin/worker.c bin/worker-hiprtc.c bin/worker-trace.c bin/worker.h
bin_therock_hiprtc_worker_LDADD = lib/libinternal.la $(NETTLE_LIBS)
bin_therock_hiprtc_worker_LDFLAGS = $(AM_LDFLAGS) -export-dynamic

# Data

dist_pkgdata_DATA = \
	data/components data/gpu-families data/gpu-targets data/platform-tags data/python-minors

deviceincludedir = $(pkgdatadir)/include
dist_deviceinclude_DATA = \
	data/include/assert.h data/include/cassert \
	data/include/float.h data/include/cfloat \
	data/include/limits.h data/include/climits \
	data/include/math.h data/include/cmath \
	data/include/stddef.h data/include/cstddef \
	data/include/stdint.h data/include/cstdint \
	data/include/stdio.h data/include/cstdio \
	data/include/stdlib.h data/include/cstdlib \
	data/include/limits data/include/type_traits data/include/utility
devicehipdir = $(deviceincludedir)/hip
dist_devicehip_DATA = data/include/hip/hip_fp16.h data/include/hip/hip_runtime.h

FIXED_PROFILES = oneapi rocm rocm-multiarch rocm-portable
profilesdir = $(pkgdatadir)/profiles
dist_profiles_DATA = data/profiles/local $(FIXED_PROFILES:%=data/profiles/%)

rspdir = $(pkgdatadir)/rsp
rsp_DATA = $(FIXED_PROFILES:%=generated/rsp/%.rsp)
generated/rsp/%.rsp: build-aux/response-file.awk data/gpu-families data/python-minors data/profiles/%
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $^ > $@.new && mv $@.new $@

# Paths start from ${pcfiledir}, so that the prefix can move. /usr is spelled out, since pkg-config
# must recognise the system's own directories to leave them out.
pkgconfig_DATA = generated/therock.pc generated/therock-rpaths.pc \
	$(FIXED_PROFILES:%=generated/therock-rpaths-%.pc)
relative = $$(realpath -ms --relative-to='$(1)' '$(2)')
generated/therock.pc: data/therock.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && pc_prefix='$(prefix)' && \
	{ test "$$pc_prefix" = /usr || pc_prefix="\$${pcfiledir}/$(call relative,$(pkgconfigdir),$(prefix))"; } && \
	$(SED) -e "s|@pc_prefix[@]|$$pc_prefix|" \
		-e "s|@pc_bindir[@]|\$${prefix}/$(call relative,$(prefix),$(bindir))|" \
		-e "s|@pc_libdir[@]|\$${prefix}/$(call relative,$(prefix),$(libdir))|" \
		-e "s|@pc_includedir[@]|\$${prefix}/$(call relative,$(prefix),$(includedir))|" \
		-e 's|@VERSION[@]|$(VERSION)|' -e 's|@LIBS[@]|$(LIBS)|' $< > $@
generated/therock-rpaths-%.pc: data/therock-rpaths.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(SED) -e "s|@pc_to_rspdir[@]|$(call relative,$(pkgconfigdir),$(rspdir))|" \
		-e 's|@VERSION[@]|$(VERSION)|' -e 's|@profile[@]|$*|' $< > $@
generated/therock-rpaths.pc: generated/therock-rpaths-rocm.pc
	$(AM_V_GEN)cp $< $@

EXTRA_DIST += build-aux/man3.awk build-aux/response-file.awk data/therock.pc.in \
	data/therock-rpaths.pc.in

clean-local:
	rm -rf generated

# Build systems and shells

aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = data/therock.m4

cmakedir = $(libdir)/cmake/libtherock
dist_cmake_DATA = data/cmake/libtherock-build.cmake data/cmake/libtherock-component.cmake
cmake_DATA = generated/libtherock-config.cmake generated/libtherock-config-version.cmake
generated/%.cmake: data/cmake/%.cmake.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(SED) -e "s|@to_bindir[@]|$(call relative,$(cmakedir),$(bindir))|" \
		-e "s|@to_libdir[@]|$(call relative,$(cmakedir),$(libdir))|" \
		-e "s|@to_includedir[@]|$(call relative,$(cmakedir),$(includedir))|" \
		-e "s|@to_configdir[@]|$(call relative,$(cmakedir),$(sysconfdir)/libtherock)|" \
		-e "s|@to_datadir[@]|$(call relative,$(cmakedir),$(pkgdatadir))|" \
		-e 's|@static_libs[@]|$(filter -l%,$(DEPENDENCY_LIBS) $(LIBS))|' \
		-e 's|@VERSION[@]|$(VERSION)|' $< > $@
EXTRA_DIST += data/cmake/libtherock-config.cmake.in data/cmake/libtherock-config-version.cmake.in

# bash-completion loads a file by its command's name.
bashcompletiondir = $(datadir)/bash-completion/completions
bashcompletion_DATA = generated/completions/therock generated/completions/therock-config
$(bashcompletion_DATA): data/completions/therock.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $< > $@
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = data/completions/_therock
EXTRA_DIST += data/completions/therock.bash

# The manual

nobase_dist_doc_DATA = \
	README.md docs/architecture.md docs/benchmarks.md docs/build-systems.md docs/cache.md \
	docs/checking.md docs/compiling.md docs/installing.md docs/kernels.md docs/limits.md \
	docs/patching.md docs/runpath.md docs/troubleshooting.md docs/wheels.md
dist_man_MANS = \
	docs/man/therock-cache.1 docs/man/therock-check.1 docs/man/therock-compile.1 \
	docs/man/therock-config.1 docs/man/therock-data.5 docs/man/therock-doctor.1 \
	docs/man/therock-inspect.1 docs/man/therock-kernels.1 docs/man/therock-manifest.5 \
	docs/man/therock-patch.1 docs/man/therock-wheel.1 docs/man/therock.1

# Each ext.c but the first is a link to it, which the tarball holds as a copy.
EXTRA_DIST += \
	docs/examples/compile.c docs/examples/compile.cc docs/examples/demo.sh \
	docs/examples/load.c docs/examples/saxpy.hip \
	docs/examples/make/Makefile docs/examples/make/ext.c \
	docs/examples/autoconf/Makefile.am docs/examples/autoconf/configure.ac \
	docs/examples/autoconf/ext.c \
	docs/examples/cargo/Cargo.toml docs/examples/cargo/build.rs docs/examples/cargo/src/lib.rs \
	docs/examples/cmake/CMakeLists.txt docs/examples/cmake/ext.c docs/examples/cmake/factor.h \
	docs/examples/cmake/scale.hip \
	docs/examples/cython/CMakeLists.txt docs/examples/cython/hip.pyx \
	docs/examples/cython/hipfile.pyx \
	docs/examples/kernel-package/Makefile docs/examples/kernel-package/acme.conf \
	docs/examples/kernel-package/control docs/examples/kernel-package/saxpy.hip \
	docs/examples/meson/ext.c docs/examples/meson/meson.build \
	docs/examples/setuptools/ext.c docs/examples/setuptools/module.c \
	docs/examples/setuptools/setup.py

# Section 3 is made from the headers: core.h gives libtherock(3), and NAME.h libtherock-NAME(3).
MAN3_PAGES = $(patsubst libtherock-core,libtherock,$(pkginclude_HEADERS:include/libtherock/%.h=libtherock-%))
MAN3 = $(MKDIR_P) $(@D) && $(AWK) -v page=$(basename $(@F)) -v others='$(MAN3_PAGES)' \
	-v date=$(RELEASE_DATE) -f $^ > $@.new && mv $@.new $@
man3_MANS = $(MAN3_PAGES:%=generated/man/%.3)
generated/man/libtherock.3: build-aux/man3.awk include/libtherock/core.h
	$(AM_V_GEN)$(MAN3)
generated/man/libtherock-%.3: build-aux/man3.awk include/libtherock/%.h
	$(AM_V_GEN)$(MAN3)

# Runs a command for each public function, with $$name and its $$page set.
each_function = for header in $(pkginclude_HEADERS:include/libtherock/%.h=%); do \
	page=libtherock-$$header.3; test $$header != core || page=libtherock.3; \
	for name in $$($(AWK) -v list=1 -f $(srcdir)/build-aux/man3.awk \
		$(srcdir)/include/libtherock/$$header.h); do $(1) || exit; done; done
install-data-hook:
	@$(call each_function,$(LN_S) -f $$page "$(DESTDIR)$(mandir)/man3/$$name.3")
uninstall-hook:
	@$(call each_function,rm -f "$(DESTDIR)$(mandir)/man3/$$name.3")

# Programs that run from the build tree find the sources through this file.
noinst_DATA = libtherock-uninstalled
CLEANFILES += libtherock-uninstalled
libtherock-uninstalled: Makefile
	$(AM_V_GEN)echo '$(abs_top_srcdir)' > $@

# Tests

check_LTLIBRARIES = tests/support/libtap.la tests/support/liboom.la
tests_support_libtap_la_SOURCES = tests/support/tap.c tests/support/tap.h
tests_support_liboom_la_SOURCES = tests/support/oom.c tests/support/oom.h
LDADD = tests/support/libtap.la lib/libinternal.la $(DEPENDENCY_LIBS)
OOM_LINK = tests/support/liboom.la $(LDADD)

C_TESTS = \
	tests/core/context.test tests/core/file.test tests/core/text.test tests/elf/check.test \
	tests/elf/inspect.test tests/elf/patch.test tests/install/install.test \
	tests/rpath/profile.test tests/rtc/cache.test tests/rtc/compile.test tests/rtc/guest.test \
	tests/rtc/hsaco.test tests/rtc/manifest.test tests/rtc/memory.test tests/rtc/store.test \
	tests/rtc/threads.test tests/target/target.test tests/wheel/wheel.test
BATS_TESTS = \
	tests/bin/cache-upkeep.bats tests/bin/cache.bats tests/bin/check-findings.bats \
	tests/bin/check-input.bats tests/bin/check-loader.bats tests/bin/check-wheel.bats \
	tests/bin/compile-faults.bats tests/bin/compile-outputs.bats tests/bin/compile-pch.bats \
	tests/bin/compile.bats tests/bin/completion.bats tests/bin/config-installs.bats \
	tests/bin/config-rpaths.bats tests/bin/cross.bats tests/bin/doctor.bats \
	tests/bin/examples-autoconf.bats tests/bin/examples-cmake.bats \
	tests/bin/examples-cython.bats tests/bin/examples.bats tests/bin/inspect.bats \
	tests/bin/installed.bats tests/bin/interface.bats tests/bin/kernels.bats \
	tests/bin/layouts.bats tests/bin/manual.bats tests/bin/patch-linkers.bats tests/bin/patch.bats \
	tests/bin/wheel-install.bats tests/bin/wheel-name.bats tests/bin/wheel-pack.bats \
	tests/bin/wheel-repair.bats
check_PROGRAMS = $(C_TESTS)
TESTS = $(BATS_TESTS) $(C_TESTS)
EXTRA_DIST += $(BATS_TESTS) tests/support/common.bash tests/support/run-bats

# An installed copy for the tests, which also shows that a prefix can move.
STAGE = $(abs_top_builddir)/generated/stage
check_DATA = stage
.PHONY: stage
stage: all
	$(AM_V_GEN)rm -rf '$(STAGE)' && \
	$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(STAGE)' > generated/stage.out 2>&1 && \
	$(SED) -i 's|^prefix=/usr$$|prefix=$(STAGE)/usr|' '$(STAGE)$(pkgconfigdir)/therock.pc' || \
	{ cat generated/stage.out; exit 1; }

TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .test .bats
TEST_LOG_DRIVER = $(TAP_DRIVER)
BATS_LOG_DRIVER = $(TAP_DRIVER)
BATS_LOG_COMPILER = $(top_srcdir)/tests/support/run-bats
AM_TESTS_ENVIRONMENT = export TEST_SOURCE='$(abs_top_srcdir)' TEST_BUILD='$(abs_top_builddir)' \
	TEST_PREFIX='$(STAGE)$(prefix)' TEST_LIBDIR='$(STAGE)$(libdir)' \
	TEST_MANDIR='$(STAGE)$(mandir)' \
	TEST_CC='$(CC)' TEST_CFLAGS='$(CFLAGS)' TEST_LDFLAGS='$(LDFLAGS)';

check_PROGRAMS += tests/rtc/plain
tests_core_context_test_SOURCES = tests/core/context.c
tests_core_file_test_SOURCES = tests/core/file.c
tests_core_text_test_SOURCES = tests/core/text.c
tests_elf_check_test_SOURCES = tests/elf/check.c tests/elf/make.h
tests_elf_check_test_LDADD = lib/libwheel.la $(OOM_LINK) $(ZIP_LIBS)
tests_elf_inspect_test_SOURCES = tests/elf/inspect.c tests/elf/make.h
tests_elf_inspect_test_LDADD = $(OOM_LINK)
tests_elf_patch_test_SOURCES = tests/elf/patch.c
tests_elf_patch_test_LDADD = $(OOM_LINK)
tests_install_install_test_SOURCES = tests/install/install.c
tests_install_install_test_LDADD = $(OOM_LINK)
tests_rpath_profile_test_SOURCES = tests/rpath/profile.c
tests_rpath_profile_test_LDADD = $(OOM_LINK)
tests_rtc_cache_test_SOURCES = tests/rtc/cache.c tests/rtc/support.h
tests_rtc_cache_test_LDADD = $(OOM_LINK)
tests_rtc_compile_test_SOURCES = tests/rtc/compile.c tests/rtc/support.h
tests_rtc_guest_test_SOURCES = tests/rtc/guest.c tests/rtc/support.h
tests_rtc_hsaco_test_SOURCES = tests/rtc/hsaco.c tests/rtc/support.h
tests_rtc_hsaco_test_LDADD = $(OOM_LINK)
tests_rtc_manifest_test_SOURCES = tests/rtc/manifest.c
tests_rtc_manifest_test_LDADD = $(OOM_LINK)
tests_rtc_memory_test_SOURCES = tests/rtc/memory.c tests/rtc/support.h
tests_rtc_memory_test_LDADD = $(OOM_LINK)
tests_rtc_plain_LDADD =
tests_rtc_store_test_SOURCES = tests/rtc/store.c
tests_rtc_store_test_LDADD = $(OOM_LINK)
tests_rtc_threads_test_SOURCES = tests/rtc/threads.c tests/rtc/support.h
tests_target_target_test_SOURCES = tests/target/target.c
tests_target_target_test_LDADD = $(OOM_LINK)
tests_wheel_wheel_test_SOURCES = tests/wheel/wheel.c
tests_wheel_wheel_test_LDADD = lib/libwheel.la $(OOM_LINK) $(ZIP_LIBS)

EXTRA_DIST += \
	tests/bench/compile-gemm.hip tests/bin/examples.bash tests/bin/patch.bash \
	tests/bin/wheel.bash tests/cross/run tests/data tests/elf/against_ldso.py \
	tests/elf/elf-shapes.py tests/elf/fixtures.bash tests/elf/gpu_files.py tests/elf/kernels.cl \
	tests/elf/tiny_elf.py tests/fuzz tests/packages tests/rtc/common.bash tests/rtc/kernels \
	tests/rtc/quick-hiprtc.c tests/rtc/run-in-unstable tests/rtc/std-headers.hip \
	tests/wheel/extension.c tests/wheel/make-wheel.py

# Benchmarks

EXTRA_PROGRAMS = tests/bench/measure tests/bench/compile-api
tests_bench_measure_LDADD =
tests_bench_compile_api_LDADD = lib/libinternal.la $(DEPENDENCY_LIBS)
BENCHMARKS = \
	tests/bench/config.sh tests/bench/check.sh tests/bench/patch.sh tests/bench/wheel.sh \
	tests/bench/compile.sh
BENCH_TOOLS = tests/bench/measure tests/bench/compile-api tests/rtc/plain
EXTRA_DIST += $(BENCHMARKS) tests/bench/common.bash
CLEANFILES += $(EXTRA_PROGRAMS)

.PHONY: bench
bench: all $(BENCH_TOOLS)
	@$(AM_TESTS_ENVIRONMENT) status=0; \
	for script in $(BENCHMARKS); do $(top_srcdir)/$$script || status=1; done; exit $$status

# Packages and the ABI

EXTRA_DIST += bootstrap rpm/libtherock.spec rpm/libtherock.rpmlintrc lib/libtherock.abi \
	debian

.PHONY: rpm check-packages check-abi update-abi
rpm: dist
	rpmbuild -ba --define '_topdir $(abs_top_builddir)/packages/rpm' --define '_sourcedir $(abs_top_builddir)' \
		$(RPMBUILD_FLAGS) $(srcdir)/rpm/libtherock.spec

SUITES = bookworm trixie
check-packages:
	$(srcdir)/tests/packages/deb packages $(SUITES)

ABIDW = abidw --headers-dir $(srcdir)/include --drop-private-types --exported-interfaces-only \
	--no-corpus-path --no-comp-dir-path --no-show-locs --short-locs --no-elf-needed \
	--type-id-style hash .libs/libtherock.so
check-abi: libtherock.la
	$(MKDIR_P) generated && $(ABIDW) > generated/libtherock.abi
	abidiff --no-added-syms $(srcdir)/lib/libtherock.abi generated/libtherock.abi
update-abi: libtherock.la
	$(ABIDW) > $(srcdir)/lib/libtherock.abi
