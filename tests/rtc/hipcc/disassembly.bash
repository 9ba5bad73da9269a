# disassembly FILE: its instructions, without the addresses, which depend on the sections before them.
disassembly() {
	"$(command -v llvm-objdump-19 || echo llvm-objdump)" -d --no-leading-addr "$1" | sed '1,/^Disassembly/d; s, *//.*,,'
}
