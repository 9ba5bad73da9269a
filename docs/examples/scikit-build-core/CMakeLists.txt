cmake_minimum_required(VERSION 3.20)
project(demo C)

find_package(libtherock 0.2 REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
therock_find_component(hip)

Python_add_library(ext MODULE WITH_SOABI ext.c module.c)
target_link_libraries(ext PRIVATE libtherock::hip)
therock_target_rpaths(ext FOR demo/ext.so)

therock_add_hsaco(kernels SOURCES saxpy.hip)

install(TARGETS ext DESTINATION demo)
install(FILES ${kernels_FILES} DESTINATION demo)
