# cmake -B build -DGPU_TARGETS=gfx90a && cmake --build build
# cmake --install build --prefix SITE-PACKAGES
cmake_minimum_required(VERSION 3.20)
project(demo C)

find_package(libtherock 0.1 REQUIRED)
therock_find_component(hip)

add_library(ext MODULE ext.c)
set_target_properties(ext PROPERTIES PREFIX "")
target_link_libraries(ext PRIVATE libtherock::hip)

# The one line.
therock_target_rpaths(ext)

therock_add_hsaco(kernels SOURCES scale.hip)

install(TARGETS ext DESTINATION demo)
install(FILES ${kernels_FILES} DESTINATION demo)
