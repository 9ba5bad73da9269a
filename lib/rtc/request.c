/* SPDX-License-Identifier: MIT */
#include "rtc/request.h"
#include "core/text.h"
#include "rtc/log.h"

/* hipRTC makes a file of the name, so the user's own comes by a #line instead. */
#define FILE_NAME "therock-source"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void add_common(const struct therock_pch_query *query, const char *target,
		       const therock_list *options, struct therock_buffer *request)
{
	if (!therock_program_is_verbatim(query->use.program))
		therock_record_puts(request, THEROCK_TAG_TARGET, target);
	EACH(option, options)
		therock_record_puts(request, THEROCK_TAG_OPTION, option);
	therock_bases_add(&query->use.compiler->bases, request);
}

static void add_files(const struct therock_pch_query *query, struct therock_buffer *request)
{
	const struct therock_program *const program = query->use.program;

	therock_buffer_add(request, program->headers.data, program->headers.size);
	if (program->source_dir)
		therock_record_puts(request, THEROCK_TAG_SOURCE_DIR, program->source_dir);
	if (query->plan->late_macros.size)
		therock_record_puts(request, THEROCK_TAG_LATE_MACROS,
				    query->plan->late_macros.data);
}

static therock_status add_source(therock_ctx *ctx, struct therock_buffer *source,
				 struct therock_buffer *request)
{
	TRY(therock_buffer_check(ctx, source));
	therock_record_add(request, THEROCK_TAG_SOURCE, source->data, source->size);
	return therock_buffer_check(ctx, request);
}

therock_status therock_request_code(const struct therock_pch_query *query,
				    const struct therock_choice *choice, const char *target,
				    struct therock_buffer *request)
{
	const struct therock_program *const program = query->use.program;
	const struct therock_opening opening = choice->pch
						       ? choice->candidates[choice->chosen].opening
						       : (struct therock_opening){ 0 };
	AUTO_BUFFER struct therock_buffer source = { 0 };

	/*
	 * The opening stays in the text, whose hash some hipRTCs put in the code; clang skips it.
	 */
	if (opening.size) {
		therock_buffer_printf(&source, "-preamble-bytes=%zu,1", opening.size);
		therock_record_puts(request, THEROCK_TAG_OPTION, "-Xclang");
		therock_record_add(request, THEROCK_TAG_OPTION, source.data, source.size);
		source.size = 0;
	}
	add_common(query, target, &query->plan->options, request);
	add_files(query, request);
	therock_buffer_add(request, program->expression_records.data,
			   program->expression_records.size);
	if (therock_choice_wants_words(choice, query->plan))
		therock_record_puts(request, THEROCK_TAG_WANT_WORDS, "");
	therock_buffer_add(&source, program->source.data, opening.size);
	if (!therock_program_is_verbatim(program)) {
		therock_record_puts(request, THEROCK_TAG_NAME, FILE_NAME);
		therock_put_line_directive(&source, opening.lines + 1, program->name);
	} else {
		therock_record_puts(request, THEROCK_TAG_VERBATIM, "");
		if (program->has_name)
			therock_record_puts(request, THEROCK_TAG_NAME, program->name);
	}
	therock_buffer_add(&source, program->source.data + opening.size,
			   program->source.size - opening.size);
	return add_source(query->use.ctx, &source, request);
}

/*
 * The templates that headers use are otherwise instantiated at the end of each compile, which for
 * rocPRIM takes a third of the time. But there they would also see what the source declares, and a
 * user's own headers may count on that.
 */
static bool may_instantiate_early(const struct therock_pch_query *query,
				  const struct therock_opening *opening)
{
	return query->use.program->dialect == THEROCK_DIALECT_HIPCC &&
	       !query->plan->has_own_headers && !opening->has_code && !opening->has_quoted_include;
}

therock_status therock_request_header(struct therock_pch_query *query,
				      const struct therock_choice *choice, const char *target,
				      struct therock_buffer *request)
{
	const char *const text = query->use.program->source.data;
	const struct therock_opening *const opening = &choice->candidates[choice->chosen].opening;
	const size_t size = opening->size;
	const size_t skipped =
		size && therock_after(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	AUTO_BUFFER struct therock_buffer source = { 0 };
	AUTO_LIST therock_list options = { 0 };

	TRY(therock_choice_build_options(choice, query, &options));
	if (may_instantiate_early(query, opening))
		TRY(therock_list_add(query->use.ctx, &options, "-fpch-instantiate-templates"));
	add_common(query, target, &options, request);
	therock_record_puts(request, THEROCK_TAG_PRECOMPILE, "");
	therock_record_puts(request, THEROCK_TAG_NAME, FILE_NAME);
	if (therock_choice_reads_files(choice, query->plan)) {
		add_files(query, request);
		therock_record_puts(request, THEROCK_TAG_WANT_WORDS, "");
	}
	therock_put_line_directive(&source, 1, THEROCK_OPENING_NAME);
	therock_buffer_add(&source, text + skipped, size - skipped);
	return add_source(query->use.ctx, &source, request);
}
