find_package(doctest REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

add_executable(kiln_tests
  cache_test.cpp
  compile_test.cpp
  convert_test.cpp
  corpus_test.cpp
  errors_test.cpp
  field_formula_test.cpp
  functions_test.cpp
  language_test.cpp
  lattice_errors_test.cpp
  lattice_golden_test.cpp
  lattice_half_test.cpp
  lattice_operator_test.cpp
  lattice_pass_test.cpp
  lattice_physics_test.cpp
  lattice_test.cpp
  permutation_test.cpp
  plain_lattice.cpp
  random_formula.cpp
  random_test.cpp
  registry_test.cpp
  support.cpp
  traversal_test.cpp)
target_include_directories(kiln_tests PRIVATE ../tools)
target_link_libraries(kiln_tests PRIVATE kiln_objects doctest::doctest nlohmann_json::nlohmann_json)
target_compile_options(kiln_tests PRIVATE -O1)
set_property(SOURCE support.cpp PROPERTY COMPILE_DEFINITIONS KILN_DEFAULT_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
set_property(SOURCE plain_lattice.cpp PROPERTY COMPILE_DEFINITIONS KILN_DEFAULT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# A suite that lacks a GPU, NVRTC or the corpus is reported as skipped.
function(kiln_suite suite)
  foreach(target IN LISTS ARGN)
    add_test(NAME ${suite}.${target} COMMAND kiln_tests --test-suite=${suite} --on=${target})
    set_tests_properties(${suite}.${target} PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "test cases: +0 "
      ENVIRONMENT OMP_WAIT_POLICY=passive) # Suites run side by side, and spinning threads would starve each other.
  endforeach()
endfunction()

kiln_suite(errors host)
kiln_suite(lowering host)
kiln_suite(nvrtc host)
kiln_suite(backend interpret host cuda)
kiln_suite(corpus interpret host cuda)
kiln_suite(cache host cuda)
kiln_suite(large host cuda)
kiln_suite(huge cuda)
kiln_suite(move host cuda)
kiln_suite(golden host cuda)
kiln_suite(lattice interpret host cuda)
kiln_suite(physics host cuda)

if(KILN_HAS_CUDA)
  # An app with kernels of its own, built by nvcc.
  set(app_kernels ${CMAKE_CURRENT_BINARY_DIR}/app_kernels.o)
  add_custom_command(
    OUTPUT ${app_kernels}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -c -std=c++17 -arch=compute_75 -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}/include
            -MD -MF ${app_kernels}.d -o ${app_kernels} ${CMAKE_CURRENT_SOURCE_DIR}/app_kernels.cu
    DEPFILE ${app_kernels}.d
    VERBATIM)
  target_sources(kiln_tests PRIVATE cuda_app_test.cpp ${app_kernels})
  target_link_libraries(kiln_tests PRIVATE kiln::pvfmm CUDA::cudart_static)
  kiln_suite(app cuda)
endif()

if(KILN_TOOLS)
  find_package(PNG REQUIRED)
  target_sources(kiln_tests PRIVATE case_test.cpp command_test.cpp)
  target_link_libraries(kiln_tests PRIVATE PNG::PNG)
  set_property(SOURCE case_test.cpp command_test.cpp PROPERTY COMPILE_DEFINITIONS KILN_DEFAULT_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kiln")
  add_dependencies(kiln_tests kiln_command)
  kiln_suite(command host cuda)
  kiln_suite(cases host cuda)
endif()

add_test(NAME example COMMAND kiln_example)
set_tests_properties(example PROPERTIES
  ENVIRONMENT KILN_CACHE_MB=0
  PASS_REGULAR_EXPRESSION "at one point: 9.60789e\\+23\nat a particle: 9.60789e\\+23\nat the centre: 2e\\+24\nmean: 9.779")

add_test(NAME example.heat COMMAND kiln_heat)
set_tests_properties(example.heat PROPERTIES ENVIRONMENT KILN_CACHE_MB=0 PASS_REGULAR_EXPRESSION "variance: 16\nslope: 0.001")

add_test(NAME example.channel COMMAND kiln_channel)
set_tests_properties(example.channel PROPERTIES ENVIRONMENT KILN_CACHE_MB=0 PASS_REGULAR_EXPRESSION "in the middle: 0.003612.*\nmass: 136.1\n")

add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
