/* SPDX-License-Identifier: MIT */
#include "wheel/contents.h"
#include "core/path.h"
#include "core/text.h"
#include "elf/file.h"
#include "gpu/bundle.h"

#include <stdarg.h>
#include <stdio.h>

/* Machines that older <elf.h> files lack. */
enum {
	MACHINE_INTEL_GPU = 205,
	MACHINE_LOONGARCH = 258,
};

static const struct {
	const char *cpu;
	unsigned machine;
	unsigned class;
	unsigned order;
} cpus[] = {
	{ "x86_64", EM_X86_64, ELFCLASS64, ELFDATA2LSB },
	{ "i686", EM_386, ELFCLASS32, ELFDATA2LSB },
	{ "aarch64", EM_AARCH64, ELFCLASS64, ELFDATA2LSB },
	{ "armv7l", EM_ARM, ELFCLASS32, ELFDATA2LSB },
	{ "ppc64le", EM_PPC64, ELFCLASS64, ELFDATA2LSB },
	{ "ppc64", EM_PPC64, ELFCLASS64, ELFDATA2MSB },
	{ "s390x", EM_S390, ELFCLASS64, ELFDATA2MSB },
	{ "riscv64", EM_RISCV, ELFCLASS64, ELFDATA2LSB },
	{ "loongarch64", MACHINE_LOONGARCH, ELFCLASS64, ELFDATA2LSB },
};

static const struct {
	const char *directory;
	enum therock_wheel_scheme scheme;
} schemes[] = {
	{ "purelib/", THEROCK_WHEEL_SITE },    { "platlib/", THEROCK_WHEEL_SITE },
	{ "scripts/", THEROCK_WHEEL_SCRIPTS }, { "data/", THEROCK_WHEEL_DATA },
	{ "headers/", THEROCK_WHEEL_HEADERS },
};

void therock_contents_clear(struct therock_contents *contents)
{
	for (size_t i = 0; i < contents->count; i++) {
		free(contents->entries[i].member.name);
		free(contents->entries[i].member.path);
		free(contents->entries[i].hash);
		free(contents->entries[i].source);
		free(contents->entries[i].stored.hash);
	}
	free(TAKE(contents->entries));
	contents->count = 0;
}

/* Installers on Windows also split a name at a backslash, and know drives. */
static bool leaves_tree(const char *name)
{
	if (*name == '/' || *name == '\\' ||
	    (*name && name[1] == ':' && (name[2] == '/' || name[2] == '\\')))
		return true;
	for (const char *at = name; *(at += strspn(at, "/\\")); at += strcspn(at, "/\\"))
		if (therock_after(at, "..") && strcspn(at, "/\\") == 2)
			return true;
	return false;
}

therock_status therock_contents_check_name(therock_ctx *ctx,
					   const struct therock_contents *contents,
					   const char *name)
{
	if (contents->count == THEROCK_WHEEL_MAX_MEMBERS)
		return FAIL(ctx, THEROCK_E_LIMIT, "%s has more than the limit of %d files",
			    contents->origin, THEROCK_WHEEL_MAX_MEMBERS);
	if (strlen(name) > THEROCK_WHEEL_MAX_NAME)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "%s: the name '%.60s...' is longer than the limit of %d bytes",
			    contents->origin, name, THEROCK_WHEEL_MAX_NAME);
	if (leaves_tree(name))
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s: the name '%s' points outside the install directory\n"
			    "  do not install this wheel; a name must be relative, with no '..'",
			    contents->origin, name);
	return THEROCK_OK;
}

