// SPDX-License-Identifier: MIT
// Finds ROCm, lists the RUNPATH for a wheel, and compiles one instance of a kernel template.
//
//	c++ compile.cc $(pkg-config --cflags --libs therock) -o compile && ./compile gfx90a
#include <therock.h>

#include <iostream>
#include <memory>
#include <stdexcept>

namespace
{

const char source[] = R"(
#include <cstdint>

template <class Number> __global__ void scale(Number *x, std::uint8_t factor)
{
	x[threadIdx.x] *= factor;
}
)";

template <class Object> using owned = std::unique_ptr<Object, void (*)(Object *)>;

void check(const therock_ctx *ctx, therock_status status)
{
	if (status != THEROCK_OK)
		throw std::runtime_error(therock_error_message(ctx));
}

void show_rocm(therock_ctx *ctx)
{
	therock_install *found;
	check(ctx, therock_install_choose(ctx, &found));
	const owned<therock_install> install(found, therock_install_free);
	std::cout << "ROCm: " << therock_install_root(found) << '\n';

	therock_list *list;
	check(ctx, therock_rpath_entries(ctx, nullptr, &list));
	const owned<therock_list> entries(list, therock_list_free);
	std::cout << "RUNPATH: " << therock_list_count(list) << " entries\n";
	for (size_t i = 0; i < therock_list_count(list); i++)
		std::cout << "  " << therock_list_get(list, i) << '\n';
}

void compile(therock_ctx *ctx, const char *target)
{
	const char *const names[] = { "scale<float>", nullptr };
	therock_compile_options options = {};
	options.size = sizeof options;
	options.name_expressions = names;

	therock_hsaco *made;
	check(ctx, therock_compile(ctx, source, target, &options, &made));
	const owned<therock_hsaco> code(made, therock_hsaco_free);

	const void *bytes;
	size_t size;
	check(ctx, therock_hsaco_bytes(ctx, made, &bytes, &size));
	std::cout << "code: " << size << " bytes for " << target << '\n'
		  << "kernel: " << therock_hsaco_lowered_name(made, names[0]) << '\n';
}

} // namespace

int main(int argc, char **argv)
{
	try {
		therock_ctx *made;
		check(nullptr, therock_ctx_new(&made));
		const owned<therock_ctx> ctx(made, therock_ctx_free);
		show_rocm(made);
		compile(made, argc > 1 ? argv[1] : "gfx90a");
	} catch (const std::exception &error) {
		std::cerr << error.what() << '\n';
		return 1;
	}
}
