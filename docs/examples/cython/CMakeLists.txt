# cmake -B build && cmake --build build && cmake --install build --prefix SITE-PACKAGES
#
# To take a piece from elsewhere, set THEROCK_HIPFILE_INCLUDE_DIR, THEROCK_HIPFILE_LIBRARY,
# THEROCK_HIP_INCLUDE_DIR, THEROCK_HIP_LIBRARY or THEROCK_HIP_DEFINITIONS.
cmake_minimum_required(VERSION 3.20)
project(demo C)

option(WITH_HIPFILE "Also build demo.hipfile" ON)

find_package(libtherock 0.1 REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

# Builds the module demo.NAME from NAME.pyx and ROCm's component NAME.
function(add_binding name)
  # The one line: header, library, HIP's headers and the platform macro.
  therock_find_component(${name})

  add_custom_command(OUTPUT ${name}.c DEPENDS ${name}.pyx VERBATIM
    COMMAND Python::Interpreter -m cython -3 ${CMAKE_CURRENT_SOURCE_DIR}/${name}.pyx -o ${name}.c)
  Python_add_library(${name} MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  target_link_libraries(${name} PRIVATE libtherock::${name})
  therock_target_rpaths(${name} FOR demo/${name}.so)
  install(TARGETS ${name} DESTINATION demo)
endfunction()

if(WITH_HIPFILE)
  add_binding(hipfile)
endif()
add_binding(hip)
