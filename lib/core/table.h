/* SPDX-License-Identifier: MIT */
/* Data files: lines of columns that blanks part, where '#' starts a comment. */
#ifndef THEROCK_CORE_TABLE_H
#define THEROCK_CORE_TABLE_H

#include "core/list.h"

#define THEROCK_TABLE_MAX_SIZE MIB
#define THEROCK_TABLE_MAX_ROWS 4096
#define THEROCK_TABLE_MAX_LINE 4096

struct therock_row {
	unsigned line;
	char *text;          /* without its comment and outer blanks */
	therock_list fields; /* at least one */
};

struct therock_table {
	char *path;
	struct therock_row *rows;
	size_t count;
};

/* Checks a row of a table as it is loaded, and may normalise its fields in place. */
typedef therock_status (*therock_row_fn)(therock_ctx *ctx, const struct therock_table *table,
					 struct therock_row *row);

/* A data file by name. It is read and checked once, and borrowed from the context. */
therock_status therock_table_get(therock_ctx *ctx, const char *name, therock_row_fn check,
				 const struct therock_table **table);

/* Any file, into a zeroed table that the caller clears. */
therock_status therock_table_read(therock_ctx *ctx, const char *path, struct therock_table *table);
void therock_table_clear(struct therock_table *table);

/* The first row whose first field is the same name as name, or NULL. */
const struct therock_row *therock_table_find(const struct therock_table *table, const char *name);

/* Appends the first field of each row. */
therock_status therock_table_names(therock_ctx *ctx, const struct therock_table *table,
				   therock_list *names);

/* Fails, naming file and line. format is a literal with at least one argument. */
#define FAIL_ROW(ctx, table, row, format, ...) \
	FAIL(ctx, THEROCK_E_FORMAT, "%s:%u: " format, (table)->path, (row)->line, __VA_ARGS__)

#endif
