ACLOCAL_AMFLAGS = -I m4

# libtool's current:revision:age. docs/architecture.md says when each changes.
LIBTOOL_VERSION = 0:0:0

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

EXTRA_DIST = README.md .clang-format .clang-tidy lib/libtherock.map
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
	lib/target/target.c lib/target/target.h
DEPENDENCY_LIBS = $(ELF_LIBS) $(NETTLE_LIBS) $(ZSTD_LIBS) $(ZLIB_LIBS) $(INIH_LIBS)

lib_LTLIBRARIES = libtherock.la
libtherock_la_SOURCES =
libtherock_la_LIBADD = lib/libinternal.la $(DEPENDENCY_LIBS)
libtherock_la_LDFLAGS = $(AM_LDFLAGS) -version-info $(LIBTOOL_VERSION) -no-undefined \
	-Wl,--version-script=$(top_srcdir)/lib/libtherock.map
EXTRA_libtherock_la_DEPENDENCIES = lib/libtherock.map

# The commands

CLI_FILES = bin/cli.h bin/cli-options.c bin/cli-output.c

bin_PROGRAMS = bin/therock
bin_therock_SOURCES = $(CLI_FILES) bin/therock.c bin/commands.h
bin_therock_LDADD = lib/libinternal.la $(DEPENDENCY_LIBS) $(JSON_LIBS)

# Data

dist_pkgdata_DATA = data/gpu-families data/gpu-targets data/python-minors
dist_man_MANS =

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

TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
TEST_EXTENSIONS = .test .bats
TEST_LOG_DRIVER = $(TAP_DRIVER)
BATS_LOG_DRIVER = $(TAP_DRIVER)
BATS_LOG_COMPILER = $(top_srcdir)/tests/support/run-bats
AM_TESTS_ENVIRONMENT = export TEST_SOURCE='$(abs_top_srcdir)' TEST_BUILD='$(abs_top_builddir)' \
	TEST_CC='$(CC)' TEST_CFLAGS='$(CFLAGS)' TEST_LDFLAGS='$(LDFLAGS)';

C_TESTS += tests/core/text.test
tests_core_text_test_SOURCES = tests/core/text.c

# Benchmarks

EXTRA_PROGRAMS = tests/bench/measure
tests_bench_measure_LDADD =
BENCHMARKS =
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
