# As a user's project is. conftest.py builds it against rushlight.
cmake_minimum_required(VERSION 3.20)
project(cpp_tests CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(Torch REQUIRED)

foreach(name IN ITEMS like_libtorch own_behaviour run_models)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} ${TORCH_LIBRARIES})
endforeach()
add_subdirectory(../../examples/cpp examples)