/* Moves a member of NAME.data to its scheme. False if that has no such directory. */
static bool place(struct therock_wheel_member *member)
{
	const char *const slash = strchr(member->path, '/');

	if (!slash || slash - member->path < 5 || !therock_after(slash - 5, ".data"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(schemes); i++) {
		const char *const rest = therock_after(slash + 1, schemes[i].directory);

		if (rest) {
			member->scheme = schemes[i].scheme;
			memmove(member->path, rest, strlen(rest) + 1);
			return true;
		}
	}
	return false;
}

therock_status therock_contents_add(therock_ctx *ctx, struct therock_contents *contents,
				    const char *name, struct therock_wheel_entry **entry)
{
	TRY(therock_contents_check_name(ctx, contents, name));
	TRY(GROW(ctx, contents->entries, contents->count));
	*entry = &contents->entries[contents->count++];

	struct therock_wheel_member *const member = &(*entry)->member;
	member->mode = 0644;
	TRY(therock_strdup(ctx, &member->name, name));
	TRY(therock_strdup(ctx, &member->path, name));
	therock_path_tidy(member->path);
	if (!*member->path || strcmp(member->path, ".") == 0)
		return FAIL(ctx, THEROCK_E_FORMAT, "%s: a member has no name", contents->origin);
	if (!place(member))
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s: pip cannot install '%s'\n  a .data directory holds only purelib, "
			    "platlib, scripts, headers and data",
			    contents->origin, name);
	return THEROCK_OK;
}

/* A slash sorts first, so that whatever is below a path directly follows it. */
static int rank(char c)
{
	return c == '/' ? 1 : c ? (unsigned char)c + 1 : 0;
}

static int by_place(const void *left, const void *right)
{
	const struct therock_wheel_member *const a = left;
	const struct therock_wheel_member *const b = right;
	size_t i = 0;

	if (a->scheme != b->scheme)
		return (int)a->scheme - (int)b->scheme;
	while (a->path[i] && a->path[i] == b->path[i])
		i++;
	return rank(a->path[i]) - rank(b->path[i]);
}

therock_status therock_contents_sort(therock_ctx *ctx, struct therock_contents *contents)
{
	if (contents->count)
		qsort(contents->entries, contents->count, sizeof *contents->entries, by_place);
	for (size_t i = 1; i < contents->count; i++) {
		const struct therock_wheel_member *const a = &contents->entries[i - 1].member;
		const struct therock_wheel_member *const b = &contents->entries[i].member;

		if (strcmp(a->name, b->name) == 0)
			return FAIL(ctx, THEROCK_E_FORMAT,
				    "%s: the name '%s' is a duplicate\n"
				    "  build the wheel again, with each file once",
				    contents->origin, a->name);
		if (a->scheme == b->scheme && therock_path_below(b->path, a->path))
			return FAIL(
				ctx, THEROCK_E_FORMAT,
				"%s: '%s' and '%s' would both be installed as '%s', a duplicate\n"
				"  build the wheel again without one of them",
				contents->origin, a->name, b->name, a->path);
	}
	return THEROCK_OK;
}

struct therock_wheel_entry *therock_contents_find(const struct therock_contents *contents,
						  enum therock_wheel_scheme scheme,
						  const char *path)
{
	const struct therock_wheel_member key = { .path = (char *)path, .scheme = scheme };

	if (!contents->count)
		return NULL;
	return bsearch(&key, contents->entries, contents->count, sizeof *contents->entries,
		       by_place);
}

static unsigned half_word(const unsigned char *head, size_t at)
{
	const bool big = head[EI_DATA] == ELFDATA2MSB;

	return (unsigned)head[at + !big] << 8 | head[at + big];
}

void therock_wheel_entry_classify(struct therock_wheel_entry *entry, const unsigned char *head,
				  size_t size)
{
	if (therock_bundle_magic(head, size))
		entry->member.kind = THEROCK_WHEEL_GPU_BUNDLE;
	if (!therock_elf_magic(head, size))
		return;
	entry->member.kind = THEROCK_WHEEL_OTHER_ELF;
	if (size < sizeof(Elf32_Ehdr))
		return;

	const unsigned type = half_word(head, offsetof(Elf32_Ehdr, e_type));
	const unsigned machine = half_word(head, offsetof(Elf32_Ehdr, e_machine));
	if ((type != ET_EXEC && type != ET_DYN) || machine == EM_AMDGPU || machine == EM_CUDA ||
	    machine == MACHINE_INTEL_GPU)
		return;
	entry->member.kind = THEROCK_WHEEL_BINARY;
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		if (cpus[i].machine == machine && cpus[i].class == head[EI_CLASS] &&
		    cpus[i].order == head[EI_DATA])
			entry->cpu = cpus[i].cpu;
}

