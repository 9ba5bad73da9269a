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

EXTRA_DIST = .clang-format .clang-tidy lib/libtherock.map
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
noinst_LTLIBRARIES = lib/libinternal.la
lib_libinternal_la_SOURCES = \
	lib/core/base.c lib/core/base.h \
	lib/core/buffer.c lib/core/buffer.h \
	lib/core/context.c lib/core/context.h \
	lib/core/dirs.c lib/core/dirs.h \
	lib/core/file.c lib/core/file.h \
	lib/core/hash.c lib/core/hash.h \
	lib/core/list.c lib/core/list.h \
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
	lib/rpath/variables.c
DEPENDENCY_LIBS = $(ELF_LIBS) $(NETTLE_LIBS) $(ZSTD_LIBS) $(ZLIB_LIBS) $(INIH_LIBS)

lib_LTLIBRARIES = libtherock.la
libtherock_la_SOURCES =
libtherock_la_LIBADD = lib/libinternal.la $(DEPENDENCY_LIBS)
libtherock_la_LDFLAGS = $(AM_LDFLAGS) -version-info $(LIBTOOL_VERSION) -no-undefined \
	-Wl,--version-script=$(top_srcdir)/lib/libtherock.map
EXTRA_libtherock_la_DEPENDENCIES = lib/libtherock.map

# The commands

CLI_FILES = bin/cli.h bin/cli-installs.c bin/cli-options.c bin/cli-output.c

bin_PROGRAMS = bin/therock bin/therock-config
bin_therock_config_SOURCES = $(CLI_FILES) bin/therock-config.c
bin_therock_config_LDADD = lib/libinternal.la $(NETTLE_LIBS) $(JSON_LIBS)
bin_therock_SOURCES = $(CLI_FILES) bin/therock.c bin/commands.h bin/doctor.c
bin_therock_LDADD = lib/libinternal.la $(DEPENDENCY_LIBS) $(JSON_LIBS)

# Data

dist_pkgdata_DATA = data/components data/gpu-families data/gpu-targets data/python-minors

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

# The manual

nobase_dist_doc_DATA = README.md docs/architecture.md docs/build-systems.md docs/checking.md \
	docs/installing.md docs/kernels.md docs/patching.md docs/runpath.md docs/wheels.md
dist_man_MANS = docs/man/therock.1 docs/man/therock-doctor.1 docs/man/therock-config.1 docs/man/therock-data.5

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

C_TESTS =
BATS_TESTS =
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

C_TESTS += tests/core/context.test
tests_core_context_test_SOURCES = tests/core/context.c
C_TESTS += tests/core/file.test
tests_core_file_test_SOURCES = tests/core/file.c
C_TESTS += tests/core/text.test
tests_core_text_test_SOURCES = tests/core/text.c
C_TESTS += tests/target/target.test
tests_target_target_test_SOURCES = tests/target/target.c
tests_target_target_test_LDADD = $(OOM_LINK)
C_TESTS += tests/install/install.test
tests_install_install_test_SOURCES = tests/install/install.c
tests_install_install_test_LDADD = $(OOM_LINK)
C_TESTS += tests/rpath/profile.test
tests_rpath_profile_test_SOURCES = tests/rpath/profile.c
tests_rpath_profile_test_LDADD = $(OOM_LINK)

BATS_TESTS += tests/bin/config-installs.bats tests/bin/config-rpaths.bats tests/bin/layouts.bats \
	tests/bin/doctor.bats tests/bin/installed.bats tests/bin/interface.bats
EXTRA_DIST += tests/data/oneapi.rpaths tests/data/rocm.rpaths tests/data/rocm-multiarch.rpaths \
	docs/examples/demo.sh docs/examples/load.c tests/fuzz/run tests/fuzz/fuzz.h \
	tests/fuzz/data.c tests/fuzz/data.seeds tests/fuzz/profile.c tests/fuzz/profile.seeds \
	tests/fuzz/target.c tests/fuzz/target.seeds

# Benchmarks

EXTRA_PROGRAMS = tests/bench/measure
tests_bench_measure_LDADD =
BENCHMARKS = tests/bench/config.sh
BENCH_TOOLS = tests/bench/measure
EXTRA_DIST += $(BENCHMARKS) tests/bench/common.bash
CLEANFILES += $(EXTRA_PROGRAMS)

include lib/elf/read.am
include lib/elf/rewrite.am
include lib/rtc/rtc.am
include data/integration.am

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
