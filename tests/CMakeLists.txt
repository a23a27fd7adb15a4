find_package(doctest REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

add_executable(kiln_tests
  c_test.cpp
  cache_test.cpp
  compile_test.cpp
  convert_test.cpp
  corpus_test.cpp
  deck_test.cpp
  derivative_test.cpp
  embed_support.cpp
  embed_test.cpp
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
  lattice_walls_test.cpp
  permutation_test.cpp
  plain_lattice.cpp
  random_formula.cpp
  random_test.cpp
  registry_test.cpp
  strided_test.cpp
  support.cpp
  tiers_test.cpp
  traversal_test.cpp)
target_include_directories(kiln_tests PRIVATE ../tools)
target_link_libraries(kiln_tests PRIVATE kiln_objects doctest::doctest nlohmann_json::nlohmann_json)
target_compile_options(kiln_tests PRIVATE -O1)
set_property(SOURCE support.cpp PROPERTY COMPILE_DEFINITIONS KILN_DEFAULT_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
set_property(SOURCE support.cpp APPEND PROPERTY COMPILE_DEFINITIONS KILN_DEFAULT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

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
kiln_suite(embed host cuda)
kiln_suite(cache host cuda)
kiln_suite(large host cuda)
kiln_suite(huge cuda)
kiln_suite(move host cuda)
kiln_suite(golden host cuda)
kiln_suite(lattice interpret host cuda)
kiln_suite(physics host cuda)
kiln_suite(walls host cuda)

if(KILN_HAS_CUDA)
  # An app with kernels of its own, built by nvcc.
  set(app_kernels ${CMAKE_CURRENT_BINARY_DIR}/app_kernels.o)
  add_custom_command(
    OUTPUT ${app_kernels}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -c -std=c++17 -arch=compute_75 -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}/include
            -MD -MF ${app_kernels}.d -o ${app_kernels} ${CMAKE_CURRENT_SOURCE_DIR}/app_kernels.cu
    DEPFILE ${app_kernels}.d
    VERBATIM)
  foreach(kind REALS INTEGERS)
    list(APPEND linkable ${CMAKE_CURRENT_BINARY_DIR}/app_${kind}.fatbin)
    add_custom_command(
      OUTPUT app_${kind}.fatbin
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -rdc=true -gencode=arch=compute_75,code=lto_75 -DKILN_${kind}
              -o app_${kind}.fatbin ${CMAKE_CURRENT_SOURCE_DIR}/app_linked.cu
      DEPENDS app_linked.cu
      VERBATIM)
  endforeach()
  set_source_files_properties(embed_support.cpp PROPERTIES
    OBJECT_DEPENDS "${linkable}"
    COMPILE_DEFINITIONS "KILN_APP_DIRECTORY=\"${CMAKE_CURRENT_BINARY_DIR}\";KILN_APP_SOURCE=\"${CMAKE_CURRENT_SOURCE_DIR}/app_linked.cu\"")
  target_sources(kiln_tests PRIVATE cuda_app_test.cpp cuda_kernel_test.cpp ${app_kernels} ${linkable})
  target_link_libraries(kiln_tests PRIVATE kiln::pvfmm CUDA::cudart_static)
  kiln_suite(app cuda)
endif()

if(KILN_TOOLS)
  find_package(PNG REQUIRED)
  target_sources(kiln_tests PRIVATE case_test.cpp command_test.cpp flow_test.cpp repl_test.cpp)
  target_link_libraries(kiln_tests PRIVATE PNG::PNG)
  set_property(SOURCE case_test.cpp command_test.cpp flow_test.cpp repl_test.cpp PROPERTY COMPILE_DEFINITIONS KILN_DEFAULT_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kiln")
  add_dependencies(kiln_tests kiln_command)
  kiln_suite(command host cuda)
  kiln_suite(cases host cuda)
  kiln_suite(validation host cuda)
endif()

function(kiln_example name output)
  add_test(NAME example.${name} COMMAND ${ARGN})
  set_tests_properties(example.${name} PROPERTIES
    ENVIRONMENT "KILN_CACHE_MB=0;PYTHONPATH=${PROJECT_BINARY_DIR}/site" PASS_REGULAR_EXPRESSION "${output}" SKIP_RETURN_CODE 77)
endfunction()

kiln_example(density "at one point: 9.60789e\\+23\nat a particle: 9.60789e\\+23\nat the centre: 2e\\+24\nmean: 9.779" kiln_example)
kiln_example(heat "variance: 16\nslope: 0.001" kiln_heat)
kiln_example(channel "in the middle: 0.003612.*\nmass: 136.1\n" kiln_channel)
kiln_example(c "array: 1.0000 0.7788 0.3679\npointer: 0.3679\nmean speed: 0.0250" kiln_profile)
if(TARGET kiln_ramp)
  kiln_example(fortran "density: 0.00 0.25 0.50 1.00" kiln_ramp)
endif()
if(TARGET kiln_pusher)
  kiln_example(cuda "mean position: -1.000\nmean position: 1.000" kiln_pusher)
endif()

if(KILN_PYTHON)
  kiln_example(python "plane: \\(5, 5\\) 0.3679\ngrid: 3.1416\nmean speed: 0.0250" ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/examples/beam.py)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT "KILN_CACHE_MB=0;OMP_WAIT_POLICY=passive;PYTHONPATH=${PROJECT_BINARY_DIR}/site")
endif()

# All but the first build Kiln again, and run only with `ctest -C Packages`.
if(KILN_TOOLS)
  set(package_test ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh)
  add_test(NAME package.archive COMMAND ${package_test} archive ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  foreach(way fetch pip wheel)
    add_test(NAME package.${way} CONFIGURATIONS Packages COMMAND ${package_test} ${way} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  endforeach()
endif()
