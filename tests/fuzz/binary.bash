# Loaded by the seeds of the targets that read binaries. It goes to a scratch directory.
BATS_FILE_TMPDIR=$(mktemp -d)
trap 'rm -rf "$BATS_FILE_TMPDIR"' EXIT
cd "$BATS_FILE_TMPDIR" || exit

need() {
	:
}

# shellcheck source=../elf/fixtures.bash
. "$TEST_SOURCE/tests/elf/fixtures.bash"
