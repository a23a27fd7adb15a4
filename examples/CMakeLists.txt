cmake_minimum_required(VERSION 3.22)
project(kiln_example LANGUAGES C CXX)

if(NOT TARGET kiln::kiln)
  find_package(kiln REQUIRED)
endif()

function(add_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kiln::kiln)
endfunction()

add_example(kiln_example density.cpp)
add_example(kiln_heat heat.cpp)
add_example(kiln_channel channel.cpp)
add_example(kiln_profile profile.c)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_example(kiln_ramp ramp.f90)
endif()

# CMake knows CUDA's C++20 from 3.25.2 on, so this asks nvcc itself.
find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND)
  add_custom_command(
    OUTPUT pusher.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -c -std=c++20 -O2 -arch=compute_75 -Xcompiler=-fPIC
            "-I$<JOIN:$<TARGET_PROPERTY:kiln::kiln,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
            -MD -MF pusher.d -o pusher.o ${CMAKE_CURRENT_SOURCE_DIR}/pusher.cu
    DEPFILE pusher.d
    COMMAND_EXPAND_LISTS VERBATIM)
  add_example(kiln_pusher pusher.o)
  target_link_libraries(kiln_pusher PRIVATE CUDA::cudart_static)
  set_target_properties(kiln_pusher PROPERTIES LINKER_LANGUAGE CXX)
endif()
