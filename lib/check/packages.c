/* SPDX-License-Identifier: MIT */
#include "check/packages.h"
#include "core/table.h"
#include "core/text.h"
#include "install/sdk.h"

#include <fnmatch.h>

#define SYMBOL "symbol="
#define LIBRARY "library="
#define LINKS "links="
#define NEVER "never="

enum {
	MAX_DEPTH = 4 /* as in triton/backends/amd/lib */
};

static bool is_library_name(const char *name)
{
	return therock_after(name, "lib") &&
	       (therock_ends_with(name, ".so") || strstr(name, ".so."));
}

/* Most names are of Python's files and caches, and need no look at the disk. */
static bool may_hold_libraries(const char *name)
{
	return (!strchr(name, '.') || therock_ends_with(name, ".libs")) &&
	       strcmp(name, "__pycache__") != 0 && strcmp(name, "include") != 0 &&
	       !therock_sdk_kind(name);
}

static therock_status add_dirs(therock_ctx *ctx, struct therock_view *view,
			       struct therock_node *dir, unsigned depth, therock_list *dirs)
{
	const therock_list *names;
	bool added = depth == 0;

	TRY(therock_view_names(ctx, dir, &names));
	EACH(name, names) {
		struct therock_node *child = NULL;

		if (!added && is_library_name(name)) {
			TRY(therock_list_add(ctx, dirs, dir->path));
			added = true;
		}
		if (depth < MAX_DEPTH && may_hold_libraries(name))
			TRY(therock_view_find(ctx, view, dir, name, &child));
		if (child && child->type == S_IFDIR && child->parent == dir)
			TRY(add_dirs(ctx, view, child, depth + 1, dirs));
	}
	return THEROCK_OK;
}

therock_status therock_package_dirs(therock_ctx *ctx, struct therock_view *view,
				    struct therock_node *site, therock_list *dirs)
{
	return add_dirs(ctx, view, site, 0, dirs);
}

static therock_status check_row(therock_ctx *ctx, const struct therock_table *table,
				struct therock_row *row)
{
	for (size_t i = 1; i < row->fields.count; i++) {
		char *const field = row->fields.items[i];
		char *const equals = strchr(field, '=');

		if (equals) {
			*equals = '\0';
			therock_lower(field);
			*equals = '=';
		}
		if (!therock_after(field, SYMBOL) && !therock_after(field, LIBRARY) &&
		    !therock_after(field, LINKS) && !therock_after(field, NEVER))
			return FAIL_ROW(ctx, table, row,
					"'%s' does not start with " SYMBOL ", " LIBRARY ", " LINKS
					" or " NEVER,
					field);
	}
	return THEROCK_OK;
}

static therock_status find_host(therock_ctx *ctx, const char *key, const char *name,
				const struct therock_row **row)
{
	const struct therock_table *table;

	*row = NULL;
	TRY(therock_table_get(ctx, "plugin-hosts", check_row, &table));
	for (size_t i = 0; i < table->count && !*row; i++)
		EACH(field, &table->rows[i].fields) {
			const char *const pattern = therock_after(field, key);

			if (pattern && fnmatch(pattern, name, 0) == 0)
				*row = &table->rows[i];
		}
	return THEROCK_OK;
}

static therock_status add_values(therock_ctx *ctx, const struct therock_row *row, const char *key,
				 therock_list *values)
{
	EACH(field, row ? &row->fields : NULL)
		if (therock_after(field, key))
			TRY(therock_list_add_unique(ctx, values, field + strlen(key)));
	return THEROCK_OK;
}

therock_status therock_host_defines(therock_ctx *ctx, const char *symbol, bool *defines,
				    therock_list *libraries)
{
	const struct therock_row *row;

	TRY(find_host(ctx, SYMBOL, symbol, &row));
	*defines = row != NULL;
	return add_values(ctx, row, LINKS, libraries);
}

therock_status therock_host_of_library(therock_ctx *ctx, const char *library, const char **host,
				       therock_list *patterns)
{
	const struct therock_row *row;

	TRY(find_host(ctx, LIBRARY, library, &row));
	*host = row ? row->fields.items[0] : NULL;
	return add_values(ctx, row, LIBRARY, patterns);
}

therock_status therock_library_is_host(therock_ctx *ctx, const char *library, const char **host)
{
	const struct therock_row *row;

	TRY(find_host(ctx, NEVER, library, &row));
	*host = row ? row->fields.items[0] : NULL;
	return THEROCK_OK;
}
