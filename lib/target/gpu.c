/* SPDX-License-Identifier: MIT */
/* The machine's GPUs, from the topology that the amdkfd driver publishes in sysfs. */
#include "core/context.h"
#include "core/file.h"
#include "core/text.h"
#include "target/target.h"

#define OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

static therock_status add_processor(therock_ctx *ctx, therock_list *gpus, uint64_t major,
				    uint64_t minor, uint64_t step)
{
	return therock_list_addf(ctx, gpus, "gfx%u%x%x", (unsigned)major, (unsigned)minor,
				 (unsigned)step);
}

static therock_status add_override(therock_ctx *ctx, const char *value, therock_list *gpus)
{
	AUTO_LIST therock_list parts = { 0 };
	uint64_t major;
	uint64_t minor;
	uint64_t step;

	TRY(therock_list_split(ctx, &parts, value, '.'));
	if (parts.count != 3 || !therock_parse_number(therock_trim(parts.items[0]), 63, &major) ||
	    !therock_parse_number(parts.items[1], 15, &minor) ||
	    !therock_parse_number(therock_trim(parts.items[2]), 15, &step))
		return FAIL(ctx, THEROCK_E_FORMAT,
			    OVERRIDE " is '%s', which is not a version\n"
				     "  write MAJOR.MINOR.STEP, such as 10.3.0 for gfx1030",
			    value);
	return add_processor(ctx, gpus, major, minor, step);
}

/* Gives 0 for a CPU, and for a GPU that a container hides by refusing the read. */
static therock_status node_version(therock_ctx *ctx, const char *node, uint64_t *version)
{
	AUTO(therock_table_clear) struct therock_table table = { 0 };
	AUTO_FREE char *path = NULL;

	*version = 0;
	TRY(therock_sprintf(ctx, &path, "%s/properties", node));

	const therock_status status = therock_table_read(ctx, path, &table);
	if (status == THEROCK_E_IO || status == THEROCK_E_NOT_FOUND)
		return THEROCK_OK;
	TRY(status);

	const struct therock_row *const row = therock_table_find(&table, "gfx_target_version");
	if (row && (row->fields.count != 2 ||
		    !therock_parse_number(row->fields.items[1], 999999, version)))
		return FAIL_ROW(ctx, &table, row, "'%s' does not give a version", row->text);
	return THEROCK_OK;
}

therock_status therock_gpu_list(therock_ctx *ctx, unsigned flags, therock_list **gpus)
{
	const char *const override =
		flags & THEROCK_GPU_HARDWARE ? NULL : therock_ctx_getenv(ctx, OVERRIDE);
	AUTO_LIST therock_list nodes = { 0 };
	AUTO_LIST therock_list found = { 0 };
	AUTO_FREE char *dir = NULL;

	*gpus = NULL;
	if (flags & ~(unsigned)THEROCK_GPU_HARDWARE)
		return FAIL(ctx, THEROCK_E_INVALID, "unknown GPU flags %#x", flags);
	TRY(therock_sprintf(ctx, &dir, "%s/sys/class/kfd/kfd/topology/nodes",
			    therock_ctx_sysroot(ctx)));
	TRY(therock_dir_match(ctx, dir, "[0-9]*", &nodes));
	therock_list_sort(&nodes, strverscmp);
	EACH(node, &nodes) {
		uint64_t version;

		TRY(node_version(ctx, node, &version));
		if (version && override)
			TRY(add_override(ctx, override, &found));
		else if (version)
			TRY(add_processor(ctx, &found, version / 10000, version / 100 % 100,
					  version % 100));
	}
	return therock_list_export(ctx, &found, gpus);
}
