find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(Freetype REQUIRED)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET libedit)
find_library(CSV_LIBRARY csv REQUIRED)
find_file(KILN_FONT DejaVuSans.ttf REQUIRED PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts dejavu TTF
  DOC "The TrueType font that is built into the command, for plots")

add_executable(kiln_command
  bench/bench.cpp
  bench/cases.cpp
  bench/conversions.cpp
  bench/field_formulas.cpp
  bench/flows.cpp
  bench/latency.cpp
  bench/lattices.cpp
  bench/peer.cpp
  bench/permutations.cpp
  bench/repl.cpp
  bench/report.cpp
  bench/shapes.cpp
  bench/throughput.cpp
  cli/compute.cpp
  cli/csv_rows.cpp
  cli/deck.cpp
  cli/deck_domain.cpp
  cli/eval.cpp
  cli/evaluation.cpp
  cli/inspect.cpp
  cli/main.cpp
  cli/options.cpp
  cli/points_file.cpp
  cli/problem.cpp
  cli/progress_bar.cpp
  cli/read_problem.cpp
  cli/results.cpp
  cli/run.cpp
  cli/text.cpp
  plot/canvas.cpp
  plot/figure.cpp
  plot/image.cpp
  plot/text.cpp
  repl/commands.cpp
  repl/composer.cpp
  repl/editor.cpp
  repl/engines.cpp
  repl/entry_builder.cpp
  repl/load_arrays.cpp
  repl/load_deck.cpp
  repl/repl.cpp
  repl/session.cpp
  repl/timing.cpp
  repl/workspace.cpp)
set_property(SOURCE plot/canvas.cpp PROPERTY COMPILE_DEFINITIONS KILN_FONT="${KILN_FONT}")
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)
target_include_directories(kiln_command PRIVATE .)
target_link_libraries(kiln_command PRIVATE
  kiln_flow_objects CLI11::CLI11 nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX Freetype::Freetype PkgConfig::EDIT
  ${CSV_LIBRARY} ${CMAKE_DL_LIBS})
kiln_embed(kiln_command FILES bench/formulas.jsonl bench/peers/native.cpp bench/peers/amrex.cpp bench/peers/handwritten.cu
  bench/peers/moves.cpp bench/peers/moves.cu bench/peers/lbmpy_kernels.py bench/peers/app.cu bench/peers/executor.cu
  ../include/kiln/executor.hpp ../include/kiln/detail/bytecode.cuh ../include/kiln/detail/machine.cuh ../include/kiln/detail/functions.inc
  ../include/kiln/detail/elementary.cuh ../include/kiln/detail/scalar_functions.cuh)
if(KILN_HAS_CUDA)
  target_link_libraries(kiln_command PRIVATE kiln::pvfmm)
  set_property(SOURCE bench/permutations.cpp PROPERTY COMPILE_DEFINITIONS KILN_HAS_PVFMM)
endif()
