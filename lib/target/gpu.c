/* SPDX-License-Identifier: MIT */
/* The machine's GPUs, from the topology that the amdkfd driver publishes in sysfs. */
#include "target/gpu.h"
#include "core/context.h"
#include "core/file.h"
#include "core/path.h"
#include "core/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#define OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

enum {
	NAME_SIZE = sizeof((struct therock_gpu *)0)->processor
};

static void name_processor(char name[NAME_SIZE], uint64_t major, uint64_t minor, uint64_t step)
{
	snprintf(name, NAME_SIZE, "gfx%u%x%x", (unsigned)major, (unsigned)minor, (unsigned)step);
}

static therock_status read_override(therock_ctx *ctx, const char *variable, char name[NAME_SIZE])
{
	const char *const value = therock_ctx_getenv(ctx, variable);
	AUTO_LIST therock_list parts = { 0 };
	uint64_t major;
	uint64_t minor;
	uint64_t step;

	TRY(therock_list_split(ctx, &parts, value, '.'));
	if (parts.count != 3 || !therock_parse_number(therock_trim(parts.items[0]), 63, &major) ||
	    !therock_parse_number(parts.items[1], 15, &minor) ||
	    !therock_parse_number(therock_trim(parts.items[2]), 15, &step))
		return FAIL(ctx, THEROCK_E_FORMAT,
			    "%s is '%s', which is not a version\n"
			    "  write MAJOR.MINOR.STEP, such as 10.3.0 for gfx1030",
			    variable, value);
	name_processor(name, major, minor, step);
	return THEROCK_OK;
}

/* The variable for one node of the topology comes before the one for all. */
static therock_status override_node(therock_ctx *ctx, const char *node, struct therock_gpu *gpu)
{
	snprintf(gpu->override, sizeof gpu->override, OVERRIDE "_%s", therock_path_base(node));
	if (!therock_ctx_getenv(ctx, gpu->override))
		snprintf(gpu->override, sizeof gpu->override, "%s",
			 therock_ctx_getenv(ctx, OVERRIDE) ? OVERRIDE : "");
	return *gpu->override ? read_override(ctx, gpu->override, gpu->processor) : THEROCK_OK;
}

/* Adds nothing for a CPU, or for a GPU that a container hides by refusing the read. */
static therock_status add_node(therock_ctx *ctx, const char *node, unsigned flags,
			       struct therock_gpus *gpus)
{
	AUTO(therock_table_clear) struct therock_table table = { 0 };
	AUTO_FREE char *path = NULL;
	uint64_t version = 0;
	uint64_t id;

	TRY(therock_sprintf(ctx, &path, "%s/properties", node));

	const therock_status status = therock_table_read(ctx, path, &table);
	if (status == THEROCK_E_IO || status == THEROCK_E_NOT_FOUND)
		return THEROCK_OK;
	TRY(status);

	const struct therock_row *row = therock_table_find(&table, "gfx_target_version");
	if (row && (row->fields.count != 2 ||
		    !therock_parse_number(row->fields.items[1], 999999, &version)))
		return FAIL_ROW(ctx, &table, row, "'%s' does not give a version", row->text);
	if (!version)
		return THEROCK_OK;
	TRY(GROW(ctx, gpus->items, gpus->count));

	struct therock_gpu *const gpu = &gpus->items[gpus->count++];
	name_processor(gpu->hardware, version / 10000, version / 100 % 100, version % 100);
	memcpy(gpu->processor, gpu->hardware, sizeof gpu->processor);
	row = therock_table_find(&table, "unique_id");
	if (row && row->fields.count == 2 &&
	    therock_parse_number(row->fields.items[1], UINT64_MAX, &id) && id)
		snprintf(gpu->uuid, sizeof gpu->uuid, "GPU-%016" PRIx64, id);
	return flags & THEROCK_GPU_HARDWARE ? THEROCK_OK : override_node(ctx, node, gpu);
}

