# The tests link these objects themselves, to reach what the shared library hides.
add_library(kiln_objects OBJECT
  api/app_functions.cpp
  api/axis.cpp
  api/binding.cpp
  api/bytecode.cpp
  api/call.cpp
  api/deck.cpp
  api/definition.cpp
  api/engine.cpp
  api/field_call.cpp
  api/field_formula.cpp
  api/field_names.cpp
  api/formula.cpp
  api/kernel.cpp
  api/lattice.cpp
  api/lattice_diagnosis.cpp
  api/lattice_geometry.cpp
  api/lattice_launch.cpp
  api/lattice_measures.cpp
  api/lattice_readout.cpp
  api/lattice_state.cpp
  api/lattice_passes.cpp
  api/lattice_steps.cpp
  api/listing.cpp
  api/moves.cpp
  api/native.cpp
  api/registry.cpp
  api/staging.cpp
  api/strided_call.cpp
  api/variant.cpp
  c/bridge.cpp
  c/fields.cpp
  c/formulas.cpp
  c/lattices.cpp
  cache/digest.cpp
  cache/disk_cache.cpp
  cuda/cell_source.cpp
  cuda/function_source.cpp
  cuda/program_printer.cpp
  cuda/source.cpp
  cuda/tiles.cpp
  field/catalogue.cpp
  field/field.cpp
  field/overlap.cpp
  field/permutation_plan.cpp
  field/transfer.cpp
  formula/deck_file.cpp
  formula/derivative.cpp
  formula/explain.cpp
  formula/free_names.cpp
  formula/lexer.cpp
  formula/parser.cpp
  formula/semantics.cpp
  formula/source.cpp
  formula/translate.cpp
  host/backend.cpp
  host/cell_module.cpp
  host/cell_walker.cpp
  host/compiler.cpp
  host/convert.cpp
  host/emit_function.cpp
  host/emit_row.cpp
  host/fold_segment.cpp
  host/interpreter.cpp
  host/lines.cpp
  host/loader.cpp
  host/memory.cpp
  host/native.cpp
  host/permute.cpp
  host/transpose.cpp
  host/traversal.cpp
  host/vector_memory.cpp
  host/vector_program.cpp
  host/wavefront.cpp
  ir/builder.cpp
  ir/encode.cpp
  ir/evaluator.cpp
  ir/expand_slow_ops.cpp
  ir/lower.cpp
  ir/narrow.cpp
  ir/op.cpp
  ir/print.cpp
  ir/print_c.cpp
  ir/relax_rounding.cpp
  ir/schedule.cpp
  ir/split_by_axes.cpp
  lattice/cell.cpp
  lattice/cell_scalar.cpp
  lattice/crossings.cpp
  lattice/descriptor.cpp
  lattice/geometry.cpp
  lattice/model.cpp
  lattice/model_boundaries.cpp
  lattice/options.cpp
  lattice/physics.cpp
  lattice/quantity.cpp
  lattice/reading.cpp
  lattice/rules.cpp
  lattice/script.cpp
  lattice/sketch.cpp
  lattice/tasks.cpp
  lattice/units.cpp
  lattice/voxels.cpp
  runtime/launcher.cpp
  runtime/module_store.cpp
  runtime/permutation_schedule.cpp
  runtime/read_file.cpp
  runtime/suggest.cpp
  runtime/total.cpp)
target_include_directories(kiln_objects PUBLIC . ../include ../include/kiln/detail ../kernels_src)
target_include_directories(kiln_objects SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR})
target_link_libraries(kiln_objects PUBLIC fmt::fmt OpenMP::OpenMP_CXX PkgConfig::SLEEF ${KILN_LLVM_LIBRARIES} ${CMAKE_DL_LIBS})
set_property(SOURCE api/engine.cpp PROPERTY COMPILE_DEFINITIONS KILN_VERSION="${PROJECT_VERSION}")

if(KILN_HAS_CUDA)
  include(../tools/cmake/Precompiled.cmake)
  target_sources(kiln_objects PRIVATE
    cuda/app_compiler.cpp
    cuda/app_kernel.cpp
    cuda/backend.cpp
    cuda/compiler.cpp
    cuda/interpreter.cpp
    cuda/loaded_code.cpp
    cuda/march_module.cpp
    cuda/module.cpp
    cuda/mover.cpp
    cuda/nvrtc.cpp
    cuda/pass_choice.cpp
    cuda/pass_module.cpp
    cuda/permute.cpp)
  target_link_libraries(kiln_objects PUBLIC kiln_driver)
  set_property(SOURCE cuda/nvrtc.cpp PROPERTY COMPILE_DEFINITIONS KILN_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(kiln_objects PRIVATE cuda/absent.cpp)
endif()

file(GLOB generator_sources CONFIGURE_DEPENDS cuda/* host/* ir/* ../include/kiln/detail/* ../kernels_src/*)
kiln_embed(kiln_objects
  FILES ../include/kiln/detail/scalar_functions.cuh ../include/kiln/detail/elementary.cuh ../include/kiln/detail/argument.cuh
        ../kernels_src/reduction.cuh ../kernels_src/traversals.cuh
        ../kernels_src/links.cuh ../kernels_src/cells.cuh ../kernels_src/march.cuh
        ../kernels_src/pace.cuh ../kernels_src/resident.cuh
  DIGEST generator_digest OF ${generator_sources})

add_library(kiln SHARED)
add_library(kiln::kiln ALIAS kiln)
target_link_libraries(kiln PRIVATE kiln_objects)
target_link_options(kiln PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
target_include_directories(kiln INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(kiln INTERFACE cxx_std_20)
set_target_properties(kiln PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# GCC would load two words at once that were stored one by one, and such a load waits for all streaming stores.
set_property(SOURCE host/convert.cpp host/transpose.cpp PROPERTY COMPILE_OPTIONS -fno-tree-slp-vectorize)
