# A toolchain file for the Clang in PyPI's `ziglang` package, which has the C and C++ libraries of every system inside.
# It builds for Windows, with no need of Visual Studio, unless RUSHLIGHT_ZIG_TARGET names another target.
set(RUSHLIGHT_ZIG_TARGET x86_64-windows-gnu CACHE STRING "The processor and system to build for, in Zig's spelling")
if(NOT RUSHLIGHT_ZIG)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -X utf8 -c "import ziglang; print(ziglang.__path__[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ENCODING UTF8)
  find_program(RUSHLIGHT_ZIG zig HINTS "${folder}" NO_DEFAULT_PATH)
  if(NOT RUSHLIGHT_ZIG)
    message(FATAL_ERROR "This build needs Zig's compiler: run `${Python_EXECUTABLE} -m pip install ziglang`.")
  endif()
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RUSHLIGHT_ZIG RUSHLIGHT_ZIG_TARGET)

set(CMAKE_CXX_COMPILER "${RUSHLIGHT_ZIG}" c++ -target ${RUSHLIGHT_ZIG_TARGET})
# Zig builds its own libraries anew for each level of optimization, so CMake's trials use ours.
set(CMAKE_CXX_FLAGS_INIT "-O2 -g0")
set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
set(CMAKE_AR "${RUSHLIGHT_ZIG}" CACHE FILEPATH "")
set(CMAKE_USER_MAKE_RULES_OVERRIDE "${CMAKE_CURRENT_LIST_DIR}/zig_rules.cmake")
