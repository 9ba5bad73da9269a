/* SPDX-License-Identifier: MIT */
#include "rtc/job.h"
#include "core/path.h"
#include "core/text.h"
#include "rtc/dialect.h"
#include "rtc/input.h"
#include "rtc/log.h"
#include "rtc/protocol.h"

#include <libtherock/target.h>

#include <limits.h>

DEFINE_AUTO(therock_job, therock_job_free)

therock_status therock_job_new(therock_ctx *ctx, const struct therock_program *program,
			       const char *target, therock_job **job)
{
	AUTO(therock_job_freep) therock_job *fresh = calloc(1, sizeof *fresh);

	if (!fresh)
		return FAIL_MEMORY(ctx);
	fresh->program = program;
	fresh->status = THEROCK_E_CANCELLED;
	TRY(therock_strdup(ctx, &fresh->target, target));
	/* The worker has a more exact way to do the same. */
	if (program->source_dir)
		TRY(therock_list_addf(ctx, &fresh->options, "-iquote%s", program->source_dir));
	TRY(therock_program_options(ctx, program, target, &fresh->options));
	*job = TAKE(fresh);
	return THEROCK_OK;
}

void therock_job_reset(therock_job *job)
{
	job->status = THEROCK_E_CANCELLED;
	job->stage = THEROCK_STAGE_NONE;
	job->hiprtc_result = 0;
	free(TAKE(job->log));
	free(TAKE(job->message));
	therock_hsaco_free(TAKE(job->code));
	therock_buffer_clear(&job->body);
}

void therock_job_free(therock_job *job)
{
	therock_job_reset(job);
	therock_list_clear(&job->options);
	free(job->target);
	free(job);
}

static therock_status list_headers(therock_ctx *ctx, const struct therock_bases *bases,
				   struct therock_span body, therock_list *headers)
{
	const struct therock_move move = therock_move_of(body, bases);
	const char *const others = therock_record_text(body, THEROCK_TAG_OTHER_ATTEMPTS);
	struct therock_input_walk walk = {
		.sets = { body.data, others ? (size_t)(others - body.data) : body.size }
	};
	char room[PATH_MAX];

	for (struct therock_input input; therock_input_next(&walk, &input);) {
		if (input.kind != THEROCK_INPUT_FILE || !input.header)
			continue;

		const char *path = therock_move_path(&move, input.path, room, sizeof room);
		while (path && therock_after(path, "./"))
			path += 1 + strspn(path + 1, "/");
		if (path)
			TRY(therock_list_add(ctx, headers, path));
	}
	return therock_list_drop_repeats(ctx, headers);
}

static void parts_clear(struct therock_hsaco_parts *parts)
{
	therock_list_clear(&parts->lowered);
	therock_list_clear(&parts->headers);
}

therock_status therock_job_succeed(therock_ctx *ctx, therock_job *job,
				   const struct therock_bases *bases, struct therock_span body,
				   therock_origin origin)
{
	const struct therock_span bytes = therock_record_span(body, THEROCK_TAG_CODE);
	const bool compiled = origin == THEROCK_ORIGIN_COMPILER;
	AUTO(therock_hsaco_freep) therock_hsaco *code = NULL;
	AUTO_BUFFER struct therock_buffer copy = { 0 };
	AUTO(parts_clear)
	struct therock_hsaco_parts parts = {
		.origin = origin,
		.name = job->program->name,
		.target = job->target,
		.check_target = compiled && !therock_program_is_verbatim(job->program),
		.log = therock_record_text(body, THEROCK_TAG_LOG),
		.code = bytes.data,
		.size = bytes.size,
		.saved_ms = therock_record_number(body, THEROCK_TAG_SAVED) +
			    (compiled ? 0 : therock_record_number(body, THEROCK_TAG_COST)),
		.expressions = &job->program->expressions,
	};

	EACH_RECORD(name, body, THEROCK_TAG_LOWERED)
		TRY(therock_list_add(ctx, &parts.lowered, name.data));
	if (!bytes.size || parts.lowered.count != parts.expressions->count)
		return FAIL(ctx, THEROCK_E_FORMAT, "hipRTC gave no code");
	TRY(list_headers(ctx, bases, body, &parts.headers));
	TRY(therock_hsaco_make(ctx, &parts, &code));
	therock_buffer_add(&copy, body.data, body.size);
	TRY(therock_buffer_check(ctx, &copy));
	EACH_RECORD(note, body, THEROCK_TAG_NOTE)
		therock_log(ctx, THEROCK_LOG_NOTE, "%s: %s", job->program->name, note.data);
	therock_job_reset(job);
	job->status = THEROCK_OK;
	job->code = TAKE(code);
	job->body = copy;
	copy.data = NULL;
	return THEROCK_OK;
}

