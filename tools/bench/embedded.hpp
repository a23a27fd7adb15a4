// Files that the build puts into the command (tools/cmake/Embed.cmake).
#pragma once

namespace kiln::embedded {

extern const char* const formulas_jsonl;
extern const char* const native_cpp;
extern const char* const amrex_cpp;
extern const char* const app_cu;
extern const char* const executor_cu;
extern const char* const executor_hpp;
extern const char* const bytecode_cuh;
extern const char* const machine_cuh;
extern const char* const functions_inc;
extern const char* const elementary_cuh;
extern const char* const scalar_functions_cuh;
extern const char* const handwritten_cu;
extern const char* const moves_cpp;
extern const char* const moves_cu;
extern const char* const lbmpy_kernels_py;

} // namespace kiln::embedded
