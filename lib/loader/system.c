/* SPDX-License-Identifier: MIT */
#include "loader/system.h"
#include "core/file.h"
#include "core/text.h"

#include <sys/auxv.h>

#if defined(__x86_64__) && __has_include(<sys/platform/x86.h>)
#include <cpuid.h>
#include <sys/platform/x86.h>
#endif

#define MAX_LOADER_SIZE (16 * MIB)
#define MAX_CACHE_SIZE (32 * MIB)
#define BIT(place) ((uint64_t)1 << (place))

struct cpu {
	unsigned level; /* of x86-64 */
	bool haswell;
	bool avx512;
};

DEFINE_AUTO(struct therock_system, therock_system_free)

#ifdef CPU_FEATURE_ACTIVE
#define HAS(feature) is_active(x86_cpu_##feature)

/* As CPU_FEATURE_ACTIVE(), which overflows an int for a feature in bit 31, such as AVX512VL. */
static bool is_active(unsigned feature)
{
	const struct cpuid_feature *const leaf = __x86_get_cpuid_feature_leaf(feature / 128);

	return leaf->active_array[feature % 128 / 32] >> feature % 32 & 1;
}

static struct cpu this_cpu(void)
{
	const bool v2 = HAS(CMPXCHG16B) && HAS(LAHF64_SAHF64) && HAS(POPCNT) && HAS(SSE3) &&
			HAS(SSSE3) && HAS(SSE4_1) && HAS(SSE4_2);
	const bool v3 = v2 && HAS(AVX) && HAS(AVX2) && HAS(BMI1) && HAS(BMI2) && HAS(F16C) &&
			HAS(FMA) && HAS(LZCNT) && HAS(MOVBE);
	const bool v4 = v3 && HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ) &&
			HAS(AVX512VL);
	unsigned vendor = 0;

	/* The older names were given only to Intel's processors. */
	__get_cpuid_max(0, &vendor);

	const bool intel = vendor == signature_INTEL_ebx;
	return (struct cpu){ 1U + v2 + v3 + v4, intel && v3, intel && v4 };
}
#else
static struct cpu this_cpu(void)
{
	return (struct cpu){ 1, false, false };
}
#endif

/* Before version 2.37, glibc tried every subset of a few names, the largest first. */
static therock_status add_legacy_subdirs(therock_ctx *ctx, struct therock_system *system,
					 struct cpu cpu)
{
	const char *names[4] = { "tls", system->platform };
	unsigned count = 2;

	system->legacy_bits = BIT(63);
	if (system->abi.machine == EM_X86_64) {
		if (cpu.avx512)
			names[count++] = "avx512_1";
		names[count++] = "x86_64";
		system->legacy_bits |=
			BIT(1) | (cpu.avx512 ? BIT(2) : 0) | (cpu.haswell ? BIT(50) : 0);
	} else if (system->abi.machine == EM_386) {
		names[count++] = "sse2";
		system->legacy_bits |= BIT(0) | BIT(49);
	}
	for (unsigned set = (1U << count) - 1; set; set--) {
		AUTO_BUFFER struct therock_buffer subdir = { 0 };

		for (unsigned i = 0; i < count; i++)
			if (set >> (count - 1 - i) & 1)
				therock_buffer_printf(&subdir, "%s%s", subdir.size ? "/" : "",
						      names[i]);
		TRY(therock_buffer_check(ctx, &subdir));
		TRY(therock_list_add_unique(ctx, &system->subdirs, subdir.data));
	}
	return THEROCK_OK;
}

/* minor is that of glibc's version. A file for another machine is taken to run on the plainest. */
static therock_status read_cpu(therock_ctx *ctx, struct therock_system *system, unsigned long minor)
{
	const bool native = therock_abi_is_native(system->abi);
	const struct cpu cpu = native ? this_cpu() : (struct cpu){ 1, false, false };
	const char *const told = native ? (const char *)getauxval(AT_PLATFORM) : NULL; // NOLINT

	system->platform = told ? told : system->machine ? system->machine->name : "unknown";
	if (cpu.haswell || system->abi.machine == EM_386)
		system->platform = cpu.haswell ? "haswell" : "i686";
	for (unsigned level = cpu.level; level > 1 && minor >= 33; level--)
		TRY(therock_list_addf(ctx, &system->subdirs, "glibc-hwcaps/x86-64-v%u", level));
	return minor < 37 ? add_legacy_subdirs(ctx, system, cpu) : THEROCK_OK;
}

static bool is_library_dir(const char *text)
{
	return *text == '/' && therock_ends_with(text, "/") && strstr(text, "/lib") &&
	       therock_made_of(text, ALPHANUMERIC "/._+-");
}

/*
 * Each distribution compiles its own directories into the loader, as strings in a row that end in a
 * slash. Reading them is the one way to know them without running it.
 */
