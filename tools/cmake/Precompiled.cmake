# The kernels that nvcc compiles with Kiln, and the two libraries that launch them. Included from engine/.

set(KILN_CUDA_ARCHITECTURES "80;90" CACHE STRING "Compute capabilities to precompile for; other GPUs compile PTX at first use")
set(architectures -gencode=arch=compute_75,code=compute_75)
foreach(number IN LISTS KILN_CUDA_ARCHITECTURES)
  list(APPEND architectures -gencode=arch=compute_${number},code=sm_${number})
endforeach()
# Later GPUs take this PTX, which has asynchronous copies.
list(APPEND architectures -gencode=arch=compute_80,code=compute_80)

set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/precompiled.fatbin)
add_custom_command(
  OUTPUT ${fatbin}
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -std=c++17 --fmad=false --threads=0 ${architectures}
          "$<$<BOOL:${KILN_WERROR}>:-Werror=all-warnings>"
          -I${PROJECT_SOURCE_DIR}/include/kiln/detail -MD -MF ${fatbin}.d -o ${fatbin} ${PROJECT_SOURCE_DIR}/kernels_src/precompiled.cu
  DEPENDS ${PROJECT_SOURCE_DIR}/kernels_src/precompiled.cu
  DEPFILE ${fatbin}.d
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(kiln_driver STATIC cuda/driver.cpp cuda/precompiled.cpp ${fatbin})
target_include_directories(kiln_driver PUBLIC . ../include ../include/kiln/detail ../kernels_src)
target_include_directories(kiln_driver SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(kiln_driver PUBLIC fmt::fmt ${CMAKE_DL_LIBS})
set_source_files_properties(cuda/precompiled.cpp PROPERTIES COMPILE_DEFINITIONS KILN_FATBIN="${fatbin}" OBJECT_DEPENDS ${fatbin})

add_library(kiln_pvfmm SHARED cuda/pvfmm.cpp)
add_library(kiln::pvfmm ALIAS kiln_pvfmm)
target_link_libraries(kiln_pvfmm PRIVATE kiln_driver)
target_link_options(kiln_pvfmm PRIVATE LINKER:--no-undefined)
target_include_directories(kiln_pvfmm INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(kiln_pvfmm PROPERTIES EXPORT_NAME pvfmm VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
