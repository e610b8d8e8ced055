# cmake -S examples/cpp -B build/examples -DCMAKE_BUILD_TYPE=Release \
#   -DCMAKE_PREFIX_PATH="$(python -c 'import rushlight.utils as u; print(u.cmake_prefix_path)')"
cmake_minimum_required(VERSION 3.20)
project(examples CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(Torch REQUIRED)

foreach(name IN ITEMS cartpole mnist search_text)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} ${TORCH_LIBRARIES})
endforeach()