void therock_job_fail(therock_ctx *ctx, therock_job *job, therock_status status,
		      therock_stage stage, const char *log)
{
	AUTO_BUFFER struct therock_buffer text = { 0 };
	size_t length = log ? strlen(log) : 0;

	job->status = status;
	job->stage = stage;
	therock_buffer_printf(&text, "cannot compile %s for %s: %s\n  stage: %s",
			      job->program->name, job->target, therock_error_message(ctx),
			      therock_stage_text(stage));
	if (job->hiprtc_result)
		therock_buffer_printf(&text, "; hipRTC's code: %d", job->hiprtc_result);
	therock_buffer_puts(&text, "\n  options:");
	EACH(option, &job->options) {
		therock_buffer_puts(&text, " ");
		therock_put_quoted(&text, option, false);
	}
	while (length && log[length - 1] == '\n')
		length--;
	if (length) {
		therock_buffer_puts(&text, "\n");
		therock_buffer_add(&text, log, length);
	}
	if (therock_buffer_finish(ctx, &text, &job->message) != THEROCK_OK ||
	    therock_strdup(ctx, &job->log, log) != THEROCK_OK)
		job->status = THEROCK_E_NO_MEMORY;
}

/* Either a mistake of the user's, which the tables can put right, or an old compiler. */
static therock_status refuse_target(therock_ctx *ctx, const therock_job *job)
{
	const therock_install *install;
	AUTO_FREE char *listed = NULL;

	TRY(therock_target_parse(ctx, job->target, 0, &listed));
	TRY(therock_install_get(ctx, &install));
	return FAIL(ctx, THEROCK_E_UNSUPPORTED,
		    "hipRTC%s%s in %s does not know this target\n  use a newer ROCm",
		    therock_install_version(install) ? " " : "",
		    therock_install_version(install) ? therock_install_version(install) : "",
		    therock_install_root(install));
}

/* hipRTC would have taken that file for its own header. */
static bool read_stray_header(struct therock_span body)
{
	struct therock_input_walk walk = { .sets = body };

	for (struct therock_input input; therock_input_next(&walk, &input);) {
		const char *const name = therock_after(input.path, "./");

		if (input.kind != THEROCK_INPUT_ABSENT &&
		    therock_after(name ? name : input.path, THEROCK_BUILT_IN_HEADER))
			return true;
	}
	return false;
}

static const char *advice_for(const therock_job *job, struct therock_span body)
{
	const char *const log = therock_record_text(body, THEROCK_TAG_LOG);

	if (read_stray_header(body))
		return "\n  the working directory has a file " THEROCK_BUILT_IN_HEADER
		       "*, which hipRTC uses in place of its own header: remove or rename it";
	if (log && job->program->dialect == THEROCK_DIALECT_HIPRTC &&
	    !therock_program_is_verbatim(job->program) && therock_dialect_would_help(log))
		return "\n  the source seems to be written for hipcc: choose the hipcc dialect";
	return "";
}

static therock_status explain(therock_ctx *ctx, const therock_job *job, struct therock_span body,
			      therock_stage stage)
{
	const char *const why = therock_record_text(body, THEROCK_TAG_FAILURE);

	if (job->hiprtc_result)
		return FAIL(ctx, THEROCK_E_COMPILE, "hipRTC reports %s%s", why,
			    advice_for(job, body));
	if (stage == THEROCK_STAGE_TARGET)
		return refuse_target(ctx, job);
	if (stage != THEROCK_STAGE_START || strchr(why, '\n'))
		return FAIL(ctx, THEROCK_E_IO, "%s", why);
	return FAIL(ctx, THEROCK_E_NO_ROCM, "%s\n  repair that install of ROCm, or choose another",
		    why);
}

