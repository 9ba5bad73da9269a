/* SPDX-License-Identifier: MIT */
#include "rtc/job.h"
#include "core/context.h"
#include "core/text.h"
#include "install/install.h"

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
	TRY(therock_list_add_all(ctx, &fresh->options, therock_list_items(&program->before)));
	TRY(therock_list_addf(ctx, &fresh->options, "--offload-arch=%s", target));
	TRY(therock_list_add_all(ctx, &fresh->options, therock_list_items(&program->after)));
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
	therock_buffer_clear(&job->reply);
}

void therock_job_free(therock_job *job)
{
	therock_job_reset(job);
	therock_list_clear(&job->options);
	free(job->target);
	free(job);
}

therock_status therock_job_succeed(therock_ctx *ctx, therock_job *job, struct therock_span reply,
				   therock_origin origin)
{
	AUTO(therock_hsaco_freep) therock_hsaco *code = NULL;
	AUTO_BUFFER struct therock_buffer copy = { 0 };

	TRY(therock_hsaco_from_reply(ctx, reply, origin, job->program->name, job->target,
				     &job->program->expressions, &code));
	therock_buffer_add(&copy, reply.data, reply.size);
	TRY(therock_buffer_check(ctx, &copy));
	therock_job_reset(job);
	job->status = THEROCK_OK;
	job->code = TAKE(code);
	job->reply = copy;
	copy.data = NULL;
	return THEROCK_OK;
}

/* So that they can be pasted after "therock compile ... --". */
static void add_quoted(struct therock_buffer *text, const char *word)
{
	const bool plain = therock_made_of(word, ALPHANUMERIC "_-+=:,./@%");

	therock_buffer_puts(text, plain ? " " : " '");
	for (; *word; word++)
		therock_buffer_add(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
	therock_buffer_puts(text, plain ? "" : "'");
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
	EACH(option, &job->options)
		add_quoted(&text, option);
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
		    "hipRTC%s%s in %s does not know this target\n"
		    "  use a newer ROCm with --rocm=DIR; 'therock-config --installs' lists the "
		    "ones found",
		    install->version ? " " : "", install->version ? install->version : "",
		    install->root);
}

static therock_status explain(therock_ctx *ctx, const therock_job *job, const char *why,
			      therock_stage stage)
{
	if (job->hiprtc_result)
		return FAIL(ctx, THEROCK_E_COMPILE, "hipRTC reports %s", why);
	if (stage == THEROCK_STAGE_TARGET)
		return refuse_target(ctx, job);
	if (stage != THEROCK_STAGE_START || strchr(why, '\n'))
		return FAIL(ctx, THEROCK_E_IO, "%s", why);
	return FAIL(ctx, THEROCK_E_NO_ROCM,
		    "%s\n  mend that install of ROCm, or choose another with --rocm=DIR", why);
}

void therock_job_take_reply(therock_ctx *ctx, therock_job *job, struct therock_span reply,
			    therock_stage stage)
{
	const char *const why = therock_record_text(reply, THEROCK_TAG_FAILURE);
	const char *const result = therock_record_text(reply, THEROCK_TAG_RESULT);
	const char *const log = therock_record_text(reply, THEROCK_TAG_LOG);
	uint64_t number;

	if (why) {
		if (result && therock_parse_number(result, INT_MAX, &number))
			job->hiprtc_result = (int)number;
		therock_job_fail(ctx, job, explain(ctx, job, why, stage), stage, log);
		return;
	}

	/* After an error of clang's driver, comgr 3 links an object with no kernel in it. */
	const therock_status status =
		log && therock_after(log, "error: ")
			? FAIL(ctx, THEROCK_E_COMPILE, "the compiler refused its options")
			: therock_job_succeed(ctx, job, reply, THEROCK_ORIGIN_COMPILER);
	if (status == THEROCK_E_NO_MEMORY)
		therock_job_fail(ctx, job, status, THEROCK_STAGE_CODE, log);
	else if (status != THEROCK_OK)
		therock_job_fail(ctx, job,
				 FAIL(ctx, THEROCK_E_COMPILE,
				      "%s\n  leave out raw options that choose the target or the "
				      "kind of output",
				      therock_error_message(ctx)),
				 THEROCK_STAGE_CODE, log);
}

struct therock_digest therock_job_digest(const struct therock_compiler *compiler,
					 const therock_job *job)
{
	struct sha256_ctx state;

	sha256_init(&state);
	therock_hash_text(&state, "code");
	sha256_update(&state, sizeof compiler->identity, compiler->identity.bytes);
	sha256_update(&state, sizeof job->program->digest, job->program->digest.bytes);
	therock_hash_list(&state, &job->options);
	return therock_hash_finish(&state);
}

therock_status therock_job_key(therock_ctx *ctx, const therock_job *job, struct therock_digest *key)
{
	struct therock_compiler *compiler;

	TRY(therock_compiler_get(ctx, &compiler));
	TRY(therock_compiler_identify(ctx, compiler));
	*key = therock_job_digest(compiler, job);
	return THEROCK_OK;
}

therock_status therock_job_load(therock_ctx *ctx, therock_job *job, const char *path,
				therock_origin origin, enum therock_verdict *verdict)
{
	AUTO_ENTRY struct therock_entry entry = { 0 };
	struct therock_digest key;

	TRY(therock_job_key(ctx, job, &key));
	TRY(therock_entry_read(ctx, path, &key, &entry));
	if (entry.verdict == THEROCK_ENTRY_FRESH)
		entry.verdict = therock_inputs_hold(NULL, entry.body);
	*verdict = entry.verdict;
	if (entry.verdict != THEROCK_ENTRY_FRESH)
		return THEROCK_OK;

	const therock_status status = therock_job_succeed(ctx, job, entry.body, origin);
	if (status == THEROCK_E_FORMAT)
		*verdict = THEROCK_ENTRY_DAMAGED;
	return status == THEROCK_E_FORMAT ? THEROCK_OK : status;
}

therock_status therock_job_save(therock_ctx *ctx, const therock_job *job, const char *path,
				mode_t mode)
{
	const struct therock_span reply = therock_span_of(&job->reply);
	const char *const why = therock_record_text(reply, THEROCK_TAG_UNCACHEABLE);
	struct therock_digest key;

	if (why)
		return FAIL(ctx, THEROCK_E_UNSUPPORTED, "%s cannot be kept, since %s",
			    job->program->name, why);
	TRY(therock_job_key(ctx, job, &key));
	return therock_entry_write(ctx, path, &key, reply, mode);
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
