/* SPDX-License-Identifier: MIT */
#include "rtc/history.h"
#include "rtc/lexer.h"

enum {
	HISTORIES_KEPT = 32,
	MAX_NOTE_SIZE = 15 * KIB,
	/*
	 * Below this limit the cache could not keep a header, so other processes need not build
	 * one.
	 */
	SMALL_PCH = 4 * MIB,
};

void therock_histories_free(struct therock_history *list)
{
	while (list) {
		struct therock_history *const next = list->next;

		therock_list_clear(&list->macros);
		free(list);
		list = next;
	}
}

therock_status therock_history_read(therock_ctx *ctx, struct therock_history *history,
				    struct therock_span note)
{
	const struct therock_span tallies = therock_record_span(note, THEROCK_TAG_TALLIES);

	history->count = tallies.size <= sizeof history->tallies
				 ? tallies.size / sizeof *history->tallies
				 : 0;
	if (history->count)
		memcpy(history->tallies, tallies.data, history->count * sizeof *history->tallies);
	therock_list_clear(&history->macros);
	EACH_RECORD(name, note, THEROCK_TAG_MACRO)
		TRY(therock_list_add(ctx, &history->macros, name.data));
	return THEROCK_OK;
}

static therock_status move_to_front(therock_ctx *ctx, struct therock_history **list,
				    const struct therock_digest *key)
{
	struct therock_history **link = list;

	for (size_t kept = 1; *link && !therock_digest_same(&(*link)->key, key); kept++) {
		if (kept == HISTORIES_KEPT)
			therock_histories_free(TAKE(*link));
		else
			link = &(*link)->next;
	}

	struct therock_history *const history = *link ? *link : calloc(1, sizeof *history);
	if (!history)
		return FAIL_MEMORY(ctx);
	*link = history->next;
	history->key = *key;
	history->next = *list;
	*list = history;
	return THEROCK_OK;
}

therock_status therock_history_get(therock_ctx *ctx, struct therock_cache *cache,
				   struct therock_history **list, const struct therock_digest *key,
				   struct therock_history **history)
{
	AUTO_BUFFER struct therock_buffer note = { 0 };

	TRY(move_to_front(ctx, list, key));
	*history = *list;
	TRY(therock_note_get(ctx, cache, key, &note));
	if (!note.size)
		return THEROCK_OK;

	/* A note that cannot be replaced must not undo what this process has seen since. */
	const struct therock_checksum sum = therock_checksum(note.data, note.size);
	if (memcmp(&sum, &(*history)->note, sizeof sum) == 0)
		return THEROCK_OK;
	(*history)->note = sum;
	return therock_history_read(ctx, *history, therock_span_of(&note));
}

therock_status therock_history_save(therock_ctx *ctx, struct therock_cache *cache,
				    struct therock_history *history)
{
	AUTO_BUFFER struct therock_buffer note = { 0 };

	if (!history->changed || !therock_cache_fits(cache, THEROCK_KIND_PCH, SMALL_PCH))
		return THEROCK_OK;
	history->changed = false;
	therock_record_add(&note, THEROCK_TAG_TALLIES, history->tallies,
			   history->count * sizeof *history->tallies);
	EACH(name, &history->macros)
		if (note.size + strlen(name) < MAX_NOTE_SIZE)
			therock_record_puts(&note, THEROCK_TAG_MACRO, name);
	TRY(therock_buffer_check(ctx, &note));
	return therock_note_put(ctx, cache, &history->key, therock_span_of(&note));
}

const struct therock_tally *therock_history_find(const struct therock_history *history,
						 const struct therock_digest *key)
{
	for (size_t i = 0; i < history->count; i++)
		if (memcmp(history->tallies[i].key_start, key,
			   sizeof history->tallies[i].key_start) == 0)
			return &history->tallies[i];
	return NULL;
}

struct therock_tally *therock_history_touch(struct therock_history *history,
					    const struct therock_digest *key)
{
	const struct therock_tally *const old = therock_history_find(history, key);
	struct therock_tally tally = old ? *old : (struct therock_tally){ 0 };

	memcpy(tally.key_start, key, sizeof tally.key_start);
	history->count += !old && history->count < THEROCK_MAX_TALLIES;
	memmove(history->tallies + 1, history->tallies,
		(old ? (size_t)(old - history->tallies) : history->count - 1) * sizeof tally);
	history->tallies[0] = tally;
	history->changed = true;
	return history->tallies;
}

bool therock_history_has_macro(const struct therock_history *history, struct therock_span name)
{
	EACH(known, &history->macros)
		if (therock_span_is(name, known))
			return true;
	return false;
}

therock_status therock_history_add_macro(therock_ctx *ctx, struct therock_history *history,
					 struct therock_span name)
{
	if (therock_history_has_macro(history, name))
		return THEROCK_OK;
	history->changed = true;
	return therock_list_addf(ctx, &history->macros, "%.*s", (int)name.size, name.data);
}
