/* SPDX-License-Identifier: MIT */
#include "rtc/validity.h"
#include "core/path.h"
#include "rtc/input.h"

#include <limits.h>
#include <stdio.h>

struct therock_digest therock_code_key(const struct therock_use *use, const char *target)
{
	return therock_code_key_with(use, &use->compiler->digest, target);
}

struct therock_digest therock_code_key_with(const struct therock_use *use,
					    const struct therock_digest *compiler,
					    const char *target)
{
	const struct therock_program *const program = use->program;
	struct sha256_ctx state;

	sha256_init(&state);
	therock_hash_text(&state, "code");
	therock_hash_digest(&state, compiler);
	therock_hash_digest(&state, &program->digest);
	therock_hash_text(&state, target);
	therock_hash_number(&state, program->before.count);
	EACH(option, &program->before)
		therock_bases_hash(&use->compiler->bases, &state, option);
	EACH(option, &program->after)
		therock_bases_hash(&use->compiler->bases, &state, option);
	return therock_hash_finish(&state);
}

/*
 * What clang gets when it looks for a name among the headers in memory: a text, a directory or
 * none.
 */
static void hash_lookup(struct sha256_ctx *state, const struct therock_program *program,
			const char *name)
{
	const bool needs_all = strstr(name, "..") != NULL;
	bool is_dir = false;
	char tidy[PATH_MAX];

	snprintf(tidy, sizeof tidy, "%s", name);
	therock_path_tidy(tidy);
	for (size_t i = 0; i < program->header_count; i++) {
		const struct therock_memory_header *const header = &program->header_digests[i];
		const char *const below = therock_path_below(header->name, tidy);

		is_dir |= below && *below;
		if (needs_all || (below && !*below)) {
			therock_hash_text(state, header->name);
			therock_hash_digest(state, &header->digest);
		}
	}
	therock_hash_number(state, is_dir);
}

static struct therock_digest condition_of(const struct therock_program *program,
					  struct therock_span body)
{
	const bool uses_dir = therock_record_text(body, THEROCK_TAG_USES_SOURCE_DIR) != NULL;
	struct sha256_ctx state;

	sha256_init(&state);
	therock_hash_text(&state,
			  therock_record_text(body, THEROCK_TAG_USES_CWD) ? program->cwd : "");
	therock_hash_text(&state, uses_dir && program->source_dir ? program->source_dir : "");
	EACH_RECORD(lookup, body, THEROCK_TAG_LOOKUP)
		hash_lookup(&state, program, lookup.data);
	return therock_hash_finish(&state);
}

void therock_body_seal(const struct therock_use *use, struct therock_buffer *body)
{
	const struct therock_bases *const bases = &use->compiler->bases;
	const char *const dir = use->program->source_dir;

	if (body->failed)
		return;

	const struct therock_span records = therock_span_of(body);
	const struct therock_digest condition = condition_of(use->program, records);
	/* The source's own path is in the key as it is, so the headers beside it do not move. */
	if (therock_bases_occur(bases, therock_record_span(records, THEROCK_TAG_CODE)) ||
	    therock_bases_occur(bases, therock_record_span(records, THEROCK_TAG_LOG)) ||
	    (dir && therock_bases_occur(bases, (struct therock_span){ dir, strlen(dir) })))
		therock_record_puts(body, THEROCK_TAG_NAMES_BASE, "");
	therock_record_add(body, THEROCK_TAG_CONDITION, &condition, sizeof condition);
	therock_bases_add(bases, body);
}

static bool is_pinned(struct therock_span body)
{
	return therock_record_text(body, THEROCK_TAG_NAMES_BASE) ||
	       therock_record_text(body, THEROCK_TAG_HOLDS_PATHS);
}

struct therock_digest therock_body_variant(struct therock_span body)
{
	const struct therock_span condition = therock_record_span(body, THEROCK_TAG_CONDITION);
	struct sha256_ctx state;

	sha256_init(&state);
	if (condition.size)
		sha256_update(&state, condition.size, (const uint8_t *)condition.data);
	if (is_pinned(body))
		EACH_RECORD(base, body, THEROCK_TAG_BASE)
			therock_hash_text(&state, base.data);
	therock_inputs_hash(&state, body);
	return therock_hash_finish(&state);
}

static bool may_move(const struct therock_move *move, struct therock_span body)
{
	struct therock_input_walk walk = { .sets = body };

	if (!move->moves)
		return true;
	if (is_pinned(body))
		return false;
	/* Otherwise there is no telling where this copy would look in place of that path. */
	for (struct therock_input input; !move->complete && therock_input_next(&walk, &input);)
		if (input.header && *input.path == '/')
			return false;
	return true;
}

enum therock_verdict therock_body_holds(void *data, struct therock_span body)
{
	const struct therock_use *const use = data;
	const struct therock_move move = therock_move_of(body, &use->compiler->bases);
	const struct therock_span stored = therock_record_span(body, THEROCK_TAG_CONDITION);
	const struct therock_digest condition = condition_of(use->program, body);

	if (stored.size != sizeof condition)
		return THEROCK_ENTRY_DAMAGED;
	if (memcmp(stored.data, &condition, sizeof condition) != 0 || !may_move(&move, body))
		return THEROCK_ENTRY_OLD_HEADER;

	AUTO_CLOSE int dir = therock_program_open_cwd(use->program);
	return dir >= 0 && therock_inputs_hold(use->ctx, dir, body, therock_move_path, &move)
		       ? THEROCK_ENTRY_FRESH
		       : THEROCK_ENTRY_OLD_HEADER;
}
