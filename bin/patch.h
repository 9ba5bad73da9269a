/* SPDX-License-Identifier: MIT */
/* What therock patch and therock wheel share. */
#ifndef THEROCK_BIN_PATCH_H
#define THEROCK_BIN_PATCH_H

#include "cli.h"

/* A new list of the entries in texts, each of which is A:B. texts may be NULL. */
therock_list *split_entries(struct cli *cli, const therock_list *texts);

#endif
