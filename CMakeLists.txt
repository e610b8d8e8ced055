cmake_minimum_required(VERSION 3.21)
project(rushlight LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(MSVC)
  message(FATAL_ERROR "rushlight's kernels use the vector types and options of GCC and Clang, which Visual Studio's "
    "compilers do not take. Build with `pip install .`, which fetches a Clang, or with --toolchain cmake/zig.cmake.")
endif()
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "rushlight needs a 64-bit platform and a 64-bit Python.")
endif()

find_package(Threads REQUIRED)
option(RUSHLIGHT_PYTHON "Build the module for Python. Without it, only the C++ API is built" ON)
if(RUSHLIGHT_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_package(nanobind CONFIG REQUIRED)
  if(NB_FREE_THREADED)
    message(FATAL_ERROR "rushlight does not run on free-threaded Python, since its core counts references under the "
      "global lock. Use the usual build of Python ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}.")
  endif()
endif()

# Instruction sets, lowest first.
set(processor "${CMAKE_SYSTEM_PROCESSOR}")
if(CMAKE_OSX_ARCHITECTURES)
  set(processor "${CMAKE_OSX_ARCHITECTURES}")
endif()
if(processor MATCHES "^(x86_64|AMD64|amd64)$")
  set(isas baseline avx2 avx512)
elseif(processor MATCHES "^(aarch64|arm64|ARM64)$")
  set(isas baseline neon)
else()
  set(isas baseline)
endif()
set(RUSHLIGHT_ISAS "${isas}" CACHE STRING "Instruction sets to compile kernels for; name one for a quick build")
set(avx2_flags -mavx2 -mfma -mf16c)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl)

add_library(common INTERFACE)
target_include_directories(common INTERFACE native)
# With contraction off, a multiply-add is fused only where a kernel says `fma`, whatever the compiler inlines.
target_compile_options(common INTERFACE -Wall -Wno-psabi -ffp-contract=off -fno-math-errno -fno-trapping-math)

option(RUSHLIGHT_SANITIZED "Build for AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(RUSHLIGHT_SANITIZED)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_definitions(common INTERFACE RUSHLIGHT_SANITIZED)
  target_compile_options(common INTERFACE ${sanitizers} -g1)
  target_link_options(common INTERFACE ${sanitizers})
endif()

if(RUSHLIGHT_ZIG)
  # nanobind would give macOS's linker a file of options, which Zig's does not read. It lists Python's symbols, and
  # FindPython's `-undefined dynamic_lookup` covers those.
  function(nanobind_link_options name)
  endfunction()
endif()

file(GLOB module_sources CONFIGURE_DEPENDS native/python/*.cpp)
file(GLOB library_sources CONFIGURE_DEPENDS native/core/*.cpp native/ops/*.cpp native/graph/*.cpp native/runtime/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS native/kernels/*.cpp)

# It knows nothing of Python, and is built without its headers. Ops register themselves, so every object is linked.
add_library(rushlight OBJECT ${library_sources})
target_compile_options(rushlight PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(rushlight PRIVATE common)

# An inline function outside the per-set namespaces (std::vector's, say) is compiled once for every set that uses it,
# and the linker keeps the first copy that it meets. Linking the lowest set first makes that copy one that all of its
# callers can run. For the same reason there is no link-time optimisation, and no archive, whose members some linkers
# take in the order of need.
foreach(isa IN LISTS isas)
  if(isa IN_LIST RUSHLIGHT_ISAS)
    string(TOUPPER ${isa} upper)
    target_compile_definitions(common INTERFACE RUSHLIGHT_HAS_${upper})
    add_library(kernels_${isa} OBJECT ${kernel_sources})
    target_compile_definitions(kernels_${isa} PRIVATE RUSHLIGHT_ISA=${isa} RUSHLIGHT_ISA_${upper})
    target_compile_options(kernels_${isa} PRIVATE ${${isa}_flags} $<$<CONFIG:Release>:-O2>)
    target_link_libraries(kernels_${isa} PRIVATE common)
    list(APPEND kernels kernels_${isa})
  endif()
endforeach()

if(RUSHLIGHT_PYTHON)
  nanobind_add_module(_native NB_STATIC NOMINSIZE ${module_sources})
  target_compile_options(_native PRIVATE -Wno-invalid-offsetof $<$<CONFIG:Release>:-O2>)
  target_link_libraries(_native PRIVATE rushlight ${kernels} common Python::NumPy Threads::Threads)
  if(Python_VERSION VERSION_GREATER_EQUAL 3.12)
    target_compile_definitions(common INTERFACE RUSHLIGHT_IMMORTALS)
  endif()
  install(TARGETS _native LIBRARY DESTINATION rushlight)
endif()

add_subdirectory(native/api)