/* The place in visible of the GPU that an index or the start of a UUID names; else count. */
static size_t find_device(const char *word, struct therock_gpu *const *visible, size_t count)
{
	size_t found = count;
	uint64_t index;

	if (therock_parse_number(word, UINT32_MAX, &index))
		return index < count ? (size_t)index : count;
	for (size_t i = 0; strlen(word) > strlen("GPU-") && i < count; i++) {
		if (strncasecmp(visible[i]->uuid, word, strlen(word)) != 0)
			continue;
		if (found < count)
			return count;
		found = i;
	}
	return found;
}

/*
 * Narrows and reorders visible as the runtime does: the list ends at the first word that names no
 * GPU. ROCr also ends it at a repeat, where HIP reads on.
 */
static therock_status select_devices(therock_ctx *ctx, const char *variable, const char *value,
				     struct therock_gpu **visible, size_t *count)
{
	AUTO_FREE struct therock_gpu **chosen = calloc(*count, sizeof(struct therock_gpu *));
	AUTO_LIST therock_list words = { 0 };
	size_t kept = 0;

	if (!chosen)
		return FAIL_MEMORY(ctx);
	TRY(therock_list_split(ctx, &words, value, ','));
	for (size_t i = 0; i < *count; i++)
		visible[i]->hidden_by = variable;
	for (size_t i = 0; i < words.count; i++) {
		const size_t at = find_device(therock_trim(words.items[i]), visible, *count);

		if (at == *count || (!visible[at]->hidden_by && therock_after(variable, "ROCR")))
			break;
		if (visible[at]->hidden_by)
			chosen[kept++] = visible[at];
		visible[at]->hidden_by = NULL;
	}
	memcpy(visible, chosen, kept * sizeof(struct therock_gpu *));
	*count = kept;
	return THEROCK_OK;
}

/* HIP's variable counts among the GPUs that ROCr's leaves. Only ROCr's means "none" when empty. */
static therock_status hide_devices(therock_ctx *ctx, struct therock_gpus *gpus)
{
	AUTO_FREE struct therock_gpu **visible = calloc(gpus->count, sizeof(struct therock_gpu *));
	const char *const hip = therock_ctx_getenv(ctx, "HIP_VISIBLE_DEVICES")
					? "HIP_VISIBLE_DEVICES"
					: "CUDA_VISIBLE_DEVICES";
	const char *rocr = therock_ctx_getenv(ctx, "ROCR_VISIBLE_DEVICES");
	size_t count = gpus->count;

	if (!visible)
		return FAIL_MEMORY(ctx);
	for (size_t i = 0; i < count; i++)
		visible[i] = &gpus->items[i];
	if (!rocr && therock_list_has(therock_ctx_environment(ctx), "ROCR_VISIBLE_DEVICES="))
		rocr = "";
	if (rocr)
		TRY(select_devices(ctx, "ROCR_VISIBLE_DEVICES", rocr, visible, &count));
	if (count && therock_ctx_getenv(ctx, hip))
		TRY(select_devices(ctx, hip, therock_ctx_getenv(ctx, hip), visible, &count));
	return THEROCK_OK;
}

void therock_gpus_clear(struct therock_gpus *gpus)
{
	free(gpus->items);
	*gpus = (struct therock_gpus){ 0 };
}

therock_status therock_gpus_read(therock_ctx *ctx, unsigned flags, struct therock_gpus *gpus)
{
	const char *const sysroot = therock_ctx_sysroot(ctx);
	AUTO_LIST therock_list nodes = { 0 };
	AUTO_FREE char *path = NULL;

	TRY(therock_sprintf(ctx, &path, "%s/sys/class/kfd/kfd/topology/nodes", sysroot));
	TRY(therock_dir_match(ctx, path, "[0-9]*", &nodes));
	therock_list_sort(&nodes, strverscmp);
	EACH(node, &nodes)
		TRY(add_node(ctx, node, flags, gpus));
	if (gpus->count)
		return hide_devices(ctx, gpus);
	TRY(therock_sprintf(ctx, &path, "%s/dev/dxg", sysroot));
	gpus->wsl = access(path, F_OK) == 0;
	return THEROCK_OK;
}

static const char *shown_value(const therock_ctx *ctx, const char *variable)
{
	const char *const value = therock_ctx_getenv(ctx, variable);

	return value ? value : "";
}

