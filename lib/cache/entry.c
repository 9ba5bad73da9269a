/* SPDX-License-Identifier: MIT */
#include "cache/entry.h"
#include "cache/input.h"
#include "core/file.h"
#include "core/output.h"

#define MAGIC "therock\x1a"

enum {
	AT_FORMAT = 8,
	AT_KEY = 16,
	AT_BODY = AT_KEY + sizeof(struct therock_digest),
	FRAME = AT_BODY + sizeof(struct therock_digest),
};

void therock_entry_clear(struct therock_entry *entry)
{
	therock_buffer_clear(&entry->file);
	*entry = (struct therock_entry){ .verdict = THEROCK_ENTRY_ABSENT };
}

void therock_entry_encode(struct therock_buffer *file, const struct therock_digest *key,
			  struct therock_span body)
{
	therock_buffer_reserve(file, body.size + FRAME);
	therock_buffer_puts(file, MAGIC);
	therock_little_add(file, THEROCK_RTC_FORMAT, AT_KEY - AT_FORMAT);
	therock_buffer_add(file, key, sizeof *key);
	therock_buffer_add(file, body.data, body.size);
	if (file->failed)
		return;

	const struct therock_digest sum = therock_hash(file->data, file->size);
	therock_buffer_add(file, &sum, sizeof sum);
}

enum therock_verdict therock_entry_decode(struct therock_span file,
					  const struct therock_digest *key,
					  struct therock_span *body)
{
	if (file.size < FRAME || memcmp(file.data, MAGIC, AT_FORMAT) != 0)
		return THEROCK_ENTRY_DAMAGED;

	const size_t summed = file.size - sizeof(struct therock_digest);
	const struct therock_digest sum = therock_hash(file.data, summed);
	if (memcmp(&sum, file.data + summed, sizeof sum) != 0)
		return THEROCK_ENTRY_DAMAGED;
	if (therock_little_at(file.data + AT_FORMAT, AT_KEY - AT_FORMAT) != THEROCK_RTC_FORMAT ||
	    (key && memcmp(file.data + AT_KEY, key, sizeof *key) != 0))
		return THEROCK_ENTRY_OTHER;
	*body = (struct therock_span){ file.data + AT_BODY, file.size - FRAME };
	return therock_records_whole(*body) && therock_record_text(*body, THEROCK_TAG_CODE)
		       ? THEROCK_ENTRY_FRESH
		       : THEROCK_ENTRY_DAMAGED;
}

enum therock_verdict therock_entry_inputs(struct therock_span body)
{
	struct therock_input input;

	while (therock_input_next(&body, &input))
		if (!therock_input_holds(&input))
			return input.kind == THEROCK_INPUT_LIBRARY ? THEROCK_ENTRY_OLD_COMPILER
								   : THEROCK_ENTRY_OLD_HEADER;
	return THEROCK_ENTRY_FRESH;
}

therock_status therock_entry_read(therock_ctx *ctx, const char *path,
				  const struct therock_digest *key, struct therock_entry *entry)
{
	therock_entry_clear(entry);

	const therock_status status =
		therock_file_read(ctx, path, THEROCK_MAX_RECORDS + FRAME, &entry->file);
	if (status == THEROCK_OK)
		entry->verdict =
			therock_entry_decode(therock_span_of(&entry->file), key, &entry->body);
	else if (status == THEROCK_E_LIMIT || status == THEROCK_E_FORMAT)
		entry->verdict = THEROCK_ENTRY_DAMAGED;
	return status == THEROCK_E_NO_MEMORY ? status : THEROCK_OK;
}

therock_status therock_entry_load(therock_ctx *ctx, const char *path,
				  const struct therock_digest *key, struct therock_entry *entry)
{
	TRY(therock_entry_read(ctx, path, key, entry));
	if (entry->verdict == THEROCK_ENTRY_FRESH)
		entry->verdict = therock_entry_inputs(entry->body);
	return THEROCK_OK;
}

therock_status therock_entry_write(therock_ctx *ctx, const char *path,
				   const struct therock_digest *key, struct therock_span body,
				   mode_t mode)
{
	AUTO_BUFFER struct therock_buffer file = { 0 };
	AUTO_OUTPUT struct therock_output output = { 0 };

	therock_entry_encode(&file, key, body);
	TRY(therock_buffer_check(ctx, &file));
	if (!therock_size_allowed(file.size))
		return FAIL_ERRNO(ctx, "cannot write %s", path);
	TRY(therock_output_open(ctx, &output, path, mode, 0));
	/* Some file systems have no modes, and the entry is of use there all the same. */
	fchmod(output.fd, mode);
	TRY(therock_output_write(ctx, &output, file.data, file.size));
	return therock_output_commit(ctx, &output);
}
