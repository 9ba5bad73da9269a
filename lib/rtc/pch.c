/* SPDX-License-Identifier: MIT */
#include "rtc/pch.h"
#include "cache/input.h"

#include <sys/file.h>
#include <sys/mman.h>

static struct therock_digest key_of(const struct therock_compiler *compiler,
				    const therock_list *options)
{
	struct sha256_ctx state;

	sha256_init(&state);
	therock_hash_text(&state, "pch");
	sha256_update(&state, sizeof compiler->identity, compiler->identity.bytes);
	therock_hash_list(&state, options);
	return therock_hash_finish(&state);
}

therock_status therock_pch_find(therock_ctx *ctx, struct therock_compiler *compiler,
				const therock_list *options, struct therock_pch **pch)
{
	const struct therock_digest key = key_of(compiler, options);
	struct therock_pch **link = &compiler->pchs;

	while (*link && memcmp(&(*link)->key, &key, sizeof key) != 0)
		link = &(*link)->next;
	*pch = *link;
	if (*pch) {
		*link = (*pch)->next;
	} else {
		*pch = malloc(sizeof **pch);
		if (!*pch)
			return FAIL_MEMORY(ctx);
		**pch = (struct therock_pch){ .key = key, .file.fd = -1, .lock = -1 };
	}
	(*pch)->next = compiler->pchs;
	compiler->pchs = *pch;
	return THEROCK_OK;
}

/* A header that read files would hide them from the trace of each compile that uses it. */
static bool stands_alone(struct therock_span reply)
{
	struct therock_input input;

	for (struct therock_span rest = reply; therock_input_next(&rest, &input);)
		if (input.kind == THEROCK_INPUT_FILE)
			return false;
	return !therock_record_text(reply, THEROCK_TAG_UNCACHEABLE);
}

static void take(struct therock_pch *pch, struct therock_span reply)
{
	struct therock_span rest = reply;
	struct therock_record code;

	pch->broken =
		!therock_record_next(&rest, THEROCK_TAG_CODE, &code) || !stands_alone(reply) ||
		!therock_hold(&pch->file, memfd_create("therock-pch", MFD_CLOEXEC)) ||
		!therock_exchange_put(pch->file.fd, (struct therock_span){ code.data, code.size });
	if (pch->broken)
		therock_release(&pch->file);
}

static therock_status load(therock_ctx *ctx, struct therock_cache *cache, struct therock_pch *pch)
{
	AUTO_ENTRY struct therock_entry entry = { 0 };

	TRY(therock_cache_get(ctx, cache, THEROCK_KIND_PCH, &pch->key, therock_inputs_hold, NULL,
			      &entry));
	if (entry.verdict == THEROCK_ENTRY_FRESH)
		take(pch, entry.body);
	return THEROCK_OK;
}

static bool is_settled(const struct therock_pch *pch)
{
	return pch->file.fd >= 0 || pch->broken || pch->building;
}

therock_status therock_pch_prepare(therock_ctx *ctx, struct therock_cache *cache,
				   struct therock_pch *pch, size_t workers, bool *build)
{
	const bool wanted = pch->missed || pch->waiting > workers;

	*build = false;
	if (!is_settled(pch))
		TRY(load(ctx, cache, pch));
	if (is_settled(pch))
		return THEROCK_OK;

	AUTO_BUFFER struct therock_buffer note = { 0 };
	TRY(therock_note_get(ctx, cache, &pch->key, &note));
	*build = pch->building = wanted || note.size;
	return THEROCK_OK;
}

void therock_pch_unlock(struct therock_pch *pch)
{
	if (pch->lock >= 0)
		flock(pch->lock, LOCK_UN);
	therock_closep(&pch->lock);
	pch->building = false;
}

therock_status therock_pch_built(therock_ctx *ctx, struct therock_cache *cache,
				 struct therock_pch *pch, struct therock_span reply)
{
	take(pch, reply);
	therock_log(ctx, THEROCK_LOG_DEBUG, "%s the precompiled header",
		    pch->broken ? "could not build" : "built");

	const therock_status status = pch->broken ? THEROCK_OK
						  : therock_cache_put(ctx, cache, THEROCK_KIND_PCH,
								      &pch->key, &pch->key, reply);
	/* Where it failed or could not be stored, the next process should not pay for it again. */
	TRY(therock_note_put(ctx, cache, &pch->key, (struct therock_span){ "", 0 }));
	therock_pch_unlock(pch);
	return status;
}

void therock_pch_started(const struct therock_compiler *compiler, struct therock_pch *pch)
{
	size_t place = 0;

	if (--pch->waiting)
		return;
	for (const struct therock_pch *other = compiler->pchs; other != pch; other = other->next)
		place++;
	/* It would go when the batch ends, and a large batch may have hundreds. */
	if (place >= THEROCK_PCHS_KEPT)
		therock_release(&pch->file);
}

therock_status therock_pch_missed(therock_ctx *ctx, struct therock_cache *cache,
				  struct therock_pch *pch)
{
	if (pch->missed || is_settled(pch))
		return THEROCK_OK;
	pch->missed = true;
	if (!therock_cache_fits(cache, THEROCK_KIND_PCH, 4 * MIB))
		return THEROCK_OK;
	return therock_note_put(ctx, cache, &pch->key, (struct therock_span){ "1", 1 });
}

void therock_pch_drop(struct therock_compiler *compiler, size_t kept)
{
	struct therock_pch **link = &compiler->pchs;

	for (; *link && kept; kept--)
		link = &(*link)->next;
	while (*link) {
		struct therock_pch *const pch = *link;

		*link = pch->next;
		therock_release(&pch->file);
		free(pch);
	}
}