therock_status therock_gpus_why_none(therock_ctx *ctx, const struct therock_gpus *gpus, char **text)
{
	const char *variable = NULL;

	for (size_t i = 0; i < gpus->count; i++)
		if (!variable || therock_after(variable, "ROCR"))
			variable = gpus->items[i].hidden_by;
	if (variable)
		return therock_sprintf(ctx, text, "%s=%s hides every AMD GPU of this machine",
				       variable, shown_value(ctx, variable));
	return therock_strdup(
		ctx, text,
		gpus->wsl ? "this is WSL, whose kernel does not list the GPUs ('rocminfo' does)"
			  : "this machine has no AMD GPU");
}

static therock_status explain(therock_ctx *ctx, const struct therock_gpus *gpus)
{
	AUTO_FREE char *text = NULL;

	for (size_t i = 0; i < gpus->count; i++) {
		const struct therock_gpu *const gpu = &gpus->items[i];

		if (gpu->hidden_by)
			therock_log(ctx, THEROCK_LOG_NOTE, "GPU %zu is a %s, but %s=%s hides it", i,
				    gpu->hardware, gpu->hidden_by,
				    shown_value(ctx, gpu->hidden_by));
		else if (strcmp(gpu->hardware, gpu->processor) != 0)
			therock_log(ctx, THEROCK_LOG_NOTE,
				    "GPU %zu is a %s, but %s=%s makes the runtime ask for %s code",
				    i, gpu->hardware, gpu->override,
				    shown_value(ctx, gpu->override), gpu->processor);
	}
	if (!gpus->wsl)
		return THEROCK_OK;
	TRY(therock_gpus_why_none(ctx, gpus, &text));
	therock_log(ctx, THEROCK_LOG_NOTE, "%s", text);
	return THEROCK_OK;
}

therock_status therock_gpu_list(therock_ctx *ctx, unsigned flags, therock_list **gpus)
{
	AUTO_GPUS struct therock_gpus all = { 0 };
	AUTO_LIST therock_list found = { 0 };

	*gpus = NULL;
	if (flags & ~(unsigned)(THEROCK_GPU_HARDWARE | THEROCK_GPU_HIDDEN | THEROCK_GPU_EXPLAIN))
		return FAIL(ctx, THEROCK_E_INVALID, "unknown GPU flags %#x", flags);
	TRY(therock_gpus_read(ctx, flags, &all));
	for (size_t i = 0; i < all.count; i++)
		if (!all.items[i].hidden_by || (flags & THEROCK_GPU_HIDDEN))
			TRY(therock_list_add(ctx, &found, all.items[i].processor));
	if (flags & THEROCK_GPU_EXPLAIN)
		TRY(explain(ctx, &all));
	return therock_list_export(ctx, &found, gpus);
}

therock_status therock_gpu_apply_override(therock_ctx *ctx, struct therock_target *gpu)
{
	char name[NAME_SIZE];

	if (!therock_ctx_getenv(ctx, OVERRIDE))
		return THEROCK_OK;

	/* The user named the GPU, so a malformed value must not stop the job. */
	const therock_status status = read_override(ctx, OVERRIDE, name);
	if (status != THEROCK_OK)
		return status == THEROCK_E_NO_MEMORY ? status : THEROCK_OK;
	if (strlen(name) != strlen(gpu->processor) || strcmp(name, gpu->processor) == 0 ||
	    strncmp(name, gpu->processor, strlen(name) - 2) != 0)
		return THEROCK_OK;
	therock_log(ctx, THEROCK_LOG_NOTE, OVERRIDE " makes %s ask for the code of %s",
		    gpu->processor, name);
	snprintf(gpu->processor, sizeof gpu->processor, "%s", name);
	return THEROCK_OK;
}

struct therock_target_text therock_gpu_override_value(const char *processor)
{
	const char *const digits = therock_after(processor, "gfx");
	struct therock_target_text value = { "" };

	if (!digits || !therock_made_of(digits, DIGITS "abcdef") || strlen(digits) < 3)
		return value;

	const int major = (int)strlen(digits) - 2;
	const unsigned long rest = strtoul(digits + major, NULL, 16);
	snprintf(value.text, sizeof value.text, "%.*s.%lu.%lu", major, digits, rest >> 4,
		 rest & 15);
	return value;
}