static therock_status read_defaults(therock_ctx *ctx, const struct therock_buffer *loader,
				    therock_list *dirs)
{
	const char *const end = loader->data + loader->size;
	const char *best = NULL;
	size_t most = 0;

	for (const char *at = loader->data; (at = memmem(at, (size_t)(end - at), "\0/", 2));) {
		const char *const first = ++at;
		size_t count = 0;

		for (const char *next = first; next < end && is_library_dir(next); count++) {
			at = next + strlen(next);
			next = at + 1;
		}
		best = count > most ? first : best;
		most = count > most ? count : most;
	}
	for (size_t i = 0; i < most && i < 16; i++, best += strlen(best) + 1)
		TRY(therock_list_addf(ctx, dirs, "%.*s", (int)strlen(best) - 1, best));
	return THEROCK_OK;
}

static unsigned long read_minor(const struct therock_buffer *loader)
{
	static const char words[] = "release version 2.";
	const char *const found = memmem(loader->data, loader->size, words, strlen(words));

	/* The words came with --version, in 2.33. */
	if (found)
		return strtoul(found + strlen(words), NULL, 10);
	return loader->size ? 32 : 37;
}

/* With no loader to read, those of the usual ones that exist. */
static therock_status guess_defaults(therock_ctx *ctx, struct therock_view *view,
				     const struct therock_system *system, therock_list *dirs)
{
	AUTO_LIST therock_list usual = { 0 };

	if (system->machine) {
		TRY(therock_list_addf(ctx, &usual, "/lib/%s", system->machine->triplet));
		TRY(therock_list_addf(ctx, &usual, "/usr/lib/%s", system->machine->triplet));
	}
	if (system->abi.class == ELFCLASS64)
		TRY(therock_list_split(ctx, &usual, "/lib64:/usr/lib64", ':'));
	EACH(dir, &usual) {
		struct therock_node *node;

		TRY(therock_view_find_system(ctx, view, dir, &node));
		if (node)
			TRY(therock_list_add(ctx, dirs, dir));
	}
	return therock_list_split(ctx, dirs, "/lib:/usr/lib", ':');
}

/* Leaves content empty if the file cannot be read. */
static therock_status read_whole(therock_ctx *ctx, const struct therock_node *node, size_t limit,
				 struct therock_buffer *content)
{
	therock_status status = THEROCK_OK;

	if (therock_node_is(node, S_IFREG) && !node->placed)
		status = therock_file_read(ctx, node->path, limit, content);
	if (status == THEROCK_E_NO_MEMORY || status == THEROCK_E_LIMIT)
		return status;
	if (status != THEROCK_OK)
		therock_buffer_clear(content);
	return therock_buffer_check(ctx, content);
}

static therock_status read_loader(therock_ctx *ctx, struct therock_view *view,
				  struct therock_system *system)
{
	AUTO_BUFFER struct therock_buffer loader = { 0 };
	AUTO_LIST therock_list dirs = { 0 };

	TRY(therock_view_find_system(ctx, view, system->interpreter, &system->loader));
	if (!therock_node_is(system->loader, S_IFREG))
		system->loader = NULL;
	TRY(read_whole(ctx, system->loader, MAX_LOADER_SIZE, &loader));
	TRY(read_defaults(ctx, &loader, &dirs));
	if (dirs.count == 0)
		TRY(guess_defaults(ctx, view, system, &dirs));
	TRY(therock_list_join(ctx, &dirs, ":", &system->defaults));
	TRY(therock_strdup(ctx, &system->lib, strstr(dirs.items[0], "/lib") + 1));
	system->glibc_minor = read_minor(&loader);
	return read_cpu(ctx, system, system->glibc_minor);
}

therock_status therock_system_new(therock_ctx *ctx, struct therock_view *view,
				  struct therock_abi abi, const char *interpreter,
				  struct therock_system **result)
{
	AUTO(therock_system_freep) struct therock_system *system = calloc(1, sizeof *system);
	struct therock_node *cache;

	*result = NULL;
	if (!system)
		return FAIL_MEMORY(ctx);
	system->abi = abi;
	system->machine = therock_machine_find(abi);
	TRY(therock_strdup(ctx, &system->interpreter, interpreter));
	TRY(read_loader(ctx, view, system));
	TRY(therock_view_find_system(ctx, view, THEROCK_LD_CACHE, &cache));
	TRY(read_whole(ctx, cache, MAX_CACHE_SIZE, &system->cache));
	TRY(therock_ld_cache_parse(ctx, system));
	therock_log(ctx, THEROCK_LOG_DEBUG,
		    "the loader %s searches %s; $LIB is %s, $PLATFORM is %s, and %zu entries of "
		    "ld.so.cache are for it",
		    interpreter, system->defaults, system->lib, system->platform,
		    system->cached_count);
	*result = TAKE(system);
	return THEROCK_OK;
}

void therock_system_free(struct therock_system *system)
{
	if (!system)
		return;
	free(system->interpreter);
	free(system->defaults);
	free(system->lib);
	therock_list_clear(&system->subdirs);
	therock_buffer_clear(&system->cache);
	free(system->cached);
	therock_map_clear(&system->best, NULL);
	free(system);
}