static therock_status take_code(therock_ctx *ctx, therock_job *job,
				const struct therock_bases *bases, struct therock_span body)
{
	const char *const log = therock_record_text(body, THEROCK_TAG_LOG);

	if (log && therock_log_refuses_options(log) && !therock_program_is_verbatim(job->program))
		return FAIL(ctx, THEROCK_E_COMPILE, "the compiler refused its options");

	const therock_status status =
		therock_job_succeed(ctx, job, bases, body, THEROCK_ORIGIN_COMPILER);
	if (status == THEROCK_OK || status == THEROCK_E_NO_MEMORY)
		return status;
	/*
	 * The caller wants what hipRTC gives, whatever that is; so this is no error of the source.
	 */
	if (therock_program_is_verbatim(job->program))
		return THEROCK_E_UNSUPPORTED;
	return FAIL(ctx, THEROCK_E_COMPILE,
		    "%s\n  leave out raw options that choose the target or the kind of output",
		    therock_error_message(ctx));
}

void therock_job_conclude(therock_ctx *ctx, therock_job *job, const struct therock_bases *bases,
			  struct therock_span body, therock_stage stage)
{
	therock_status status;

	if (therock_record_text(body, THEROCK_TAG_FAILURE)) {
		job->hiprtc_result =
			(int)(therock_record_number(body, THEROCK_TAG_RESULT) & INT_MAX);
		status = explain(ctx, job, body, stage);
	} else {
		stage = THEROCK_STAGE_CODE;
		status = take_code(ctx, job, bases, body);
	}
	if (status == THEROCK_OK)
		return;
	therock_job_fail(ctx, job, status, stage, therock_record_text(body, THEROCK_TAG_LOG));
	therock_buffer_add(&job->body, body.data, body.size);
}

void therock_job_copy_end(therock_ctx *ctx, therock_job *job, const struct therock_bases *bases,
			  const therock_job *other)
{
	if (other->status == THEROCK_OK) {
		if (therock_job_succeed(ctx, job, bases, therock_span_of(&other->body),
					THEROCK_ORIGIN_CACHE) != THEROCK_OK)
			job->status = THEROCK_E_NO_MEMORY;
		return;
	}
	job->status = other->status;
	job->stage = other->stage;
	job->hiprtc_result = other->hiprtc_result;
	if (therock_strdup(ctx, &job->message, other->message) != THEROCK_OK ||
	    therock_strdup(ctx, &job->log, other->log) != THEROCK_OK)
		job->status = THEROCK_E_NO_MEMORY;
}

const char *therock_stage_text(therock_stage stage)
{
	static const char *const texts[] = {
		[THEROCK_STAGE_NONE] = "none",     [THEROCK_STAGE_START] = "start",
		[THEROCK_STAGE_TARGET] = "target", [THEROCK_STAGE_CREATE] = "create",
		[THEROCK_STAGE_NAMES] = "names",   [THEROCK_STAGE_COMPILE] = "compile",
		[THEROCK_STAGE_CODE] = "code",
	};

	return (size_t)stage < ARRAY_SIZE(texts) ? texts[stage] : "unknown";
}

size_t therock_job_index(const therock_job *job)
{
	return job->index;
}

const char *therock_job_name(const therock_job *job)
{
	return job->program->name;
}

const char *therock_job_target(const therock_job *job)
{
	return job->target;
}

const therock_list *therock_job_options(const therock_job *job)
{
	return &job->options;
}

therock_status therock_job_status(const therock_job *job)
{
	return job->status;
}

const therock_hsaco *therock_job_code(const therock_job *job)
{
	return job->code;
}

const char *therock_job_log(const therock_job *job)
{
	if (job->code)
		return therock_hsaco_log(job->code);
	return job->log ? job->log : "";
}

therock_stage therock_job_stage(const therock_job *job)
{
	return job->stage;
}

int therock_job_hiprtc_result(const therock_job *job)
{
	return job->hiprtc_result;
}

const char *therock_job_message(const therock_job *job)
{
	if (job->message)
		return job->message;
	return job->status == THEROCK_OK ? "" : therock_status_text(job->status);
}

therock_hsaco *therock_job_take_code(therock_job *job)
{
	return TAKE(job->code);
}
