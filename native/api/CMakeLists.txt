# The C++ API: a second host around the same objects as Python's module, and what `find_package(Torch)` finds.

# A C++ library serves only programs of its own compiler's ABI, and on Windows a wheel's is not Visual Studio's.
if(NOT RUSHLIGHT_PYTHON OR (SKBUILD AND NOT WIN32))
  set(usually ON)
endif()
option(RUSHLIGHT_CPP_API "Build the C++ API" ${usually})
if(NOT RUSHLIGHT_CPP_API)
  return()
endif()

file(GLOB_RECURSE api_sources CONFIGURE_DEPENDS *.cpp)
# Only Python compiles graphs.
add_library(rushlight_api SHARED "$<FILTER:$<TARGET_OBJECTS:rushlight>,EXCLUDE,/native/graph/[^/]*$>" ${api_sources})
set_target_properties(rushlight_api PROPERTIES OUTPUT_NAME rushlight)
target_include_directories(rushlight_api PRIVATE include)
target_compile_definitions(rushlight_api PRIVATE RUSHLIGHT_EXPORTS)
target_compile_options(rushlight_api PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(rushlight_api PRIVATE ${kernels} common Threads::Threads)
if(NOT APPLE AND NOT RUSHLIGHT_SANITIZED)
  target_link_options(rushlight_api PRIVATE $<$<CONFIG:Release>:-s> LINKER:--no-undefined)
endif()
# Every op passes through these.
set_source_files_properties(host/values.cpp host/tensor_builtins.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
set_source_files_properties(generated/definitions.cpp PROPERTIES COMPILE_OPTIONS "-Wno-unused;$<$<CONFIG:Release>:-Og>")

# LibTorch's other headers, each of which is all of the API here.
foreach(header IN ITEMS
    ATen/ATen.h ATen/Parallel.h c10/util/Exception.h c10/util/irange.h torch/all.h torch/autograd.h torch/cuda.h
    torch/csrc/autograd/custom_function.h torch/data.h torch/data/datasets/base.h torch/data/example.h torch/nn.h
    torch/nn/functional.h torch/nn/module.h torch/optim.h torch/script.h torch/serialize.h torch/types.h torch/utils.h)
  file(CONFIGURE OUTPUT include/${header} CONTENT "#include <torch/torch.h>\n")
endforeach()

if(SKBUILD)
  set(home rushlight/)
endif()
install(TARGETS rushlight_api DESTINATION ${home}lib COMPONENT api)
install(DIRECTORY include/ ${CMAKE_CURRENT_BINARY_DIR}/include/ DESTINATION ${home}include COMPONENT api)
install(FILES TorchConfig.cmake DESTINATION ${home}share/cmake/Torch COMPONENT api)
