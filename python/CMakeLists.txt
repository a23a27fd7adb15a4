# The package is laid out in site/ of the build, and a wheel carries Kiln's libraries beside the module.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/site/kiln)
nanobind_add_module(kiln_python NOMINSIZE NB_SUPPRESS_WARNINGS
  binding/arrays.cpp
  binding/conversion.cpp
  binding/formula.cpp
  binding/formulas.cpp
  binding/lattices.cpp
  binding/module.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(kiln_python PRIVATE ../engine)
target_link_libraries(kiln_python PRIVATE kiln::flow fmt::fmt)
target_link_options(kiln_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(kiln_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)
foreach(file __init__.py _libraries.py py.typed)
  configure_file(kiln/${file} ${package}/${file} COPYONLY)
endforeach()
nanobind_add_stub(kiln_stub MODULE kiln._core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package}/.. DEPENDS kiln_python)

if(SKBUILD)
  # A wheel has no symbolic links, so each versioned name would be a copy.
  set_property(TARGET kiln kiln_flow PROPERTY VERSION)
  set_property(TARGET kiln kiln_flow PROPERTY SOVERSION)
  set_target_properties(kiln PROPERTIES OUTPUT_NAME kiln_wheel)
  set_target_properties(kiln_flow PROPERTIES OUTPUT_NAME kiln_wheel_flow)
  install(TARGETS kiln_python kiln kiln_flow DESTINATION kiln)
  install(FILES ${package}/_core.pyi DESTINATION kiln)
endif()
