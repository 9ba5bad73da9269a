/* SPDX-License-Identifier: MIT */
#include "doctor/diagnosis.h"

#include <gnu/libc-version.h>
#include <sys/utsname.h>

DEFINE_AUTO(therock_diagnosis, therock_diagnosis_free)

therock_status therock_diagnosis_add_failure(therock_ctx *ctx, therock_diagnosis *diagnosis,
					     therock_status status, const char *code,
					     therock_severity severity, const char *fix)
{
	if (status == THEROCK_OK || status == THEROCK_E_NO_MEMORY)
		return status;
	return therock_report_add(ctx, diagnosis->report, code, severity, fix, "%s",
				  therock_error_message(ctx));
}

therock_status therock_diagnose(therock_ctx *ctx, therock_diagnosis **result)
{
	AUTO(therock_diagnosis_freep) therock_diagnosis *diagnosis = calloc(1, sizeof *diagnosis);
	struct utsname machine = { 0 };

	*result = NULL;
	if (!diagnosis)
		return FAIL_MEMORY(ctx);
	uname(&machine);
	TRY(therock_report_new(ctx, &diagnosis->report));
	TRY(therock_sprintf(ctx, &diagnosis->texts[THEROCK_TOPIC_SYSTEM], "Linux %s %s, glibc %s",
			    machine.release, machine.machine, gnu_get_libc_version()));
	TRY(therock_examine_installs(ctx, diagnosis));
	TRY(therock_examine_gpus(ctx, diagnosis));
	TRY(therock_examine_variables(ctx, diagnosis));
	if (diagnosis->chosen) {
		TRY(therock_examine_copies(ctx, diagnosis));
		TRY(therock_examine_libraries(ctx, diagnosis));
		TRY(therock_examine_compiler(ctx, diagnosis));
	}
	TRY(therock_examine_drop_in(ctx, diagnosis));
	TRY(therock_examine_cache(ctx, diagnosis));
	*result = TAKE(diagnosis);
	return THEROCK_OK;
}

void therock_diagnosis_free(therock_diagnosis *diagnosis)
{
	if (!diagnosis)
		return;
	therock_report_free(diagnosis->report);
	for (size_t i = 0; i < ARRAY_SIZE(diagnosis->texts); i++)
		free(diagnosis->texts[i]);
	therock_installs_free(diagnosis->installs);
	therock_list_clear(&diagnosis->gpus);
	therock_list_clear(&diagnosis->variables);
	free(diagnosis->target);
	free(diagnosis);
}

const therock_report *therock_diagnosis_report(const therock_diagnosis *diagnosis)
{
	return diagnosis->report;
}

const char *therock_diagnosis_text(const therock_diagnosis *diagnosis, therock_topic topic)
{
	return (size_t)topic < ARRAY_SIZE(diagnosis->texts) ? diagnosis->texts[topic] : NULL;
}

const therock_installs *therock_diagnosis_installs(const therock_diagnosis *diagnosis)
{
	return diagnosis->chosen ? diagnosis->installs : NULL;
}

const therock_list *therock_diagnosis_gpus(const therock_diagnosis *diagnosis)
{
	return &diagnosis->gpus;
}

const therock_list *therock_diagnosis_variables(const therock_diagnosis *diagnosis)
{
	return &diagnosis->variables;
}
