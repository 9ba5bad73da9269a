/* SPDX-License-Identifier: MIT */
#include "wheel/needs.h"
#include "core/path.h"
#include "elf/versions.h"

void therock_needs_clear(struct therock_needs *needs)
{
	therock_map_clear(&needs->own, NULL);
	therock_map_clear(&needs->known, NULL);
	for (size_t i = 0; i < needs->count; i++) {
		free(needs->items[i].library);
		free(needs->items[i].version);
		free(needs->items[i].key);
	}
	free(needs->items);
}

static therock_status add(therock_ctx *ctx, struct therock_needs *needs, const char *member,
			  const char *library, const char *version)
{
	AUTO_FREE char *key = NULL;

	TRY(therock_sprintf(ctx, &key, "%s %s", library, version ? version : ""));
	if (therock_map_get(&needs->own, library) || therock_map_get(&needs->known, key))
		return THEROCK_OK;
	TRY(GROW(ctx, needs->items, needs->count));

	struct therock_need *const need = &needs->items[needs->count++];
	need->member = member;
	need->key = TAKE(key);
	TRY(therock_strdup(ctx, &need->library, library));
	TRY(therock_strdup(ctx, &need->version, version));
	return therock_map_add(ctx, &needs->known, need->key, need->key);
}

static therock_status add_file(therock_ctx *ctx, struct therock_needs *needs, const char *member,
			       int fd)
{
	AUTO_ELF struct therock_elf elf = { 0 };
	AUTO_LINKS struct therock_elf_links links = { 0 };
	AUTO_VERSIONS struct therock_elf_versions versions = { 0 };

	TRY(therock_elf_open(ctx, member, fd, &elf));
	TRY(therock_elf_links_read(ctx, &elf, &links));
	TRY(therock_elf_needed_versions(ctx, &elf, &links, &versions));
	EACH(library, &links.needed)
		TRY(add(ctx, needs, member, library, NULL));
	for (size_t i = 0; i < versions.count; i++)
		if (!versions.items[i].weak)
			TRY(add(ctx, needs, member, versions.items[i].library,
				versions.items[i].name));
	return THEROCK_OK;
}

therock_status therock_needs_read(therock_ctx *ctx, const struct therock_contents *contents,
				  therock_entry_open_fn open_entry, const void *data,
				  struct therock_needs *needs)
{
	for (size_t i = 0; i < contents->count; i++) {
		const struct therock_wheel_member *const member = &contents->entries[i].member;

		if (member->kind == THEROCK_WHEEL_BINARY)
			TRY(therock_map_add(ctx, &needs->own, therock_path_base(member->path),
					    member->path));
	}
	for (size_t i = 0; i < contents->count; i++) {
		const struct therock_wheel_member *const member = &contents->entries[i].member;
		AUTO_CLOSE int fd = -1;

		if (member->kind != THEROCK_WHEEL_BINARY)
			continue;
		TRY(open_entry(ctx, data, i, &fd));
		if (add_file(ctx, needs, member->name, fd) == THEROCK_E_NO_MEMORY)
			return THEROCK_E_NO_MEMORY;
	}
	return THEROCK_OK;
}

therock_status therock_needs_against(therock_ctx *ctx, const struct therock_needs *needs,
				     const struct therock_manylinux *tag,
				     const struct therock_need **need)
{
	for (size_t i = 0; i < needs->count; i++) {
		bool is_system;

		*need = &needs->items[i];
		TRY(therock_is_system_library(ctx, (*need)->library, &is_system));
		if (is_system &&
		    !((*need)->version ? therock_manylinux_has_version(tag, (*need)->version)
				       : therock_manylinux_has_library(tag, (*need)->library)))
			return THEROCK_OK;
	}
	*need = NULL;
	return THEROCK_OK;
}

therock_status therock_needs_true_tag(therock_ctx *ctx, const struct therock_needs *needs,
				      struct therock_manylinux tag, char **name)
{
	/* A later tag allows all that an earlier one does, so each need is visited once. */
	for (struct therock_needs rest = *needs;;) {
		const struct therock_need *need;

		TRY(therock_needs_against(ctx, &rest, &tag, &need));
		if (!need)
			return therock_manylinux_name(ctx, &tag, name);
		if (!therock_manylinux_next(&tag))
			return therock_sprintf(ctx, name, "linux_%s", tag.cpu);
		rest.count -= (size_t)(need - rest.items);
		rest.items += need - rest.items;
	}
}
