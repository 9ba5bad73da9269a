/* SPDX-License-Identifier: MIT */
/* The two forms of therock check's report on a file. A plain file has one placement, unnamed. */
#ifndef THEROCK_BIN_CHECK_H
#define THEROCK_BIN_CHECK_H

#include "batch.h"
#include "wheel/layout.h"

/* The closures, and then the findings. */
void check_print_tree(struct batch *batch, const char *name,
		      const struct therock_placement *placements, size_t count);

/* Only the findings, each after the file's name. */
void check_print_findings(const char *name, const therock_report *report);

void check_print_json(struct batch *batch, const char *name,
		      const struct therock_placement *placements, size_t count);

/* These serve the doctor's problems too. */
size_t check_count(const therock_report *report, therock_severity severity);
void check_print_severity(const therock_finding *finding);
json_object *check_findings_json(struct cli *cli, const therock_report *report);

#endif
