/* SPDX-License-Identifier: MIT */
/* The list of installs, as therock-config --installs and therock doctor show it. */
#include "cli.h"

void cli_installs_print(const therock_installs *installs, const char *indent)
{
	for (size_t i = 0; i < therock_installs_count(installs); i++) {
		const therock_install *const install = therock_installs_get(installs, i);
		const char *const version = therock_install_version(install);

		printf("%s%c %-11s  %-10s  ", indent, i ? ' ' : '*', therock_install_kind(install),
		       version ? version : "unknown");
		cli_put(stdout, therock_install_root(install));
		printf("  (%s%s)\n",
		       i ? "" : "chosen, as the first found: ", therock_install_reason(install));
	}
}

json_object *cli_installs_json(struct cli *cli, const therock_installs *installs)
{
	json_object *const array = cli_json_array(cli);

	for (size_t i = 0; i < therock_installs_count(installs); i++) {
		const therock_install *const install = therock_installs_get(installs, i);
		json_object *const item = cli_json_object(cli);

		cli_json_set_text(cli, item, "kind", therock_install_kind(install));
		cli_json_set_text(cli, item, "version", therock_install_version(install));
		cli_json_set_text(cli, item, "root", therock_install_root(install));
		json_object_object_add(item, "chosen", json_object_new_boolean(i == 0));
		cli_json_set_text(cli, item, "reason", therock_install_reason(install));
		json_object_object_add(item, "includedirs",
				       cli_json_list(cli, therock_install_includedirs(install)));
		json_object_object_add(item, "libdirs",
				       cli_json_list(cli, therock_install_libdirs(install)));
		json_object_array_add(array, item);
	}
	return array;
}
