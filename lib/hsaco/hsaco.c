/* SPDX-License-Identifier: MIT */
#include "hsaco/hsaco.h"
#include "core/file.h"
#include "core/output.h"
#include "core/path.h"
#include "gpu/code-object.h"

#include <pthread.h>

#define MAX_CODE_OBJECT (1024 * MIB)

struct therock_hsaco {
	therock_origin origin;
	uint64_t saved_ms;
	char *name;
	char *log;
	therock_list headers;
	therock_list expressions;
	therock_list lowered;
	/* A file is read on first use, which may be on any thread. */
	pthread_mutex_t lock;
	struct therock_buffer bytes;
	char *target; /* until there are bytes, the one that is wanted, or NULL */
};

static therock_status hsaco_new(therock_ctx *ctx, therock_origin origin, therock_hsaco **code)
{
	*code = malloc(sizeof **code);
	if (!*code)
		return FAIL_MEMORY(ctx);
	**code = (therock_hsaco){ .origin = origin, .lock = PTHREAD_MUTEX_INITIALIZER };
	return THEROCK_OK;
}

void therock_hsaco_free(therock_hsaco *code)
{
	if (!code)
		return;
	free(code->name);
	free(code->log);
	free(code->target);
	therock_list_clear(&code->headers);
	therock_list_clear(&code->expressions);
	therock_list_clear(&code->lowered);
	therock_buffer_clear(&code->bytes);
	pthread_mutex_destroy(&code->lock);
	free(code);
}

/* Checks bytes against the target that is wanted, and then keeps them. */
static therock_status adopt(therock_ctx *ctx, therock_hsaco *code, const char *name,
			    struct therock_buffer *bytes)
{
	struct therock_target found;
	struct therock_target wanted;
	bool runs = true;

	TRY(therock_buffer_check(ctx, bytes));
	TRY(therock_code_object_target(ctx, name, bytes->data, bytes->size, &found));
	if (!found.processor[0] && !code->target)
		return FAIL(ctx, THEROCK_E_UNSUPPORTED,
			    "%s is for a processor that the data file gpu-targets lacks\n"
			    "  name its target, or add the processor to that file",
			    name);
	if (code->target) {
		TRY(therock_target_read(ctx, code->target, THEROCK_TARGET_UNLISTED, &wanted));
		if (!found.processor[0])
			memcpy(found.processor, wanted.processor, sizeof found.processor);
		TRY(therock_target_runs_on(ctx, &found, &wanted, &runs));
	}
	if (!runs)
		return FAIL(ctx, THEROCK_E_INVALID, "%s is for %s, not for %s", name,
			    therock_target_text(&found).text, code->target);
	TRY(therock_strdup(ctx, &code->target, therock_target_text(&found).text));
	code->bytes = *bytes;
	*bytes = (struct therock_buffer){ 0 };
	return THEROCK_OK;
}

static therock_status want(therock_ctx *ctx, therock_hsaco *code, const char *target)
{
	return target ? therock_target_parse(ctx, target, THEROCK_TARGET_UNLISTED, &code->target)
		      : THEROCK_OK;
}

therock_status therock_hsaco_from_memory(therock_ctx *ctx, const void *data, size_t size,
					 const char *target, therock_hsaco **code)
{
	AUTO(therock_hsaco_freep) therock_hsaco *fresh = NULL;
	AUTO_BUFFER struct therock_buffer bytes = { 0 };

	*code = NULL;
	TRY(hsaco_new(ctx, THEROCK_ORIGIN_MEMORY, &fresh));
	TRY(want(ctx, fresh, target));
	therock_buffer_add(&bytes, data, size);
	TRY(adopt(ctx, fresh, "the code in memory", &bytes));
	*code = TAKE(fresh);
	return THEROCK_OK;
}

