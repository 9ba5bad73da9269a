"""Prints TAG ITEM yes|no for each library and symbol version that auditwheel's policy knows."""

import json
from importlib.resources import files

policies = json.loads((files("auditwheel") / "policy/manylinux-policy.json").read_text())
policies = [policy for policy in policies if policy["symbol_versions"]]


def items(policy, cpu):
    versions = policy["symbol_versions"].get(cpu, {})
    names = {f"{kind}_{number}" for kind in versions for number in versions[kind]}
    return names | set(policy["lib_whitelist"])


# A later auditwheel may have more tags than the table, which ends at this one.
known = [policy for policy in policies if int(policy["name"].split("_")[2]) <= 41]
for policy in known:
    for cpu in policy["symbol_versions"]:
        allowed = items(policy, cpu)
        for item in sorted(set().union(*(items(other, cpu) for other in known))):
            print(f"{policy['name']}_{cpu}", item, "yes" if item in allowed else "no")
