/* SPDX-License-Identifier: MIT */
/* References to kpack archives, which hold the GPU code that was split out of a library. */
#include "core/path.h"
#include "core/text.h"
#include "gpu/binary.h"
#include "gpu/msgpack.h"
#include "target/target.h"

#define PLACEHOLDER "@GFXARCH@"
#define MAX_START (64 * KIB) /* the runtime reads no more of a reference */

/* Sets *found to whether the map that starts at offset has a list of strings under key. */
static therock_status read_list(therock_ctx *ctx, const struct therock_elf *file, uint64_t offset,
				uint64_t size, const char *key, therock_list *list, bool *found)
{
	const size_t wanted = size < MAX_START ? (size_t)size : MAX_START;
	AUTO_FREE uint8_t *bytes = malloc(wanted + 1);
	struct therock_msgpack in = { bytes, wanted, false };

	if (!bytes)
		return FAIL_MEMORY(ctx);
	TRY(therock_elf_read(ctx, file, offset, bytes, wanted));
	*found = therock_msgpack_find(&in, key);
	if (*found)
		TRY(therock_msgpack_texts(ctx, &in, list));
	*found &= !in.failed;
	return THEROCK_OK;
}

therock_status therock_kpack_read(therock_ctx *ctx, const struct therock_elf *elf,
				  const GElf_Shdr *section, therock_list *paths)
{
	bool found;

	TRY(read_list(ctx, elf, section->sh_offset, section->sh_size, "kpack_search_paths", paths,
		      &found));
	if (found)
		return THEROCK_OK;
	return FAIL(ctx, THEROCK_E_FORMAT,
		    "%s has a damaged .rocm_kpack_ref: it gives no search paths\n"
		    "  copy or build it again",
		    elf->name);
}

therock_status therock_kpack_named_targets(therock_ctx *ctx, const char *path,
					   therock_list *targets)
{
	const char *const start = strstr(therock_path_base(path), "gfx");
	AUTO(therock_list_freep) therock_list *named = NULL;
	AUTO_FREE char *word = NULL;

	if (!start)
		return THEROCK_OK;
	TRY(therock_sprintf(ctx, &word, "%.*s", (int)strcspn(start, "."), start));
	if (therock_target_expand(ctx, word, THEROCK_TARGET_UNLISTED, &named) ==
	    THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	return therock_list_add_all(ctx, targets, therock_list_items(named));
}

/* An archive is "KPAK", a 32-bit version, and the 64-bit offset of its table of contents. */
static therock_status read_archive(therock_ctx *ctx, const struct therock_node *node,
				   therock_list *targets, bool *found)
{
	struct therock_elf file = { .name = node->path };
	AUTO_CLOSE int fd = -1;
	uint8_t header[16];

	TRY(therock_node_open(ctx, node, node->path, &fd, &file.size));
	file.fd = fd;
	TRY(therock_elf_read(ctx, &file, 0, header, sizeof header));

	const uint64_t table = therock_number_at(header + 8, 8, false);
	if (memcmp(header, "KPAK", 4) != 0 || table > file.size)
		return THEROCK_OK;
	return read_list(ctx, &file, table, file.size - table, "gfx_arches", targets, found);
}

static therock_status add_archive(therock_ctx *ctx, const struct therock_node *node,
				  const char *path, therock_list *targets)
{
	AUTO_LIST therock_list listed = { 0 };
	bool found = false;

	if (read_archive(ctx, node, &listed, &found) == THEROCK_E_NO_MEMORY)
		return THEROCK_E_NO_MEMORY;
	if (found)
		return therock_list_add_all(ctx, targets, therock_list_items(&listed));
	return therock_kpack_named_targets(ctx, path, targets);
}

/* Tries each name in dir for the placeholder at mark, in the rest of a path. */
static therock_status add_matches(therock_ctx *ctx, struct therock_view *view,
				  struct therock_node *dir, const char *rest, const char *mark,
				  therock_list *targets)
{
	const char *const after = mark + strlen(PLACEHOLDER);
	const size_t before = (size_t)(mark - rest);
	const size_t fixed = before + strcspn(after, "/");
	AUTO_FREE char *target = NULL;
	AUTO_FREE char *path = NULL;
	const therock_list *names;

	TRY(therock_view_names(ctx, dir, &names));
	EACH(name, names) {
		struct therock_node *archive;

		if (strlen(name) <= fixed || strncmp(name, rest, before) != 0 ||
		    !therock_after(name + before, "gfx"))
			continue;
		TRY(therock_sprintf(ctx, &target, "%.*s", (int)(strlen(name) - fixed),
				    name + before));
		TRY(therock_sprintf(ctx, &path, "%.*s%s%s", (int)before, rest, target, after));
		TRY(therock_view_find(ctx, view, dir, path, &archive));
		if (therock_node_is(archive, S_IFREG))
			TRY(therock_list_add(ctx, targets, target));
	}
	return THEROCK_OK;
}

static therock_status add_path(therock_ctx *ctx, struct therock_view *view,
			       struct therock_node *dir, const char *path, therock_list *targets)
{
	const char *const mark = strstr(path, PLACEHOLDER);
	const char *rest = mark ? mark : path + strlen(path);
	AUTO_FREE char *start = NULL;
	struct therock_node *node;

	while (mark && rest > path && rest[-1] != '/')
		rest--;
	TRY(therock_sprintf(ctx, &start, "%s/%.*s", *path == '/' ? view->sysroot : dir->path,
			    (int)(rest - path), path));
	TRY(therock_view_find(ctx, view, NULL, start, &node));
	if (!therock_node_is(node, mark ? S_IFDIR : S_IFREG))
		return THEROCK_OK;
	return mark ? add_matches(ctx, view, node, rest, mark, targets)
		    : add_archive(ctx, node, path, targets);
}

therock_status therock_kpack_targets(therock_ctx *ctx, struct therock_view *view,
				     struct therock_node *dir, const therock_list *paths,
				     therock_list *targets)
{
	EACH(path, paths) {
		TRY(add_path(ctx, view, dir, path, targets));
		TRY(therock_list_drop_repeats(ctx, targets));
	}
	return THEROCK_OK;
}