therock_status therock_hsaco_from_file(therock_ctx *ctx, const char *path, const char *target,
				       therock_hsaco **code)
{
	AUTO(therock_hsaco_freep) therock_hsaco *fresh = NULL;

	*code = NULL;
	TRY(hsaco_new(ctx, THEROCK_ORIGIN_FILE, &fresh));
	TRY(want(ctx, fresh, target));
	TRY(therock_path_absolute(ctx, path, &fresh->name));
	*code = TAKE(fresh);
	return THEROCK_OK;
}

therock_status therock_hsaco_make(therock_ctx *ctx, struct therock_hsaco_parts *parts,
				  therock_hsaco **code)
{
	AUTO(therock_hsaco_freep) therock_hsaco *fresh = NULL;
	AUTO_BUFFER struct therock_buffer unchecked = { 0 };

	*code = NULL;
	TRY(hsaco_new(ctx, parts->origin, &fresh));
	fresh->saved_ms = parts->saved_ms;
	fresh->lowered = parts->lowered;
	fresh->headers = parts->headers;
	parts->lowered = parts->headers = (therock_list){ 0 };
	TRY(therock_strdup(ctx, &fresh->name, parts->name));
	TRY(therock_strdup(ctx, &fresh->target, parts->target));
	TRY(therock_strdup(ctx, &fresh->log, parts->log));
	TRY(therock_list_add_all(ctx, &fresh->expressions, therock_list_items(parts->expressions)));

	struct therock_buffer *const copy = parts->check_target ? &unchecked : &fresh->bytes;
	therock_buffer_add(copy, parts->code, parts->size);
	TRY(therock_buffer_check(ctx, copy));
	if (parts->check_target)
		TRY(adopt(ctx, fresh, "the output", &unchecked));
	*code = TAKE(fresh);
	return THEROCK_OK;
}

static therock_status read_file(therock_ctx *ctx, therock_hsaco *code)
{
	AUTO_BUFFER struct therock_buffer bytes = { 0 };

	TRY(therock_file_read(ctx, code->name, MAX_CODE_OBJECT, &bytes));
	return adopt(ctx, code, code->name, &bytes);
}

static therock_status load(therock_ctx *ctx, const therock_hsaco *shared)
{
	therock_hsaco *const code = (therock_hsaco *)shared;

	pthread_mutex_lock(&code->lock);

	const therock_status status = code->bytes.data ? THEROCK_OK : read_file(ctx, code);
	pthread_mutex_unlock(&code->lock);
	return status;
}

therock_status therock_hsaco_bytes(therock_ctx *ctx, const therock_hsaco *code, const void **data,
				   size_t *size)
{
	*data = NULL;
	*size = 0;
	TRY(load(ctx, code));
	*data = code->bytes.data;
	*size = code->bytes.size;
	return THEROCK_OK;
}

therock_status therock_hsaco_target(therock_ctx *ctx, const therock_hsaco *code,
				    const char **target)
{
	*target = NULL;
	TRY(load(ctx, code));
	*target = code->target;
	return THEROCK_OK;
}

therock_origin therock_hsaco_origin(const therock_hsaco *code)
{
	return code->origin;
}

uint64_t therock_hsaco_saved_ms(const therock_hsaco *code)
{
	return code->saved_ms;
}

const char *therock_hsaco_name(const therock_hsaco *code)
{
	return code->name;
}

const char *therock_hsaco_log(const therock_hsaco *code)
{
	return code->log ? code->log : "";
}

const therock_list *therock_hsaco_headers(const therock_hsaco *code)
{
	return &code->headers;
}

const char *therock_hsaco_lowered_name(const therock_hsaco *code, const char *expression)
{
	for (size_t i = 0; i < code->expressions.count; i++)
		if (strcmp(code->expressions.items[i], expression) == 0)
			return *code->lowered.items[i] ? code->lowered.items[i] : NULL;
	return NULL;
}

therock_status therock_save(therock_ctx *ctx, const char *path, const void *data, size_t size)
{
	return therock_file_write(ctx, path, data, size, 0666, THEROCK_OUTPUT_FOLLOW);
}