therock_status therock_complain(therock_ctx *ctx, const struct therock_reporter *reporter,
				enum therock_wheel_fault fault, const char *member, const char *fix,
				const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	const int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return FAIL_MEMORY(ctx);

	AUTO_FREE char *message = text;
	return reporter->report(reporter->data,
				&(struct therock_wheel_problem){ fault, member, message, fix });
}

static bool platform_allows(const char *platform, const char *cpu)
{
	const char *const system = strstr(platform, "linux");
	bool known = false;

	if (!system)
		return strcmp(platform, "any") != 0 && !therock_after(platform, "macosx") &&
		       !therock_after(platform, "win");
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		known = known || therock_ends_with(system, cpus[i].cpu);
	return !known || (cpu && therock_ends_with(system, cpu));
}

/* The "312" or "313t" of NAME.cpython-312-x86_64-linux-gnu.so, up to a '-' or '.'; or NULL. */
static const char *extension_abi(const struct therock_wheel_member *member)
{
	const char *const mark = strstr(therock_path_base(member->path), ".cpython-3");

	if (!mark || member->kind != THEROCK_WHEEL_BINARY || !therock_ends_with(mark, ".so"))
		return NULL;
	return mark + strlen(".cpython-");
}

/* A wheel for no one ABI may carry an extension for each of several. */
static bool has_several_abis(const struct therock_contents *contents)
{
	const char *first = NULL;

	for (size_t i = 0; i < contents->count; i++) {
		const char *const abi = extension_abi(&contents->entries[i].member);

		if (abi && first && strncmp(abi, first, strcspn(abi, "-.") + 1) != 0)
			return true;
		first = first ? first : abi;
	}
	return false;
}

static therock_status check_extension(therock_ctx *ctx, const struct therock_wheel_member *member,
				      const struct therock_wheel_id *id,
				      const struct therock_reporter *reporter)
{
	const char *const abi = extension_abi(member);
	AUTO_FREE char *wanted = NULL;

	if (!abi)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &wanted, "cp%.*s", (int)strcspn(abi, "-."), abi));
	if (strcmp(strcmp(id->abi, "none") == 0 ? id->python : id->abi, wanted) == 0)
		return THEROCK_OK;
	return therock_complain(ctx, reporter, THEROCK_WHEEL_BAD_TAG, member->name,
				"tag the wheel for the Python that built the extension",
				"%s is an extension for %s, but the wheel's tag is %s-%s",
				member->name, wanted, id->python, id->abi);
}

therock_status therock_contents_check_tags(therock_ctx *ctx,
					   const struct therock_contents *contents,
					   const struct therock_wheel_id *id,
					   const struct therock_reporter *reporter)
{
	const bool several = !therock_after(id->abi, "cp") && has_several_abis(contents);
	AUTO_LIST therock_list platforms = { 0 };

	TRY(therock_list_split(ctx, &platforms, id->platform, '.'));
	for (size_t i = 0; i < contents->count; i++) {
		const struct therock_wheel_entry *const entry = &contents->entries[i];
		const char *const *platform = therock_list_items(&platforms);

		if (entry->member.kind != THEROCK_WHEEL_BINARY)
			continue;
		while (*platform && platform_allows(*platform, entry->cpu))
			platform++;
		if (*platform)
			TRY(therock_complain(
				ctx, reporter, THEROCK_WHEEL_BAD_TAG, entry->member.name,
				"tag the wheel for the platform of its binaries",
				"%s is a Linux binary for %s, but the wheel's platform tag is %s",
				entry->member.name, entry->cpu ? entry->cpu : "another CPU",
				*platform));
		if (!several)
			TRY(check_extension(ctx, &entry->member, id, reporter));
	}
	return THEROCK_OK;
}
