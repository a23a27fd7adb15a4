find_package(PNG REQUIRED)
pkg_check_modules(ASSIMP REQUIRED IMPORTED_TARGET assimp)
pkg_search_module(HDF5 REQUIRED IMPORTED_TARGET hdf5-serial hdf5)
find_package(tomlplusplus 3 REQUIRED)

# The command links these directly, since it also writes its own files with them.
add_library(kiln_flow_objects OBJECT
  ../runtime/read_file.cpp
  ../runtime/suggest.cpp
  averages.cpp
  case_file.cpp
  case_results.cpp
  case_units.cpp
  case_values.cpp
  checkpoint.cpp
  document.cpp
  fields.cpp
  files.cpp
  gauges.cpp
  hdf5.cpp
  npy.cpp
  outputs.cpp
  picture.cpp
  run.cpp
  schedule.cpp
  series.cpp
  stl.cpp
  text.cpp
  vtk_file.cpp
  write_queue.cpp)
target_include_directories(kiln_flow_objects PUBLIC ..)
target_link_libraries(kiln_flow_objects PUBLIC kiln::kiln fmt::fmt PNG::PNG tomlplusplus::tomlplusplus
  PRIVATE PkgConfig::ASSIMP PkgConfig::HDF5)
target_include_directories(kiln_flow_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

add_library(kiln_flow SHARED)
add_library(kiln::flow ALIAS kiln_flow)
target_link_libraries(kiln_flow PUBLIC kiln::kiln PRIVATE kiln_flow_objects)
target_link_options(kiln_flow PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../exports.map LINKER:--no-undefined)
set_target_properties(kiln_flow PROPERTIES
  EXPORT_NAME flow
  INSTALL_RPATH $ORIGIN
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
