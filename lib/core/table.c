/* SPDX-License-Identifier: MIT */
#include "core/table.h"
#include "core/context.h"
#include "core/dirs.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"

struct loaded {
	struct therock_table table;
	struct loaded *next;
};

void therock_table_clear(struct therock_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		free(table->rows[i].text);
		therock_list_clear(&table->rows[i].fields);
	}
	free(table->rows);
	free(table->path);
	*table = (struct therock_table){ 0 };
}

static therock_status add_row(therock_ctx *ctx, struct therock_table *table, unsigned line,
			      char *text)
{
	char *rest = NULL;

	*strchrnul(text, '#') = '\0';
	/*
	 * Text pasted from a web page brings no-break spaces, and joined files a byte order mark.
	 */
	for (char *odd = text; (odd = strstr(odd, "\xc2\xa0"));)
		memset(odd, ' ', 2);
	for (char *odd = text; (odd = strstr(odd, "\xef\xbb\xbf"));)
		memset(odd, ' ', 3);
	text = therock_trim(text);
	if (!*text)
		return THEROCK_OK;
	if (strlen(text) > THEROCK_TABLE_MAX_LINE || table->count == THEROCK_TABLE_MAX_ROWS)
		return FAIL(ctx, THEROCK_E_LIMIT,
			    "%s:%u: a data file has at most %d lines of at most %d bytes",
			    table->path, line, THEROCK_TABLE_MAX_ROWS, THEROCK_TABLE_MAX_LINE);
	TRY(GROW(ctx, table->rows, table->count));

	struct therock_row *const row = &table->rows[table->count++];
	row->line = line;
	TRY(therock_strdup(ctx, &row->text, text));
	for (const char *field; (field = strtok_r(text, " \t\f\v", &rest)); text = NULL)
		TRY(therock_list_add(ctx, &row->fields, field));
	return THEROCK_OK;
}

therock_status therock_table_read(therock_ctx *ctx, const char *path, struct therock_table *table)
{
	AUTO_BUFFER struct therock_buffer content = { 0 };

	TRY(therock_strdup(ctx, &table->path, path));
	TRY(therock_file_read(ctx, path, THEROCK_TABLE_MAX_SIZE, &content));

	const char *start = content.data;
	size_t size = content.size;
	TRY(therock_text_check(ctx, path, &start, &size));

	char *at = content.data + (content.size - size);
	for (unsigned line = 1; *at; line++) {
		char *const end = at + strcspn(at, "\r\n");
		char *const next = end + (therock_after(end, "\r\n") ? 2 : *end != '\0');

		*end = '\0';
		TRY(add_row(ctx, table, line, at));
		at = next;
	}
	return THEROCK_OK;
}

static void release(void *state)
{
	for (struct loaded *loaded = state, *next; loaded; loaded = next) {
		next = loaded->next;
		therock_table_clear(&loaded->table);
		free(loaded);
	}
}

DEFINE_AUTO(struct loaded, release)

therock_status therock_table_get(therock_ctx *ctx, const char *name, therock_row_fn check,
				 const struct therock_table **table)
{
	AUTO(releasep) struct loaded *fresh = NULL;
	AUTO_FREE char *path = NULL;

	for (const struct loaded *loaded = therock_ctx_slot(ctx, THEROCK_SLOT_TABLES); loaded;
	     loaded = loaded->next) {
		*table = &loaded->table;
		if (strcmp(therock_path_base(loaded->table.path), name) == 0)
			return THEROCK_OK;
	}
	TRY(therock_data_find(ctx, name, &path));
	fresh = calloc(1, sizeof *fresh);
	if (!fresh)
		return FAIL_MEMORY(ctx);
	TRY(therock_table_read(ctx, path, &fresh->table));
	/*
	 * That is more likely a failed copy than meant, and it would silently shorten every list.
	 */
	if (!fresh->table.count)
		return FAIL(ctx, THEROCK_E_FORMAT, "the data file %s has no entries", path);
	for (size_t i = 0; i < fresh->table.count; i++)
		TRY(check(ctx, &fresh->table, &fresh->table.rows[i]));
	*table = &fresh->table;
	fresh->next = therock_ctx_slot(ctx, THEROCK_SLOT_TABLES);
	therock_ctx_fill_slot(ctx, THEROCK_SLOT_TABLES, TAKE(fresh), release);
	return THEROCK_OK;
}

const struct therock_row *therock_table_find(const struct therock_table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++)
		if (therock_same_name(table->rows[i].fields.items[0], name))
			return &table->rows[i];
	return NULL;
}

therock_status therock_table_names(therock_ctx *ctx, const struct therock_table *table,
				   therock_list *names)
{
	for (size_t i = 0; i < table->count; i++)
		TRY(therock_list_add(ctx, names, table->rows[i].fields.items[0]));
	return therock_list_drop_repeats(ctx, names);
}
